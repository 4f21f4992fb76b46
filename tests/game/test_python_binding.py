"""Plain-Python states are interned by equality, and cached within the memory budget."""

import gc
import random
import signal
import sys
import threading
import tracemalloc
from collections import Counter
from contextlib import nullcontext
from fractions import Fraction
from typing import NamedTuple

import pytest

from moveserver import FIRST, Game, GameSpec, Heuristic, Limits, Scoring
from moveserver.game.errors import ContractError
from tests.support.engines import create_engine
from tests.support.oracle import Oracle


class Picking(Game):
    """Players take numbers in turn. -1 and -2 have equal hashes, and states grow with `padding`."""

    def __init__(self, padding="0"):
        self.padding = int(padding)

    def start(self):
        return (), (), FIRST, ""

    def turn(self, state):
        return state[2]

    def moves(self, state):
        return [n for n in range(-3, 12) if n not in state[0] + state[1]]

    def play(self, state, move):
        mine, theirs, turn, _ = state
        return theirs, tuple(sorted((*mine, move))), 1 - turn, "x" * self.padding * len(mine)

    def result(self, state):
        return 0


def evaluate(state):
    return (sum(n**3 for n in state[0]) * 7 + sum(n**3 for n in state[1])) % 101 - 50


def create_picking_engine(heuristic=evaluate, **options):
    spec = GameSpec("picking", Picking, settings={"padding": "0"})
    return create_engine("picking", [Heuristic("test", "picking", heuristic)], [spec], **options)


@pytest.mark.parametrize("padding", [0, 20_000])
def test_the_score_is_exact_and_deterministic_when_states_are_evicted(padding):
    engine = create_picking_engine(hash_mb=1, padding=padding)
    first = engine.search(Limits(depth=4))
    assert first.score == Oracle(Picking(), evaluate).compute_score(engine.position.state, 4)
    engine.new_game()
    second = engine.search(Limits(depth=4))
    assert (second.lines, second.nodes) == (first.lines, first.nodes)


def test_leaf_evaluations_are_cached():
    calls = Counter()
    engine = create_picking_engine(
        lambda state: calls.update([state]) or evaluate(state), hash_mb=64
    )
    engine.search(Limits(depth=4))
    assert len(calls) > 500
    assert calls.total() < 1.05 * len(calls)


@pytest.mark.parametrize("padding", [0, 500])
def test_states_stay_within_the_hash_budget(padding):
    engine = create_picking_engine(hash_mb=2, padding=padding)
    engine.search(Limits(depth=1))
    tracemalloc.start()
    try:
        assert engine.search(Limits(nodes=40_000)).nodes >= 40_000
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * 2**20


def test_a_random_heuristic_gives_a_legal_line_at_the_full_depth():
    """With evicted states, a search can contradict the bound of the null-window search."""
    generator = random.Random(0)
    engine = create_picking_engine(lambda _: generator.randrange(100), padding=20_000)
    for _ in range(10):
        engine.new_game()
        result = engine.search(Limits(depth=3))
        assert (result.depth, len(result.lines[0].moves)) == (3, 3)
        engine.position.after(*result.lines[0].moves)


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("number_type", [int, float, Fraction])
def test_a_search_leaks_no_references(number_type, fails):
    class Tracked(NamedTuple):
        value: object

    class TrackedPicking(Picking):
        scoring = Scoring.MARGIN

        def moves(self, state):
            return [Tracked(move) for move in super().moves(state)]

        def play(self, state, move):
            return *super().play(state, move.value)[:3], Tracked(0)

    value = number_type(123_456)

    def evaluate_or_fail(state):
        return value if not fails or len(state[0]) < 2 else Tracked("not a number")

    reference_count = sys.getrefcount(value)
    heuristics = [Heuristic("test", "picking", evaluate_or_fail)]
    engine = create_engine("picking", heuristics, [GameSpec("picking", TrackedPicking)])
    with pytest.raises(ContractError) if fails else nullcontext():
        engine.search(Limits(depth=4))
    del engine
    gc.collect()
    assert sys.getrefcount(value) == reference_count
    assert not [each for each in gc.get_objects() if type(each) is Tracked]


@pytest.mark.parametrize("limits", [Limits(depth=3), Limits(solve=True)])
def test_ctrl_c_interrupts_an_inherited_rule(limits):
    class InterruptedRules:
        def play(self, _state, _move):
            signal.raise_signal(signal.SIGINT)
            pytest.fail("expected KeyboardInterrupt at the signal")

    class InterruptedPicking(InterruptedRules, Picking):
        pass

    engine = create_engine("picking", specs=[GameSpec("picking", InterruptedPicking)])
    with pytest.raises(KeyboardInterrupt) as raised:
        engine.search(limits)
    assert "play" in [entry.name for entry in raised.traceback]


def test_another_thread_can_stop_a_search_that_holds_the_gil():
    engine, stop = create_picking_engine(), threading.Event()
    engine.prepare()
    threading.Timer(0.05, stop.set).start()
    assert engine.search(Limits(movetime=60), stop=stop).seconds < 30
    assert stop.is_set()
