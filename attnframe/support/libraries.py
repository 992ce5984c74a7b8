"""The versions of the libraries that compute. They are recorded with results, and an upgrade renews those."""

import functools
import platform
import re
import sys
from collections.abc import Collection, Iterable
from importlib import metadata

# By the name that is imported. Looking a module up among all that is installed would take longer than a simulation.
_KNOWN = {
    **{name: [name] for name in ("attnframe", "av", "llvmlite", "numba", "numpy", "onnxruntime", "rapidocr", "scipy")},
    **{name: [name] for name in ("timm", "torch", "torchvision", "transformers")},
    "cv2": ["opencv-python-headless", "opencv-python"],
    "facenet_pytorch": ["facenet-pytorch"],
    "ot": ["pot"],
    "PIL": ["pillow"],
    # These compute nothing.
    "pydantic": [],
    "safetensors": [],
}
_IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.MULTILINE)


@functools.cache
def library_versions() -> dict[str, str]:
    """Those that attnframe itself computes with."""
    return {"python": platform.python_version(), **_versions(name for names in _KNOWN.values() for name in names)}


def other_versions(sources: Iterable[bytes], own: Collection[str]) -> dict[str, str]:
    """Of the further libraries that a plugin's sources import, beside its `own` modules."""
    names = {name for source in sources for name in imported_names(source)} - {*own, *_KNOWN, *sys.stdlib_module_names}
    others = sorted(name for name in names if not name.startswith("attnframe_"))
    return _versions(each for name in others for each in _distributions().get(name, ()))


def imported_names(source: bytes) -> set[str]:
    """The top-level modules that import statements name."""
    listed = (each for groups in _IMPORT.findall(source) for each in b"".join(groups).split(b","))
    return {name[0].decode() for each in listed if (name := re.search(rb"\w+", each))}


def _versions(names: Iterable[str]) -> dict[str, str]:
    # The first on the path is the one that is imported.
    return {name: found.version for name in names if (found := next(iter(metadata.distributions(name=name)), None))}


_distributions = functools.cache(metadata.packages_distributions)
