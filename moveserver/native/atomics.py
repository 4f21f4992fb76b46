"""Atomic operations on the first item of an `Int32s`."""

from typing import Any

from numba import types
from numba.core import cgutils

from moveserver.native.lowering import WORD, PointerType, define_intrinsic
from moveserver.native.structs import Int32s

_INT32 = cgutils.int32_t


def add_atomically(pointer: Int32s, addend: int) -> int:
    """Return the item's previous value. It does not order other memory accesses."""
    pointer[0] += addend
    return pointer[0] - addend


def compare_and_swap(pointer: Int32s, expected: int, desired: int) -> int:
    """Store `desired` if the item equals `expected`, and return its previous value.

    It is sequentially consistent.
    """
    previous = pointer[0]
    if previous == expected:
        pointer[0] = desired
    return previous


@define_intrinsic(add_atomically, (PointerType, types.Integer), types.int64)
def _emit_add_atomically(builder: Any, address: Any, addend: Any) -> Any:
    item = builder.bitcast(address, _INT32.as_pointer())
    previous = builder.atomic_rmw("add", item, builder.trunc(addend, _INT32), "monotonic")
    return builder.sext(previous, WORD)


@define_intrinsic(compare_and_swap, (PointerType, types.Integer, types.Integer), types.int64)
def _emit_compare_and_swap(builder: Any, address: Any, *operands: Any) -> Any:
    item = builder.bitcast(address, _INT32.as_pointer())
    expected, desired = (builder.trunc(operand, _INT32) for operand in operands)
    outcome = builder.cmpxchg(item, expected, desired, "seq_cst", "seq_cst")
    return builder.sext(builder.extract_value(outcome, 0), WORD)
