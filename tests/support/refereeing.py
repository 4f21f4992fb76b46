"""Helpers for the tests of matches, analysis and jobs."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from click.testing import CliRunner

from moveserver.cli import main

MOVESERVER = [sys.executable, "-m", "moveserver"]
TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.005


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def format_command_player(*command):
    """Return the --player argument that runs `command`."""
    return "'cmd=" + " ".join(f'"{argument}"' for argument in command) + "'"


def format_mock_player(failure_mode, output_directory):
    return "name=mock " + format_command_player(
        sys.executable, Path(__file__).parent / "mock_engine.py", failure_mode, output_directory
    )


def read_games(record):
    """Return a record's games in a fixed order, without their timings."""
    games = [json.loads(line) for line in record.read_text().splitlines()[1:]]
    games = [game for game in games if "player" not in game]
    for game in games:
        for stats in game["efforts"]:
            del stats["seconds"]
    return sorted(games, key=lambda game: (game["round"], game["first"], game["second"]))


def count_lines(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(POLL_INTERVAL_SECONDS)


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def list_descendants(process):
    return [child.pid for child in psutil.Process(process.pid).children(recursive=True)]


@contextmanager
def start_process(*command, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), text=True, **(pipes | options)) as process:
        try:
            yield process
        finally:
            process.kill()


def write_heuristic(path, body):
    """Write a submission whose `evaluate` has `body` on line 2, and return `path`."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"def evaluate(board):\n    {body}\n")
    return path
