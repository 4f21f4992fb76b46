from contextlib import closing

import pygame
import pytest

from moveserver import Plugins
from moveserver.referee.replay import GameReplay
from moveserver.ui.replay import ReplayCursor, read_games
from moveserver.ui.replay_terminal import print_game_list, print_whole_game
from moveserver.ui.window.replay_app import ReplayApp
from tests.support.command_line import get_error, get_output
from tests.support.paths import ROOT
from tests.support.window_driver import WindowDriver
from tests.ui.pseudo_terminal import DOWN, LEFT, RIGHT, open_terminal

RECORD = ROOT / "tests" / "data" / "match-v1.jsonl"


def test_games_are_listed_with_numbers_players_and_results():
    lines = get_output(["replay", RECORD, "--list"]).splitlines()
    assert len(lines) == 4 and lines[1] == "2  random vs lines depth=2: lines depth=2 wins"


def test_selected_game_is_printed_without_a_terminal():
    output = get_output(["replay", RECORD, "--game", 3])
    moves = [line.split()[-1] for line in output.splitlines() if " plays " in line]
    assert moves == ["b3", "c3", "b2", "c1", "b1"] and "2. random (O) plays c3" in output
    assert output.count("a  b  c") == 6 and output.endswith("Result: lines depth=2 wins\n")


def test_new_match_record_is_replayed(tmp_path):
    players = ["-p", "name=alice depth=1", "-p", "name=bob random"]
    get_output(["match", "heap", *players, "-n", 2, "--jobs", 1, "--record", tmp_path / "a"])
    output = get_output(["replay", tmp_path / "a"])
    assert "alice vs bob" in output and "7 first" in output and output.endswith(" wins\n")


def test_saved_game_is_replayed_with_chance_moves_in_the_preceding_step(tmp_path):
    path = tmp_path / "a.json"
    played = get_output("play 2048 --board 2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,0", f"r\nd\nsave {path}\n")
    output = get_output(["replay", path])
    assert output.count(" plays ") == 2 and output.endswith("Result: unfinished\n")
    assert output.partition("2. Player plays down\n")[2].partition("Result")[0] in played


def test_invalid_arguments_are_reported(tmp_path):
    assert "from 1 to 4, not '5'" in get_error(["replay", RECORD, "--game", 5])
    (path := tmp_path / "notes.txt").write_text("notes")
    assert "is not a match record or a saved game" in get_error(["replay", path])
    path.write_text(RECORD.read_text().replace('"b2","a3"', '"b2","b2"'))
    assert get_error(["replay", path]).startswith("cannot replay game 1: illegal move 'b2'")


def test_names_and_messages_stay_text(capsys, button_rects, drawn_texts):
    config, _ = read_games(RECORD, Plugins())
    games = [GameReplay(("[red]a:smile:", "b\x1b[2J\0"), None, ["a1", "b2"], "[/]\x9b\r\n")]
    print_game_list(games)
    print_whole_game(ReplayCursor(config, games, 1))
    output = capsys.readouterr().out
    assert r"1  [red]a:smile: vs b\x1b[2J\x00: [/]\x9b\r\n" in output
    assert output.replace("\n", "").isprintable()
    ReplayApp(ReplayCursor(config, games, 1)).close()
    assert r"b\x1b[2J\x00" in drawn_texts


def test_terminal_steps_by_keys_and_commands():
    with open_terminal("replay", RECORD) as terminal:
        terminal.read_until("0/5> ")
        for keys, prompt, expected in [
            (LEFT, "0/5", "_  _  _"),
            (RIGHT, "1/5", "plays a2"),
            ("\r", "2/5", "plays b1"),
            (DOWN, "5/5", "Result: "),
            ("3\r", "3/5", "plays b2"),
            ("9\r", "3/5", "from 0 to 5"),
            ("game 9\r", "3/5", "from 1 to 4"),
            ("game 2\r", "0/6", "Game 2 of 4"),
        ]:
            terminal.send_keys(keys)
            assert expected in terminal.read_until(f"{prompt}> ")
        terminal.send_keys("quit\r")
        assert terminal.wait_for_exit() == 0


def test_window_steps_through_moves_and_games(button_rects, drawn_texts):
    cursor = ReplayCursor(*read_games(RECORD, Plugins()), 1)
    with closing(ReplayApp(cursor)) as app:
        driver = WindowDriver(app, button_rects)
        driver.press_key(pygame.K_UP)
        driver.press_key(pygame.K_END)
        assert {"Tic-tac-toe", "lines depth=2", "random", "X wins"} <= set(drawn_texts)
        driver.click_button("Next game")
        driver.click_button("Next")
        driver.press_key(pygame.K_RIGHT)
        driver.click_button("Back")
    assert (cursor.game_number, [ply.move for ply in cursor.plies]) == (2, ["a2"])


@pytest.mark.usefixtures("button_rects")
def test_gui_option_opens_the_selected_game(monkeypatch, drawn_texts):
    monkeypatch.setattr(pygame.event, "get", lambda: [pygame.Event(pygame.QUIT)])
    assert get_output(["replay", RECORD, "--game", 4, "--gui"]) == ""
    assert "GAME 4 OF 4" in drawn_texts
