"""Intrinsics: each has a Python definition and an IR emitter. `Bits` may also be an `int`."""

import struct
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from moveserver.native.lowering import WORD, BitsType, PointerType, define_intrinsic, resize_integer
from moveserver.native.structs import Bits, Int64s, Pointer

_WORD_BITS: int = WORD.width
_WORD_MASK, _SIGN_BIT = (1 << _WORD_BITS) - 1, 1 << (_WORD_BITS - 1)
_MULTIPLIERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)  # from SplitMix64
_XOR_SHIFT = 31
_GAMMA = 0x9E3779B97F4A7C15  # without it, mix(2 * x) is often 2 * mix(x), and sums collide
_BITS = BitsType | types.Integer


def popcount(bits: Bits) -> int:
    return bits.bit_count()


def lowest_bit(bits: Bits) -> int:
    """Bit scan forward: the index of the lowest set bit. `bits` must not be 0."""
    return (bits & -bits).bit_length() - 1


def highest_bit(bits: Bits) -> int:
    """Bit scan reverse: the index of the highest set bit. `bits` must not be 0."""
    return bits.bit_length() - 1


def single_bit(like: Bits, index: int) -> Bits:
    """Return `1 << index`, with the width of `like`."""
    return 1 << index


def word_count(bits: Bits) -> int:
    """The number of 64-bit words: a compile-time constant, so loops over it are unrolled."""
    return -(-bits.bit_length() // _WORD_BITS)


def word(bits: Bits, index: int) -> int:
    """Return the 64-bit word of `bits` at `index`, as a signed int."""
    return (((bits >> _WORD_BITS * index) + _SIGN_BIT) & _WORD_MASK) - _SIGN_BIT


def mix(bits: Bits) -> int:
    """Hash `bits` to a signed 64-bit int. The hash of a single word is a bijection."""
    value = 0
    for index in range(max(1, word_count(bits))):
        value = (value ^ word(bits, index)) + _GAMMA & _WORD_MASK
        for multiplier in _MULTIPLIERS:
            value = (value ^ value >> _XOR_SHIFT) * multiplier & _WORD_MASK
        value ^= value >> _XOR_SHIFT
    return word(value, 0)


def float_to_bits(value: float) -> int:
    """Reinterpret a float64 as an int64."""
    return int.from_bytes(struct.pack(">d", value), signed=True)


def bits_to_float(bits: int) -> float:
    """Reinterpret an int64 as a float64."""
    return float(struct.unpack(">d", bits.to_bytes(8, signed=True))[0])


def prefetch(pointer: Pointer[Any]) -> None:
    """Start loading an address into the cache. It does nothing in plain Python."""


def copy_words(source: Any, target: Any, count: int) -> None:
    """Copy 64-bit words between two pointers or structs."""
    for index in range(count):
        target[index] = source[index]


def to_c_pointer(pointer: Int64s) -> Any:
    """Cast `pointer` to the type that `numba.carray` takes."""
    return pointer


def _split_words(builder: Any, bits: Any) -> list[Any]:
    shifts = range(0, bits.type.width, _WORD_BITS)
    return [resize_integer(builder, builder.lshr(bits, bits.type(shift)), WORD) for shift in shifts]


@define_intrinsic(popcount, (_BITS,), types.int64)
def _emit_popcount(builder: Any, bits: Any) -> Any:
    return resize_integer(builder, builder.ctpop(bits), WORD)


@define_intrinsic(lowest_bit, (_BITS,), types.int64)
def _emit_lowest_bit(builder: Any, bits: Any) -> Any:
    return resize_integer(builder, builder.cttz(bits, cgutils.false_bit), WORD)


@define_intrinsic(highest_bit, (_BITS,), types.int64)
def _emit_highest_bit(builder: Any, bits: Any) -> Any:
    leading_zeros = resize_integer(builder, builder.ctlz(bits, cgutils.false_bit), WORD)
    return builder.sub(WORD(bits.type.width - 1), leading_zeros)


@define_intrinsic(word_count, (_BITS,), types.int64)
def _emit_word_count(_builder: Any, bits: Any) -> Any:
    return WORD(bits.type.width // _WORD_BITS)


@define_intrinsic(mix, (_BITS,), types.int64)
def _emit_mix(builder: Any, bits: Any) -> Any:
    value = WORD(0)
    for word_value in _split_words(builder, bits):
        value = builder.add(builder.xor(value, word_value), WORD(_GAMMA))
        for multiplier in _MULTIPLIERS:
            value = builder.xor(value, builder.lshr(value, WORD(_XOR_SHIFT)))
            value = builder.mul(value, WORD(multiplier))
        value = builder.xor(value, builder.lshr(value, WORD(_XOR_SHIFT)))
    return value


@define_intrinsic(single_bit, (_BITS, types.Integer))
def _emit_single_bit(builder: Any, like: Any, index: Any) -> Any:
    return builder.shl(like.type(1), resize_integer(builder, index, like.type))


@define_intrinsic(word, (_BITS, types.Integer), types.int64)
def _emit_word(builder: Any, bits: Any, index: Any) -> Any:
    selected, *high_words = _split_words(builder, bits)
    for word_index, word_value in enumerate(high_words, 1):
        selected = builder.select(
            builder.icmp_signed("==", index, WORD(word_index)), word_value, selected
        )
    return selected


@define_intrinsic(float_to_bits, (types.Float,), types.int64)
def _emit_float_to_bits(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, WORD)


@define_intrinsic(bits_to_float, (types.Integer,), types.float64)
def _emit_bits_to_float(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.DoubleType())


@define_intrinsic(prefetch, (PointerType,), types.none)
def _emit_prefetch(builder: Any, address: Any) -> None:
    int32 = cgutils.int32_t
    signature = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    read_access, max_locality, data_cache = int32(0), int32(3), int32(1)
    builder.call(function, [address, read_access, max_locality, data_cache])


@define_intrinsic(copy_words, (types.Type, types.Type, types.Integer), types.none)
def _emit_copy_words(builder: Any, source: Any, target: Any, count: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, count, _WORD_BITS // 8, align=_WORD_BITS // 8)


@define_intrinsic(to_c_pointer, (PointerType,), types.CPointer(types.int64))
def _emit_to_c_pointer(builder: Any, address: Any) -> Any:
    return builder.bitcast(address, WORD.as_pointer())
