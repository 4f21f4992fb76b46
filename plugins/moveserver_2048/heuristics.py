"""Hand-written heuristics for 2048. They work on ranks, which are log2 of the tiles."""

from typing import Final

from moveserver.compiled import native, popcount
from moveserver_2048.rules import Board, SlideTable, flag_occupied, transpose_board

_SCALE: Final = 100
"""The score of one cell or rank. Expectimax averages are integers, so they need this precision."""

_LOG_SNAKE_WEIGHTS: Final = (16, 15, 14, 13, 9, 10, 11, 12, 8, 7, 6, 5, 1, 2, 3, 4)
_MIN_SNAKE_RANK: Final = 3


@native
def _get_rank(board: Board, cell: int) -> int:
    return (board.top if cell < 8 else board.bottom) >> 8 * (cell & 7) & 0xFF


@native
def _count_tiles(board: Board) -> int:
    return popcount(flag_occupied(board.top) | flag_occupied(board.bottom) >> 1)


@native
def _get_corner_rank(board: Board) -> int:
    """Return the top left tile's rank if it is the maximum, and otherwise 0."""
    largest = 0
    for cell in range(16):
        largest = max(largest, _get_rank(board, cell))
    return largest if _get_rank(board, 0) == largest else 0


@native
def evaluate_empty(setup: SlideTable, board: Board) -> int:
    return _SCALE * (16 - _count_tiles(board))


@native
def evaluate_corner(setup: SlideTable, board: Board) -> int:
    return _SCALE * _get_corner_rank(board)


@native
def evaluate_snake(setup: SlideTable, board: Board) -> int:
    total = 0
    for cell in range(16):
        rank = _get_rank(board, cell)
        total += rank << _LOG_SNAKE_WEIGHTS[cell] if rank >= _MIN_SNAKE_RANK else 0
    return total


@native
def evaluate_classic(setup: SlideTable, board: Board) -> int:
    total = evaluate_snake(setup, board) + (_get_corner_rank(board) << _LOG_SNAKE_WEIGHTS[0])
    return total // max(1, _count_tiles(board))


@native
def _get_lines(board: Board) -> tuple[int, ...]:
    """Return the four rows and the four columns, each in the low 32 bits of a word."""
    top, bottom = board.top, board.bottom
    left, right = transpose_board(top, bottom)
    return top, top >> 32, bottom, bottom >> 32, left, left >> 32, right, right >> 32


@native
def evaluate_monotonicity(setup: SlideTable, board: Board) -> int:
    """Penalize each line by the smaller of its total increase and total decrease in rank."""
    penalty = 0
    for line in _get_lines(board):
        increase = decrease = 0
        for shift in range(0, 24, 8):
            difference = (line >> shift + 8 & 0xFF) - (line >> shift & 0xFF)
            increase, decrease = increase + max(difference, 0), decrease + max(-difference, 0)
        penalty += min(increase, decrease)
    return -_SCALE * penalty


@native
def evaluate_smoothness(setup: SlideTable, board: Board) -> int:
    """Penalize the rank differences between consecutive tiles, skipping empty cells."""
    penalty = 0
    for line in _get_lines(board):
        previous = 0
        for shift in range(0, 32, 8):
            rank = line >> shift & 0xFF
            if rank and previous:
                penalty += abs(rank - previous)
            previous = rank or previous
    return -_SCALE * penalty
