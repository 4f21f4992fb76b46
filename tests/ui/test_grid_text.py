"""Grid games with optional members, and position text, in the subcommands."""

import io
import json
import shutil
from xml.etree import ElementTree

import pytest
from rich.console import Console

from moveserver.console import render_board
from moveserver.console.pieces import format_color, get_piece
from moveserver.game.position import Position
from moveserver.referee.engine_process import EngineProcess
from tests.support.command_line import GRID_PLUGIN, get_error, get_output
from tests.support.grid_games import JumpGame, LetterGame, PitGame
from tests.support.refereeing import MOVESERVER, format_command_player, read_games

GAMES = ["flips", "hexagons", "jumps size=4x4", "letters", "pits", "customfen", "heap"]


@pytest.mark.parametrize("game", GAMES)
def test_game_can_be_played_and_explained(game):
    assert " wins" in get_output(f"play {game} --human none --depth 1")
    assert "Best line" in get_output(f"explain {game} --depth 2")


def test_numbered_squares_are_shown_and_typed():
    lines = get_output("play jumps size=4x4 --human both", "1-3\n").splitlines()
    assert " ".join(lines[-5].split()) == "b _ _ _ 3 4"


def test_square_names_of_a_wide_board_are_below_it():
    lines = get_output("play jumps size=14x4").splitlines()
    assert lines[6].split() == list("1234567") and max(map(len, lines)) <= 80


def test_pieces_have_the_color_of_their_owner():
    game = LetterGame()
    colors = [format_color(get_piece(game, mark).color) for mark in "PNKpnk#"]
    assert colors == [game.colors[index] for index in (1, 1, 1, 2, 2, 2, 3)]
    assert {get_piece(PitGame(), mark).shape for mark in ("1", "2", "48")} == {"tile"}


@pytest.mark.parametrize(
    ("game", "row", "expected"),
    [(JumpGame("4x1"), "bWwB", "●♛●♛"), (LetterGame("4x1"), "PnK_", "PnK·")],
)
def test_color_terminal_distinguishes_piece_types(monkeypatch, game, row, expected):
    console = Console(file=io.StringIO(), color_system="truecolor", no_color=False)
    monkeypatch.setattr("rich.get_console", lambda: console)
    assert expected in render_board(Position(game, ((row,), 0))).plain.replace(" ", "")


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ("jumps --board _b_B/____/____/w_W_", {"●", "♛", "8"}),
        ("hexagons", {"c", "3"}),
        ("pits", {"20", "f"}),
        ("heap", {"7 first"}),
    ],
)
def test_image_has_pieces_and_square_names(tmp_path, game, expected):
    get_output(["explain", *game.split(), "--depth", 1, "--max-nodes", 1, "-o", tmp_path / "a.svg"])
    assert expected <= set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("play", "2 second"),
        ("explain", "2 second"),
        ("solve --hash 1 --threads 1", "Result: second wins"),
        ("compare --depth 1 --csv", "mate 1"),
    ],
)
def test_fen_option(command, expected):
    assert expected in get_output([*command.split(), "heap", "--fen", "3 first", "--moves", "1"])


def test_invalid_fen_option_is_reported():
    assert get_error("play heap --fen 3").startswith("invalid position '3': ")
    assert get_error("play heap --board X") == "heap has no board; use a FEN"
    assert get_error("play flips --fen 1 --board X") == "give --fen without --board or --file"
    assert "has no board" in get_error("play subtraction --fen 1")


def test_analyze_reads_position_text(tmp_path):
    (path := tmp_path / "positions.txt").write_text("4 second\nfen 4 first moves 2\n")
    output = get_output(["analyze", "heap", path, "--depth", 4, "--json", "--jobs", 1])
    assert [json.loads(line)["move"] for line in output.splitlines()] == ["1", "2"]


@pytest.mark.parametrize(("game", "fen"), [("heap", "7 first"), ("customfen", "X [__|__]")])
def test_external_engine_gets_position_text(tmp_path, monkeypatch, game, fen):
    commands, send_request = [], EngineProcess.send_request

    def record_request(process, lines, *arguments):
        commands.extend(lines)
        return send_request(process, lines, *arguments)

    monkeypatch.setattr(EngineProcess, "send_request", record_request)
    player = format_command_player(*MOVESERVER, "--plugin", GRID_PLUGIN) + " depth=1"
    options = ["-n", 2, "--jobs", 1, "--record", tmp_path / "record"]
    get_output(["match", game, "-p", player, "-p", "random", *options])
    positions = [command for command in commands if command.startswith("position")]
    assert positions and all(line.startswith(f"position fen {fen}") for line in positions)
    assert "@" not in "".join(positions)
    assert not any(game["detail"] for game in read_games(tmp_path / "record"))


@pytest.mark.parametrize("game", ["jumps size=4x4", "letters", "pits"])
def test_default_patterns_train_any_number_of_piece_types(tmp_path, game):
    path = tmp_path / "a.weights"
    get_output(["train", *game.split(), "--games", 20, "-o", path])
    assert "Best line" in get_output(["explain", *game.split(), "--heuristic", path, "--depth", 1])
