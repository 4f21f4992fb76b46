"""Mistakes and unusual values in plain-Python rules give a right answer or a clear error."""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pytest

from moveserver import FIRST, Game, GameSpec, Heuristic, Limits
from moveserver.game.errors import ContractError
from tests.evaluation.test_heuristic_scale import create_engine
from tests.support.oracle import Oracle


class Subtraction(Game):
    """Remove 1 or 2 of 9 counters. Removing the last wins, so the first player loses."""

    def start(self):
        return 9, FIRST

    def turn(self, state):
        return state[1]

    def moves(self, state):
        return [amount for amount in (1, 2) if amount <= state[0]]

    def play(self, state, move):
        return state[0] - move, 1 - state[1]

    def result(self, state):
        return -1


def start_engine(rules, *heuristics):
    return create_engine("test", heuristics, [GameSpec("test", rules)])


class Take(NamedTuple):
    amount: int


class Halve(NamedTuple):
    amount: int


@pytest.mark.parametrize("algorithm", ["auto", "alphabeta", "expectimax"])
@pytest.mark.parametrize(
    ("take", "halve"), [(Take(1), Halve(1)), (1, True), ((0, (1,)), (0, (1.0,)))]
)
def test_equal_moves_of_different_types_stay_distinct(take, halve, algorithm):
    class TypedMoves(Subtraction):
        def start(self):
            return 12, FIRST

        def moves(self, state):
            return [take, halve] if state[0] else []

        def play(self, state, move):
            return state[0] - 1 if move is take else state[0] // 2, 1 - state[1]

        def move_name(self, move):
            return "take" if move is take else "halve"

    engine = start_engine(TypedMoves)
    engine.set_algorithm(algorithm)
    assert engine.search(Limits(depth=2, searchmoves=["halve"])).move == "halve"
    game = engine.game

    def compute_plies(state):
        """Return the game's length under best play: odd for a win, and even for a loss."""
        lengths = [1 + compute_plies(game.play(state, move)) for move in game.moves(state)]
        return min([n for n in lengths if n % 2], default=max(lengths, default=0))

    for limits in (Limits(depth=12), Limits(solve=True, fastest=True)):
        [line] = engine.search(limits).lines
        assert line.plies == compute_plies(game.start())
        end = engine.position.after(*line.moves)
        assert end.is_over or algorithm == "expectimax"  # whose line ends at a table hit


def test_different_moves_with_one_name_are_rejected():
    class Ambiguous(Subtraction):
        def moves(self, state):
            return [Take(1), Halve(1)]

        def play(self, state, move):
            return state[0] - 1 if isinstance(move, Take) else state[0] // 2, 1 - state[1]

    with pytest.raises(ContractError, match=r"Take\(amount=1\) and Halve.* are both named '1'"):
        start_engine(Ambiguous).search(Limits(depth=1))


def test_moves_may_be_listed_in_a_random_order():
    class Shuffled(Subtraction):
        def moves(self, state):
            moves = super().moves(state)
            return generator.sample(moves, len(moves))

    generator, engine = random.Random(0), start_engine(Shuffled)
    engine.play("1")
    [line] = engine.search(Limits(depth=9)).lines
    assert line.score == Oracle(Subtraction()).compute_score((8, 1))
    assert line.moves[0] == "2"
    assert engine.position.after(*line.moves).is_over


class Heap:
    def __init__(self, count=9, player=FIRST):
        self.count, self.player = count, player

    def __getitem__(self, index):
        return (self.count, self.player)[index]


@dataclass(unsafe_hash=True)
class HashedHeap(Heap):
    count: int = 9
    player: int = FIRST


def mutate_in_place(_game, state, move):
    state.count, state.player = state.count - move, 1 - state.player
    return state


def mutate_and_copy(_game, state, move):
    state.count -= move
    return type(state)(state.count, 1 - state.player)


def mutate_near_the_end(game, state, move):
    if state.count == 3:
        return mutate_and_copy(game, state, move)
    return type(state)(state.count - move, 1 - state.player)


@pytest.mark.parametrize("heap", [Heap, HashedHeap])
@pytest.mark.parametrize("play", [mutate_in_place, mutate_and_copy, mutate_near_the_end])
@pytest.mark.parametrize(
    "use",
    [
        lambda engine: engine.search(Limits(solve=True)),
        lambda engine: engine.search(Limits(depth=9)),
        lambda engine: engine.perft(6),
        lambda engine: engine.play("2", "2", "2", "2"),
    ],
)
def test_a_play_that_mutates_its_argument_raises_contract_error(heap, play, use):
    engine = start_engine(
        type("Mutating", (Subtraction,), {"start": lambda _: heap(), "play": play})
    )
    for call in (use, lambda engine: engine.search(Limits(depth=1))):
        with pytest.raises(ContractError, match=f"{play.__name__} mutates the state"):
            call(engine)


class CopyingRules(Subtraction):
    def start(self):
        return Heap()

    def play(self, state, move):
        return type(state)(state.count - move, 1 - state.player)


def test_a_heuristic_that_mutates_its_argument_raises_contract_error():
    def evaluate(state):
        state.player = 1 - state.player
        return 0

    engine = start_engine(CopyingRules, Heuristic("mutating", "test", evaluate))
    with pytest.raises(ContractError, match="evaluate mutates the state"):
        engine.search(Limits(depth=3))


def test_a_state_may_fill_a_cache_of_its_own():
    class CachingHeap(Heap):
        @cached_property
        def children(self):
            return {move: CachingHeap(self.count - move, 1 - self.player) for move in (1, 2)}

    class Caching(Subtraction):
        def start(self):
            return CachingHeap()

        def play(self, state, move):
            return state.children[move]

    assert start_engine(Caching).search(Limits(solve=True)).outcome == "loss"


@pytest.mark.parametrize("state", [np.zeros(9), (np.zeros((3, 3)), FIRST)])
def test_a_numpy_state_is_named_as_the_cause(state):
    with pytest.raises(ContractError, match=r"start returned .*not a NumPy array"):
        start_engine(type("Arrays", (Subtraction,), {"start": create_start_method(state)}))


def create_start_method(state):
    def start(_game):
        return state

    return start


class DoubleMove(Subtraction):
    """Each side moves twice in a row."""

    def turn(self, state):
        return state[1] // 2

    def play(self, state, move):
        return state[0] - move, (state[1] + 1) % 4

    def result(self, state):
        return 1 if state[1] % 2 else -1


class Misere(Subtraction):
    def result(self, state):
        return 1


@pytest.mark.parametrize("algorithm", ["auto", "alphabeta"])
@pytest.mark.parametrize("rules", [Subtraction, DoubleMove, Misere])
def test_a_mate_limit_finds_exactly_the_mates_that_are_reported(rules, algorithm):
    engine, win_count = start_engine(rules), 0
    engine.set_algorithm(algorithm)
    for count in range(1, 12):
        engine.position = type(engine.position)(engine.game, (count, FIRST))
        [line] = engine.search(Limits(depth=12)).lines
        if line.mate > 0:
            win_count += 1
            assert engine.search(Limits(mate=line.mate)).lines[0].score == line.score
            if line.mate > 1:
                shorter = engine.search(Limits(mate=line.mate - 1))
                assert (shorter.lines[0].mate, shorter.depth) == (None, 2 * line.mate - 3)
    assert win_count > 3
