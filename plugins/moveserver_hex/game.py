"""Hex's rules and heuristic. X joins the top and bottom edges, and O the left and right."""

from collections.abc import Iterator

import numpy as np

from moveserver import ArrayGame, Board, MoveserverError, Square

STEPS = [(-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)]
SWAP = (-1, -1)


class Hex(ArrayGame):
    repetition_limit = None
    numeric_marks = (0, 1, -1)
    is_hexagonal = has_goal_edges = ranks_from_top = True
    shape = "disc"

    def __init__(self, size: str, swap: str) -> None:
        super().__init__(size)
        if swap not in ("yes", "no") or (swap == "yes" and self.rows != self.columns):
            raise MoveserverError(f"swap must be no, or yes on a square board, not {swap!r}")
        self.has_swap = swap == "yes"
        self.variables = {"is_linked": np.zeros((self.rows, self.columns), bool)}

    def generate_moves(self, board: Board, player: int) -> Iterator[Square]:
        for row, column in np.argwhere(board == 0):  # noqa: UP028
            yield row, column
        if self.has_swap and player < 0 and np.count_nonzero(board) == 1:
            yield SWAP

    def make_move(self, board: Board, player: int, move: Square) -> None:
        if self.has_swap and move == SWAP:
            board[:] = -board.T
            board.is_linked[:] = False
        else:
            board[move] = player

    def move_name(self, move: Square) -> str:
        return "swap" if move == SWAP else self.square_name(move)

    def find_neighbors(self, board: Board, row: int, column: int) -> Iterator[Square]:
        """The adjacent stones of the same color."""
        for dr, dc in STEPS:
            r, c = row + dr, column + dc
            if 0 <= r < self.rows and 0 <= c < self.columns and board[r, c] == board[row, column]:
                yield r, c

    def is_win_at(self, board: Board, row: int, column: int) -> bool:
        """An incremental flood fill: `is_linked` marks the chains that touch their first edge."""
        is_linked = (row if board[row, column] > 0 else column) == 0
        for square in self.find_neighbors(board, row, column):
            is_linked |= board.is_linked[square]
        return is_linked and self.link_chain(board, row, column)

    def link_chain(self, board: Board, row: int, column: int) -> bool:
        board.is_linked[row, column] = True
        if row == self.rows - 1 if board[row, column] > 0 else column == self.columns - 1:
            return True
        for r, c in self.find_neighbors(board, row, column):
            if not board.is_linked[r, c] and self.link_chain(board, r, c):
                return True
        return False

    def evaluate(self, board: Board, player: int) -> int:
        """The stones that each side still needs, and the distance of its stones from the center."""
        score = 100 * (measure_path(-board.T) - measure_path(board))
        for row, column in np.argwhere(board):
            dr, dc = 2 * row - self.rows + 1, 2 * column - self.columns + 1
            score -= board[row, column] * (abs(dr) + abs(dc) + abs(dr + dc)) // 2
        return player * score


def measure_path(board: Board) -> int:
    """The fewest empty cells on a path of X from the top to the bottom that never turns upward."""
    rows, columns = board.shape
    distances = np.zeros(columns + 1, np.int64)
    distances[columns] = blocked = board.size
    for row in range(rows):
        left = blocked
        for column in range(columns):
            cost = blocked if board[row, column] < 0 else 1 - board[row, column]
            left = distances[column] = cost + min(left, distances[column], distances[column + 1])
        for column in range(columns - 2, -1, -1):
            cost = blocked if board[row, column] < 0 else 1 - board[row, column]
            distances[column] = min(distances[column], cost + distances[column + 1])
    return min(blocked, int(distances.min()))
