"""Searches a pipeline's numeric parameters for the values that best match human gaze."""
