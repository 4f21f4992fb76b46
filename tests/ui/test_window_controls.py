"""Names, the winning line, the layout, redo and the file dialog in the window."""

import json

import pygame
import pytest

from moveserver import FIRST
from moveserver.ui.window.canvas import ACCENT_COLOR


def enter_path(driver, path):
    driver.press_key(pygame.K_BACKSPACE, pygame.KMOD_CTRL)
    driver.type_text(str(path))
    driver.press_key(pygame.K_RETURN)


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ("connect4", {"Connect Four", "Red", "Yellow", "Red to move"}),
        ("subtraction", {"Subtraction", "First", "Second", "First to move"}),
        ("jumps", {"Jumps", "b", "w"}),
    ],
)
def test_display_names_are_drawn(open_window, drawn_texts, game, expected):
    open_window(game)
    assert expected <= set(drawn_texts)


def test_winning_line_is_highlighted(open_window, drawn_texts):
    driver = open_window("connect4")
    driver.click_squares("a1", "b1", "a2", "b2", "a3", "b3", "d1", "b4")
    name_square = driver.session.position.game.square_name
    highlighted = {
        name_square(square)
        for square, region in driver.get_square_regions().items()
        if driver.get_pixel((region.left + 6, region.centery - region.height // 3))
        == pytest.approx(ACCENT_COLOR, abs=6)
    }
    assert highlighted == {"b1", "b2", "b3", "b4"} and "Yellow wins" in drawn_texts


@pytest.mark.parametrize(
    ("game", "board", "moves"),
    [
        ("2048", "2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,0", ["left", "right", "down"]),
        ("hexagons", None, ["a1", "swap", "b2"]),
        ("subtraction", None, ["take3", "take3", "take1"]),
    ],
)
def test_buttons_and_squares_stay_in_place(open_window, game, board, moves):
    driver = open_window(game, board=board)
    expected = dict(driver.button_rects), driver.get_square_regions()
    for move in moves:
        (driver.click_button if move in driver.button_rects else driver.click_squares)(move)
        assert (driver.button_rects, driver.get_square_regions()) == expected
    assert driver.moves == moves


def test_best_line_on_the_human_turn_needs_a_hint(open_window, drawn_texts):
    driver = open_window("tictactoe", human_sides=[FIRST], board="XO_/_X_/O__")
    driver.wait_until(lambda: driver.controller.evaluation)
    assert "c1" not in drawn_texts
    driver.click_button("Hint")
    assert "c1" in drawn_texts


def test_redo_restores_the_reply_of_the_engine(open_window):
    driver = open_window("tictactoe", human_sides=[FIRST])
    driver.click_squares("b2")
    driver.wait_until(lambda: len(driver.moves) == 2)
    expected = driver.moves
    driver.press_key(pygame.K_u)
    driver.click_button("Redo")
    assert driver.moves == expected and not driver.session.can_redo()


def test_game_is_saved_and_loaded_through_the_dialog(open_window, tmp_path):
    driver, path = open_window("tictactoe", size="4x4"), tmp_path / "a.json"
    driver.click_squares("d4", "a1")
    driver.press_key(pygame.K_s, pygame.KMOD_CTRL)
    driver.press_key(pygame.K_n)  # the dialog is modal
    driver.click_point((100, 100))
    enter_path(driver, path)
    assert json.loads(path.read_text())["moves"] == ["d4", "a1"] and "Saved" in driver.button_rects

    driver = open_window("tictactoe")
    driver.send_event(pygame.DROPFILE, file=str(path))
    driver.click_button("Load")
    driver.click_button("Undo")
    driver.click_squares("d1")
    assert driver.moves == ["d4", "d1"]


@pytest.mark.parametrize("button", ["Save…", "Load…"])
def test_file_error_is_shown_and_the_game_continues(open_window, tmp_path, button):
    (path := tmp_path / "notes.txt").write_text("notes")
    driver = open_window("tictactoe", human_sides=[FIRST])
    driver.click_squares("b2")
    driver.click_button(button)
    enter_path(driver, path)
    assert "is not a saved game" in driver.controller.dialog.error and path.read_text() == "notes"
    driver.press_key(pygame.K_ESCAPE)
    driver.wait_until(lambda: len(driver.moves) == 2)
    assert driver.controller.dialog is None
