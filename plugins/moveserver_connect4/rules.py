"""The rules of Connect Four. A move is the bit of the square where the stone lands.

Bit `column * stride + row` is a square, counted from the bottom left. Each column ends in a
sentinel bit, so no line wraps into the next column, and adding 1 carries to a column's top.
A group is any four squares in a line, and a threat is a square that would complete one.
"""

from moveserver.compiled import (
    OVER,
    Bits,
    Bytes,
    Int32s,
    State,
    Struct,
    list_bits,
    mix,
    native,
    single_bit,
    word,
)


class Board(Struct):
    columns: int
    rows: int
    stride: int
    squares: Bits
    bottom: Bits
    first_column: Bits
    even_rows: Bits
    """The top row and every second row below it, which a player gets by follow-up (claimeven)."""
    centrality: Int32s
    """The move ordering priority of each bit."""


class Discs(State):
    mine: Bits
    theirs: Bits
    my_threats: Bits
    """Includes occupied squares."""
    their_threats: Bits


@native
def _find_threats_along(stones: Bits, step: int) -> Bits:
    step &= 63  # tells the compiler that no shift crosses a whole word
    before, after = stones << step, stones >> step
    two_before, two_after = before & before << step, after & after >> step
    return two_before & (two_before << step | after) | two_after & (two_after >> step | before)


@native
def find_threats(board: Board, stones: Bits) -> Bits:
    return board.squares & (
        stones << 1 & stones << 2 & stones << 3
        | _find_threats_along(stones, board.stride - 1)
        | _find_threats_along(stones, board.stride)
        | _find_threats_along(stones, board.stride + 1)
    )


@native
def find_group_starts(squares: Bits, step: int) -> Bits:
    """Return the first square of each group along `step` that is a subset of `squares`."""
    pairs = squares & squares >> (step & 63)
    return pairs & pairs >> (2 * step & 63)


@native
def has_four(board: Board, squares: Bits) -> bool:
    return bool(
        find_group_starts(squares, 1)
        | find_group_starts(squares, board.stride - 1)
        | find_group_starts(squares, board.stride)
        | find_group_starts(squares, board.stride + 1)
    )


@native
def get_playable(board: Board, occupied: Bits) -> Bits:
    return occupied + board.bottom & board.squares


@native
def generate_moves(board: Board, state: Discs, out: Int32s) -> int:
    return list_bits(get_playable(board, state.mine | state.theirs), out)


@native
def make_move(board: Board, state: Discs, move: int, child: Discs) -> int:
    occupied = state.mine | state.theirs
    square = single_bit(occupied, move)
    is_over = bool(square & state.my_threats) or occupied | square == board.squares
    stones = state.mine | square
    child.turn = (state.turn ^ 1) + (OVER if is_over else 0)
    child.mine, child.my_threats = state.theirs, state.their_threats
    child.theirs, child.their_threats = stones, find_threats(board, stones)
    return 0


@native
def get_result(board: Board, state: Discs) -> int:
    return int(has_four(board, state.mine)) - int(has_four(board, state.theirs))


@native
def compute_key(board: Board, state: Discs) -> int:
    # The sum uniquely encodes each column's height and stones.
    return mix((state.mine | state.theirs) + state.mine + board.bottom)


@native
def write_cells(board: Board, state: Discs, out: Bytes) -> None:
    for column in range(board.columns):
        mine = word(state.mine >> column * board.stride, 0)
        theirs = word(state.theirs >> column * board.stride, 0)
        for row in range(board.rows):
            cell = (board.rows - 1 - row) * board.columns + column
            out[cell] = (mine >> row & 1) + 2 * (theirs >> row & 1)
