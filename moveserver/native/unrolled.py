"""Loop unrolling for weighted sums whose terms are compile-time constants."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from moveserver.native.lowering import PointerType, define_intrinsic
from moveserver.native.structs import Bytes, Int32s

type WeightedSum = tuple[int, tuple[tuple[int, int], ...]]
"""A constant, and each term's input index and coefficient."""

_INT32 = ir.IntType(32)


def create_unrolled_sums(
    sums: tuple[WeightedSum, ...], max_input: int
) -> Callable[[Bytes, Int32s], None]:
    """Return an intrinsic that writes each of `sums`, with its inputs clamped to `max_input`."""

    def write_sums(values: Bytes, out: Int32s) -> None:
        for sum_index, (constant, terms) in enumerate(sums):
            products = (min(values[index], max_input) * coefficient for index, coefficient in terms)
            out[sum_index] = constant + sum(products)

    @define_intrinsic(write_sums, (PointerType, PointerType), types.none)
    def _emit_sums(builder: Any, values: Any, out: Any) -> None:
        inputs = {}
        for index in sorted({index for _, terms in sums for index, _ in terms}):
            value = builder.zext(builder.load(builder.gep(values, [_INT32(index)])), _INT32)
            is_in_range = builder.icmp_unsigned("<", value, _INT32(max_input))
            inputs[index] = builder.select(is_in_range, value, _INT32(max_input))
        outputs = builder.bitcast(out, _INT32.as_pointer())
        for sum_index, (constant, terms) in enumerate(sums):
            total = _INT32(constant)
            for index, coefficient in terms:
                total = builder.add(total, builder.mul(inputs[index], _INT32(coefficient)))
            builder.store(total, builder.gep(outputs, [_INT32(sum_index)]))

    return write_sums
