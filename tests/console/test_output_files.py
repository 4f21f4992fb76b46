"""No command loses a file: not to another output, a closed pipe, or an unusual result."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.command_line import get_error, get_output
from tests.support.server_process import COMMAND, TIMEOUT_SECONDS

TRAIN = "train tictactoe --games 50 --match-games 0"
MATCH = "match tictactoe -p random --depth 1 -n 2"


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{MATCH} -p w.svg --csv w.svg", "would replace the input"),
        (f"{MATCH} -p w.svg --plot hard_link.svg", "would replace the input"),
        (f"{MATCH} -p cmd=./board.csv --csv board.csv", "would replace the input"),
        (f"{MATCH} -p none --plugin mine.py --csv mine.py", "would replace the input"),
        (f"{MATCH} -p none --record out.svg --plot ./out.svg", "two outputs"),
        (f"{TRAIN} -o new.svg --plot new.svg", "two outputs"),
        (f"{MATCH} -p none --csv -", "cannot be `-`"),
        ("solve tictactoe --checkpoint -", "cannot be `-`"),
        (f"{TRAIN} -o new --against w.svg --plot w.svg", "would replace the input"),
        (f"{TRAIN} -o w.svg.checkpoint --fresh", "is a checkpoint file"),
        (f"{TRAIN} size=4x4 -o hard_link.svg", "has other settings"),
        ("train clobber --games 5 -o hard_link.svg --fresh", "was trained for 'tictactoe'"),
        ("explain tictactoe --heuristic w.svg -o w.svg", "would replace the input"),
        ("compare tictactoe --file board.csv -o board.csv", "would replace the input"),
        ("tictactoe board.csv w.svg --depth 1 --heuristic w.svg", "would replace the input"),
    ],
)
def test_an_output_that_would_destroy_a_file_is_rejected(command, cause):
    get_output(f"{TRAIN} -o w.svg")
    Path("hard_link.svg").hardlink_to("w.svg")
    Path("board.csv").write_text("X,_,_\n_,_,_\n_,_,_\n")
    Path("mine.py").write_text("from moveserver import *\nmoveserver_games = hookimpl(lambda: [])")
    before = read_files()
    assert cause in get_error(command)
    assert read_files() == before


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
@pytest.mark.parametrize(
    "command", [f"{MATCH} -p none --csv out", f"{TRAIN} -o out", "tictactoe in out"]
)
def test_a_closed_stdout_loses_no_file(command):
    Path("in").write_text("1 0 0\n0 0 0\n0 0 0\n")
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    process = subprocess.run(
        [*COMMAND, *command.split()], stdout=writer, env=environment, timeout=TIMEOUT_SECONDS
    )
    os.close(writer)
    assert process.returncode == 0
    assert Path("out").stat().st_size


GAME = """
import numpy as np
from moveserver import *

class Countdown(Game):
    scoring = Scoring.{scoring}
    def start(self): return 9, FIRST
    def turn(self, state): return state[1]
    def moves(self, state): return [n for n in (1, 2) if n <= state[0]]
    def play(self, state, move): return state[0] - move, 1 - state[1]
    def points(self, state, move): return {kind}(0)
    def result(self, state): return {kind}(-1)

moveserver_games = hookimpl(lambda: [GameSpec("countdown", Countdown)])
"""


@pytest.mark.parametrize("scoring", ["WIN_LOSS", "MARGIN"])
@pytest.mark.parametrize("kind", ["float", "np.int64", "np.float32"])
def test_a_record_of_any_numeric_result_can_be_resumed(kind, scoring):
    Path("game.py").write_text(GAME.format(kind=kind, scoring=scoring))
    command = "match countdown --plugin game.py -p none -p random --depth 2 --record m.jsonl -n"
    get_output(f"{command} 2")
    header, *games = Path("m.jsonl").read_text().splitlines()
    assert [type(json.loads(game)["margin"]) for game in games] == [int, int]

    as_released = [json.dumps(json.loads(game) | {"margin": -1.0}) for game in games]
    Path("m.jsonl").write_text("\n".join([header, *as_released, ""]))
    assert "4 games" in get_output(f"{command} 4")
