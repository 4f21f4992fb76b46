"""Test the window with synthetic mouse and key events, on SDL's dummy video driver."""

from contextlib import closing

import pygame
import pytest

from moveserver import FIRST, SECOND, GridGame, Limits, Position
from moveserver.console import format_board
from moveserver.console.squares import get_column_labels
from moveserver.ui.window.app import App
from moveserver.ui.window.move_selector import MoveSelector
from tests.support.command_line import get_error, get_output
from tests.support.ui_games import MARKUP_MOVE
from tests.support.window_driver import WindowDriver


def test_partial_selection_can_be_cleared_or_replaced(open_window):
    driver = open_window("clobber", size="3x2")
    driver.click_squares("b2", "a2")
    assert driver.controller.selector.get_targets() == {(0, 1), (1, 0)}
    driver.click_squares("a2")
    assert driver.controller.selector.selection == ()
    driver.click_squares("a2", "c2", "c1")
    assert driver.moves == ["c2c1"]


def test_engine_replies_and_undo_returns_to_human_turn(open_window):
    driver = open_window("tictactoe", human_sides=[FIRST])
    driver.click_squares("b2")
    driver.wait_until(lambda: len(driver.moves) == 2)
    driver.click_squares("b2")
    assert len(driver.moves) == 2
    driver.click_button("Undo")
    assert driver.moves == []


def test_any_square_of_column_selects_gravity_move(open_window):
    driver = open_window("connect4")
    driver.click_squares("d6", "d6", "a3")
    assert driver.moves == ["4", "4", "1"]


def test_arrow_key_plays_move_followed_by_chance_move(open_window):
    driver = open_window("2048", human_sides=[FIRST], board="2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,0")
    driver.press_key(pygame.K_UP)
    driver.press_key(pygame.K_RIGHT)
    assert driver.moves == ["right"] and driver.session.position.point_difference == 4
    assert format_board(driver.session.position).split().count("0") == 14
    driver.press_key(pygame.K_n)
    assert driver.session.position.point_difference == 0


def test_hint_shows_winning_move(open_window):
    driver = open_window("tictactoe", board="XO_/_X_/O__")
    driver.press_key(pygame.K_h)
    driver.wait_until(lambda: driver.controller.hint_move)
    assert driver.controller.hint_move == "c1"
    driver.click_squares("c1")
    assert driver.session.position.winner == FIRST and driver.controller.hint_move is None


def test_plugin_game_has_clickable_squares_and_pass_button(open_window):
    driver = open_window("claim")
    driver.app.window.size = (640, 900)
    driver.send_event(pygame.WINDOWSIZECHANGED)
    driver.click_squares("b1", "c2")
    driver.click_button(MARKUP_MOVE)
    assert driver.moves == ["c2", MARKUP_MOVE]


def test_move_buttons_are_paginated(open_window):
    driver = open_window("subtraction", max_take=40)
    assert "take40" not in driver.button_rects
    driver.click_button("More…")
    driver.click_button("More…")
    driver.click_button("take40")
    assert driver.moves == ["take40"]


def test_controls_respond_during_infinite_search(open_window):
    driver = open_window("clobber", human_sides=[FIRST], limits=Limits(infinite=True), size="8x8")
    driver.click_squares("a8", "b8")
    driver.wait_until(
        lambda: driver.controller.evaluation and driver.controller.evaluation[0].turn == SECOND
    )
    driver.click_squares("a6", "a7")
    assert driver.moves == ["a8b8"]
    driver.click_button("Human")
    driver.click_squares("a7", "a6")
    assert driver.moves == ["a8b8", "a7a6"]


def test_idle_window_does_not_redraw(open_window):
    driver = open_window("tictactoe", board="XXX/OO_/___")
    driver.send_event(pygame.MOUSEMOTION, pos=(1, 1))
    frame = driver.app.canvas
    driver.send_event(pygame.MOUSEMOTION, pos=(2, 2))
    driver.app.process_events()
    assert driver.app.canvas is frame


def test_gui_command_exits_on_error_or_quit_event(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    error = get_error("gui tictactoe --heuristic divide_by_zero --human none --depth 1")
    assert "ZeroDivisionError" in error
    monkeypatch.setattr(pygame.event, "get", lambda: [pygame.Event(pygame.QUIT)])
    assert get_output("gui tictactoe") == ""


def test_gui_algorithm_option_selects_engine_move(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    moves = []

    def record_first_move(session):
        pygame.display.init()
        with closing(App(session)) as app:
            WindowDriver(app, {}).wait_until(lambda: session.player_moves)
        pygame.display.quit()
        moves.extend(session.player_moves)

    monkeypatch.setattr("moveserver.ui.window.app.play_in_window", record_first_move)
    get_output("gui tictactoe --board XX_/OO_/___ --human O --algorithm last_move")
    assert moves == ["c1"]  # `auto` would win with c3


def test_missing_extra_error_gives_install_command(monkeypatch):
    monkeypatch.setattr("moveserver.console.progress.find_spec", lambda _: None)
    assert "pip install '.[gui]'" in get_error("gui clobber")
    assert "pip install '.[plot]'" in get_error("explain clobber -o tree.svg")
    assert "pip install '.[plot]'" in get_error("compare clobber -o plot.png")


class OthelloLikeGame(GridGame):
    """Like 4x4 Othello, it has one opening move per column, which does not imply gravity."""

    rows = columns = 4
    start, turn, result = lambda _: 0, lambda _, state: 0, lambda _, state: 0
    play, board = lambda _, state, move: 1, lambda _, state: ["____"] * 4

    def moves(self, state):
        return ["a3", "b4", "c1", "d2"]


@pytest.mark.parametrize(
    ("has_gravity", "move", "labels"), [(False, None, "a b c d"), (True, "a3", "a3 b4 c1 d2")]
)
def test_column_selection_requires_has_gravity(has_gravity, move, labels):
    game = OthelloLikeGame()
    game.has_gravity = has_gravity
    assert MoveSelector(Position(game, game.start())).select_square((3, 0)) == move
    assert get_column_labels(game) == labels.split()
