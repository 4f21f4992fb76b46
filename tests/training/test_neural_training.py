"""`moveserver train` with its default model: strength, determinism, checkpoints and ports."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from moveserver import Engine, Limits, MoveserverError, Plugins
from moveserver.evaluation.neural.weights import read_network
from moveserver.evaluation.storage import open_container
from moveserver.referee import Budget, duel
from tests.evaluation.test_neural import rewrite_file
from tests.training.test_train import read_header, run_train

PORT = """
from moveserver import GameSpec, GridGame, hookimpl

LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]


class Noughts(GridGame):
    rows = columns = 3
    marks = (".", "x", "o")

    def start(self):
        return "." * 9

    def turn(self, state):
        return 1 - state.count(".") % 2

    def board(self, state):
        return [state[:3], state[3:6], state[6:]]

    def moves(self, state):
        return [] if self.result(state) else [i for i in range(8, -1, -1) if state[i] == "."]

    def play(self, state, move):
        return state[:move] + "xo"[self.turn(state)] + state[move + 1 :]

    def result(self, state):
        return -any({state[int(i)] for i in line} in ({"x"}, {"o"}) for line in LINES)


class Misere(Noughts):
    def result(self, state):
        return -super().result(state)


@hookimpl
def moveserver_games():
    return [GameSpec("noughts", Noughts), GameSpec("misere", Misere)]
"""


def test_trained_network_beats_handwritten_heuristic():
    lines = run_train("breakthrough size=5x6 --games 6000 -o w").splitlines()
    assert lines[0].split()[-1] == "Elo"
    assert float(lines[-2].split()[-1].replace(",", "")) > 400
    path = str(Path("w").absolute())
    stats = duel(
        "breakthrough", {"size": "5x6"}, path, "evaluate", games=60, budget=Budget(nodes=300)
    )
    assert stats.score > 0.8


def test_closing_matches_are_reproducible_and_stored():
    outputs = [
        run_train(f"hex size=5 --games 40 --match-games 2 --seed {seed} -o {name}").splitlines()
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    matches = [[line for line in lines if " against " in line] for lines in outputs]
    assert matches[0] == matches[1]
    assert matches[0][0].startswith("timed_algorithm mcts against pvs: +")
    a, b, c = (read_network(Path(name)).quantized for name in "abc")
    assert np.array_equal(a, b) and not np.array_equal(a, c)
    # Forty games teach the network nothing, so playouts win.
    assert read_header("a").search == read_header("b").search
    assert read_header("a").search.timed_algorithm == "playouts"
    run_train("hex size=5 --games 40 --seed 1 -o a")
    assert read_header("a").search == read_header("b").search


def test_closing_matches_open_a_game_that_repetition_ends():
    assert "Saved infinite.weights" in run_train("infinite --games 5 --match-games 2")


@pytest.mark.parametrize(("options", "expected"), [("--games 9", 1), ("--seconds 0.01", None)])
def test_default_thread_count(options, expected):
    run_train(f"tictactoe {options}")
    threads = read_header("tictactoe.weights").training["threads"]
    assert threads == (expected or os.process_cpu_count())


@pytest.mark.parametrize(
    ("runs", "version"),
    [
        (["tictactoe"], 2),
        (["tictactoe --trace 0.3"], 1),
        (["tictactoe --model ntuple", "tictactoe"], 1),
        (["tictactoe --model ntuple", "tictactoe --fresh"], 2),
        (["clobber"], 1),
        (["clobber --model neural", "clobber"], 2),
        (["solo"], 1),
    ],
)
def test_default_model(runs, version):
    for index, options in enumerate(runs, 1):
        run_train(f"{options} --games {index} -o w")
    with open_container(Path("w"), "weights") as container:
        assert container.version == version


def test_checkpoint_of_other_model_is_not_overwritten():
    run_train("tictactoe --games 5")
    error = run_train("tictactoe --games 9 --model ntuple", expect_error=True)
    assert "expected model 'ntuple', found 'neural'; give --fresh" in error


def test_checkpoint_with_invalid_sample_is_rejected():
    run_train("tictactoe --games 5 -o w")
    changed = rewrite_file(Path("w.checkpoint"), change_data=lambda data: data[:-4] + b"\x09\0\0\0")
    Path(changed).replace("w.checkpoint")
    assert "each sample's code" in run_train("tictactoe --games 9 -o w", expect_error=True)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_resumed_run_equals_uninterrupted_run(name, status):
    options = "breakthrough size=5x6 --games 3000"
    command = [sys.executable, "-m", "moveserver", "train", *options.split(), "-o", "resumed"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(3):  # the header, then two points of the curve
            process.stdout.readline()
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    output = run_train(f"{options} -o resumed")
    assert "Resuming" in output and "exhausted" not in output
    run_train(f"{options} -o uninterrupted")
    assert np.array_equal(*(read_network(Path(n)).quantized for n in ("resumed", "uninterrupted")))


@pytest.mark.parametrize("model", ["neural", "ntuple"])
def test_weights_hold_for_a_port_but_no_other_game(model):
    Path("port.py").write_text(PORT)
    plugins = Plugins([Path("port.py")])
    run_train(f"tictactoe --games 300 --model {model} -o original")
    run_train(f"noughts --games 100 --model {model} -o port", plugin="port.py")
    for path in ("original", "port"):
        original, port = (
            Engine(g, heuristic=path, plugins=plugins) for g in ("tictactoe", "noughts")
        )
        original.play("a3", "b2", "c3")
        port.play("0", "4", "2")
        assert original.evaluate() == port.evaluate() != 0
        assert (original.search(Limits(nodes=999)).move, port.search(Limits(nodes=999)).move) == (
            "b3",
            "1",
        )
        with pytest.raises(MoveserverError, match=r"it was trained for '\w+', not misere"):
            Engine("misere", heuristic=path, plugins=plugins)


def test_exception_in_rules_aborts_training():
    assert "ZeroDivisionError" in run_train("raising --games 50", expect_error=True)
    assert not Path("raising.weights").exists()
