"""Checkers' rules and heuristic. Black starts at the top, and moves first. A king is ±2."""

from collections.abc import Iterator
from itertools import batched

import numpy as np

from moveserver import ArrayGame, Board, Square

type Move = tuple[int, ...]
"""The row and the column of the first square, and of each landing square."""

KING = 2


class Checkers(ArrayGame):
    rows = columns = 8
    marks = ("_", "b", "w", "B", "W")
    shape = "disc"
    is_checkered = True
    colors = ("#7a5a3c", "#1d2026", "#f4f0e6")
    no_progress_limit = 80

    def create_board(self) -> Board:
        row, column = np.indices((8, 8))
        return (row + column) % 2 * ((row < 3) * 1 - (row > 4))

    def square_name(self, square: Square) -> str:
        row, column = square
        return str(4 * row + column // 2 + 1) if (row + column) % 2 else ""

    def move_name(self, move: Move) -> str:
        separator = "x" if abs(move[2] - move[0]) == 2 else "-"
        return separator.join(self.square_name((r, c)) for r, c in batched(move, 2, strict=True))

    def find_steps(self, piece: int, row: int, column: int, length: int) -> Iterator[Square]:
        """The directions in which `piece` can go `length` squares and stay on the board."""
        for dr in (1, -1):
            if (dr == piece or abs(piece) == KING) and 0 <= row + length * dr < 8:
                for dc in (-1, 1):
                    if 0 <= column + length * dc < 8:
                        yield dr, dc

    def generate_jumps(self, board: Board, piece: int, path: Move) -> Iterator[Move]:
        """Extend `path` as far as it goes. A man that reaches the last row has no further step."""
        row, column, is_extended = path[-2], path[-1], False
        for dr, dc in self.find_steps(piece, row, column, 2):
            captured = board[row + dr, column + dc]
            if captured * piece < 0 and board[row + 2 * dr, column + 2 * dc] == 0:
                is_extended = True
                board[row, column] = board[row + dr, column + dc] = 0
                yield from self.generate_jumps(board, piece, (*path, row + 2 * dr, column + 2 * dc))
                board[row, column], board[row + dr, column + dc] = (
                    piece * (len(path) == 2),
                    captured,
                )
        if len(path) > 2 and not is_extended:
            yield path

    def generate_moves(self, board: Board, player: int) -> Iterator[Move]:
        has_jump = False
        for row, column in np.argwhere(board * player > 0):
            for move in self.generate_jumps(board, board[row, column], (row, column)):
                has_jump = True
                yield move
        if not has_jump:
            for row, column in np.argwhere(board * player > 0):
                for dr, dc in self.find_steps(board[row, column], row, column, 1):
                    if board[row + dr, column + dc] == 0:
                        yield row, column, row + dr, column + dc

    def make_move(self, board: Board, player: int, move: Move) -> None:
        piece = board[move[0], move[1]]
        board[move[0], move[1]] = 0
        for index in range(0, len(move) - 2, 2):
            if abs(move[index + 2] - move[index]) == 2:
                board[
                    (move[index] + move[index + 2]) // 2, (move[index + 1] + move[index + 3]) // 2
                ] = 0
        is_crowned = move[-2] == (7 if player > 0 else 0)
        board[move[-2], move[-1]] = KING * player if is_crowned else piece

    def is_progress_move(self, board: Board, player: int, move: Move) -> bool:
        return bool(board[move[0], move[1]] == player or abs(move[2] - move[0]) == 2)

    def evaluate(self, board: Board, player: int) -> int:
        """Material, advanced men, a guarded back row, and central kings."""
        score = 0
        for row, column in np.argwhere(board):
            piece = board[row, column]
            if abs(piece) == KING:
                value = 150 - abs(2 * row - 7) - abs(2 * column - 7)
            else:
                rank = row if piece > 0 else 7 - row
                value = 100 + 2 * rank + 10 * (rank == 0) - 3 * (column in (0, 7))
            score += value if piece > 0 else -value
        return player * score
