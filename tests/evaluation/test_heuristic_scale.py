"""A heuristic ranks positions as it is written, whatever its scale."""

import math
import sys
from fractions import Fraction
from functools import cache

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from moveserver import CHANCE, FIRST, Game, GameSpec, Heuristic, Limits, Scoring
from moveserver.compiled import Grid, Stones, native, popcount
from tests.support.engines import create_engine
from tests.support.oracle import Oracle
from tests.support.random_games import HEURISTICS, random_games

VARIED = HEURISTICS["varied"]
SCALED = {
    "tiny": lambda state: VARIED(state) * 1e-300,
    "fraction": lambda state: VARIED(state) / 3000,
    "offset": lambda state: 1 + VARIED(state) * 2.0**-23,
    "wide": lambda state: VARIED(state) * 10**4,
    "large": lambda state: VARIED(state) * 4**25,
    "mixed": lambda state: VARIED(state) if state % 7 else VARIED(state) / 7,
    "huge": lambda state: VARIED(state) * (sys.float_info.max / 1000),
    "beyond_floats": lambda state: VARIED(state) * 10**400,
    "infinite": lambda state: (
        VARIED(state) * (1e300 if state % 5 else math.inf) if VARIED(state) else 0
    ),
}
ALGORITHMS = ["auto", "alphabeta", "minimax", "expectimax"]


@cache
def get_dag_engine():
    heuristics = [Heuristic(name, "dag", function) for name, function in SCALED.items()]
    future = [Heuristic(f"{n}+", "dag", f, future_points=True) for n, f in SCALED.items()]
    return create_engine("dag", heuristics + future)


def start_dag(dag, heuristic, algorithm):
    engine = get_dag_engine()
    engine.new_game(**dag)
    engine.set_heuristic(heuristic)
    engine.set_algorithm(algorithm)
    return engine


def compute_exact_values(engine, depth, heuristic, terminal_value):
    """Return each move's expectimax value for the mover, in exact rational arithmetic."""

    def evaluate_exactly(state):
        value = heuristic(state)
        return Fraction(10**500 * (1 if value > 0 else -1) if abs(value) == math.inf else value)

    counts_points = engine.game.scoring is Scoring.MARGIN or engine.heuristic.future_points
    options = {"counts_points": counts_points, "terminal_value": terminal_value}
    oracle = Oracle(engine.game, evaluate_exactly, divide=Fraction, **options)
    return oracle.compute_move_scores(engine.position, depth)


def assert_best_move(result, values):
    best = max(values.values())
    assert values[result.move] >= best - abs(best) * Fraction(1, 2**30)


@settings(max_examples=300)
@given(
    random_games(), st.sampled_from(list(SCALED)), st.integers(1, 6), st.sampled_from(ALGORITHMS)
)
def test_every_scale_chooses_the_minimax_move(dag, name, depth, algorithm):
    engine = start_dag(dag, name, algorithm)
    values = compute_exact_values(engine, depth, SCALED[name], terminal_value=10**600)
    engine.search(Limits(nodes=200))
    result = engine.search(Limits(depth=depth))
    assert_best_move(result, values)
    assert result.lines[0].is_proven == (abs(max(values.values())) == 10**600)
    assert result.lines[0].is_proven or abs(result.score) <= 10**8


@settings(max_examples=200)
@given(
    random_games(["WIN_LOSS", "MARGIN", "SOLO"], chance=True),
    st.sampled_from(["tiny", "fraction", "offset", "large"]),
    st.sampled_from(["", "+"]),
    st.integers(1, 5),
)
def test_real_values_are_averaged_without_rounding(dag, name, suffix, depth):
    engine = start_dag(dag, name + suffix, "auto")
    result = engine.search(Limits(depth=depth))
    scale = engine.pool.main_worker.scale
    assume(scale.is_real)  # it is not if the search reached only terminal states
    values = compute_exact_values(engine, depth, SCALED[name], int(scale.terminal_value))
    tolerance = 1e-9 * max(scale.terminal_value, *(abs(SCALED[name](n)) for n in range(60)), 10)
    assert result.lines[0].value == pytest.approx(float(max(values.values())), abs=tolerance)
    assert values[result.move] >= max(values.values()) - tolerance


class Gamble(Game):
    """`finish` ends the game, and `wait` leads through a move of chance to an unfinished state."""

    has_chance = True

    def __init__(self, result, scoring):
        self.final_result, self.scoring = int(result), Scoring[scoring]

    def start(self):
        return "start"

    def turn(self, state):
        return CHANCE if state == "wait" else FIRST

    def moves(self, state):
        return {"start": ["finish", "wait"], "finish": []}.get(state, ["heads", "tails"])

    def play(self, state, move):
        return move

    def result(self, state):
        return self.final_result


@pytest.mark.parametrize("algorithm", ["auto", "alphabeta"])
@pytest.mark.parametrize("limits", [Limits(depth=2), Limits(nodes=50)])
@pytest.mark.parametrize("magnitude", [10_000, 10**6, 10**8, 1e30, 10**400, math.inf], ids=range(6))
@pytest.mark.parametrize(
    ("scoring", "result", "expected"),
    [("WIN_LOSS", 1, "finish"), ("WIN_LOSS", -1, "wait"), ("SOLO", -1, "wait")],
)
def test_terminal_scores_bound_heuristic_values(
    scoring, result, expected, magnitude, limits, algorithm
):
    settings = {"result": str(result), "scoring": scoring}
    heuristic = Heuristic("extreme", "gamble", lambda _: result * magnitude)
    engine = create_engine("gamble", [heuristic], [GameSpec("gamble", Gamble, settings=settings)])
    engine.set_algorithm(algorithm)
    line = engine.search(limits).lines[0]
    assert (line.moves[0], line.mate) == (expected, None)
    assert abs(line.score) < 10**9


def count_center(board):
    return board[2:4, 1:4].sum()


def compute_fraction(board):
    return count_center(board) / 30


def compute_large_integer(board):
    return (count_center(board) + 20) * 4**28 + 1


CENTER_BITS = sum(0b1110 << 6 * row for row in (2, 3))


@native
def compute_native_fraction(grid: Grid, state: Stones) -> float:
    return (popcount(state.mine & CENTER_BITS) - popcount(state.theirs & CENTER_BITS)) / 30


@native
def compute_native_large_integer(grid: Grid, state: Stones) -> int:
    return (
        popcount(state.mine & CENTER_BITS) - popcount(state.theirs & CENTER_BITS) + 20
    ) * 4**28 + 1


@pytest.mark.parametrize(
    ("function", "compiled", "kind"),
    [
        (compute_fraction, False, float),
        (compute_fraction, True, float),
        (compute_native_fraction, False, float),
        (compute_large_integer, False, int),
        (compute_large_integer, True, int),
        (compute_native_large_integer, False, int),
    ],
)
def test_each_kind_of_heuristic_keeps_its_order_and_value(function, compiled, kind):
    heuristics = [
        Heuristic("scaled", "clobber", function, compiled=compiled),
        Heuristic("center", "clobber", count_center),
    ]
    engine = create_engine("clobber", heuristics, heuristic="center", threads=2)
    limits = Limits(depth=3, ties=True)
    best_moves = [line.moves[0] for line in engine.search(limits).lines]
    engine.set_heuristic("scaled")
    assert [line.moves[0] for line in engine.search(limits).lines] == best_moves
    assert engine.search(Limits(depth=3)).move in best_moves
    engine.play(best_moves[0])
    center = int(count_center(engine.game.view(engine.position.state)))
    value = engine.evaluate()
    assert value == (center / 30 if kind is float else (center + 20) * 4**28 + 1)
    assert type(value) is kind


def test_a_trace_has_real_values_and_the_textbook_node_count():
    heuristics = [
        Heuristic("fraction", "clobber", compute_fraction),
        Heuristic("center", "clobber", count_center),
    ]
    engine, traces = create_engine("clobber", heuristics, algorithm="alphabeta"), {}
    for name in ("center", "fraction"):
        engine.set_heuristic(name)
        events = traces[name] = []
        nodes = engine.trace(2, events.extend).nodes
        assert engine.search(Limits(depth=2)).nodes == nodes
    expected = [event.value / 30 for event in traces["center"]]
    assert [event.value for event in traces["fraction"]] == pytest.approx(expected)


class LargeMargin(Game):
    scoring = Scoring.MARGIN

    def start(self):
        return 45

    def turn(self, state):
        return FIRST

    def moves(self, state):
        return [1, 10**8][state < 43 :] if state else []

    def play(self, state, move):
        return state - 1

    def points(self, state, move):
        return move

    def result(self, state):
        return 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("limits", [Limits(solve=True), Limits(depth=45), Limits(nodes=10**5)])
def test_a_margin_beyond_the_mate_range_is_exact(limits, algorithm):
    engine = create_engine("large", specs=[GameSpec("large", LargeMargin)], algorithm=algorithm)
    engine.play("100000000")
    [line] = engine.search(limits).lines
    assert (line.score, line.mate, line.moves[0]) == (45 * 10**8, None, "100000000")
