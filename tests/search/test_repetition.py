"""Repetition and lack of progress: in positions, in searches, and in the front ends."""

import csv
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moveserver import (
    FIRST,
    SECOND,
    ArrayGame,
    Engine,
    GameSpec,
    Limits,
    MoveserverError,
    Patterns,
    Scoring,
)
from moveserver.evaluation.storage import open_container
from moveserver.game.errors import ContractError
from moveserver.game.position import GameConfig
from moveserver.game.scores import PROVEN
from moveserver.training.neural.trainer import NeuralTrainer
from moveserver.training.ntuple.trainer import NTupleTrainer
from moveserver.training.trainer import TrainingBudget
from tests.support import cyclic_games
from tests.support.command_line import get_output, run_command
from tests.support.cyclic_games import (
    SPECS,
    Edge,
    Morris,
    Node,
    Pig,
    Rules,
    generated_rules,
    start_graph_game,
)
from tests.support.engines import assert_matches_oracle, create_engine
from tests.support.history_oracle import PathOracle
from tests.support.server_process import run_script

OPENING = ["a3", "b3", "c3", "a1", "b1", "c1"]
CYCLE = ["a3a2", "c1c2", "a2a3", "c2c1"]
PLUGIN = f"--plugin={cyclic_games.__file__}"


class Shuttle(ArrayGame):
    """The only move mirrors the board, so the start occurs for the third time after 4 plies."""

    def create_board(self):
        return np.array([[1, -1]])

    def generate_moves(self, board, player):
        yield 0

    def make_move(self, board, player, move):
        board[0, 0], board[0, 1] = board[0, 1], board[0, 0]

    def get_repetition_result(self, board, player):
        return 1


def create_morris_config(**members):
    spec = GameSpec("morris", type("Variant", (Morris,), members), settings={"diagonals": "no"})
    return GameConfig(spec)


def test_third_occurrence_ends_the_game():
    position = create_morris_config().create_position(moves=OPENING + CYCLE + CYCLE[:3])
    assert not position.is_over
    position = position.after(CYCLE[3])
    assert (position.adjudication, position.winner, position.legal_moves()) == (
        "repetition",
        None,
        [],
    )
    with pytest.raises(MoveserverError, match="the game has ended by repetition"):
        position.after(CYCLE[0])


def test_game_chooses_the_count_and_the_result():
    config = create_morris_config(repetition_limit=2, get_repetition_result=lambda *_: -5)
    assert config.create_position(moves=OPENING + CYCLE).winner == SECOND
    config = create_morris_config(repetition_limit=None)
    assert not config.create_position(moves=OPENING + 5 * CYCLE).is_over


def test_progress_move_resets_the_count():
    config = create_morris_config(
        no_progress_limit=3, is_progress_move=lambda _game, _board, _player, move: len(move) == 2
    )
    position = config.create_position(moves=OPENING + CYCLE[:2])
    assert not position.is_over
    assert position.after(CYCLE[2]).adjudication == "lack of progress"


def test_game_with_chance_has_no_repetition_rule():
    assert (
        not GameConfig(GameSpec("pig", lambda: Pig("5")))
        .create_position(moves=["hold"] * 9)
        .is_over
    )


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"repetition_limit": 1}, "repetition_limit must be None or an integer from 2"),
        ({"no_progress_limit": "80"}, "no_progress_limit must be None or an integer from 1"),
        ({"is_progress": lambda *_: True}, "rename it to is_progress_move"),
    ],
)
def test_invalid_history_rule_is_an_error(members, expected):
    with pytest.raises(ContractError, match=expected):
        create_morris_config(**members)


@pytest.mark.parametrize("game", ["morris", "plainmorris"])
def test_fixed_depth_counts_the_history(game):
    engine = create_engine(game, specs=SPECS, diagonals="no")
    oracle = PathOracle(engine.game, lambda _: 0)
    engine.play(*OPENING)
    for move in CYCLE + CYCLE[:3]:
        engine.play(move)
        assert_matches_oracle(engine, oracle, 4)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_cycle_that_only_table_cutoffs_close_is_found(is_compiled):
    """Nodes 1 and 2 form a cycle. The root enters it nearer each time, so each visit is cut off."""
    cycle = [Node(FIRST, (Edge(2),), -5), Node(FIRST, (Edge(1),), -5)]
    chain = [Node(FIRST, (Edge(4 + index), Edge(2 - index % 2)), -5) for index in range(20)]
    nodes = (Node(FIRST, (Edge(3),), -5), *cycle, *chain, Node(FIRST, (), -1))
    scores = [
        start_graph_game(Rules(nodes), is_compiled).search(Limits(depth=depth)).score
        for depth in range(1, 10)
    ]
    assert scores == [-5] * 5 + [0] * 4


def test_acyclic_game_keeps_its_transpositions():
    node_counts = []
    for limit in (3, None):
        nodes = [Node(i % 2, tuple(Edge(i + step) for step in (1, 2, 3)), i % 7) for i in range(90)]
        rules = Rules((*nodes, *[Node(FIRST, ())] * 3), repetition_limit=limit)
        node_counts.append(start_graph_game(rules).search(Limits(depth=25)).nodes)
    assert node_counts[0] == node_counts[1]


@pytest.mark.parametrize(("value", "expected"), [(7, "1"), (-7, "0")])
def test_timed_search_avoids_a_repetition_when_ahead_and_seeks_it_when_behind(value, expected):
    """Move 0 lets the opponent return to the root, and move 1 leads to a long line."""
    line = [Node(index % 2, (Edge(index + 1),), (-1) ** index * value) for index in range(2, 700)]
    root = Node(FIRST, (Edge(1), Edge(2)), 2 * value)
    nodes = (root, Node(SECOND, (Edge(0),), -2 * value), *line, Node(FIRST, ()))
    engine = start_graph_game(Rules(nodes))
    for _ in range(2):
        result = engine.search(Limits(nodes=5000))
        assert (result.move, result.score) == (expected, max(value, 0))
        engine.play("0", "0")


@settings(max_examples=400)
@given(generated_rules(max_nodes=8), st.booleans(), st.lists(st.integers(0, 2), max_size=10))
def test_timed_search_reports_only_true_wins_and_losses(rules, is_compiled, indexes):
    engine = start_graph_game(rules._replace(scoring=Scoring.WIN_LOSS), is_compiled)
    oracle = PathOracle(engine.game)
    for index in indexes:
        if engine.position.is_over:
            break
        [line] = engine.search(Limits(nodes=[20, 100, 3000][index])).lines
        engine.position.after(*line.moves)
        scores = oracle.compute_move_scores(engine.position)
        if line.is_proven:
            expected = scores[line.moves[0]] if line.score > 0 else max(scores.values())
            assert expected >= line.score if line.score > 0 else expected <= line.score
        elif index == 2:
            assert abs(max(scores.values())) < PROVEN
        moves = engine.position.legal_moves()
        engine.play(moves[index % len(moves)])


def test_evicted_states_are_still_recognized():
    """The state cache holds a few states, and the cycle is longer."""
    nodes = [Node(FIRST, (Edge((index + 1) % 100),), 5) for index in range(100)]
    engine = start_graph_game(Rules(tuple(nodes)))
    engine.pool.binding._cache._size_bytes = 3000
    engine.play(*["0"] * 90)
    assert [engine.search(Limits(depth=depth)).score for depth in (109, 110)] == [5, 0]


@pytest.mark.parametrize(("heuristic", "nodes"), [("evaluate", 100_000), ("none", 1_000_000)])
def test_engine_wins_two_kings_against_one(heuristic, nodes):
    """With a heuristic, search is enough. Without one, the engine needs its tablebase."""
    attacker = Engine("checkers", heuristic=heuristic, hash_mb=4)
    defender = Engine("checkers", hash_mb=8)
    attacker.set_position("_B_B____/" + "________/" * 6 + "______W_", "b")
    defender.position = attacker.position
    while not attacker.position.is_over:
        if attacker.position.turn == FIRST:
            move = attacker.search(Limits(nodes=nodes)).move
        else:
            move = defender.search(Limits(solve=True)).move
        attacker.play(move)
        defender.play(move)
    assert attacker.position.winner == FIRST


def test_protocol_reports_draws_and_solutions():
    moves = " ".join(OPENING + 2 * CYCLE)
    script = (
        f"newgame morris diagonals=no\nposition startpos moves {moves}\nquery result\ngo solve\n"
    )
    script += "newgame pig goal=2\ngo solve\nposition startpos moves roll\ngo solve\n"
    lines = [line for line in run_script(script, PLUGIN)[0] if not line.startswith("info")]
    assert lines[:3] == ["response draw", "solved draw", "bestmove (none)"]
    assert lines[3:6] == ["solved expected 0.714286", "bestmove roll", "solved expected 0.714286"]


def test_commands_end_games_by_repetition(tmp_path):
    game = [PLUGIN, "morris", "diagonals=no"]
    assert "Draw (repetition)" in get_output(["play", *game, "--human", "none", "--depth", "6"])
    players = ["-p", "none name=a", "-p", "none name=b", "--depth", "6", "--opening-plies", "0"]
    get_output(["match", *game, *players, "-n", "2", "--csv", tmp_path / "games.csv"])
    rows = csv.DictReader((tmp_path / "games.csv").read_text().splitlines())
    assert {(row["ending"], row["detail"]) for row in rows} == {("rules", "repetition")}


@pytest.mark.parametrize("game", ["morris", "plainmorris"])
def test_explain_shows_a_repetition_as_an_end(game):
    moves = " ".join(OPENING + CYCLE + CYCLE[:3])
    output = get_output(["explain", PLUGIN, game, "diagonals=no", "--moves", moves, "--depth", "1"])
    assert "end" in next(line for line in output.splitlines() if "c2c1" in line)


def test_solve_command_prints_an_expectation_or_fails_as_unknown():
    assert "Result: first expects 0.714286" in get_output(["solve", PLUGIN, "pig", "goal=2"])
    result = run_command(["solve", "checkers", "--hash", "1", "--threads", "1"])
    assert result.exit_code == 1
    assert result.stdout.startswith("Result: unknown")


@pytest.mark.parametrize("is_interpreted", [False, True])
def test_self_play_training_ends_games_by_repetition(is_interpreted):
    spec = GameSpec("shuttle", type("Variant", (Shuttle,), {"is_interpreted": is_interpreted}))
    patterns = Patterns(sliding=("##",), symmetry="none")
    trainer = NTupleTrainer(GameConfig(spec), TrainingBudget(math.inf, 3), 0, 1, patterns)
    list(trainer.run_batches())
    assert (trainer.progress.updates, trainer.progress.result_sum) == (3 * 4, 3)


@pytest.mark.parametrize("is_interpreted", [False, True])
def test_neural_self_play_ends_games_by_repetition(is_interpreted, tmp_path):
    spec = GameSpec("shuttle", type("Variant", (Shuttle,), {"is_interpreted": is_interpreted}))
    trainer = NeuralTrainer(GameConfig(spec), TrainingBudget(math.inf, 3), 0, 1)
    list(trainer.run_batches())
    trainer.save_checkpoint(tmp_path / "checkpoint")
    with open_container(tmp_path / "checkpoint", "checkpoint") as container:
        assert 0 < container.fields["samples"] <= 3 * 4
