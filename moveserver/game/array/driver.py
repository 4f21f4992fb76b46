"""How an array game's methods combine into a move. This code runs interpreted, and compiled."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Final

import numpy as np

from moveserver.game.array.layout import Board
from moveserver.game.base import CHANCE, FIRST, OVER, SECOND, Scoring
from moveserver.game.errors import ContractError, create_return_value_error
from moveserver.game.scores import MAX_EVAL

MAX_MOVES: Final = 4000
"""Not a power of two, as the move lists of all plies would then share a few cache sets."""


def copy_temporarily(board: Board) -> Board:
    """Compiled, this copy is on the stack. Only `make_move` and `is_win_at` get the original."""
    return board.copy()


def iterate_moves(moves: Any, rule: Any) -> Any:
    """Compiled, a list of moves is not built if its items can be consumed one at a time."""
    if not isinstance(moves, Iterable):
        raise create_return_value_error(rule, moves, "a list of moves")
    return moves


def is_number(value: object) -> bool:
    """Compiled, any other value is an error of typing."""
    return isinstance(value, Real) and not isinstance(value, bool)


class Driver:
    def __init__(self, game: Any, defined_methods: set[str]) -> None:
        self.game = game
        self.has_win_test = "is_win_at" in defined_methods
        self.has_result_test = "get_result" in defined_methods
        self.has_chance = "is_chance" in defined_methods
        self.is_solo, self.is_win_loss = (
            game.scoring is s for s in (Scoring.SOLO, Scoring.WIN_LOSS)
        )
        self.piece_types, self.mark_count = game.piece_types, len(game.marks)
        self.has_neutral_marks = self.mark_count > 2 * self.piece_types + 1

    def make_move(self, board: Board, player: int, move: Any) -> int:
        """Return the next player."""
        return self._get_next_player(self.game.make_move(board, player, move), player)

    def classify(
        self, board: Board, previous: Board, player: int, assumes_move: bool = False
    ) -> tuple[int, int]:
        """Return the turn and the status of a board that was `previous` before the last move."""
        side = FIRST if player > 0 else SECOND
        if self.has_invalid_cell(board):
            raise self._create_cell_error(board)
        is_over, result = self._find_result(board, previous, player)
        if is_over:
            return side + OVER, result
        for mover in (player, -player) if self.game.has_forced_pass else (player,):
            if assumes_move or self.has_move(copy_temporarily(board), mover):
                if self.has_chance and self.game.is_chance(copy_temporarily(board), player):
                    return CHANCE, player
                return side, player
        result = self.game.get_stalemate_result(copy_temporarily(board), player)
        return side + OVER, self._convert_number(result, self.game.get_stalemate_result)

    def _find_result(self, board: Board, previous: Board, player: int) -> tuple[bool, int]:
        """Return whether `is_win_at` or `get_result` ends the game, and the result for `player`."""
        if self.has_win_test:
            for row, column in zip(*np.nonzero(board != previous)):  # noqa: B905
                piece = board[row, column]
                if (
                    piece
                    and abs(piece) <= self.piece_types
                    and self.game.is_win_at(board, row, column)
                ):
                    return True, 1 if piece * player > 0 else -1
        if self.has_result_test:
            return self._convert_result(self.game.get_result(copy_temporarily(board), player))
        return False, 0

    def is_capture_or_end(
        self, board: Board, previous: Board, player: int, next_player: int
    ) -> bool:
        """Whether the move of `player` from `previous` to `board` is tactical."""
        return (
            self.is_capture(board, previous, player)
            or self._find_result(board, previous, next_player)[0]
        )

    def is_capture(self, board: Board, previous: Board, player: int) -> bool:
        """Whether the opponent of `player` has fewer pieces on `board` than on `previous`."""
        return self._count_pieces(board, -player) < self._count_pieces(previous, -player)

    def _count_pieces(self, board: Board, player: int) -> int:
        if not self.has_neutral_marks:
            return int(np.count_nonzero(board * player > 0))
        if player < 0:
            return int(np.sum(board < 0))
        return int(np.sum(board > 0) - np.sum(board > self.piece_types))

    def has_move(self, board: Board, player: int) -> bool:
        for _ in iterate_moves(self.game.generate_moves(board, player), self.game.generate_moves):
            return True
        return False

    def has_invalid_cell(self, board: Board) -> bool:
        if not self.has_neutral_marks:
            return bool((board < -self.piece_types).any() | (board > self.piece_types).any())
        unused_count = np.sum(board > self.piece_types) - np.sum(board > 2 * self.piece_types)
        return bool(
            unused_count or (board < -self.piece_types).any() | (board >= self.mark_count).any()
        )

    def _create_cell_error(self, board: Board) -> ContractError:
        values = self.game.cell_values()
        invalid = next(value for value in board.flat if value not in values)
        message = f"a cell holds {invalid}, but `marks` has marks only for {sorted(values)}"
        return ContractError(message, self.game.make_move)

    def _get_next_player(self, returned: Any, player: int) -> int:
        if returned is None:
            return player if self.is_solo else -player
        if not is_number(returned) or (returned != 1 and returned != -1):
            expected = "None after mutating the board, or the next player: 1 or -1"
            raise create_return_value_error(self.game.make_move, returned, expected)
        return 1 if returned > 0 else -1

    def _convert_result(self, returned: Any) -> tuple[bool, int]:
        if returned is None:
            return False, 0
        return True, self._convert_number(returned, self.game.get_result)

    def _convert_number(self, number: Any, rule: Any) -> int:
        if not is_number(number) or number != number:
            raise create_return_value_error(rule, number, "a number: positive if `player` has won")
        if self.is_win_loss:
            return int(number > 0) - int(number < 0)
        if not -MAX_EVAL <= number <= MAX_EVAL or number % 1:
            raise create_return_value_error(rule, number, f"an integer within ±{MAX_EVAL}")
        return int(+number)
