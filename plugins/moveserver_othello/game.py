"""Othello's rules and heuristic. X is black."""

from collections.abc import Iterator

import numpy as np

from moveserver import ArrayGame, Board, MoveserverError, Scoring, Square

DIRECTIONS = [(dr, dc) for dr in (-1, 0, 1) for dc in (-1, 0, 1) if dr or dc]


class Othello(ArrayGame):
    repetition_limit = None
    numeric_marks = (0, 1, -1)
    scoring = Scoring.MARGIN
    has_forced_pass = True
    ranks_from_top = True
    shape = "disc"
    colors = ("#1f7a4d", "#15181d", "#f4f4f0")

    def create_board(self) -> Board:
        if min(self.rows, self.columns) < 2:
            raise MoveserverError("othello needs at least 2 rows and 2 columns")
        board = np.zeros((self.rows, self.columns), int)
        row, column = self.rows // 2 - 1, self.columns // 2 - 1
        board[row : row + 2, column : column + 2] = [[-1, 1], [1, -1]]
        return board

    def count_flips(self, board: Board, player: int, square: Square, step: Square) -> int:
        (row, column), (dr, dc), count = square, step, 0
        while 0 <= (row := row + dr) < self.rows and 0 <= (column := column + dc) < self.columns:
            if board[row, column] != -player:
                return count if board[row, column] == player else 0
            count += 1
        return 0

    def generate_moves(self, board: Board, player: int) -> Iterator[Square]:
        for row, column in np.argwhere(board == 0):
            if any(self.count_flips(board, player, (row, column), step) for step in DIRECTIONS):
                yield row, column

    def make_move(self, board: Board, player: int, move: Square) -> None:
        row, column = move
        board[row, column] = player
        for dr, dc in DIRECTIONS:
            for distance in range(1, self.count_flips(board, player, move, (dr, dc)) + 1):
                board[row + distance * dr, column + distance * dc] = player

    def get_stalemate_result(self, board: Board, player: int) -> int:
        """The empty squares count for the winner."""
        margin = np.sum(board == player) - np.sum(board == -player)
        return int(margin + np.sign(margin) * np.sum(board == 0))

    def evaluate(self, board: Board, player: int) -> int:
        """Mobility, corners, and the squares that give an empty corner away."""
        score = sum(side for side in (1, -1) for _ in self.generate_moves(board, side))
        for row, dr in ((0, 1), (self.rows - 1, -1)):
            for column, dc in ((0, 1), (self.columns - 1, -1)):
                score += 8 * board[row, column]
                if board[row, column] == 0:
                    score -= 4 * board[row + dr, column + dc]
                    score -= board[row + dr, column] + board[row, column + dc]
        return player * score
