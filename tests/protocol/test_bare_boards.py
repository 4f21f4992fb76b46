"""Boards that are sent to the server without a command, and the output that it reads back."""

import random

import pytest

from tests.game.test_notation import BUNDLED_GAMES, format_position, get_config
from tests.support.command_line import get_output
from tests.support.server_process import Server, filter_errors, parse_best_moves, run_script


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        yield server


@pytest.mark.parametrize(
    ("game", "text", "expected"),
    [
        ("clobber", "B W B\n\nW B _\n\nB W _\n", "BWB/WB_/BW_ B"),
        ("clobber", "Game 1,\n# comment\n,\nB W\nW .\nRounds: 2, winner: W", "BW/W_ B"),
        ("clobber", "+---+\n|B|W|\n|W|_|\n+---+\nW to move", "BW/W_ W"),
        ("clobber", "board = [\n['B', 'W'],\n['W', '_']\n]", "BW/W_ B"),
        ("clobber", "pP/p1 b - - 0 1", "WB/W_ W"),
        ("tictactoe", "1\t1\t0\n-1\t-1\t0\n0\t0\t0", "XX_/OO_/___ X"),
        ("coloring", "3\nrg.\n.r.\ng..", "rg./.r./g.. r"),
        ("2048", str([2, 4] + [0] * 14), "2,4,0,0/0,0,0,0/0,0,0,0/0,0,0,0 player"),
        ("clobber", "position board [['B', 'W'], ['W', '_']] W", "BW/W_ W"),
        ("clobber", 'position board "B W/W _" W', "BW/W_ W"),
        ("clobber", "position board Pp/p1 b - - 0 1 moves b2-a2", "W_/W_ B"),
        ("tictactoe", "position startpos moves a3b2", "X__/_O_/___ X"),
    ],
)
def test_layout_is_read(server, game, text, expected):
    lines = server.run_commands(f"newgame {game}", text, "d", "go depth 1")
    assert not filter_errors(lines) and f"board {expected}" in lines


def test_a_blank_line_never_leaves_a_partial_board(server):
    lines = server.run_commands("newgame clobber", "B W B\nW B _\n\nB W _", "go depth 1")
    assert "line 4: more text follows a blank line" in lines[0]
    assert lines[-1] == "bestmove (none)"


@pytest.mark.parametrize("command", ["heuristc mobility", "Heuristic mobility"])
def test_a_mistyped_command_is_not_a_title(server, command):
    lines = server.run_commands("newgame clobber", command, "B W", "heuristic default")
    assert ["unknown command" in line for line in lines] == [True]


def test_utf16_board_on_stdin_is_searched():
    lines, _ = run_script("Board 1\r\n_ _ _\r\nB W _\r\n\r\n".encode("utf-16"))
    assert not filter_errors(lines) and parse_best_moves(lines) == ["a1b1"]


@pytest.mark.parametrize("game", BUNDLED_GAMES)
def test_output_of_d_play_and_explain_reads_back(server, game):
    config, generator = get_config(game), random.Random(game)
    position, moves = config.create_position(), []
    for _ in range(4):
        moves.append(generator.choice(position.legal_moves()))
        position = position.after(moves[-1])
        setup = f"position startpos moves {' '.join(moves)}"
        diagram = server.run_commands(f"newgame {game}", "heuristic none", setup, "d")
        assert server.run_commands("position startpos", *diagram, "d") == diagram
        assert config.create_position("\n".join(diagram)).state == position.state
    arguments = [game, "--heuristic", "none", "--moves", " ".join(moves)]
    if game == "2048":
        arguments.insert(1, "seed=0")
    header = get_output(["explain", *arguments, "--depth", 1]).partition("\n\n")[0]
    for text in (get_output(["play", *arguments]), header):
        assert format_position(config.create_position(text)) == format_position(position)
        assert server.run_commands("position startpos", text, "d") == diagram
