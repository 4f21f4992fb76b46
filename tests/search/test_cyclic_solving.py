"""`go solve` on games that repeat, and on two-player games with chance."""

import gc
import random
import weakref
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moveserver import (
    CHANCE,
    FIRST,
    SECOND,
    Engine,
    Game,
    GameSpec,
    Limits,
    MoveserverError,
    Position,
    Scoring,
)
from moveserver.game.scores import PROVEN, WIN
from moveserver.search.tablebase import graph_builder, retrograde, tablebase
from tests.support.cyclic_games import (
    SPECS,
    Edge,
    Node,
    Rules,
    compute_pig_win_probability,
    generate_rules,
    generated_rules,
    start_graph_game,
)
from tests.support.engines import create_engine
from tests.support.history_oracle import (
    PathOracle,
    solve_by_retrograde_analysis,
    solve_by_strategy_enumeration,
    solve_margins_by_attractors,
)

FASTEST = Limits(solve=True, fastest=True)
TWO_KINGS_AGAINST_ONE = "_B_B____/________/________/________/________/________/________/______W_"


def assert_solves_every_state(engine, expected_scores):
    for state, expected in expected_scores.items():
        engine.position = Position(engine.game, state)
        if not engine.position.is_over:
            result = engine.search(FASTEST)
            assert (result.score, result.outcome is not None) == (expected, True)


@pytest.mark.parametrize("diagonals", ["yes", "no"])
def test_every_morris_position_matches_retrograde_analysis(diagonals):
    engine = create_engine("morris", specs=SPECS, diagonals=diagonals, hash_mb=4)
    expected = solve_by_retrograde_analysis(engine.game)
    assert expected[engine.game.start()] == (WIN - 9 if diagonals == "yes" else 0)
    assert_solves_every_state(engine, expected)


@pytest.mark.parametrize("first_seed", range(0, 1000, 250))
def test_every_state_of_generated_graphs_matches_retrograde_analysis(first_seed):
    for seed in range(first_seed, first_seed + 250):
        scoring = Scoring.MARGIN if seed % 2 else Scoring.WIN_LOSS
        engine = start_graph_game(generate_rules(seed, 25, scoring=scoring), seed % 4 < 2)
        solve = solve_margins_by_attractors if seed % 2 else solve_by_retrograde_analysis
        assert_solves_every_state(engine, solve(engine.game))


@settings(max_examples=300)
@given(generated_rules(max_nodes=7), st.booleans(), st.lists(st.integers(0, 2), max_size=8))
def test_solver_follows_history_rules(rules, is_compiled, indexes):
    """With ties, several lines and a history, against minimax over whole paths."""
    engine = start_graph_game(rules, is_compiled)
    oracle = PathOracle(engine.game)
    for index in [*indexes, 0]:
        if (position := engine.position).is_over:
            break
        scores = oracle.compute_move_scores(position, fastest=index > 0)
        best = max(scores.values())
        ties = engine.search(Limits(solve=True, fastest=index > 0, ties=True))
        assert {line.moves[0]: line.score for line in ties.lines} == {
            move: score for move, score in scores.items() if score == best
        }
        result = engine.search(Limits(solve=True, fastest=index > 0, lines=index + 1))
        assert result.outcome
        assert [line.score for line in result.lines] == sorted(scores.values())[::-1][: index + 1]
        for line in result.lines:
            assert scores[line.moves[0]] == line.score
            position.after(*line.moves)
        moves = position.legal_moves()
        engine.play(moves[index % len(moves)])


@settings(max_examples=150)
@given(generated_rules(max_nodes=7), st.sampled_from([Limits(solve=True), Limits(nodes=2000)]))
def test_self_play_attains_the_value(rules, limits):
    engine = start_graph_game(rules, is_compiled=True)
    expected = PathOracle(engine.game).compute_score((), engine.position.state, inf)
    expected *= -1 if engine.position.turn == SECOND else 1
    engine.search(Limits(solve=True))
    while not engine.position.is_over:
        engine.play(engine.search(limits).move)
    if rules.scoring is Scoring.WIN_LOSS:
        assert engine.position.winner == (FIRST if expected > 0 else SECOND if expected else None)
    elif limits.solve:
        assert engine.position.margin == expected


def test_cycle_that_earns_points_is_solved_only_by_the_repetition_rule():
    nodes = (Node(FIRST, (Edge(1, points=1), Edge(2))), Node(SECOND, (Edge(0),)), Node(FIRST, ()))
    result = start_graph_game(Rules(nodes, Scoring.MARGIN)).search(FASTEST)
    assert (result.outcome, result.score) == ("win", 2)


def test_long_game_is_solved():
    nodes = [Node(index % 2, (Edge(index + 1),)) for index in range(3001)]
    rules = Rules((*nodes, Node(SECOND, (), -1)), repetition_limit=None)
    assert start_graph_game(rules).search(FASTEST).lines[0].plies == 3001


@pytest.mark.parametrize("game", ["morris", "plainmorris"])
def test_tablebase_answers_the_following_moves(game):
    engine = create_engine(game, specs=SPECS, diagonals="no", hash_mb=8)
    engine.play("a3", "b3", "c3", "a1", "b1", "c1")
    assert engine.search(Limits(solve=True, ties=True)).outcome == "draw"
    while not engine.position.is_over:
        result = engine.search(Limits(nodes=100_000))
        assert result.nodes == 1
        assert result.outcome == "draw"
        engine.play(result.move)
    assert (engine.position.adjudication, engine.position.winner) == ("repetition", None)


def test_checkers_ending_is_solved_and_honors_the_no_progress_limit():
    engine = Engine("checkers", hash_mb=16)
    engine.set_position(TWO_KINGS_AGAINST_ONE, "b")
    [line] = engine.search(FASTEST).lines
    assert line.score == WIN - len(line.moves) > PROVEN
    assert engine.position.after(*line.moves).winner == FIRST

    state = engine.position.state
    history = tuple(state[:-8] + number.to_bytes(8) for number in range(1, 77))
    engine.position = Position(engine.game, state, history=history)
    assert engine.search(FASTEST).outcome == "draw"


def solve_checkers_ending(threads, limits):
    """Return the number of searches, and the tablebase's arrays."""
    engine = Engine("checkers", hash_mb=64, threads=threads)
    engine.set_position(TWO_KINGS_AGAINST_ONE, "b")
    count = next(index for index in range(1, 1000) if engine.search(limits).outcome)
    solution = engine.pool.tablebase.solution
    graph = solution.graph
    by_node = graph.keys, graph.values, solution.distances, solution.clock_needs
    arrays = *(array[: graph.node_count] for array in by_node), graph.children[: graph.edge_count]
    return count, [array.tolist() for array in arrays]


@pytest.mark.parametrize("step_size", [3, 200])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_tablebase_depends_on_neither_threads_nor_interruptions(monkeypatch, threads, step_size):
    """With the smaller step, batches are often too small for their nodes."""
    _, expected = solve_checkers_ending(1, Limits(solve=True, ties=True))
    monkeypatch.setattr(graph_builder, "_COMPILED_STEP_EDGES", step_size)
    monkeypatch.setattr(graph_builder, "_INDEX_STEP_NODES", 100)
    monkeypatch.setattr(retrograde, "_STEP_NODES", 10 * step_size)
    monkeypatch.setattr(retrograde, "_STEP_EDGES", 50 * step_size)
    count, actual = solve_checkers_ending(threads, Limits(solve=True, ties=True, nodes=30_000))
    assert count > 3
    assert actual == expected


@pytest.mark.parametrize("scoring", [Scoring.WIN_LOSS, Scoring.MARGIN])
def test_threads_list_the_points_and_weights_of_a_wide_graph(monkeypatch, scoring):
    monkeypatch.setattr(graph_builder, "_COMPILED_STEP_EDGES", 8)
    rng, inner_count, nodes = random.Random(0), 1000, []
    for index in range(inner_count):
        children = [2 * index + 1, 2 * index + 2, rng.randint(index + 1, 2 * inner_count)]
        points = rng.randint(-3, 3) * (scoring is Scoring.MARGIN)
        edges = tuple(Edge(child, points, weight=rng.randint(1, 4)) for child in children)
        nodes.append(Node(rng.choice([FIRST, SECOND, CHANCE]) if index else FIRST, edges))
    nodes += [Node(FIRST, (), rng.randint(-3, 3)) for _ in range(inner_count + 1)]
    rules = Rules(tuple(nodes), scoring, repetition_limit=None)
    expected = start_graph_game(rules).search(Limits(solve=True)).expected
    engine = start_graph_game(rules, is_compiled=True, threads=3)
    assert engine.search(Limits(solve=True)).expected == pytest.approx(expected)
    assert expected


def test_retrograde_analysis_polls_by_edges_if_positions_have_many_moves(monkeypatch):
    class Subtraction(Game):
        no_progress_limit = 10_000

        def start(self):
            return 0

        def turn(self, state):
            return state % 2

        def moves(self, state):
            return range(1, 1200 - state, 2)

        def play(self, state, move):
            return state + move

        def result(self, state):
            return -1

    def record_poll(_tablebase, context, _activity):
        node_counts.append(context.pool.count_nodes())
        return True

    node_counts = []
    monkeypatch.setattr(tablebase.Tablebase, "_should_continue", record_poll)
    engine = create_engine("subtraction", specs=[GameSpec("subtraction", Subtraction)], hash_mb=64)
    assert engine.search(Limits(solve=True, ties=True)).outcome == "win"
    assert node_counts[-1] - node_counts[0] > 10 * retrograde._STEP_EDGES
    assert max(np.diff(node_counts)) < retrograde._STEP_EDGES + 1200


def test_position_past_the_memory_is_unknown_and_frees_the_tablebase(monkeypatch):
    monkeypatch.setattr(tablebase, "_UNCHARGED_BYTES", 0)
    engine = Engine("checkers", hash_mb=1)
    bucket_count = engine.pool.table.view.bucket_count
    result = engine.search(Limits(solve=True))
    assert result.outcome is None
    assert result.move in engine.position.legal_moves()
    assert (engine.pool.tablebase, engine.pool.table.view.bucket_count) == (None, bucket_count)


def test_interrupted_tablebase_is_resumed_only_by_a_solve():
    engine = create_engine("pig", specs=SPECS, goal=15, hash_mb=8)
    limits = Limits(solve=True, nodes=100_000)
    assert engine.search(limits).expected is None
    searched = engine.search(Limits(nodes=1000))
    assert searched.depth > 3
    assert searched.nodes < 1100
    results = (engine.search(limits).expected for _ in range(50))
    expected = 2 * compute_pig_win_probability(15) - 1
    assert next(filter(None, results)) == pytest.approx(expected)


@pytest.mark.parametrize("game", ["pig", "plainmorris"])
def test_dropped_tablebase_is_freed_without_the_garbage_collector(game):
    engine = create_engine(game, specs=SPECS, hash_mb=8)
    gc.disable()
    try:
        engine.search(Limits(solve=True, ties=True))
        builder = engine.pool.tablebase.builder
        graph, binding = weakref.ref(builder.graph), builder.binding
        del builder
        engine.new_game()
        assert (graph(), binding.estimate_state_bytes()) == (None, 0)
    finally:
        gc.enable()


def test_loss_that_the_no_progress_limit_draws_ties_with_a_draw():
    line = [Node(index % 2, (Edge(index + 1),)) for index in range(2, 8)]
    nodes = (Node(FIRST, (Edge(1), Edge(2))), Node(FIRST, ()), *line, Node(FIRST, (), -1))
    engine = start_graph_game(Rules(nodes, no_progress_limit=3))
    result = engine.search(Limits(solve=True, fastest=True, ties=True))
    assert [line.moves[0] for line in result.lines] == ["0", "1"]


@pytest.mark.parametrize(("length", "node_limit", "expected"), [(14, None, 1), (50, 100_000, None)])
def test_slow_convergence_is_not_taken_for_a_fixed_point(length, node_limit, expected):
    """A win needs `length` heads in a row, and a tail starts again."""
    flips = [Node(CHANCE, (Edge(0), Edge(index + 2))) for index in range(length)]
    nodes = (Node(FIRST, (Edge(1),)), *flips, Node(FIRST, (), 1))
    engine = start_graph_game(Rules(nodes, repetition_limit=None))
    assert engine.search(Limits(solve=True, nodes=node_limit)).expected == pytest.approx(expected)


def test_short_mate_needs_no_tablebase():
    engine = Engine("checkers", hash_mb=1)
    engine.set_position(
        "_b_b_b_b/b_b_b_b_/________/__b_____/___w____/" + "/".join(["_" * 8] * 3), "b"
    )
    result = engine.search(FASTEST)
    assert (result.outcome, result.lines[0].plies, engine.pool.tablebase) == ("win", 1, None)


def test_pig_matches_its_equations():
    result = create_engine("pig", specs=SPECS, hash_mb=4).search(Limits(solve=True))
    assert result.expected == pytest.approx(2 * compute_pig_win_probability(10) - 1, abs=1e-9)
    assert (result.move, result.outcome) == ("roll", None)


@settings(max_examples=200)
@given(st.integers(0, 10**9), st.sampled_from([Scoring.WIN_LOSS, Scoring.MARGIN]), st.booleans())
def test_value_iteration_matches_strategy_enumeration(seed, scoring, is_compiled):
    rules = generate_rules(seed, 9, has_chance=True, scoring=scoring, repetition_limit=None)
    engine = start_graph_game(rules, is_compiled)
    if engine.game.has_chance:
        expected = solve_by_strategy_enumeration(engine.game)
        assert engine.search(Limits(solve=True)).expected == pytest.approx(expected, abs=1e-4)


def test_waiting_does_not_keep_the_value_of_an_unfinished_gamble():
    nodes = (
        Node(FIRST, (Edge(0), Edge(1))),
        Node(CHANCE, (Edge(4), Edge(2))),
        Node(FIRST, (Edge(3),)),
        Node(CHANCE, (Edge(5, weight=9), Edge(0))),
        Node(FIRST, (), 1),
        Node(FIRST, (), -1),
    )
    result = start_graph_game(Rules(nodes, repetition_limit=None)).search(Limits(solve=True))
    assert (result.expected, result.move) == (pytest.approx(1 / 19), "1")


def test_solo_game_cannot_be_solved():
    with pytest.raises(MoveserverError, match="a solo game with chance cannot be solved"):
        Engine("2048", heuristic="none", hash_mb=1).search(Limits(solve=True))
