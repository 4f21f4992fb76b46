"""Server start-up and shutdown, plugin errors, and a corrupt code cache."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from moveserver.protocol.command_queue import MAX_LINE_LENGTH, MAX_QUEUED_LENGTH
from tests.support.paths import ROOT
from tests.support.server_process import (
    COMMAND,
    TIMEOUT_SECONDS,
    Server,
    filter_errors,
    parse_best_moves,
    run_script,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")

PLUGIN_SOURCE = """\
import os, sys
from moveserver import Game, GameSpec, Heuristic, hookimpl

class Pile(Game):
    default_heuristic = "none"
    def start(self): return 9, 0
    def turn(self, state): return state[1]
    def moves(self, state): return range(1, min(state[0], 3) + 1)
    def play(self, state, move): return state[0] - move, 1 - state[1]
    def result(self, state): return -1

def print_moves(state):
    print("bestmove 7")
    os.write(1, b"bestmove 8\\n")
    return 0

def divide_by_zero(state): return 1 // (state[0] - 4)

def call_exit(state): sys.exit(3)

@hookimpl
def moveserver_games(): return [GameSpec("pile", Pile)]

@hookimpl
def moveserver_heuristics(): return [Heuristic(f.__name__, "pile", f) for f in (print_moves, divide_by_zero, call_exit)]

@hookimpl
def moveserver_command(session, name, arguments):
    if name == "help":
        session.send(f"loaded {'numba' in sys.modules}")
"""  # noqa: E501


@pytest.fixture
def plugin(tmp_path):
    (path := tmp_path / "pile.py").write_text(PLUGIN_SOURCE)
    return path


@pytest.fixture
def process():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(COMMAND, bufsize=0, **pipes) as process:
        yield process
        process.kill()


def test_handshakes_do_not_import_numba(plugin):
    lines, _ = run_script("uci\nugi\ngames\nhelp\n", "--plugin", plugin)
    assert {"uciok", "ugiok", "loaded False"} <= set(lines)


@pytest.mark.parametrize("suffix", ["", "\nquit\ngo depth 1\n"])
def test_piped_script_runs_to_completion(suffix):
    lines, _ = run_script(f"go infinite\nheuristic mobility\ngo depth 7{suffix}")
    assert len(parse_best_moves(lines)) == 2
    assert lines[-2].startswith("info depth 7 ")


def test_input_that_ends_with_a_board_is_searched():
    assert parse_best_moves(run_script("W B _\r\n_ _ _\r\n\r\n")[0]) == ["b2a2"]


def test_quit_stops_the_searches_while_the_input_is_open():
    with Server() as server:
        server.send("go depth 500", "go solve", "quit")
        for _ in range(2):
            assert server.read_until("bestmove")[-1] != "bestmove (none)"
        assert server.process.wait(TIMEOUT_SECONDS) == 0


def test_full_queue_stops_an_infinite_search():
    long_lines = ["stop_".ljust(MAX_LINE_LENGTH)] * (MAX_QUEUED_LENGTH // MAX_LINE_LENGTH + 2)
    with Server() as server:
        lines = server.run_commands("go infinite", *long_lines)
    assert len(parse_best_moves(lines)) == 1
    assert len(filter_errors(lines)) == len(long_lines)


@posix_only
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_stops_the_search_and_prints_bestmove(process, signal_number):
    process.stdin.write(b"go depth 500\ngo depth 500\n")
    assert process.stdout.readline().startswith(b"info depth")
    process.send_signal(signal_number)
    assert len(parse_best_moves(process.stdout.read().decode().splitlines())) == 1
    assert process.wait(TIMEOUT_SECONDS) == 128 + signal_number
    assert b"Traceback" not in process.stderr.read()


@posix_only
def test_closed_stdout_exits_during_a_search_without_output(process):
    process.stdin.write(b"legal\ngo perft 30\n")
    assert process.stdout.readline().startswith(b"legal")
    process.stdout.close()
    assert process.wait(TIMEOUT_SECONDS) == 0
    assert b"Error" not in process.stderr.read()


def test_quit_exits_while_stdout_is_blocked(process):
    process.stdin.write(b"help\n" * 2000 + b"quit\n")
    assert process.wait(TIMEOUT_SECONDS) == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_write_error_prints_one_line_on_stderr():
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(COMMAND, input=b"uci\n", stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert result.stderr == b"moveserver: cannot write the output: No space left on device\n"


def test_each_plugin_error_is_one_line(plugin, tmp_path):
    (unloadable := tmp_path / "unloadable.py").write_text("import nosuchmodule\n")
    with Server("--plugin", plugin, "--plugin", unloadable) as server:
        [load_error] = server.run_commands("newgame pile")
        assert "unloadable.py:1: ModuleNotFoundError" in load_error

        lines = server.run_commands("heuristic print_moves", "go depth 2", "go depth 2")
        [print_error] = filter_errors(lines)
        assert "pile.py:13" in print_error
        assert sum("bestmove" in line for line in lines) == 2

        for heuristic, expected in (
            ("divide_by_zero", "py:17: ZeroDivisionError"),
            ("call_exit", "py:19"),
        ):
            lines = server.run_commands(f"heuristic {heuristic}", "go depth 3")
            [error] = filter_errors(lines)
            assert expected in error
            assert lines[-1] == "bestmove (none)"

        assert parse_best_moves(server.run_commands("heuristic none", "go depth 9")) == ["1"]
        assert server.run_commands("d") == ["board (9,0) first"]


def test_debug_shows_the_traceback_on_stderr(plugin):
    script = "newgame pile\nheuristic divide_by_zero\ngo depth 3\n"
    lines, stderr = run_script(script, "--plugin", plugin, "--debug")
    assert len(filter_errors(lines)) == 1
    assert "Traceback" in stderr
    assert "in divide_by_zero" in stderr


def test_documented_plugin_command(tmp_path):
    reference = (ROOT / "protocol.md").read_text(encoding="utf-8")
    (plugin := tmp_path / "count.py").write_text(re.search("```python\n([^`]*)", reference)[1])
    lines, _ = run_script("count\ncount 1\nhelp\n", "--plugin", plugin)
    assert lines[:2] == ["count 49", "info string error: count takes no arguments"]
    assert [line.split()[0] for line in lines[2:4]] == ["count", "newgame"]


def run_perft_with_cache(plugin, cache):
    """Run a plain-Python perft, which compiles the least, and return whether it compiled."""
    environment = os.environ | {"MOVESERVER_CACHE": str(cache)}
    lines, stderr = run_script("newgame pile\ngo perft 2\n", "--plugin", plugin, env=environment)
    assert lines[-1] == "Nodes searched: 9"
    return "compiling" in stderr


def test_unwritable_cache_falls_back_to_compiling(plugin):
    assert run_perft_with_cache(plugin, cache=plugin / "under a file")


def test_truncated_cache_is_rebuilt(plugin, tmp_path):
    cache = tmp_path / "cache"
    run_perft_with_cache(plugin, cache)
    for file in (cache / "code").iterdir():
        os.truncate(file, file.stat().st_size // 2)
    assert run_perft_with_cache(plugin, cache)
    assert not run_perft_with_cache(plugin, cache)


def test_short_soak_run_passes():
    soak = [sys.executable, ROOT / "benchmarks" / "soak.py", "--commands", "1500"]
    result = subprocess.run(soak, capture_output=True, text=True, timeout=2 * TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
