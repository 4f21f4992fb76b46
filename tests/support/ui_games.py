"""A third-party plugin: plain-Python games with no UI code, heuristics and an algorithm."""

from moveserver import Algorithm, Game, GameSpec, GridGame, Heuristic, Scoring, hookimpl

MARKUP_MOVE = '<b>[red]&"\\N'
"""The pass move, whose name is markup in HTML, rich and Graphviz."""


class SubtractionGame(Game):
    """Take from 1 to `max_take` counters. The player who takes the last wins."""

    def __init__(self, max_take):
        self.max_take = int(max_take)

    def start(self):
        return 2 * self.max_take + 1, 0

    def turn(self, state):
        return state[1]

    def moves(self, state):
        return range(1, min(state[0], self.max_take) + 1)

    def play(self, state, move):
        return state[0] - move, 1 - state[1]

    def result(self, state):
        return -1

    def move_name(self, move):
        return f"take{move}"


class ClaimGame(GridGame):
    """Claim a square for its column index + 1 points, or pass once. `#` is a blocked square."""

    columns, rows = 3, 2
    marks = ("_", "A", "<", "#")
    sides = ("A", "<")
    scoring = Scoring.MARGIN

    def start(self):
        return "____#_", 0, True

    def turn(self, state):
        return state[1]

    def moves(self, state):
        empty_indexes = [index for index, mark in enumerate(state[0]) if mark == "_"]
        return [*empty_indexes, MARKUP_MOVE] if empty_indexes and state[2] else empty_indexes

    def play(self, state, move):
        cells, side, can_pass = state
        if move == MARKUP_MOVE:
            return cells, 1 - side, False
        return cells[:move] + self.sides[side] + cells[move + 1 :], 1 - side, can_pass

    def points(self, state, move):
        return 0 if move == MARKUP_MOVE else 1 + move % 3

    def result(self, state):
        return 0

    def board(self, state):
        return state[0][:3], state[0][3:]

    def move_name(self, move):
        return move if move == MARKUP_MOVE else self.square_name(divmod(move, 3))


class CommandGame(SubtractionGame):
    """Its moves have the names of terminal commands."""

    def move_name(self, move):
        return ("Save", "redo", "undo")[move - 1]


@hookimpl
def moveserver_games():
    return [
        GameSpec("subtraction", SubtractionGame, settings={"max_take": "3"}),
        GameSpec("commands", CommandGame, settings={"max_take": "3"}),
        GameSpec("claim", ClaimGame),
    ]


@hookimpl
def moveserver_heuristics():
    return [
        *(
            Heuristic("last_square", game, lambda board: -7 * int(board[-1, -1]))
            for game in ("clobber", "tictactoe", "coloring")
        ),
        Heuristic("divide_by_zero", "tictactoe", lambda board: 1 // 0),
    ]


def choose_last_move(context):
    return context.create_result([context.root_moves[-1]])


@hookimpl
def moveserver_algorithms():
    return [Algorithm("last_move", choose_last_move)]
