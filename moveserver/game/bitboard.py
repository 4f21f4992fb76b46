"""Bitboards for grid games with stones of two colors.

Bit `row * stride + column` is a square, counted from the top left. Each row ends in a padding bit,
so a shift by one never carries a stone into the next row.
"""

from moveserver.game.base import SECOND
from moveserver.game.compiled import CompiledGridGame, CompiledRules
from moveserver.game.grid import Rows, Square
from moveserver.game.vtable import State
from moveserver.native import Bits, Bytes, Int32s, Struct, lowest_bit, mix, native, word, word_count
from moveserver.native.byte_vectors import VECTOR_BYTES, copy_bytes, unpack_bit_planes
from moveserver.native.lowering import WORD_BYTES

# Rules are compiled once for each of these numbers of words, whatever the board's size.
_WIDTHS = (1, 2, 4, 7, 13)


class Grid(Struct):
    columns: int
    rows: int
    stride: int
    squares: Bits


class Stones(State):
    mine: Bits
    """The stones of the side `turn & 1`."""
    theirs: Bits


@native
def neighbors(grid: Grid, bits: Bits) -> Bits:
    """Dilation: the bits orthogonally adjacent to any of `bits`. Some may be off the board."""
    stride = grid.stride & 63  # tells the compiler that no shift crosses a whole word
    return bits << 1 | bits >> 1 | bits << stride | bits >> stride


@native
def flood_fill(grid: Grid, seeds: Bits, squares: Bits) -> Bits:
    """Return `seeds`, and all of `squares` that is orthogonally connected to them."""
    while True:
        grown = seeds | neighbors(grid, seeds) & squares
        if grown == seeds:
            return seeds
        seeds = grown


@native
def list_bits(bits: Bits, out: Int32s) -> int:
    """Write the index of each set bit, lowest first, and return their count."""
    count = 0
    for index in range(word_count(bits)):
        remaining = word(bits, index)
        while remaining:
            out[count] = 64 * index + lowest_bit(remaining)
            remaining &= remaining - 1
            count += 1
    return count


@native
def mix_pair(first: Bits, second: Bits) -> int:
    """Hash an ordered pair. `mix(first) ^ mix(second)` would collide with the reversed pair."""
    return mix(second ^ mix(first))


@native
def stone_key(grid: Grid, state: Stones) -> int:
    return mix_pair(state.mine, state.theirs)


@native
def stone_cells(grid: Grid, state: Stones, out: Bytes) -> None:
    codes = unpack_bit_planes(state.mine, state.theirs)
    # The rightmost columns come first, as their copy overruns into the start of the next row.
    column = (grid.columns - 1) & -VECTOR_BYTES
    if grid.columns - column <= WORD_BYTES:
        _copy_columns(grid, codes + column, out + column, WORD_BYTES)
        column -= VECTOR_BYTES
    while column >= 0:
        _copy_columns(grid, codes + column, out + column, VECTOR_BYTES)
        column -= VECTOR_BYTES


@native
def _copy_columns(grid: Grid, source: Bytes, target: Bytes, column_count: int) -> None:
    """Copy from rows of `grid.stride` bytes to rows of `grid.columns` bytes."""
    stride, columns = grid.stride, grid.columns
    for row in range(grid.rows):
        copy_bytes(source + row * stride, target + row * columns, column_count)


class StonesGame(CompiledGridGame):
    """A compiled game whose setup extends `Grid` and whose state extends `Stones`."""

    def __init__(
        self,
        rules: CompiledRules,
        columns: int,
        rows: int,
        max_moves: int,
        setup: type[Grid] = Grid,
    ) -> None:
        self.columns, self.rows, self.stride = columns, rows, columns + 1
        width = next(words for words in _WIDTHS if 64 * words >= self.stride * rows)
        squares = sum(((1 << columns) - 1) << row * self.stride for row in range(rows))
        grid = setup(width, columns=columns, rows=rows, stride=self.stride, squares=squares)
        super().__init__(rules, grid, max_moves, width)

    def square(self, bit: int) -> Square:
        return divmod(bit, self.stride)

    def stones(self, rows: Rows, side: int) -> tuple[int, int]:
        """Convert a board to bitboards: those of `side`, then the opponent's."""
        text = "".join("".join(row) + self.marks[0] for row in rows)[::-1]
        first, second = (
            int("".join(["01"[cell == mark] for cell in text]), 2) for mark in self.marks[1:3]
        )
        return (second, first) if side == SECOND else (first, second)
