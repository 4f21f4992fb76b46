"""The rules of coloring. A move is the bit of an empty square."""

from moveserver.compiled import (
    OVER,
    Bits,
    Grid,
    Int32s,
    Stones,
    flood_fill,
    list_bits,
    native,
    popcount,
    single_bit,
)


@native
def get_largest_size(grid: Grid, squares: Bits) -> int:
    largest = 0
    while popcount(squares) > largest:
        area = flood_fill(grid, squares & -squares, squares)
        largest = max(largest, popcount(area))
        squares ^= area
    return largest


@native
def generate_moves(grid: Grid, state: Stones, out: Int32s) -> int:
    return list_bits(grid.squares ^ state.mine ^ state.theirs, out)


@native
def make_move(grid: Grid, state: Stones, move: int, child: Stones) -> int:
    colored = state.mine | single_bit(state.mine, move)
    child.turn = (state.turn ^ 1) + (OVER if colored | state.theirs == grid.squares else 0)
    child.mine, child.theirs = state.theirs, colored
    return 0


@native
def get_result(grid: Grid, state: Stones) -> int:
    return get_largest_size(grid, state.mine) - get_largest_size(grid, state.theirs)
