"""MCTS: proofs against the oracles, limits, tree reuse, memory, evaluators and errors."""

import random
from dataclasses import replace
from operator import truediv
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moveserver import CHANCE, Clock, Game, GameSpec, Heuristic, Limits, MoveserverError, Scoring
from moveserver.native import Floats, Int32s, Int64s, compile_entry_point
from moveserver.search.transposition_table import TranspositionTable
from tests.support import array_games, cyclic_games
from tests.support.cyclic_games import generated_rules, start_graph_game
from tests.support.engines import TINY_TABLE_BYTES, create_engine, start_game
from tests.support.history_oracle import PathOracle
from tests.support.oracle import PROVEN, WIN, Oracle, get_sign
from tests.support.random_games import random_games
from tests.support.server_process import Server, filter_errors, parse_best_moves

SOLVING_NODES = 2_000_000


class Nim(Game):
    """Take 1 to 3 from a heap, and win by taking the last. Each move list has a new order."""

    def __init__(self, size, failing_size):
        self.size, self.failing_size = int(size), int(failing_size)
        self.generator = random.Random(0)

    def start(self):
        return self.size, 0

    def turn(self, state):
        return state[1]

    def moves(self, state):
        return self.generator.sample(range(1, min(state[0], 3) + 1), min(state[0], 3))

    def play(self, state, move):
        if state[0] - move == self.failing_size:
            raise ValueError("failing size")
        return state[0] - move, 1 - state[1]

    def result(self, state):
        return -1


SPECS = [
    GameSpec("nim", Nim, settings={"size": "10", "failing_size": "-1"}),
    *array_games.SPECS,
    *cyclic_games.SPECS,
]


def create_mcts_engine(game, heuristics=(), **options):
    return create_engine(
        game, heuristics, SPECS, **{"algorithm": "mcts", "heuristic": "none"} | options
    )


def replace_evaluator(engine, **changes):
    engine.pool.evaluator = replace(engine.pool.evaluator, **changes)


def get_searcher(engine):
    return engine.pool.tree_storage.searchers[engine.pool.main_worker]


def assert_proof_is_sound(line, expected):
    """A mate distance is an upper bound."""
    assert get_sign(line.score) == get_sign(expected[line.moves[0]])
    assert abs(line.score) <= abs(expected[line.moves[0]])


def assert_solves_position(engine, expected):
    result = engine.search(Limits(nodes=SOLVING_NODES, lines=len(expected)))
    assert sorted(line.moves[0] for line in result.lines) == sorted(expected)
    assert result.nodes < SOLVING_NODES
    for line in result.lines:
        engine.position.after(*line.moves)  # raises if the PV is illegal
        score = expected[line.moves[0]]
        assert line.is_proven == (abs(score) > PROVEN)
        if line.is_proven:
            assert_proof_is_sound(line, expected)
        else:
            is_rounded = engine.game.has_chance and engine.game.scoring is Scoring.WIN_LOSS
            assert line.value == pytest.approx(score, abs=0.501 if is_rounded else 1e-6)


def play_move_by_index(engine, index):
    moves = engine.position.legal_moves()
    engine.play(moves[index % len(moves)])


@given(
    random_games(max_states=18) | random_games(["WIN_LOSS", "MARGIN", "SOLO"], True, 16),
    st.lists(st.integers(0, 4), min_size=1, max_size=4),
)
def test_solved_scores_match_the_oracle(dag, move_indexes):
    """Each search but the first starts from the tree of the previous one."""
    engine = start_game("dag", "none", "mcts", **dag)
    oracle = Oracle(engine.game, divide=truediv)
    for index in move_indexes:
        if engine.position.is_over:
            break
        if engine.position.turn != CHANCE:
            assert_solves_position(engine, oracle.compute_move_scores(engine.position))
        play_move_by_index(engine, index)


@settings(max_examples=150)
@given(
    generated_rules(max_nodes=6),
    st.sampled_from([(False, 1), (True, 1), (True, 3)]),
    st.lists(st.integers(0, 3), min_size=1, max_size=8),
)
def test_proofs_follow_the_history_rules(rules, variant, move_indexes):
    engine = start_graph_game(rules, variant[0], "mcts", variant[1])
    oracle = PathOracle(engine.game)
    for index in move_indexes:
        if engine.position.is_over:
            break
        expected = oracle.compute_move_scores(engine.position)
        for line in engine.search(Limits(nodes=2000, lines=4)).lines:
            engine.position.after(*line.moves)
            if line.is_proven:
                assert_proof_is_sound(line, expected)
        if engine.pool.tree_storage.tree.is_solved:
            assert_solves_position(engine, expected)
        play_move_by_index(engine, index)


@pytest.mark.parametrize(
    ("game", "opening_plies"), [("nim", 0), ("arraykalah", 5), ("arraydice", 0), ("tictactoe", 2)]
)
@pytest.mark.parametrize("threads", [1, 3])
def test_each_tier_is_solved(game, opening_plies, threads):
    engine = create_mcts_engine(game, threads=threads, hash_mb=16)
    oracle = Oracle(engine.game, divide=truediv)
    for _ in range(opening_plies):
        play_move_by_index(engine, 0)
    while not engine.position.is_over:
        if engine.position.turn != CHANCE:
            assert_solves_position(engine, oracle.compute_move_scores(engine.position))
        play_move_by_index(engine, 0)


@pytest.mark.parametrize("game", ["morris", "plainmorris"])
def test_a_won_cyclic_game_is_won_within_the_reported_distance(game):
    engine, generator = create_mcts_engine(game, hash_mb=16), random.Random(0)
    engine.play("b2", "b3")
    plies = engine.search(Limits(nodes=100_000)).lines[0].plies
    for _ in range(plies):
        if not engine.position.is_over:
            is_winner = engine.position.turn == 0
            moves = engine.position.legal_moves()
            engine.play(
                engine.search(Limits(nodes=0)).move if is_winner else generator.choice(moves)
            )
    assert engine.position.winner == 0


def list_first_move(setup: Int64s, state: Int64s, out: Int32s) -> int:
    out[0] = 0
    return 1


def test_a_win_against_forced_moves_has_no_distance():
    node, edge = cyclic_games.Node, cyclic_games.Edge
    nodes = [node(0, (edge(1),)), node(1, (edge(3), edge(2))), node(0, (edge(3),)), node(0, (), 1)]
    engine = start_graph_game(cyclic_games.Rules(tuple(nodes)), True, "mcts")
    assert engine.search(Limits(nodes=100)).score == WIN - 3
    engine.clear_hash()
    engine.pool.binding.rules.update(forced_moves=compile_entry_point(list_first_move))
    [line] = engine.search(Limits(nodes=100)).lines
    assert (line.score, line.is_proven) == (PROVEN, True)


def test_playouts_end_in_a_game_that_never_does():
    nodes = tuple(cyclic_games.Node(i % 2, (cyclic_games.Edge(1 - i),) * 2) for i in range(2))
    engine = start_graph_game(cyclic_games.Rules(nodes, repetition_limit=None), True, "mcts")
    result = engine.search(Limits(depth=10))
    assert (result.depth, result.score) == (10, 0)


def test_a_path_longer_than_the_stack_is_not_expanded():
    nodes = (cyclic_games.Node(0, (cyclic_games.Edge(0),)),)
    engine = start_graph_game(cyclic_games.Rules(nodes, repetition_limit=None), True, "mcts")
    assert len(engine.search(Limits(depth=10)).lines[0].moves) == 499


def test_depth_counts_doublings_of_the_simulations():
    engine, reports = create_mcts_engine("connect4"), []
    assert engine.search(Limits(depth=8), reports.append).depth == 8
    assert [report.depth for report in reports] == [2, 3, 4, 5, 6, 7]
    assert get_searcher(engine).simulation_count == 256


@pytest.mark.parametrize("algorithm", ["mcts", "auto"])
def test_a_node_limit_is_reproducible_after_new_game(algorithm):
    engine, games = create_mcts_engine("connect4", algorithm=algorithm), []
    for _ in range(2):
        engine.new_game()
        games.append([])
        for _ in range(6):
            result = engine.search(Limits(nodes=20_000))
            assert 20_000 <= result.nodes <= 20_010
            games[-1].append((result.lines, result.nodes))
            engine.play(result.move)
    assert games[0] == games[1]


@pytest.mark.parametrize("limits", [Limits(nodes=0), Limits(movetime=0), Limits(clock=Clock(0))])
def test_an_exhausted_search_takes_an_immediate_win(limits):
    engine = create_mcts_engine("tictactoe")
    engine.set_position("OO_/___/XX_", "X")
    assert engine.search(limits).lines[0].moves == ("c1",)


@pytest.mark.parametrize("algorithm", ["mcts", "auto"])
@pytest.mark.parametrize("threads", [1, 2])
def test_stop_ends_an_infinite_search(algorithm, threads):
    engine, stop = create_mcts_engine("connect4", algorithm=algorithm, threads=threads), Event()
    result = engine.search(Limits(infinite=True), lambda r: r.depth >= 10 and stop.set(), stop)
    assert result.depth >= 10
    assert result.move in engine.position.legal_moves()


def test_searchmoves_restrict_a_reused_tree():
    engine = create_mcts_engine("connect4")
    engine.search(Limits(nodes=5000))
    lines = engine.search(Limits(nodes=5000, searchmoves=["1", "7"], lines=3)).lines
    assert sorted(line.moves[0] for line in lines) == ["1", "7"]
    scores = [line.score for line in engine.search(Limits(nodes=5000, lines=7)).lines]
    assert len(scores) == 7
    assert scores == sorted(scores, reverse=True)


def test_ties_lists_the_moves_with_the_best_exact_score():
    engine = create_mcts_engine("tictactoe")
    engine.play("b2")
    lines = engine.search(Limits(nodes=SOLVING_NODES, ties=True)).lines
    assert [line.moves[0] for line in lines] == ["a3", "c3", "a1", "c1"]


def test_mate_finds_the_shortest_win_or_none():
    engine = create_mcts_engine("tictactoe")
    engine.set_position("XO_/___/___", "X")
    assert [engine.search(Limits(mate=count)).lines[0].mate for count in (2, 3)] == [None, 3]


def test_a_resent_position_reuses_its_proof_until_clear_hash():
    engine = create_mcts_engine("hex", size="3")
    [line] = engine.search(Limits(nodes=SOLVING_NODES)).lines
    engine.set_position(moves=line.moves[:2])
    assert engine.search(Limits(nodes=0)).lines[0].plies == line.plies - 2
    engine.clear_hash()
    assert not engine.search(Limits(nodes=0)).lines[0].is_proven


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("table_bytes", [TINY_TABLE_BYTES, 1 << 19])
def test_a_full_tree_keeps_searching(threads, table_bytes):
    engine = create_mcts_engine("connect4", threads=threads)
    engine._table, engine._pool = TranspositionTable(table_bytes), None
    engine.play("4", "4", "3")  # only 2 and 5 prevent an open three
    for _ in range(2):
        result = engine.search(Limits(depth=13))
        assert result.depth == 13 or result.lines[0].is_proven
        assert result.move in ("2", "5")
        engine.position.after(*result.lines[0].moves)


def test_pruning_keeps_proofs_exact():
    engine = create_mcts_engine("tictactoe")
    engine._table, engine._pool = TranspositionTable(1 << 19), None
    engine.play("a3")
    expected = Oracle(engine.game).compute_move_scores(engine.position)
    for line in engine.search(Limits(nodes=300_000, lines=8)).lines:
        assert line.is_proven == bool(expected[line.moves[0]])
        assert not line.is_proven or abs(line.score) <= abs(expected[line.moves[0]])


def test_the_table_regains_its_memory_for_another_algorithm():
    engine = create_mcts_engine("connect4", algorithm="auto")
    expected = engine.search(Limits(depth=8))
    bucket_count = engine.pool.table.view.bucket_count
    engine.search(Limits(nodes=50_000))
    assert engine.pool.table.view.bucket_count == bucket_count // 4
    assert engine.search(Limits(depth=8)).score == expected.score
    assert engine.pool.table.view.bucket_count == bucket_count


def prefer_last_move(
    context: Int64s, state: Int64s, moves: Int32s, count: int, logits: Floats
) -> None:
    for index in range(count):
        logits[index] = 100.0 + 8.0 * (index == count - 1)


def test_a_policy_guides_every_node():
    engine = create_mcts_engine("connect4")
    replace_evaluator(engine, is_learned=True, policy=compile_entry_point(prefer_last_move))
    moves = engine.search(Limits(depth=6)).lines[0].moves
    assert moves[:4] == (engine.position.legal_moves()[-1],) * 4


def test_priors_guide_the_root():
    heuristic = Heuristic(
        "edge", "connect4", None, priors=lambda _, names: [n == "1" for n in names]
    )
    engine = create_mcts_engine("connect4", [heuristic], heuristic="edge")
    assert engine.search(Limits(depth=4)).move == "1"


@pytest.mark.parametrize(("scoring", "value"), [("WIN_LOSS", 300), ("MARGIN", 2.5)])
def test_a_learned_value_keeps_its_scale(scoring, value):
    class Endless(Nim):
        repetition_limit = None

        def play(self, state, move):
            return state

    Endless.scoring = Scoring[scoring]
    spec = replace(SPECS[0], rules=Endless)
    heuristic = Heuristic("constant", "nim", lambda state: value)
    engine = create_engine("nim", [heuristic], [spec], algorithm="mcts")
    replace_evaluator(engine, is_learned=True)
    assert engine.search(Limits(depth=6)).lines[0].value == pytest.approx(value)


@pytest.mark.parametrize(
    ("timed_algorithm", "uses_playouts"),
    [(None, None), ("pvs", None), ("mcts", False), ("playouts", True)],
)
def test_timed_auto_follows_the_evaluator(timed_algorithm, uses_playouts):
    engine = create_mcts_engine("connect4", algorithm="auto", heuristic=None)
    replace_evaluator(engine, is_learned=True, timed_algorithm=timed_algorithm)
    engine.search(Limits(depth=3))
    assert engine.pool.tree_storage is None
    engine.search(Limits(nodes=2000))
    searcher = engine.pool.tree_storage and get_searcher(engine)
    assert (searcher and searcher.uses_playouts) == uses_playouts
    assert searcher is None or searcher.simulation_count > 2


@given(random_games(max_states=40), st.sampled_from([{"nodes": 500_000}, {"infinite": True}]))
def test_auto_solves_a_small_game_without_a_heuristic(dag, limits):
    engine = start_game("dag", "none", **dag)
    expected = Oracle(engine.game).compute_move_scores(engine.position)
    result = engine.search(Limits(**limits))
    assert get_sign(result.score) == get_sign(max(expected.values()))
    assert get_sign(result.score) == get_sign(expected[result.move])


def test_auto_replaces_a_move_that_the_exact_search_refutes():
    heuristic = Heuristic(
        "bad", "connect4", None, priors=lambda _, names: [n == "7" for n in names]
    )
    engine = create_mcts_engine("connect4", [heuristic], heuristic="bad", algorithm="auto")
    engine.play("4", "4", "3")
    assert engine.search(Limits(nodes=10_000)).move in ("2", "5")


def test_auto_uses_points_in_place_of_playouts():
    engine = start_game("dag", "none", scoring="MARGIN", state_count=60)
    engine.search(Limits(nodes=100))
    assert engine.pool.tree_storage is None


def test_an_error_in_a_playout_is_reported_and_leaves_no_proof():
    engine = create_mcts_engine("nim", size=14, failing_size=2)
    with pytest.raises((MoveserverError, ValueError), match="failing size"):
        engine.search(Limits(nodes=10_000))
    engine.game.failing_size = -1
    assert_solves_position(engine, Oracle(engine.game).compute_move_scores(engine.position))


def test_the_protocol_prints_info_lines():
    with Server() as server:
        setup = "newgame connect4", "algorithm mcts", "setoption name MultiPV value 2"
        lines = server.run_commands(*setup, "go depth 4")
    assert filter_errors(lines) == []
    assert [line.split()[:7:2] for line in lines[:-1]] == [
        ["info", str(depth), str(rank), "cp"] for depth in (2, 3, 4) for rank in (1, 2)
    ]
    assert parse_best_moves(lines) == [lines[-3].split(" pv ")[1].split()[0]]
