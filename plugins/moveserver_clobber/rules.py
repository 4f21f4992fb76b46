"""Clobber's rules: a stone moves onto an adjacent enemy stone, under normal play."""

from moveserver.compiled import (
    OVER,
    Bits,
    Grid,
    Int32s,
    Stones,
    flood_fill,
    lowest_bit,
    native,
    neighbors,
    single_bit,
    word,
    word_count,
)

# A move is 4 * source bit + direction.
UP, DOWN, LEFT, RIGHT = range(4)


@native
def get_destination(stride: int, move: int) -> int:
    direction = move & 3
    step = stride if direction <= DOWN else 1
    return (move >> 2) + (step if direction & 1 else -step)


@native
def get_movable(grid: Grid, stones: Bits, enemies: Bits) -> Bits:
    return stones & neighbors(grid, enemies)


@native
def get_component(grid: Grid, seeds: Bits, stones: Bits) -> Bits:
    """Return the component of `stones` that contains the lowest bit of `seeds`."""
    return flood_fill(grid, seeds & -seeds, stones)


@native
def list_moves(grid: Grid, mine: Bits, theirs: Bits, out: Int32s) -> int:
    stride = grid.stride & 63
    count = 0
    for index in range(word_count(mine)):
        up, down = word(theirs << stride, index), word(theirs >> stride, index)
        left, right = word(theirs << 1, index), word(theirs >> 1, index)
        stones = word(mine, index) & (up | down | left | right)
        while stones:
            bit = lowest_bit(stones)
            stones &= stones - 1
            # Branchless: write every move, and advance `count` only if it is legal.
            move = 4 * (64 * index + bit)
            out[count] = move + UP
            count += up >> bit & 1
            out[count] = move + DOWN
            count += down >> bit & 1
            out[count] = move + LEFT
            count += left >> bit & 1
            out[count] = move + RIGHT
            count += right >> bit & 1
    return count


@native
def generate_moves(grid: Grid, state: Stones, out: Int32s) -> int:
    return list_moves(grid, state.mine, state.theirs, out)


@native
def make_move(grid: Grid, state: Stones, move: int, child: Stones) -> int:
    captured = single_bit(state.mine, get_destination(grid.stride, move))
    mine = state.theirs ^ captured
    theirs = state.mine ^ captured ^ single_bit(state.mine, move >> 2)
    child.turn = (state.turn ^ 1) + (0 if get_movable(grid, mine, theirs) else OVER)
    child.mine, child.theirs = mine, theirs
    return 0


@native
def get_result(grid: Grid, state: Stones) -> int:
    return -1
