"""Plumbing that knows nothing of gaze: errors, limits, files, the store, the executor and progress."""
