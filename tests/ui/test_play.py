import io

import pytest
from rich.console import Console

from moveserver import Engine
from moveserver.console import render_board
from tests.support.command_line import get_error, get_output
from tests.support.ui_games import MARKUP_MOVE


@pytest.mark.parametrize(
    ("game", "expected_suffix"),
    [
        ("clobber size=3x2 --depth 9", "W wins."),
        ("tictactoe", "Draw."),
        ("coloring size=2x2", "Draw."),
        ("connect4 --moves 1,2,1,2,1,2 --depth 2", " wins."),
        ("2048 --depth 1 --board 2,4,8,16/32,64,128,256/2,4,8,16/32,64,128,0", " points."),
        ("subtraction max_take=4", "first wins."),
        ("claim", "A wins by 2."),
    ],
)
def test_engine_plays_each_game_to_completion(game, expected_suffix):
    assert get_output(f"play {game} --human none").rstrip().endswith(expected_suffix)


def test_commands_and_invalid_input_are_handled_in_order():
    stdin = "undo\nz9\nhint\nb1\nundo\nstrength bad\nstrength easy\nC1\nhint\nnew\nquit\nb1\n"
    output = get_output("play tictactoe --board XO_/_X_/O__", stdin)
    expected = ["no move to undo", "illegal move 'z9'", "Hint: c1", "O plays"]
    expected += ["unknown strength 'bad'", "X wins.", "the game is over"]
    indexes = [output.index(part) for part in expected]
    assert indexes == sorted(indexes)
    assert output.count("O plays") == 1


@pytest.mark.parametrize("option", ["--human second", "--human w", "--side W"])
def test_engine_moves_first_when_human_is_second(option):
    output = get_output(f"play clobber size=3x2 --strength easy {option}")
    assert "B plays" in output and output.rstrip().endswith("W>")


@pytest.mark.parametrize(
    ("option", "expected_move"),
    [("", "c3"), ("--algorithm minimax", "c3"), ("--algorithm last_move", "c1")],
)
def test_algorithm_option_selects_engine_move(option, expected_move):
    output = get_output(f"play tictactoe --board XX_/OO_/___ --human O --depth 2 {option}")
    assert f"X plays {expected_move} " in output


def test_algorithm_option_applies_to_hints():
    command = "play tictactoe --board XX_/OO_/___ --algorithm last_move"
    assert "Hint: c1 " in get_output(command, "hint\n")


@pytest.mark.parametrize("command", ["play", "gui"])
def test_unknown_algorithm_error_lists_choices(command):
    error = get_error(f"{command} tictactoe --algorithm bad")
    assert error.startswith("unknown algorithm 'bad'; choose from:")
    assert {"auto", "minimax", "last_move"} <= set(error.split())


def test_undo_reverts_chance_moves_and_seed_is_reproducible():
    command = "play 2048 seed=5 --board 2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,0"
    output = get_output(command, "l\nundo\n")
    initial, after_move, after_undo = output.partition("\n")[2].split("player> ")[:3]
    assert initial == after_undo and "Points: 4" in after_move
    assert get_output(command, "left\nundo\n") == output


def test_move_names_are_not_parsed_as_markup():
    assert f"a2 b2 c2 a1 c1 {MARKUP_MOVE}" in get_output("play claim", "moves\n")


def test_gravity_columns_are_labeled_with_move_names():
    assert "1  2  3  4  5  6  7" in get_output("play connect4")


def test_color_terminal_uses_game_colors(monkeypatch):
    console = Console(file=io.StringIO(), color_system="truecolor", no_color=False)
    monkeypatch.setattr("rich.get_console", lambda: console)
    console.print(render_board(Engine("clobber", size="2x1").position))
    assert console.file.getvalue().count("●") == 2
    assert "38;2;245;241;232" in console.file.getvalue()


def test_invalid_arguments_and_plugin_errors_are_reported():
    assert get_error("play tictactoe --board XXX/OO_/___") == "the game is over in this position"
    assert get_error("play clobber --human red").startswith("unknown side 'red'; choose from: B W")
    assert "ZeroDivisionError" in get_error(
        "play tictactoe --heuristic divide_by_zero --human none --depth 1"
    )
