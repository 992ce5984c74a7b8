"""MATLAB files, in which OSIE and Coutrot keep their gaze."""

from pathlib import Path
from typing import Any

from attnframe import InputError


def read_variable(path: Path, name: str) -> Any:
    """A variable with its structs as dicts, its cells as lists and its arrays without axes of length 1."""
    from scipy.io import loadmat

    try:
        return loadmat(path, variable_names=[name], simplify_cells=True)[name]
    except Exception as error:  # SciPy raises half a dozen kinds for a damaged file.
        raise InputError(f"{path} does not hold a readable `{name}` ({error}). Download it again.") from error
