"""The 31-bit code of a move, from its flat form: the number of its integers, then each of them.

A move whose integers are small is packed. Any other is identified by its index in the move list.
"""

from typing import Final

from moveserver.native import Int64s, native

INDEXED: Final = 1 << 30
PASS_CODE: Final = INDEXED | 1 << 29
"""The code of a forced pass."""
ASSUMES_MOVE: Final = 1 << 31
"""A flag for `play`: the caller finds out whether the child has a move."""
CODE_MASK: Final = ASSUMES_MOVE - 1

_INDEX_SHIFT: Final = 16
_LENGTH_SHIFT: Final = 27
_MAX_PACKED_LENGTH: Final = 7
_BIAS: Final = 2
"""Small negative integers, such as directions, are packed too."""


@native
def encode_move(flat: Int64s, index: int) -> int:
    length = flat[0]
    radix, packed, is_packed = _get_radix(length), 0, length <= _MAX_PACKED_LENGTH
    for position in range(length):
        digit = flat[position + 1] + _BIAS
        packed, is_packed = packed * radix + digit, is_packed & (digit >= 0) & (digit < radix)
    if is_packed:
        return (length << _LENGTH_SHIFT) + packed
    return INDEXED | index << _INDEX_SHIFT | packed & (1 << _INDEX_SHIFT) - 1


@native
def get_move_index(code: int) -> int:
    """`code` must be indexed."""
    return (code - INDEXED) >> _INDEX_SHIFT


@native
def decode_move(code: int, flat: Int64s, known_length: int) -> None:
    """Write a packed move. A `known_length` that is not negative lets the loop be unrolled."""
    flat[0] = length = code >> _LENGTH_SHIFT if known_length < 0 else known_length
    radix, packed = _get_radix(length), code & (1 << _LENGTH_SHIFT) - 1
    for position in range(length):
        quotient = packed // radix
        flat[length - position], packed = packed - quotient * radix - _BIAS, quotient


@native
def _get_radix(length: int) -> int:
    """Each spreads moves over the low 12 bits of their codes, which index the history table."""
    return (1, 1 << _LENGTH_SHIFT, 11_328, 509, 101, 41, 21, 13)[min(length, _MAX_PACKED_LENGTH)]
