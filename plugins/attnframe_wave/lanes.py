"""Sixteen float32 values as one Numba value, which LLVM maps onto whatever vector registers the processor has.

Left to vectorise a loop over a short row, the compiler spends more on overlap checks and remainders than on the
row. Written out, a kernel also rounds the same way wherever it is inlined and however its arrays are aligned.
Indices count elements from an array's start, whatever its shape, and are not checked.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from attnframe import compiled
from attnframe_wave.arrays import LANES

Box = tuple[int, int, int, int]
"""(top, bottom, left, right), where bottom and right are excluded."""

kernel: Any = functools.partial(compiled, error_model="numpy")
inlined: Any = numba.njit(forceinline=True, error_model="numpy")
intrinsic: Any = numba.extending.intrinsic


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = Lanes()
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _pick(builder: Any, first: Any, second: Any, indices: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), LANES), list(indices)))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that begin at `index`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Writes the lanes from `index` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], ir.IntType(32)(0))
        return _pick(builder, first, first, [0] * LANES)

    return _LANES(types.float32), emit


@intrinsic
def fma(_: Any, factor: Any, other_factor: Any, addend: Any) -> Any:
    """factor·other_factor + addend, in one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), values)

    return _LANES(_LANES, _LANES, _LANES), emit


@intrinsic
def beside(_: Any, before: Any, lanes: Any, after: Any) -> Any:
    """The sum of each lane's left and right neighbours, given three runs of lanes that follow one another."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left = _pick(builder, values[0], values[1], range(LANES - 1, 2 * LANES - 1))
        return builder.fadd(left, _pick(builder, values[1], values[2], range(1, LANES + 1)))

    return _LANES(_LANES, _LANES, _LANES), emit


@intrinsic
def total_of(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        each = (builder.extract_element(values[0], ir.IntType(32)(lane)) for lane in range(LANES))
        return functools.reduce(builder.fadd, each)

    return types.float32(_LANES), emit


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _LANES if left == right == _LANES else None)
    lower_builtin(operation, Lanes, Lanes)(lambda _, builder, __, values: getattr(builder, instruction)(*values))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
