"""Reductions of a list of registers, whose bytes are each 0 or -1.

LLVM may scalarize a vector whose length is not a power of two, so no vector spans a whole board.
"""

from functools import reduce
from itertools import batched
from typing import Any, Final

from llvmlite import ir
from numba.core import cgutils

from moveserver.native.lowering import WORD

BYTE: Final = ir.IntType(8)
REGISTER_BYTES: Final = 16
REGISTER: Final = ir.VectorType(BYTE, REGISTER_BYTES)
_REGISTERS_PER_WORD: Final = WORD.width // REGISTER_BYTES


def emit_shuffle(builder: Any, left: Any, right: Any, indexes: range | list[int]) -> Any:
    """Select lanes from the concatenation of `left` and `right`."""
    selector = ir.VectorType(cgutils.int32_t, len(indexes))(list(indexes))
    return builder.shuffle_vector(left, right, selector)


def emit_is_any_set(builder: Any, registers: list[Any]) -> Any:
    merged = reduce(builder.or_, registers)
    return cgutils.is_not_null(builder, builder.bitcast(merged, ir.IntType(8 * REGISTER_BYTES)))


def emit_bitmasks(builder: Any, registers: list[Any]) -> list[Any]:
    """Return one word for each 64 lanes, with a bit for each lane."""
    emit = (
        _emit_pairwise_sums
        if builder.module.triple.startswith(("aarch64", "arm64"))
        else _emit_movemask
    )
    padded = registers + [REGISTER(None)] * (-len(registers) % _REGISTERS_PER_WORD)
    return [emit(builder, group) for group in batched(padded, _REGISTERS_PER_WORD, strict=True)]


def _emit_movemask(builder: Any, registers: tuple[Any, ...]) -> Any:
    low, high = (
        emit_shuffle(builder, left, right, range(2 * REGISTER_BYTES))
        for left, right in batched(registers, 2, strict=True)
    )
    lanes = emit_shuffle(builder, low, high, range(WORD.width))
    return builder.bitcast(builder.icmp_signed("<", lanes, lanes.type(None)), WORD)


def _emit_pairwise_sums(builder: Any, registers: tuple[Any, ...]) -> Any:
    """Arm has no movemask instruction, and this takes half the instructions of LLVM's expansion."""
    weights = REGISTER([1 << index % 8 for index in range(REGISTER_BYTES)])
    a, b, c, d = (builder.and_(each, weights) for each in registers)
    signature = ir.FunctionType(a.type, [a.type, a.type])
    add = cgutils.get_or_insert_function(builder.module, signature, "llvm.aarch64.neon.addp.v16i8")
    quads = builder.call(add, [builder.call(add, [a, b]), builder.call(add, [c, d])])
    words = builder.bitcast(builder.call(add, [quads, quads]), ir.VectorType(WORD, 2))
    return builder.extract_element(words, WORD(0))
