"""Save, load, undo and redo in the terminal."""

import json
from pathlib import Path

import pytest

from tests.support.command_line import get_error, get_output, run_command

SAVED_GAME = {
    "format": "moveserver-game",
    "version": 1,
    "game": "tictactoe",
    "settings": {"size": "4x3"},
    "fen": None,
    "moves": ["b2", "a1", "c2"],
}


@pytest.fixture(autouse=True)
def saved_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := Path("saved.json")).write_text(json.dumps(SAVED_GAME))
    return path


def play_and_save(arguments, *commands):
    """Return the document that is saved after `commands`."""
    get_output(f"play {arguments}", "\n".join([*commands, "save last.json\n"]))
    return json.loads(Path("last.json").read_text())


def test_version_1_is_written():
    assert play_and_save("tictactoe size=4x3 --moves B2,a1 --human both", "c2") == SAVED_GAME


@pytest.mark.parametrize(
    ("arguments", "moves"),
    [
        ("tictactoe --board ____/____/____/____", "a1 b2"),
        ("tictactoe --board X__/___/___ --side X", "a1"),
        ("clobber --board BWB/WB_ --side W", "b2a2"),
        ("2048", "left down right"),
        ("2048 seed=3", "left down right"),
        ("subtraction max_take=2", "take2 take2 take1"),
        ("claim", "c2 a1"),
        ("customfen", "a1"),
        ("hexagons", "a1 swap"),
    ],
)
def test_loaded_game_has_the_saved_positions(arguments, moves):
    def list_screens(output):
        return [screen.partition("\n")[2] for screen in output.split("> ")]

    undos = "undo\n" * 3
    commands = "\n".join([*moves.split(), "save a.json", undos + "redo\n"])
    expected = list_screens(get_output(f"play {arguments} --human both", commands))
    actual = list_screens(get_output("play --load a.json --human both", undos + "redo\n"))
    assert actual[-5:] == expected[-5:] and len(set(actual)) > 2


def test_position_text_is_saved_as_the_start():
    get_output(["play", "heap", "--fen", "4 second", "--human", "both"], "1\nsave a.json\n")
    assert "4 second" in get_output("play heap --load a.json --human both", "undo\n")


def test_load_command_replaces_settings_and_new_returns_to_the_start():
    assert play_and_save("tictactoe --human both", "a3", "load 'saved.json'") == SAVED_GAME
    assert play_and_save("--load saved.json --human both", "new") == SAVED_GAME | {"moves": []}


def test_new_keeps_the_moves_of_the_option():
    assert play_and_save("tictactoe --moves b2 --human both", "a1", "new")["moves"] == ["b2"]


def test_undo_enters_given_moves_and_redo_restores_them():
    arguments = "tictactoe --moves b2,a1,c3,a3 --depth 1"
    assert play_and_save(arguments, "undo")["moves"] == ["b2", "a1"]
    assert play_and_save(arguments, "undo", "undo")["moves"] == []
    assert len(play_and_save(arguments, "undo", "undo", "redo", "redo")["moves"]) == 4


def test_undo_of_a_given_engine_move_changes_sides_until_redo():
    output = get_output("play tictactoe --moves b2", "undo\nredo\n")
    assert output.index("You now play X.") < output.index("You now play O.")
    assert "plays" not in output and output.rstrip().endswith("O>")


def test_first_move_of_the_engine_is_not_undone():
    assert "no move to undo" in get_output("play tictactoe --human O --depth 1", "undo\n")


def test_redo_repeats_chance_moves_and_a_new_move_discards_it():
    arguments = "2048 seed=1 --board 2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,0"
    assert play_and_save(arguments, "left", "undo", "redo") == play_and_save(arguments, "left")
    assert "no move to redo" in get_output(f"play {arguments}", "left\nundo\nright\nredo\n")


def test_legal_move_takes_precedence_over_a_command():
    saved = play_and_save("commands --human both", "save", "REDO", "undo", "/undo")
    assert saved["moves"] == ["Save", "redo"]


def test_save_without_a_path_replaces_the_loaded_file(saved_path):
    assert "give the path" in get_output("play tictactoe", "save\n")
    get_output("play --load saved.json --human both", "a2\nsave\n")
    assert json.loads(saved_path.read_text())["moves"] == [*SAVED_GAME["moves"], "a2"]
    assert list(Path().iterdir()) == [saved_path]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"notes",
        b"\xff\xfe\x00",
        b"[]",
        b"{}",
        json.dumps(SAVED_GAME | {"version": 2}).encode(),
    ],
)
def test_save_never_replaces_another_file(saved_path, content):
    saved_path.write_bytes(content)
    assert "is not a saved game" in get_output("play tictactoe", "save saved.json\n")
    assert saved_path.read_bytes() == content


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("save .", "is not a saved game"),
        ("save missing/a.json", "No such file"),
        ("save a\0b", "null character"),
        ("load missing.json", "No such file"),
        ("load saved.json", "a game of tictactoe, not clobber"),
    ],
)
def test_file_error_keeps_the_game(command, expected):
    arguments = "clobber size=3x2 --human both"
    assert expected in get_output(f"play {arguments}", f"{command}\n")
    assert play_and_save(arguments, "a2a1", command)["moves"] == ["a2a1"]


def test_load_keeps_the_game_if_the_heuristic_does_not_fit():
    arguments = "tictactoe --heuristic learned --human both"
    assert "4x3" in get_output(f"play {arguments}", "load saved.json\n")
    saved = play_and_save(arguments, "a1", "load saved.json")
    assert (saved["settings"], saved["moves"]) == ({}, ["a1"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_from_a_windows_editor_loads(saved_path, encoding):
    saved_path.write_text(json.dumps(SAVED_GAME, indent=1), encoding, newline="\r\n")
    assert play_and_save("--load saved.json") == SAVED_GAME


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"version": 2}, "reads version 1, not '2'"),
        ({"format": "other"}, "is not a saved game"),
        ({"game": "go"}, "unknown game 'go'"),
        ({"settings": {"komi": "6"}}, "'komi'"),
        ({"moves": ["b2", "b2"]}, "illegal move 'b2'"),
        ({"moves": "b2"}, "$.moves"),
        ({"mvoes": []}, "mvoes"),
    ],
)
def test_invalid_file_is_reported_with_its_cause(saved_path, changes, expected):
    saved_path.write_text(json.dumps(SAVED_GAME | changes))
    error = get_error("play --load saved.json")
    assert error.startswith("saved.json") and expected in error


def test_conflicting_arguments_are_reported():
    assert "not clobber" in get_error("play clobber --load saved.json")
    assert "give --load without" in get_error("play --load saved.json --moves a2")
    assert "GAME" in get_error("play")
    assert "the game is over" in get_error("play tictactoe --moves a1,b1,a2,b2,a3")


@pytest.mark.parametrize("moves", ["4 4,5", "445", "4 9"])
def test_play_accepts_the_move_lists_of_other_subcommands(moves):
    play, explain = (
        run_command([name, "connect4", "--moves", moves]) for name in ("play", "explain")
    )
    assert play.exit_code == explain.exit_code
