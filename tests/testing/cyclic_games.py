"""Small games whose states repeat, as plugin files with additional class members."""

from moveserver import Plugins

TRACK = """
class Sample(Game):
    '''Each side moves its own token along a track. The first to reach square 3 wins.'''

    def start(self):
        return 0, 0, 0

    def turn(self, state):
        return state[2]

    def moves(self, state):
        if state[1] == 3:
            return []
        return ["forward", "wait", "back"] if state[0] else ["forward", "wait"]

    def play(self, state, move):
        return state[1], state[0] + {"forward": 1, "wait": 0, "back": -1}[move], 1 - state[2]

    def result(self, state):
        return -1
"""

ARRAY_TRACK = """
class Sample(ArrayGame):
    '''Each side slides a piece along one row. It wins by capturing the other.'''

    def create_board(self):
        return np.array([[1, 0, 0, 0, -1]])

    def generate_moves(self, board, player):
        for column in range(5):
            for target in (column - 1, column + 1):
                if board[0, column] == player and 0 <= target < 5:
                    yield 0, column, 0, target

    def make_move(self, board, player, move):
        board[0, move[1]], board[0, move[3]] = 0, player
"""

COUNTER = """
class Sample(Game):
    '''The state is an unbounded integer, and the game never ends.'''

    steps = (1, 2)

    def start(self):
        return 0

    def turn(self, state):
        return 0

    def moves(self, state):
        return self.steps

    def play(self, state, move):
        return state + move

    def result(self, state):
        return 0
"""

_HEADER = """import itertools
import numpy as np
from moveserver import ArrayGame, Game, GameSpec, Scoring, hookimpl

COUNT = itertools.count()
"""
_HOOK = """
@hookimpl
def moveserver_games():
    return [GameSpec({name!r}, Sample)]
"""


def write_game(tmp_path, source, *members, name="sample"):
    """Each of `members` is one line of the class. It replaces a member of the same name."""
    body = "".join(f"    {member}\n" for member in members)
    (file := tmp_path / f"{name}.py").write_text(
        _HEADER + source + body + _HOOK.format(name=name), "utf-8"
    )
    return file


def load_game(tmp_path, source, *members):
    return Plugins([write_game(tmp_path, source, *members)])
