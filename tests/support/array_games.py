"""Array games that use each part of the contract, and a way to load one from source text."""

import textwrap
from typing import NamedTuple

import numpy as np

from moveserver import ArrayGame, Engine, GameSpec, Plugins, Scoring, hookimpl

PLUGIN_TEMPLATE = """\
import numpy as np
from moveserver import ArrayGame, GameSpec, Scoring, hookimpl

class Base(ArrayGame):
    rows, columns = 2, 3

    def generate_moves(self, board, player):
        yield from np.argwhere(board == 0)

    def make_move(self, board, player, move):
        board[move] = player

class Rules(Base):
{}

@hookimpl
def moveserver_games():
    return [GameSpec("sample", Rules)]
"""


def write_plugin(directory, class_body):
    """Write a game that fills a 2×3 board, with the overrides in `class_body`."""
    body = textwrap.indent(textwrap.dedent(class_body).strip(), "    ")
    (path := directory / "sample.py").write_text(PLUGIN_TEMPLATE.format(body))
    return path


def load_engine(path, **options):
    return Engine("sample", plugins=Plugins([path]), hash_mb=1, **options)


class Kalah(ArrayGame):
    """One row, counts, repeated turns and a margin. Cells 3 and 7 are the stores."""

    scoring = Scoring.MARGIN
    marks, piece_types = tuple(map(str, range(13))), 0

    def create_board(self):
        return [2, 2, 2, 0, 2, 2, 2, 0]

    def generate_moves(self, board, player):
        moves = []
        first = 0 if player > 0 else 4
        for pit in range(first, first + 3):
            if board[pit]:
                moves.append(pit)
        return moves

    def make_move(self, board, player, move):
        store, seeds, board[move] = 3 if player > 0 else 7, board[move], 0
        while seeds:
            move = (move + 1) % 8
            if move != 10 - store:
                board[move] += 1
                seeds -= 1
        return player if move == store else -player

    def get_result(self, board, player):
        if board[:3].any() and board[4:7].any():
            return None
        return player * (board[:4].sum() - board[4:].sum())

    def evaluate(self, board, player):
        return player * (board[3] - board[7])


class Shot(NamedTuple):
    origin: tuple
    target: tuple
    arrow: tuple


class Amazons(ArrayGame):
    """A neutral piece, nested named moves, and a generator that uses the board as scratch space."""

    marks = ("_", "X", "O", "#")

    def create_board(self):
        return [[1, 0, 0], [0, 0, 0], [0, 0, -1]]

    def find_targets(self, board, square):
        for dr, dc in [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (-1, -1)]:
            row, column = square[0] + dr, square[1] + dc
            while 0 <= row < 3 and 0 <= column < 3 and board[row, column] == 0:
                yield row, column
                row, column = row + dr, column + dc

    def generate_moves(self, board, player):
        for row, column in np.argwhere(board == player):
            board[row, column] = 0
            for target in self.find_targets(board, (row, column)):
                if target != (row, column):
                    for arrow in self.find_targets(board, target):
                        yield Shot((row, column), target, arrow)

    def make_move(self, board, player, move):
        board[move.origin], board[move.target] = 0, player
        board[move.arrow] = 3

    def get_priority(self, board, player, move):
        return -abs(move.target[0] - 1) - abs(move.target[1] - 1)

    def evaluate(self, board, player):
        return len(list(self.generate_moves(board.copy(), player))) / 4


class Auction(ArrayGame):
    """Moves of several lengths with large integers, a voluntary pass, variables and points."""

    scoring = Scoring.MARGIN
    rows, columns = 1, 4

    def __init__(self):
        self.variables = {"passes_left": [1, 1], "last_bid": 0}

    def generate_moves(self, board, player):
        if board.all():
            return
        for _, column in np.argwhere(board == 0):
            yield (column,)
            yield column, 20_000 + board.last_bid % 7, -50
        if board.passes_left[int(player < 0)]:
            yield ()

    def make_move(self, board, player, move):
        if not move:
            board.passes_left[int(player < 0)] -= 1
        else:
            board[0, move[0]], board.last_bid = player, sum(move)

    def get_points(self, board, player, move):
        return sum(move) % 5

    def get_stalemate_result(self, board, player):
        return board.last_bid % 3

    def evaluate(self, board, player):
        return board.passes_left[0] * player


class Dice(ArrayGame):
    """Weighted chance on behalf of each player: roll a column, then claim one at or before it."""

    rows, columns = 1, 4

    def __init__(self):
        self.variables = {"roll": -1}

    def is_chance(self, board, player):
        return board.roll < 0

    def generate_moves(self, board, player):
        last = 3 if board.roll < 0 else board.roll
        return [column for column in range(last + 1) if board[0, column] == 0]

    def get_weight(self, board, player, move):
        return move + 1

    def make_move(self, board, player, move):
        if board.roll < 0:
            board.roll = move
            return player
        board[0, move], board.roll = player, -1
        return None

    def is_win_at(self, board, row, column):
        return column == 3

    def evaluate(self, board, player):
        return 10 * player * board[0, 2] + 3


SPECS = [
    GameSpec(f"array{rules.__name__.lower()}", rules) for rules in (Kalah, Amazons, Auction, Dice)
]


@hookimpl
def moveserver_games():
    return SPECS
