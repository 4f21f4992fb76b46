"""Find the pieces that win a grid game, from its rules alone."""

from contextlib import suppress
from functools import lru_cache
from itertools import product

from moveserver.game.base import Scoring
from moveserver.game.grid import GridGame, Square, get_side_marks
from moveserver.game.position import Position


@lru_cache(4)
def find_winning_line(position: Position) -> frozenset[Square]:
    """Return a minimal set of the winner's pieces that still wins, such as a row or a chain.

    It is empty if the win does not depend on them, or if the game has no `from_board`.
    """
    game, winner = position.game, position.winner
    if not isinstance(game, GridGame) or game.scoring is not Scoring.WIN_LOSS or winner is None:
        return frozenset()
    board = [list(row) for row in game.board(position.state)]
    own_marks, other_marks = get_side_marks(game, winner), get_side_marks(game, 1 - winner)

    def remove_piece(row: int, column: int) -> bool:
        """Remove a piece unless the win depends on it, and return whether it does."""
        original = board[row][column]
        # With gravity a hole is invalid, and an opponent's piece fills it.
        for mark in (game.marks[0], other_marks[0]):
            board[row][column] = mark
            if (is_won := _is_board_won(position, board)) is not None:
                board[row][column] = mark if is_won else original
                return not is_won
        board[row][column] = original
        return False

    def remove_pieces() -> frozenset[Square]:
        squares = product(range(game.rows), range(game.columns))
        return frozenset(
            (r, c) for r, c in squares if board[r][c] in own_marks and remove_piece(r, c)
        )

    if not _is_board_won(position, board):
        return frozenset()
    remove_pieces()  # a piece that had no valid replacement may now be part of the only line
    return remove_pieces()


def _is_board_won(position: Position, board: list[list[str]]) -> bool | None:
    """Return whether `board` has the winner of `position`, or None if the rules reject it."""
    game = position.game
    assert isinstance(game, GridGame)
    with suppress(Exception):  # rules may fail in any way on a board that no game reaches
        state = game.from_board(tuple(map(tuple, board)), position.turn)
        return Position(game, state).winner == position.winner
    return None
