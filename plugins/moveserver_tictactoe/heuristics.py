"""A static evaluation for boards too large to solve."""

from moveserver.compiled import Bits, native, popcount
from moveserver_tictactoe.rules import DIRECTION_COUNT, Board, Marks, find_line_starts, get_step

_LACKS_TWO, _LACKS_ONE = 6, 36  # scores, relative to a line that lacks three marks


@native
def _score_open_lines(board: Board, marks: Bits, blockers: Bits) -> int:
    """Score each line that contains no `blockers`. The fewer marks it lacks, the higher."""
    total = 0
    for direction in range(DIRECTION_COUNT):
        starts = find_line_starts(board, board.squares ^ blockers, direction)
        # Bit-sliced counter: lacks_n marks the open lines that lack at most n marks.
        lacks_0 = lacks_1 = lacks_2 = lacks_3 = starts
        shifted = marks
        for _ in range(board.k):
            lacks_3 = lacks_3 & shifted | lacks_2
            lacks_2 = lacks_2 & shifted | lacks_1
            lacks_1 = lacks_1 & shifted | lacks_0
            lacks_0 &= shifted
            shifted >>= get_step(board, direction)
        total += popcount(lacks_3) + _LACKS_TWO * popcount(lacks_2) + _LACKS_ONE * popcount(lacks_1)
    return total


@native
def evaluate_lines(board: Board, state: Marks) -> int:
    mine, theirs = state.mine, state.theirs
    return _score_open_lines(board, mine, theirs) - _score_open_lines(board, theirs, mine)
