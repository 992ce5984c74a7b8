"""Checks for plugin authors: `check_stage(MyFeature())` in a test does what `attnframe plugin check` does."""

from attnframe.testing.checks import check_stage, stage_problems

__all__ = ["check_stage", "stage_problems"]
