"""Calls a `compiled` kernel without importing Numba, which takes several times as long as a simulation of a photo.

The first call makes the kernel a C function and stores its object code. Later processes link that with llvmlite alone.
"""

import ctypes
import functools
import importlib
import importlib.util
import os
import sys
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from attnframe.support.files import cache_dir, digest_of, file_digest
from attnframe.support.kernels import folder_digest
from attnframe.support.libraries import library_versions
from attnframe.support.store import Arrays, Store

Kinds = tuple[Any, ...]
"""For each argument: `int`, `float`, an array's (dtype, dimensions), or a named tuple's (class, kinds)."""

_C_TYPES = {"voidptr": ctypes.c_void_p, "int64": ctypes.c_int64, "float64": ctypes.c_double}
_linking = threading.Lock()


class Precompiled:
    """The `compiled` function of that name, whose module is imported only when it has to be compiled again.

    It takes numbers, C-ordered arrays and named tuples of them, and returns nothing. One that needs Numba's runtime,
    as it allocates or can raise, is called through Numba. So is any on a system other than Linux, where this way of
    linking has not been tried.
    """

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name
        self._linked: dict[Kinds, Callable[..., None] | None] = {}

    def __call__(self, *arguments: Any) -> None:
        values: list[Any] = []
        if (kinds := _flatten(arguments, values)) not in self._linked:
            with _linking:
                self._linked[kinds] = _link(self._module, self._name, kinds) if sys.platform == "linux" else None
        if function := self._linked[kinds]:
            function(*values)
        else:
            self.in_numba(*arguments)

    @functools.cached_property
    def in_numba(self) -> Callable[..., Any]:
        """The function as Numba calls it, which saves some microseconds for each array. It pays in a tight loop."""
        return getattr(importlib.import_module(self._module), self._name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Precompiled, (self._module, self._name)


def _flatten(arguments: tuple[Any, ...], values: list[Any]) -> Kinds:
    """Appends what the C function takes for these arguments to `values`."""
    kinds: list[Any] = []
    for each in arguments:
        if isinstance(each, np.ndarray):
            if not each.flags.c_contiguous:
                raise ValueError("A precompiled kernel takes only C-ordered arrays. Use np.ascontiguousarray.")
            kinds.append((each.dtype, each.ndim))
            values += each.ctypes.data, *each.shape
        elif isinstance(each, tuple):
            kinds.append((type(each), _flatten(each, values)))
        else:
            kinds.append(float if isinstance(each, float | np.floating) else int)
            values.append(each)
    return tuple(kinds)


def _unflatten(kinds: Kinds, types: list[str], names: dict[str, Any]) -> str:
    """Source that makes the arguments again from parameters p0, p1..., whose types are appended to `types`."""

    def parameter(c_type: str) -> str:
        types.append(c_type)
        return f"p{len(types) - 1}"

    def argument(kind: Any) -> str:
        if kind in (int, float):
            return parameter(f"{kind.__name__}64")
        maker, parts = kind
        names[name := f"maker{len(names)}"] = maker
        if isinstance(maker, np.dtype):
            address, sides = parameter("voidptr"), "".join(f"{parameter('int64')}," for _ in range(parts))
            return f"carray({address}, ({sides}), {name})"
        return f"{name}({_unflatten(parts, types, names)})"

    return ", ".join(map(argument, kinds))


def _link(module: str, name: str, kinds: Kinds) -> Callable[..., None] | None:
    import llvmlite.binding as llvm

    types: list[str] = []
    names: dict[str, Any] = {}
    call = f"kernel({_unflatten(kinds, types, names)})"
    source = f"def entry({', '.join(f'p{index}' for index in range(len(types)))}): {call}"
    folder = Path(importlib.util.find_spec(module).origin).parent  # type: ignore[arg-type, union-attr]
    processor = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    code = folder_digest(folder), file_digest(Path(__file__)), library_versions()
    key = digest_of(module, name, kinds, code, processor, settings)
    stored = _store_for(folder).remember(key, lambda: _compile(module, name, source, types, names))
    builder = llvm.JITLibraryBuilder().add_object_img(stored["code"].tobytes()).add_current_process()
    try:
        library = builder.export_symbol(symbol := stored["symbol"].item()).link(_linker(), uuid.uuid4().hex)
    except RuntimeError:
        return None
    function = ctypes.CFUNCTYPE(None, *(_C_TYPES[each] for each in types))(library[symbol])
    # The code is unloaded along with its library.
    function.library = library  # type: ignore[attr-defined]
    return function


def _store_for(folder: Path) -> Store:
    """Beside the source, as Numba's own cache is, since it lasts as long as an install."""
    beside = os.environ.get("NUMBA_CACHE_DIR") or (os.access(folder, os.W_OK) and folder / "__pycache__")
    return Store(Path(beside or cache_dir()) / "machine-code", optional=True)


def _compile(module: str, name: str, source: str, types: list[str], names: dict[str, Any]) -> Arrays:
    import llvmlite.binding as llvm
    import numba

    scope = {**names, "kernel": getattr(importlib.import_module(module), name), "carray": numba.carray}
    exec(source, scope)
    entry = numba.cfunc(f"void({', '.join(types)})", error_model="numpy")(scope["entry"])
    features = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=numba.config.CPU_NAME or llvm.get_host_cpu_name(),  # type: ignore[attr-defined]
        features=llvm.get_host_cpu_features().flatten() if features is None else features,
        opt=3,
        jit=True,
    )
    code = llvm.parse_assembly(entry.inspect_llvm())
    # Once it sees all callers, LLVM drops the counting of references and the reporting of errors that nothing needs.
    for each in (*code.functions, *code.global_variables):
        if not each.is_declaration and each.name != entry.native_name:
            each.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(code, passes)
    return {"code": np.frombuffer(machine.emit_object(code), np.uint8), "symbol": np.array(entry.native_name)}


@functools.cache
def _linker() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(suppress_errors=True)
