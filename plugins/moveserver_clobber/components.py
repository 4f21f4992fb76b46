"""Table lookup and hashing of components: connected groups with stones of both colors."""

from itertools import product
from typing import Annotated, Final

import numpy as np

from moveserver.compiled import (
    Bits,
    Floats,
    Grid,
    Int16s,
    Int64s,
    lowest_bit,
    mix,
    native,
    popcount,
    subroutine,
)
from moveserver_clobber import tables
from moveserver_clobber.sums import pack_counters
from moveserver_clobber.tables import OFFSET_SHIFT, SLOT_COUNT, STRIDE, get_home_slot, update_hash

_SYMMETRY_COUNT: Final = 8
_MIN_SYMMETRY_STONES: Final = 19
"""With fewer stones, transpositions to an image are too rare to repay the hashing."""


class Board(Grid):
    """The setup, which is read-only during a search."""

    shapes: Int64s
    entries: Int64s
    keys: Int64s
    checks: Int16s
    counters: Int64s
    stone_keys: Int64s
    """Zobrist keys, by offset from a component's center in half squares, then by symmetry."""
    padded_indexes: Int16s
    weights: Floats
    pattern_rows: Int16s
    ternary: Annotated[Int16s, 512]


def load_tables(board: Board) -> None:
    database = tables.load_arrays(tables.COMPONENTS_PATH)
    bits = np.arange(board.rows * board.stride, dtype=np.int16)
    board.update(
        shapes=database["shapes"],
        entries=database["entries"],
        keys=database["keys"],
        checks=database["checks"],
        counters=np.array([pack_counters(*row) for row in database["kinds"].tolist()]),
        stone_keys=_create_stone_keys(board.columns, board.rows),
        padded_indexes=bits // board.stride * STRIDE + bits % board.stride,
    )


def _create_stone_keys(columns: int, rows: int) -> np.ndarray:
    down, right = np.mgrid[1 - rows : rows, 1 - columns : columns]
    axes, signs = ((down, right), (right, down)), (1, -1)
    images = [1024 * flip * y + mirror * x for (y, x), flip, mirror in product(axes, signs, signs)]
    distinct, index = np.unique(np.stack(images, axis=-1), return_inverse=True)
    return np.array([mix(offset + (1 << 20)) for offset in distinct.tolist()])[index]


@subroutine
def probe_table(board: Board, group: Bits, mine: Bits) -> tuple[int, int]:
    """Return a small component's entry, and its stones' vertex numbers in 4 bits each."""
    origin, shape_hash, remaining = board.padded_indexes[lowest_bit(group)], 0, group
    colors = count = 0
    while remaining:
        shape_hash = update_hash(shape_hash, board.padded_indexes[lowest_bit(remaining)] - origin)
        colors |= int(mine & remaining & -remaining != 0) << count
        count += 1
        remaining &= remaining - 1
    slot = get_home_slot(shape_hash)
    while board.shapes[2 * slot] != shape_hash:
        slot = slot + 1 & SLOT_COUNT - 1
    vertices = board.shapes[2 * slot + 1]
    index = vertices >> OFFSET_SHIFT
    for stone in range(tables.MAX_STONES):
        index += (colors >> stone & 1) << (vertices >> 4 * stone & 15)
    return board.entries[index], vertices


@native
def get_stones(group: Bits, vertices: int, vertex_mask: int) -> Bits:
    """Return the stones of a small component whose vertices are in `vertex_mask`."""
    stones = remaining = group
    while remaining:
        stones ^= remaining & -remaining & (vertex_mask >> (vertices & 15) & 1) - 1
        vertices >>= 4
        remaining &= remaining - 1
    return stones


@native
def hash_large_component(board: Board, group: Bits, mine: Bits, salt: int) -> tuple[int, int]:
    """Return two independent hashes, which translation preserves."""
    if popcount(group) >= _MIN_SYMMETRY_STONES:
        highest, lowest = _hash_images(board, group, mine)
        partial_key = mix(highest ^ salt)
        key = mix(lowest ^ partial_key)
    else:
        partial_key = mix(group >> lowest_bit(group) ^ salt)
        key = mix((group & mine) >> lowest_bit(group) ^ partial_key)
    return key, mix(key ^ partial_key)


@subroutine
def _hash_images(board: Board, group: Bits, mine: Bits) -> tuple[int, int]:
    """Return the highest and the lowest Zobrist hash of the rotations and reflections."""
    top = board.padded_indexes[lowest_bit(group)] // STRIDE
    bottom, left, right, remaining = top, STRIDE, 0, group
    while remaining:
        index = board.padded_indexes[lowest_bit(remaining)]
        bottom, left, right = index >> 6, min(left, index & 63), max(right, index & 63)
        remaining &= remaining - 1
    width = 2 * board.columns - 1
    center = (board.rows - 1 - top - bottom) * width + board.columns - 1 - left - right
    a = b = c = d = e = f = g = h = 0  # one sum for each symmetry
    while group:
        index = board.padded_indexes[lowest_bit(group)]
        offset = center + 2 * ((index >> 6) * width + (index & 63))
        keys = board.stone_keys + _SYMMETRY_COUNT * offset
        sign = 1 if mine & group & -group else -1
        a, b, c, d = a + sign * keys[0], b + sign * keys[1], c + sign * keys[2], d + sign * keys[3]
        e, f, g, h = e + sign * keys[4], f + sign * keys[5], g + sign * keys[6], h + sign * keys[7]
        group &= group - 1
    return max(a, b, c, d, e, f, g, h), min(a, b, c, d, e, f, g, h)
