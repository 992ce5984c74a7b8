"""Stages fitted to human gaze: a priority map, a sampler of the next fixation, and a field and gaze for the wave."""

from attnframe import hookimpl


@hookimpl
def attnframe_stages() -> list[type]:
    from attnframe_learned.fading_wave import FadingWave
    from attnframe_learned.paced_newton import PacedNewton
    from attnframe_learned.priority import LearnedPriority
    from attnframe_learned.sampler import LearnedSampler

    return [LearnedPriority, LearnedSampler, FadingWave, PacedNewton]
