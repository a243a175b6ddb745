"""bfloat16 for Numba, which lacks the type: an array holds the upper 16 bits of each float32."""

from typing import Any

from llvmlite import ir
from numba import extending, types

#: It hides a function's first argument, which its type does not say.
intrinsic: Any = extending.intrinsic
_BITS = ir.IntType(32)


@intrinsic
def widened(_: Any, stored: Any) -> Any:
    """The float32 value of a float32, or of a bfloat16's bits."""

    def emit(_: Any, code: ir.IRBuilder, __: Any, given: Any) -> Any:
        if stored == types.float32:
            return given[0]
        return code.bitcast(code.shl(code.zext(given[0], _BITS), _BITS(16)), ir.FloatType())

    return types.float32(stored), emit


@intrinsic
def stored_like(_: Any, like: Any, value: Any) -> Any:
    """A float32 ``value`` in the type of ``like``: itself, or the nearest bfloat16's bits."""

    def emit(_: Any, code: ir.IRBuilder, __: Any, given: Any) -> Any:
        if like == types.float32:
            return given[1]
        rounded = code.add(code.bitcast(given[1], _BITS), _BITS(1 << 15))
        return code.trunc(code.lshr(rounded, _BITS(16)), ir.IntType(16))

    return like(like, types.float32), emit
