"""Ordinary Python gives the same value compiled as interpreted."""

import functools
import itertools
import math
from collections import deque
from enum import IntEnum
from typing import NamedTuple

import numba
import numpy as np
import pytest

from moveserver import ArrayGame, Heuristic
from moveserver.evaluation.loading import load_evaluator
from moveserver.game.binding.array import ArrayBinding
from moveserver.native import compiler
from moveserver.native.translation import simd


class Piece(IntEnum):
    MAN = 1
    KING = 2


class Step(NamedTuple):
    dr: int
    dc: int


STEPS = [Step(0, 1), Step(1, 0), Step(-1, -1)]
VALUES = {1: 100, 2: 150, -1: -100, -2: -150}
NAMED_STEPS = {"up": (-1, 0), "right": (0, 1)}
CORNERS = {(0, 0), (0, 4), (3, 0), (3, 4)}


class Base(ArrayGame):
    def get_bonus(self, board):
        return 7 * board[0, 0]


class Sample(Base):
    marks = ("_", "b", "w", "B", "W")
    mode = "fast"

    def __init__(self):
        self.variables = {"ko": -3, "hands": [4, 9], "visited": np.zeros((2, 3), bool)}
        self.rays = [[(row, column) for column in range(row + 1)] for row in range(4)] + [[]]
        self.neighbors = {(0, 0): [(0, 1), (1, 0)], (3, 4): [(2, 4)]}
        self.weights = np.arange(20).reshape(4, 5) / 4
        self.options = {"depth": 3, "name": "sample"}

    def create_board(self):
        return [[1, 0, -1, 2, 0], [0, -2, 1, 1, 0], [-1, 0, 0, 1, -1], [2, 0, -1, 0, 0]]

    def generate_moves(self, board, player):
        yield from np.argwhere(board == 0)

    def make_move(self, board, player, move):
        board[move] = player

    @property
    def area(self):
        return self.rows * self.columns

    @staticmethod
    def double(value):
        return 2 * value

    def is_inside(self, row, column, margin=0):
        return margin <= row < self.rows and margin <= column < self.columns

    def get_bonus(self, board):
        return super().get_bonus(board) + 1

    def walk(self, row, column, step):
        while True:
            row, column = row + step.dr, column + step.dc
            if not self.is_inside(row, column):
                return
            yield row, column

    def walk_all(self, row, column):
        for step in STEPS:
            yield from self.walk(row, column, step)

    def generate_paths(self, path, length):
        if length == 0:
            yield path
        else:
            for item in range(1, 3):
                yield from self.generate_paths(path + (item,), length - 1)  # noqa: RUF005

    def list_pieces(self, board, player):
        return [(r, c) for r in range(4) for c in range(5) if board[r][c] * player > 0]


def list_moves(board, row):
    if row < 0:
        return []
    moves = [(row, 0)] if board[row, 0] else []
    moves += [(row, column, 9) for column in range(2)]
    moves.append((row, 1))
    return moves


def get_distance(row, column):
    return row + 2 * column


def count_cells(game, board, value):
    return sum(board[r, c] == value for r in range(game.rows) for c in range(game.columns))


@functools.cache
def compute_square(value):
    return value * value


@numba.njit
def add_one(value):
    return value + 1


def is_even(count):
    if count == 0:
        return True
    return is_odd(count - 1)


def is_odd(count):
    if count == 0:
        return False
    return is_even(count - 1)


def use_attributes(game, board, player):
    total = game.area + game.double(player) + game.get_bonus(board) + game.options["depth"]
    if game.mode == "slow":
        total += len(str(object()))
    total += game.is_inside(0, 2, margin=1) + 2 * game.is_inside(*(player, 2))
    return total + 10 * count_cells(game, board, Piece.MAN) + (5 if game.mode == "fast" else 6)


def use_tables(game, board, player):
    total = len(game.rays) + len(game.rays[-player]) + (not game.rays[player + 3])
    for ray in game.rays:
        for index, (row, column) in enumerate(ray):
            total = 3 * total % 10007 + index * board[row, column] + ((row, column) in CORNERS)
    for row, column in game.neighbors[player - 1, 0]:
        total += VALUES.get(board[row, column], 9) + VALUES[board[3, 0]]
    for piece, value in VALUES.items():
        total += piece * value + (piece in [1, 2]) + STEPS[abs(piece)].dr
    return total + sum(VALUES.values())


def use_generators(game, board, player):
    total = 0
    for row, column in game.walk_all(player, player):
        if board[row, column] == 0:
            continue
        for r, c in game.walk(row, column, STEPS[1]):
            if board[r, c] < 0:
                break
            total += 10 * r + c
        else:
            total += 1000
        if board[row, column] < 0 and row:
            break
        board[row, column] = 0
    return total + 7 * len(list(game.walk_all(0, 0))) + np.count_nonzero(board)


def use_reductions(game, board, player):
    total = any(board[r, c] == 2 for r, c in game.walk_all(0, 0))
    total += 2 * all(game.is_inside(r, c) for r, c in game.walk_all(2, 2))
    total += 4 * len([r for r, c in game.list_pieces(board, player) if c])
    total += 100 * max(r * c for r, c in game.list_pieces(board, -player))
    total += 1000 * next((c for c in range(5) if board[1, c] == player), -1)
    total += sum(sum(r * c for c in range(r)) for r in range(4)) + any([0, player])
    return (
        total + len({-cell for cell in board.flat}) + sorted(c for _, c in game.walk_all(1, 1))[1]
    )


def use_iterators(game, board, player):
    total = 0
    for dr, dc in itertools.product((-1, 0, 1), repeat=2):
        total = 2 * total + dr * dc * player
    for row in reversed(range(1, 4)):
        total = 3 * total + board[row, 0]
    for row, column in zip(*np.where(board < 0)):  # noqa: B905
        total = 2 * total + row - column
    for (row, column), cell in np.ndenumerate(board):
        total += row * column * cell
    for cell in (board[0, 0], -board[0, 2], player):
        total += cell
    return total


def use_masks(game, board, player):
    total = np.sum(board == 1000) + np.sum(board > -1000) + (board <= 0).sum() * 100
    total += np.count_nonzero(board * (-70 * player) > 0) * 10**4 + (board[1:] == 0).sum() * 10**6
    total += np.all(board != 3) + 2 * (board == 0).all() + 4 * board.any() + np.any(board[:, 1] > 0)
    for row, column in np.argwhere(abs(board) == 2):
        total += 5 * row + column
    for square in np.argwhere(board == player):
        total += (square + 1).prod()
    return total


def use_numpy(game, board, player):
    total = (board * game.weights).sum() + game.weights[player, 2] + math.sqrt(board.size)
    return total + board[::-1].T[0, 0] + int(board.max()) * 1000 + board[0, 3] * 100 * board[3, 0]


def use_variables(game, board, player):
    board.hands[1] -= player
    trial = board.copy()
    trial.ko += 10
    trial.hands[0] = 2
    trial.visited[1, 2] = True
    game.make_move(trial, player, (0, 1))
    total = board.ko + 10 * trial.ko + 100 * board.hands.sum() + 10**4 * trial.hands.sum()
    board.hands = trial.hands
    return total + board.visited.sum() + trial.visited.sum() + trial[0, 1] * board.hands[0]


def use_recursion(game, board, player):
    visited = np.zeros(board.shape, np.bool_)

    def fill(row, column):
        if not game.is_inside(row, column) or visited[row, column] or board[row, column] != player:
            return 0
        visited[row, column] = True
        return 1 + sum(fill(row + dr, column + dc) for dr, dc in STEPS)

    return fill(1, 2) + 10 * is_even(player + 8) + 20 * is_odd(player + 8)


def use_growing_tuples(game, board, player):
    total, path = 0, (player,)
    for move in game.generate_paths((7,), 3):
        total = (
            3 * total + len(move) + move[-1] + move[1:3][1] + (2 in move) + (move == (7, 1, 1, 2))
        )
    for item in range(4):
        path += (item,)
    first, second = path[:2]
    return total + sum(path) + len(tuple([1, player])) + first + second + (path != ())  # noqa: C409


def use_decorated_helpers(game, board, player):
    total: int = compute_square(player + 2)
    queue = [(0, 0)]
    while queue and (square := queue.pop())[0] < 3:
        queue.append((square[0] + 1, square[1]))
        total += add_one(board[square])
    return total


def use_containers(game, board, player):
    squares, seen = [], set()
    squares += [tuple(square) for square in np.argwhere(board == player)]
    squares.extend(map(tuple, np.argwhere(board == -player)))
    seen |= {(0, 0), (0, 2)}
    seen.update(square for square in squares if square[0] > 1)
    queue, total = deque(squares), 0
    queue.appendleft((1, 1))
    while queue:
        total = 2 * total + (queue.popleft() in seen)
    board[[0, 1]] = 0
    return total + 1000 * board.sum()


def use_tuples_of_varying_length_as_squares(game, board, player):
    visited = {tuple(list(range(player, 3)))}  # noqa: C414
    visited.add((0, 3))
    visited.add((1, 2))
    board.hands = (5, 6)
    total = len(visited) + 10 * sum(board[square] for square in visited)
    return total + (tuple(board.hands) == (5, 6))


def use_unpacking(game, board, player):
    total = len(list_moves(board, -player)) + get_distance(*np.argwhere(board == 0)[1])
    for move in list_moves(board, player + 1):
        row, *rest, last = move
        total = 10 * total + row + len(rest) + last + get_distance(*move[:2])
    total += sum(dr - 3 * dc for dr, dc in NAMED_STEPS.values()) + board.diagonal().sum()
    return total + game.weights[board == player].sum() + (10, 20)[player > 0]


@pytest.fixture(scope="module")
def binding():
    return ArrayBinding(Sample())


@pytest.mark.parametrize("function", [v for k, v in globals().items() if k.startswith("use_")])
def test_compiled_value_equals_interpreted_value(binding, function):
    game, state = binding.game, binding.game.start()
    evaluator = load_evaluator(Heuristic("sample", "sample", function), binding)
    assert evaluator.python_function is None
    assert evaluator.evaluate(state) == pytest.approx(function(game, *game.unpack(state)), abs=1e-9)


def test_the_portable_bitmask_equals_the_one_for_arm(monkeypatch, tmp_path):
    monkeypatch.setattr(simd, "_emit_pairwise_sums", simd._emit_movemask)
    monkeypatch.setattr(compiler, "get_cache_directory", lambda: tmp_path)
    test_compiled_value_equals_interpreted_value(ArrayBinding(Sample()), use_masks)


def locate_pieces(game, board, player):
    total = np.sum(board == 0) + 500 * np.sum(board * player > 0) + (board >= -2).all()
    for row, column in np.argwhere(board <= 0):
        total += 1000 * (row * game.columns + column)
    return total


@pytest.mark.parametrize("shape", [(1, 17), (6, 6), (8, 8), (13, 13), (19, 21)])
def test_masks_cover_every_cell_and_no_padding(shape):
    class Resized(Sample):
        def create_board(self):
            return np.random.default_rng(0).integers(-2, 3, shape)

    test_compiled_value_equals_interpreted_value(ArrayBinding(Resized()), locate_pieces)
