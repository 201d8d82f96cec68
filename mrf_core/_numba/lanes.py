"""A kernel's value that holds a run of neighbouring floats of a row, in vector registers.

The compiler vectorises a loop along a row by itself, but then passes over memory once for each term of a
sum. With these, a sum of any length stays in registers. They take `+`, `-`, `*` and `/` with each other.
"""

import operator
import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .memory import item_address

# Four registers' worth, or else the sums spill to memory. Numba keys its cache on the same features.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_NARROW = sys.platform == "emscripten" or config.CPU_NAME == "generic"  # WebAssembly, run or being compiled
LANES = 8 if _NARROW else 32 if "+avx512f" in _FEATURES else 16
Lanes = Any

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Any bounds check is made on the last lane."""
    last = item_address(context, builder, signature, arguments, LANES - 1)
    return builder.bitcast(builder.gep(last, [cgutils.intp_t(1 - LANES)]), _VECTOR.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, index, _lanes), emit


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""
    return _lanes(types.float64), lambda context, builder, signature, arguments: _repeat(builder, *arguments)


@intrinsic
def splice(typing: Any, count: Any, head: Any, tail: Any) -> Any:
    """The first `count` lanes of `head`, and the rest of `tail`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = ir.VectorType(cgutils.intp_t, LANES)(list(range(LANES)))
        return builder.select(
            builder.icmp_signed("<", places, _repeat(builder, arguments[0])), *arguments[1:]
        )

    return _lanes(types.intp, _lanes, _lanes), emit


@intrinsic
def lesser(typing: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return _lanes(_lanes, _lanes), emit


@intrinsic
def differ(typing: Any, first: Any, second: Any, allowed: Any) -> Any:
    """Whether in some lane the two are further apart than is allowed."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, most = arguments
        above, below = (builder.fcmp_ordered(">", builder.fsub(*pair), most) for pair in [(a, b), (b, a)])
        bits = builder.bitcast(builder.or_(above, below), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_lanes, _lanes, _lanes), emit


def _define(operation: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    @type_callable(operation)
    def result(context: Any) -> Any:
        return lambda first, second: _lanes if first == second == _lanes else None

    lower_builtin(operation, _LanesType, _LanesType)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
