"""Intrinsics that write one byte for each cell of a board, with SIMD instructions."""

from collections.abc import Callable
from typing import Any, Final

from llvmlite import ir
from numba import types
from numba.core import cgutils

from moveserver.native.lowering import WORD, WORD_BYTES, BitsType, PointerType, define_intrinsic
from moveserver.native.structs import Bits, Bytes, Int64s, get_numba_type

VECTOR_BYTES: Final = 16
_BYTE: Final = ir.IntType(8)


def unpack_bit_planes(low: Bits, high: Bits) -> Bytes:
    """Return a byte for each bit: its value in `low`, plus twice its value in `high`.

    The bytes are in the caller's stack frame, and `VECTOR_BYTES` more may be read after them.
    """
    indexes = range((low | high).bit_length())
    return [(low >> index & 1) + 2 * (high >> index & 1) for index in indexes]  # type: ignore[return-value]


def copy_bytes(source: Bytes, target: Bytes, count: int) -> None:
    """The ranges must not overlap. A small constant `count` compiles to one load and one store."""
    for index in range(count):
        target[index] = source[index]


def _create_zigzag_encoder(lane_count: int) -> Callable[[Int64s, Bytes, int, int], None]:
    def encode_zigzag(source: Int64s, target: Bytes, sign: int, limit: int) -> None:
        """Write `lane_count` int8 values, multiplied by `sign`, with 1, -1, 2, -2 as 1, 2, 3, 4.

        A value above `limit` is copied. None may be below `-limit`.
        """
        for index in range(lane_count):
            value = ((source[index >> 3] >> 8 * (index & 7)) + 128 & 0xFF) - 128
            target[index] = value if value > limit else 2 * abs(value) - (value * sign > 0)

    parameters = PointerType, PointerType, types.Integer, types.Integer

    @define_intrinsic(encode_zigzag, parameters, types.none)
    def _emit_zigzag(builder: Any, source: Any, target: Any, sign: Any, limit: Any) -> None:
        vector = ir.VectorType(_BYTE, lane_count)

        def broadcast(number: Any) -> Any:
            first = builder.insert_element(vector(None), builder.trunc(number, _BYTE), WORD(0))
            return _emit_gather(builder, first, [0] * lane_count)

        values = builder.load(builder.bitcast(source, vector.as_pointer()), align=1)
        negated = builder.mul(values, broadcast(builder.neg(sign)))
        is_positive = builder.sext(builder.icmp_signed("<", negated, vector(None)), vector)
        codes = builder.xor(builder.add(negated, negated), is_positive)
        codes = builder.select(builder.icmp_signed(">", values, broadcast(limit)), values, codes)
        builder.store(codes, builder.bitcast(target, vector.as_pointer()), align=1)

    return encode_zigzag


encode_zigzag_vector = _create_zigzag_encoder(VECTOR_BYTES)
encode_zigzag_word = _create_zigzag_encoder(WORD_BYTES)


def _emit_gather(builder: Any, lanes: Any, indexes: list[int]) -> Any:
    return builder.shuffle_vector(
        lanes, lanes, ir.VectorType(cgutils.int32_t, len(indexes))(indexes)
    )


@define_intrinsic(unpack_bit_planes, (BitsType, BitsType), get_numba_type(Bytes, 1))
def _emit_unpack_bit_planes(builder: Any, low: Any, high: Any) -> Any:
    bit_count, vector = low.type.width, ir.VectorType(_BYTE, VECTOR_BYTES)
    buffer = cgutils.alloca_once(builder, ir.ArrayType(vector, bit_count // VECTOR_BYTES + 1))
    masks = vector([1 << lane % 8 for lane in range(VECTOR_BYTES)])
    planes = [builder.bitcast(bits, ir.VectorType(_BYTE, bit_count // 8)) for bits in (low, high)]
    for index, start in enumerate(range(0, bit_count, VECTOR_BYTES)):
        codes, byte_indexes = vector(None), [(start + lane) // 8 for lane in range(VECTOR_BYTES)]
        for plane in reversed(planes):
            tested = builder.and_(_emit_gather(builder, plane, byte_indexes), masks)
            is_set = builder.sext(builder.icmp_unsigned("!=", tested, vector(None)), vector)
            codes = builder.sub(builder.add(codes, codes), is_set)
        builder.store(codes, cgutils.gep_inbounds(builder, buffer, 0, index))
    return builder.bitcast(buffer, cgutils.voidptr_t)


@define_intrinsic(copy_bytes, (PointerType, PointerType, types.Integer), types.none)
def _emit_copy_bytes(builder: Any, source: Any, target: Any, count: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, count, 1)
