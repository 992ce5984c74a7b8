"""`draw`: gaze over its stimuli, as figures and films."""
