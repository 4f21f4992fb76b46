"""Deadlines, polling, and limits that hold between two calls of a slow heuristic."""

import signal
import subprocess
import sys
import threading
import time

import pytest

from moveserver import Clock, Engine, Heuristic, Limits
from moveserver.search import time_manager
from moveserver.search.time_manager import compute_deadlines
from tests.game.test_plain_rules import Subtraction, start_engine
from tests.support.engines import create_engine
from tests.support.server_process import COMMAND, TIMEOUT_SECONDS


@pytest.mark.parametrize("algorithm", ["auto", "alphabeta", "expectimax"])
@pytest.mark.parametrize(
    "limits", [Limits(infinite=True), Limits(depth=4), Limits(depth=4, lines=5)]
)
@pytest.mark.parametrize("fast_call_count", [0, 3, 3000])
def test_no_slow_call_begins_after_stop(fast_call_count, limits, algorithm):
    stop, calls = threading.Event(), []

    def evaluate(board):
        calls.append(stop.is_set())
        if len(calls) > fast_call_count:
            stop.set()
            time.sleep(0.1)
        return int(board[::2, ::3].sum())

    heuristics = [Heuristic("slow", "clobber", evaluate)]
    engine = create_engine("clobber", heuristics, heuristic="slow", algorithm=algorithm, size="8x8")
    assert engine.search(limits, stop=stop).move in engine.position.legal_moves()
    assert calls == [False] * (fast_call_count + 1)


def test_an_aborted_first_iteration_still_finds_a_win():
    heuristics = [Heuristic("slow", "tictactoe", lambda _: time.sleep(0.02) or 0)]
    engine = create_engine("tictactoe", heuristics, heuristic="slow")
    engine.set_position("___/OO_/XX_", "X")
    result = engine.search(Limits(movetime=0))
    assert (result.move, result.lines[0].mate) == ("c1", 1)


def test_ctrl_c_ends_a_heuristic_that_loops():
    def loop_forever(_state):
        signal.raise_signal(signal.SIGINT)
        while True:
            pass

    engine = start_engine(Subtraction, Heuristic("looping", "test", loop_forever))
    with pytest.raises(KeyboardInterrupt):
        engine.search(Limits(depth=3))
    engine.set_heuristic("none")
    assert engine.search(Limits(solve=True)).outcome == "loss"


LOOPING_PLUGIN = """
import os, signal, threading, time
from moveserver import Heuristic, hookimpl
from moveserver.game.binding.callbacks import active_handlers

def loop_forever(board):
    while board[0, 0] < 5:
        board[0, 1] += 1
    return board[0, 1]

def interrupt_the_search():
    while not active_handlers:
        time.sleep(0.01)
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGINT)

threading.Thread(target=interrupt_the_search, daemon=True).start()

@hookimpl
def moveserver_heuristics():
    return [Heuristic("looping", "clobber", loop_forever, compiled=True)]
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_subcommand_whose_compiled_heuristic_loops(tmp_path):
    (plugin := tmp_path / "looping.py").write_text(LOOPING_PLUGIN)
    command = [*COMMAND, "compare", "clobber", "--plugin", plugin, "--heuristic", "looping"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert process.returncode == 130
    assert process.stderr.endswith("a rule or heuristic did not return\n")


@pytest.mark.parametrize("remaining", [0.03, 0.2, 1, 60])
@pytest.mark.parametrize("increment", [0, 0.01, 5])
@pytest.mark.parametrize("moves_to_go", [None, 1, 40])
def test_the_hard_deadline_is_within_the_remaining_time(remaining, increment, moves_to_go):
    clock = Clock(remaining, increment, moves_to_go)
    soft, hard = compute_deadlines(Limits(clock=clock))
    assert soft > 0
    assert 0 < hard < remaining - clock.overhead


def test_the_poll_interval_stays_bounded_after_many_short_searches(monkeypatch):
    """With a frozen clock every poll is early, so the interval grows as fast as it can."""
    monkeypatch.setattr(time_manager, "perf_counter", lambda: 0.0)
    engine = Engine("clobber", heuristic="mobility", hash_mb=1)
    for _ in range(600):
        node_count = engine.search(Limits(nodes=200)).nodes
        assert 0 < engine.pool.main_worker.poll_interval <= 5 * node_count
