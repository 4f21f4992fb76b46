"""`moveserver train` with n-tuples: convergence, determinism, checkpoints and argument errors."""

import os
import re
import signal
import subprocess
import sys
from operator import truediv
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from moveserver import Engine, Limits, Plugins
from moveserver.cli import main
from moveserver.evaluation.ntuple.storage import read_table
from moveserver.evaluation.ntuple.weights import load_weights
from moveserver.evaluation.storage import open_container
from moveserver.training.ntuple.default_patterns import detect_symmetry
from tests.support.oracle import Oracle
from tests.support.paths import SUPPORT

GAMES_PLUGIN = SUPPORT / "learning_games.py"
PLUGINS = Plugins([GAMES_PLUGIN])


def run_train(options, *, expect_error=False, plugin=GAMES_PLUGIN):
    """Return stdout, or stderr on an error. The evaluation match is off by default."""
    arguments = ["--plugin", str(plugin), "train", "--match-games=0", *options.split()]
    result = CliRunner().invoke(main, arguments)
    assert bool(result.exit_code) == expect_error, result.output
    return result.stderr if expect_error else result.stdout


def train_ntuples(options, **keywords):
    return run_train(f"{options} --model ntuple", **keywords)


def read_weights(path="tictactoe.weights"):
    return load_weights(Path(path)).values


def read_header(path):
    with open_container(Path(path), "weights") as container:
        return container.header


NTUPLE_OPTIONS = "--fixed #### --by-side --exploration 0.5 --replay 0.2 --games 2500 --seed 1"


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("margin", NTUPLE_OPTIONS, 5),
        ("solo", NTUPLE_OPTIONS, 15),
        ("chance", NTUPLE_OPTIONS, 1500),
        ("margin", "--model neural --games 6000", 25),
        ("chance", "--model neural --games 6000", 1500),
    ],
)
def test_values_converge_to_expectiminimax(name, options, tolerance):
    run_train(f"{name} {options}")
    engine = Engine(name, heuristic=f"{name}.weights", plugins=PLUGINS)
    oracle = Oracle(engine.game, terminal_value=10_000, divide=truediv)
    start = engine.position
    for position in (start, *map(start.after, start.legal_moves())):
        engine.position = position
        expected = oracle.compute_score(position.state)
        assert engine.evaluate() == pytest.approx(expected, abs=tolerance)


def test_horizon_converges_to_the_discounted_risk():
    """Every game earns 300 to 700 points, and ends after the player's second move."""
    output = train_ntuples("solo --fixed #### --horizon 4 --exploration 0.5 --games 4000")
    assert 300 < float(output.splitlines()[-2].split()[-1]) < 700
    engine = Engine("solo", heuristic="solo.weights", plugins=PLUGINS)
    assert engine.evaluate() == pytest.approx(-750_000, rel=0.01)


@pytest.mark.parametrize(("rewind", "expected"), [(0.001, 0.01), (1e9, 1)])
def test_rewind_sets_the_distance_of_a_restart_from_the_end(rewind, expected):
    train_ntuples(f"solo --replay 0.99 --rewind {rewind} --games 1000")
    progress = read_header("solo.weights").training["curve"][-1]
    assert progress["whole_games"] / 1000 == pytest.approx(expected, abs=0.007)


def test_pessimism_fades_with_the_update_count():
    """One game updates one of the four first afterstates once. The others keep their prior."""

    def evaluate_afterstates(pessimism):
        path = f"{pessimism}.weights"
        train_ntuples(f"solo --fixed #### --games 1 --pessimism {pessimism} -o {path}")
        engine = Engine("solo", heuristic=path, plugins=PLUGINS)
        start, values = engine.position, []
        for move in start.legal_moves():
            engine.position = start.after(move)
            values.append(engine.evaluate())
        return np.array(values)

    penalties = evaluate_afterstates(0) - evaluate_afterstates(1100)
    assert sorted(penalties) == [1000, 1100, 1100, 1100]


@pytest.mark.parametrize(("coarsen_below", "step"), [(3, 1), (4, 2), (1023, 16), (4096, 64)])
def test_a_weight_with_one_update_is_coarsened(coarsen_below, step):
    options = "solo --fixed #### --symmetry none --games 1"
    train_ntuples(options)
    exact = read_weights("solo.weights")
    train_ntuples(f"{options} --coarsen-below {coarsen_below}")
    assert exact.any()
    assert np.array_equal(read_weights("solo.weights"), step * np.rint(exact / step))


def test_default_patterns_never_lose_tictactoe():
    train_ntuples("tictactoe --games 30000 --threads 2 --exploration 0.3")
    engine = Engine("tictactoe", heuristic="tictactoe.weights", algorithm="minimax")

    def compute_worst_result(position, side):
        if position.is_over:
            return position.margin * (1 - 2 * side)
        engine.position = position
        moves = position.legal_moves()
        if position.turn == side:
            moves = engine.search(Limits(depth=1)).lines[0].moves[:1]
        return min(compute_worst_result(position.after(move), side) for move in moves)

    start = engine.position
    assert compute_worst_result(start, 0) == compute_worst_result(start, 1) == 0


@pytest.mark.parametrize(
    ("game", "settings", "symmetry"),
    [
        ("tictactoe", {}, "all"),
        ("tictactoe", {"size": "4x3"}, "flips"),
        ("connect4", {}, "mirror"),
        ("margin", {}, "none"),
    ],
)
def test_symmetry_is_detected_from_rules(game, settings, symmetry):
    assert detect_symmetry(PLUGINS.get_game(game).create(settings)) == symmetry


def test_seed_determines_weights():
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_ntuples(f"tictactoe --games 500 --seed {seed} -o {name}")
    a, b, c = (read_weights(name) for name in "abc")
    assert np.array_equal(a, b)
    assert not np.array_equal(a, c)


def test_output_has_learning_curve_and_evaluation_match():
    pytest.importorskip("matplotlib")
    output = train_ntuples(
        "tictactoe size=5x5 k=4 --games 3000 --against none --match-games 4 --plot c.svg"
    )
    header, *_, last_point, saved_line, match_line = output.splitlines()
    assert header.endswith("Elo")
    assert last_point.split()[2] == "3,000"
    assert float(last_point.split()[-1].replace(",", "")) > 241  # 80% against the untrained network
    assert saved_line.startswith("Saved tictactoe.weights")
    assert match_line.startswith("Against none at 2 ms a move: +")
    assert "<svg" in Path("c.svg").read_text()


def test_solo_evaluation_reports_mean_scores():
    output = train_ntuples("solo --games 200 --match-games 3")
    assert output.splitlines()[-1].startswith("Mean of 3 games at depth 3: ")


def test_larger_budget_resumes_from_checkpoint():
    train_ntuples("tictactoe --games 400")
    first = read_weights()
    assert "budget is exhausted" in train_ntuples("tictactoe --games 400")
    assert np.array_equal(read_weights(), first)
    assert "after 400 games" in train_ntuples("tictactoe --games 401")
    resumed = read_weights()
    assert read_header("tictactoe.weights").training["curve"][-1]["games"] == 401
    assert np.corrcoef(first.ravel(), resumed.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("change", ["size=4x4", "k=2", "--seed 1", "--fixed ##", "--relative 1"])
def test_incompatible_checkpoint_is_not_overwritten(change):
    train_ntuples("tictactoe --games 10")
    before = Path("tictactoe.weights.checkpoint").read_bytes()
    assert "give --fresh" in train_ntuples(f"tictactoe --games 20 {change}", expect_error=True)
    assert Path("tictactoe.weights.checkpoint").read_bytes() == before
    assert "Resuming" not in train_ntuples(f"tictactoe --games 20 {change} --fresh")


def test_fixed_shapes_can_be_appended_to_a_checkpoint_but_not_removed():
    options = "tictactoe --games 300 --by-side --sliding ## --fixed ###"
    train_ntuples(options)
    original = read_weights()
    assert "after 300 games" in train_ntuples(f"{options} --fixed ##/##")
    kept, appended = np.hsplit(read_weights(), [original.shape[1]])
    assert np.array_equal(kept, original)
    assert appended.size
    assert not appended.any()
    train_ntuples(f"{options} --fixed ##/## --games 400")
    assert read_weights()[:, original.shape[1] :].any()
    assert "expected fixed" in train_ntuples(options, expect_error=True)


def test_checkpoint_keeps_its_objective_but_not_its_horizon():
    train_ntuples("solo --games 10 --horizon 4")
    assert "after 10 games" in train_ntuples("solo --games 20 --horizon 8")
    stderr = train_ntuples("solo --games 30", expect_error=True)
    assert "expected objective 'result', found 'survival'" in stderr


def test_checkpoint_keeps_its_symmetry():
    train_ntuples("biased --games 10 --symmetry flips")
    assert "after 10 games" in run_train("biased --games 20")


def test_truncated_checkpoint_is_rejected():
    train_ntuples("tictactoe --games 10")
    path = Path("tictactoe.weights.checkpoint")
    path.write_bytes(path.read_bytes()[:-9])
    expected = "checkpoint: expected a complete Zstandard frame, found EOF"
    assert expected in train_ntuples("tictactoe --games 20", expect_error=True)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_training_resumes_after_signal(name, status):
    command = [sys.executable, "-m", "moveserver", "train", "tictactoe", "--games", "2000000"]
    command += ["--model", "ntuple"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        for _ in range(2):  # the header, then a point of the curve
            process.stdout.readline()
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    resumed = train_ntuples("tictactoe --games 1")
    saved_games = int(re.search(r"Resuming .* after ([\d,]+) games", resumed)[1].replace(",", ""))
    assert saved_games >= (1 if name == "SIGKILL" else 100_000)  # the first point of the curve
    train_ntuples(f"tictactoe --games {saved_games} -o uninterrupted")
    assert np.array_equal(read_weights(), read_weights("uninterrupted"))


@pytest.mark.parametrize(
    "options",
    [
        "tictactoe size=4x4",
        "tictactoe --replay 0.8",
        "solo --replay 0.8",
        "solo --replay 0.8 --rewind 2 --horizon 4",
        "chance",
    ],
)
def test_resumed_run_equals_uninterrupted_run(options, monkeypatch):
    monkeypatch.setattr("moveserver.evaluation.storage._CHUNK_ITEMS", 7)
    for games in (1, 130, 131, 300):
        train_ntuples(f"{options} --games {games} -o resumed")
    train_ntuples(f"{options} --games 300 -o uninterrupted")
    slots, records = read_checkpoint("resumed.checkpoint")
    expected_slots, expected_records = read_checkpoint("uninterrupted.checkpoint")
    assert expected_records.any()
    assert np.array_equal(slots, expected_slots)
    assert np.array_equal(records, expected_records)


def read_checkpoint(path):
    with open_container(Path(path), "checkpoint") as container:
        tables = read_table(container, 2**28, np.dtype(("<f4", 4)))
        return [np.concatenate(parts) for parts in zip(*tables, strict=True)]


@pytest.mark.parametrize("model", ["neural", "ntuple"])
def test_infinite_game_is_drawn(model):
    assert float(run_train(f"infinite --games 1 --model {model}").splitlines()[1].split()[-1]) == 0


def test_exception_in_rules_aborts_training():
    assert "ZeroDivisionError" in train_ntuples(
        "raising --games 50 --symmetry none", expect_error=True
    )
    assert not Path("raising.weights").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("chess", "unknown game"),
        ("tictactoe --preset huge", "unknown preset 'huge'"),
        ("tictactoe --against nobody", "unknown heuristic"),
        ("tictactoe --seconds 0", "seconds must be a number"),
        ("tictactoe --rate nan", "rate must be a number"),
        ("tictactoe --model neural --by-side", "--by-side requires --model ntuple"),
        ("finished", "finished is over at its start"),
        ("solo --model neural", "a solo game requires --model ntuple"),
        ("tictactoe --codes 1", "codes must be"),
        ("tictactoe --relative -1", "relative must be"),
        ("tictactoe --horizon 9", "horizon requires a solo game"),
        ("tictactoe --pessimism 9", "pessimism requires a solo game"),
        ("solo --horizon -1", "horizon must be"),
        ("solo --rewind -1", "rewind must be a number"),
        ("tictactoe --sliding xx", "a shape must be a diagram"),
        ("tictactoe --fixed #@", "only a sliding shape"),
        ("tictactoe --fixed ####", "does not fit a 3x3 board"),
        ("tictactoe --sliding #### --symmetry all", "no shape fits a 3x3 board"),
        (f"tictactoe --sliding {'#' * 19}", "expected at most 268,435,456 table entries"),
        ("tictactoe -o missing/w", "the directory missing does not exist"),
    ],
)
def test_invalid_arguments_print_one_error_line(options, message):
    stderr = run_train(options, expect_error=True)
    [error_line] = [line for line in stderr.splitlines() if "compiling" not in line]
    assert message in error_line
    assert not list(Path().iterdir())
