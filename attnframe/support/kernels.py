"""Compiles kernels with Numba, and keeps them on disk for as long as their source stands."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from attnframe.support.files import digest_of, file_digest


def compiled[Function: Callable[..., Any]](
    function: Function, jit: Callable[..., Any] | None = None, **options: Any
) -> Function:
    """`numba.njit`, or another `jit` of Numba's, with a cache that an edit of any Python file in its folder renews."""
    import numba

    # Numba looks at the function's own file alone, and misses what it calls from others. Its cache goes by this name.
    function.__qualname__ += f"_{folder_digest(Path(inspect.getfile(function)).parent)}"
    kernel: Any = (jit or functools.partial(numba.njit, nogil=True))(function, **options)
    # Where neither the install nor the home folder can be written, each process compiles for itself.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Function, kernel)


@functools.cache
def folder_digest(folder: Path) -> str:
    return digest_of([file_digest(path) for path in sorted(folder.glob("*.py"))])[:12]
