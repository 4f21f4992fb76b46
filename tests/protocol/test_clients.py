"""Complete games under real clients, configured by the examples in docs/clients.md."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig

import pytest

from moveserver import FIRST, SECOND, Engine
from tests.support.paths import ROOT
from tests.support.server_process import TIMEOUT_SECONDS, run_script

GUIDE = (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"], "/usr/games"])


def get_example(heading):
    return re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", GUIDE, re.DOTALL)[1]


def run_command(command, directory):
    result = subprocess.run(
        command,
        cwd=directory,
        env=os.environ | {"PATH": PATH},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def get_winner(game, moves):
    final_position = Engine(game).position.after(*moves)
    assert final_position.is_over
    return final_position.winner


def test_python_chess_plays_a_complete_game(tmp_path):
    pytest.importorskip("chess", reason="python-chess is not installed")
    *candidates, result_line = run_command(
        [sys.executable, "-c", get_example("python-chess")], tmp_path
    )
    assert len({line.split()[1] for line in candidates}) == 3
    side, _, _, *moves = result_line.split()
    assert side == "BW"[get_winner("clobber", moves)]


@pytest.mark.skipif(
    not all(shutil.which(name, path=PATH) for name in ("xboard", "uci2wb", "xvfb-run")),
    reason="needs xboard, uci2wb and xvfb-run",
)
def test_xboard_plays_two_complete_games(tmp_path):
    run_script("go movetime 0")  # warm the code cache, as XBoard times out during compilation
    run_command(
        ["xvfb-run", "-a", *shlex.split(get_example("XBoard").replace("\\\n", ""))], tmp_path
    )
    pgn = (tmp_path / "games.pgn").read_text()
    games = re.sub(r"\{.*?\}", "", pgn, flags=re.DOTALL).split("[Event")[1:]
    assert len(games) == 2
    for game in games:
        moves = map("".join, re.findall(r"([a-e]\d)x([a-e]\d)", game))
        assert game.split()[-1] == ("1-0", "0-1")[get_winner("clobber", moves)]


@pytest.mark.parametrize("players", ["clobber mobility material", "tictactoe lines none"])
def test_referee_script_plays_a_complete_game(tmp_path, players):
    script = get_example("A referee of your own")
    [line] = run_command([sys.executable, "-c", script, *players.split()], tmp_path)
    result, *moves = line.split()
    result_names = {FIRST: "p1win", SECOND: "p2win", None: "draw"}
    assert result == result_names[get_winner(players.split()[0], moves)]
