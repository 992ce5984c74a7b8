"""Images and videos, as a viewer shows them."""

from attnframe.stimuli.discovery import find_stimuli
from attnframe.stimuli.stimulus import Stimulus

__all__ = ["Stimulus", "find_stimuli"]
