"""A photo that is at hand without a download."""

from importlib import metadata
from pathlib import Path


def sample_photo() -> Path:
    """The US Navy's portrait of Grace Hopper, in the public domain, which matplotlib ships."""
    return Path(
        str(metadata.distribution("matplotlib").locate_file("matplotlib/mpl-data/sample_data/grace_hopper.jpg"))
    )
