"""Breakthrough's rules and heuristic. X starts at the bottom, so its rows decrease."""

from collections.abc import Iterator

import numpy as np

from moveserver import ArrayGame, Board, MoveserverError

type Move = tuple[int, int, int, int]


class Breakthrough(ArrayGame):
    repetition_limit = None
    numeric_marks = (0, 1, -1)
    shape = "disc"
    is_checkered = True

    def create_board(self) -> Board:
        if self.rows < 4:
            raise MoveserverError(f"breakthrough needs at least 4 rows, not {self.rows}")
        board = np.zeros((self.rows, self.columns), int)
        board[:2], board[-2:] = -1, 1
        return board

    def generate_moves(self, board: Board, player: int) -> Iterator[Move]:
        for row, column in np.argwhere(board == player):
            to_row = row - player
            if column > 0 and board[to_row, column - 1] != player:
                yield row, column, to_row, column - 1
            if board[to_row, column] == 0:
                yield row, column, to_row, column
            if column < self.columns - 1 and board[to_row, column + 1] != player:
                yield row, column, to_row, column + 1

    def make_move(self, board: Board, player: int, move: Move) -> None:
        row, column, to_row, to_column = move
        board[row, column], board[to_row, to_column] = 0, player

    def is_win_at(self, board: Board, row: int, column: int) -> bool:
        return row == (0 if board[row, column] > 0 else self.rows - 1)

    def is_tactical_move(self, board: Board, player: int, move: Move) -> bool:
        _, _, to_row, to_column = move
        return board[to_row, to_column] != 0 or to_row in (0, self.rows - 1)

    def evaluate(self, board: Board, player: int) -> int:
        """Material, advancement, and guards on the home rank."""
        score = 0
        for row in range(self.rows):
            for column in range(self.columns):
                piece = board[row, column]
                rank = self.rows - 1 - row if piece > 0 else row
                score += piece * (100 + rank * rank + 40 * (rank == 0))
        return player * score
