"""The rules of the m,n,k-game. A move is the bit of an empty square.

A line is a run of k squares. A state counts the marks of each line incrementally, in groups of up
to 64 lines. A group is a few words with one bit for each line: whether it has a mark of the first
player, the same for the second, and a bit-sliced counter, lowest bit first. The counter overflows
when the line is full, so all its bits but the lowest are set when the line lacks one or two marks.
"""

from typing import Annotated, Final

from moveserver.compiled import (
    OVER,
    Bits,
    Grid,
    Int32s,
    Int64s,
    Stones,
    copy_words,
    list_bits,
    native,
    single_bit,
)

DIRECTION_COUNT = 4
GROUP_SIZE: Final = 64
COUNTER_WORD: Final = 2
"""The index, in a group, of the counter's lowest bit."""


class Board(Grid):
    k: int
    group_count: int
    group_words: int
    update_count: int
    updates: Int64s
    """For each square, `update_count` pairs of a group and its lines that contain the square.
    A square with fewer groups repeats some."""
    line_squares: Int64s
    """For each group and each of its lines, the words of a bitboard."""


class Marks(Stones):
    result: int
    active_groups: int
    """A bit for each group with a line that one side completes with one or two marks."""
    groups: Annotated[Int64s, 1]
    """A flexible array member: each game's subclass has `group_count * group_words` words."""


@native
def get_step(board: Board, direction: int) -> int:
    """Return the bit offset to the next square: right, down-left, down or down-right."""
    return (board.stride + direction - 2 if direction else 1) & 63


@native
def find_line_starts(board: Board, squares: Bits, direction: int) -> Bits:
    """Return the first square of each line of length k that is a subset of `squares`."""
    for _ in range(board.k - 1):
        squares &= squares >> get_step(board, direction)
    return squares


@native
def has_line(board: Board, marks: Bits) -> bool:
    starts = marks & 0
    for direction in range(DIRECTION_COUNT):
        starts |= find_line_starts(board, marks, direction)
    return bool(starts)


@native
def get_empty_squares(board: Board, state: Marks) -> Bits:
    return board.squares ^ state.mine ^ state.theirs


@native
def generate_moves(board: Board, state: Marks, out: Int32s) -> int:
    return list_bits(get_empty_squares(board, state), out)


@native
def make_move(board: Board, state: Marks, move: int, child: Marks) -> int:
    won = _update_groups(board, state, move, child)
    marks = state.mine | single_bit(state.mine, move)
    is_over = won or marks | state.theirs == board.squares
    child.turn = (state.turn ^ 1) + (OVER if is_over else 0)
    child.mine, child.theirs, child.result = state.theirs, marks, -1 if won else 0
    return 0


@native
def _update_groups(board: Board, state: Marks, move: int, child: Marks) -> bool:
    """Write the groups of `child`, and return whether `move` completes a line."""
    side, group_words, update_count = state.turn & 1, board.group_words, board.update_count
    updates = board.updates + 2 * update_count * move
    active_groups, completed = state.active_groups, 0
    copy_words(state.groups, child.groups, board.group_count * group_words)
    for update in range(update_count):
        group, lines = updates[2 * update], updates[2 * update + 1]
        source, target = state.groups + group * group_words, child.groups + group * group_words
        marked, blocked, lowest = source[side] | lines, source[side ^ 1], source[COUNTER_WORD]
        target[side], target[COUNTER_WORD] = marked, lowest ^ lines
        carry, active = lowest & lines, ~(marked & blocked)
        for index in range(COUNTER_WORD + 1, group_words):
            bits = source[index] ^ carry
            target[index] = bits
            carry &= ~bits
            active &= bits
        completed |= carry & ~blocked
        active_groups = active_groups & ~(1 << group) | int(active != 0) << group
    child.active_groups = active_groups
    return completed != 0


@native
def get_result(board: Board, state: Marks) -> int:
    return state.result
