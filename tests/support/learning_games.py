"""Small plain-Python grid games whose exact values are cheap to compute."""

from moveserver import CHANCE, GameSpec, GridGame, Scoring, hookimpl


class SingleRowGame(GridGame):
    """A state is the marks of one row, and the turn."""

    columns, rows = 4, 1

    def start(self):
        return "_" * self.columns, 0

    def turn(self, state):
        return state[1]

    def board(self, state):
        return [state[0]]

    def moves(self, state):
        return [index for index, mark in enumerate(state[0]) if mark == "_"]

    def result(self, state):
        return 0

    def set_cell(self, state, index, mark):
        return state[0][:index] + mark + state[0][index + 1 :]


class MarginGame(SingleRowGame):
    """Cell i earns 100 * (i + 1) points. Cell 0 also gives an extra turn."""

    scoring = Scoring.MARGIN

    def play(self, state, move):
        return self.set_cell(state, move, self.sides[state[1]]), state[1] ^ (move > 0)

    def points(self, state, move):
        return 100 * (move + 1)


class SoloGame(SingleRowGame):
    """The player takes a cell for points, then chance blocks one, biased to the right."""

    scoring, has_chance = Scoring.SOLO, True

    def play(self, state, move):
        is_chance = state[1] == CHANCE
        return self.set_cell(state, move, "O" if is_chance else "X"), 0 if is_chance else CHANCE

    def points(self, state, move):
        return 0 if state[1] == CHANCE else 100 * (move + 1)

    def weight(self, state, move):
        return 1 + 4 * move


class ChanceGame(SingleRowGame):
    """X, chance, O, then X again fill one cell each. The owner of the last cell wins."""

    marks, has_chance = ("_", "X", "O", "#"), True

    def play(self, state, move):
        cells = self.set_cell(state, move, "XO#"[state[1]])
        return cells, (0, 0, 1, CHANCE)[cells.count("_")]

    def moves(self, state):
        empty_cells = super().moves(state)
        return empty_cells[:-1] if len(empty_cells) == self.columns else empty_cells

    def result(self, state):
        return {"X": 1, "O": -1, "#": 0}[state[0][-1]]


class BiasedGame(SingleRowGame):
    """X takes an end cell, and wins if chance picks that one. Only the weights are asymmetric."""

    has_chance = True

    def moves(self, state):
        return [0, 3] if state[0].count("_") > 2 else []

    def play(self, state, move):
        if state[1] == CHANCE:
            return self.set_cell(state, move, "O") if state[0][move] == "_" else "XXXX", 0
        return self.set_cell(state, move, "X"), CHANCE

    def weight(self, state, move):
        return 1 + 33 * move

    def result(self, state):
        return -1 if "O" in state[0] else 1

    def from_board(self, rows, side):
        assert side != 1, "the second player never moves"
        return "".join(rows[0]), 0


class FinishedGame(MarginGame):
    def moves(self, state):
        return []


class InfiniteGame(SingleRowGame):
    def play(self, state, move):
        return state[0], 1 - state[1]


class RaisingGame(MarginGame):
    def points(self, state, move):
        return 1 // (state[0].count("_") - 2)


@hookimpl
def moveserver_games():
    games = (MarginGame, SoloGame, ChanceGame, BiasedGame, FinishedGame, InfiniteGame, RaisingGame)
    return [GameSpec(game.__name__.removesuffix("Game").lower(), game) for game in games]
