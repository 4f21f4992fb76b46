"""Hexagons, piece types, numbered squares and unowned cells in the window."""

import math
from itertools import product

import pygame
import pytest

from moveserver import FIRST, SECOND
from moveserver.console.pieces import get_side_color

CIRCULAR_JUMP = "___B__/__w_w_/______/__w_w_/______/b_____"


def test_each_pixel_selects_the_nearest_hexagon(open_window):
    driver = open_window("hexagons", size="5x4")
    regions = driver.get_square_regions()
    (x, y), size = driver.get_center("c2"), regions[0, 0].width
    for point in product(range(x - size, x + size, 3), range(y - size, y + size, 3)):
        pixel_center = point[0] + 0.5, point[1] + 0.5
        distances = {square: math.dist(pixel_center, r.center) for square, r in regions.items()}
        [square] = driver.app.canvas.find_action(point).args
        assert distances[square] < min(distances.values()) + 1


def test_hexagons_touch_their_six_neighbors(open_window):
    regions = open_window("hexagons").get_square_regions()
    center, size = regions[1, 1].center, regions[1, 1].width
    neighbors = {s for s, r in regions.items() if abs(math.dist(center, r.center) - size) < 1}
    assert neighbors == {(1, 0), (1, 2), (0, 1), (2, 1), (2, 0), (0, 2)}


def test_click_in_corner_of_bounding_box_selects_adjacent_hexagon(open_window):
    driver = open_window("hexagons")
    (x, y), size = driver.get_center("a1"), driver.get_square_regions()[0, 0].width
    driver.click_point((x - size * 9 // 20, y - size // 2))
    assert driver.moves == []
    driver.click_point((x + size * 9 // 20, y + size // 2))
    driver.click_button("swap")
    assert driver.moves == ["a2", "swap"]


@pytest.mark.parametrize(("game", "distance"), [("hexagons", 0.8), ("letters", 0.535)])
def test_goal_edges_have_the_colors_of_the_sides(open_window, game, distance):
    driver = open_window(game, size="3x3")
    centers = {
        square: pygame.Vector2(r.center) for square, r in driver.get_square_regions().items()
    }
    for square, side in {(0, 1): FIRST, (2, 1): FIRST, (1, 0): SECOND, (1, 2): SECOND}.items():
        point = centers[square] + distance * (centers[square] - centers[1, 1])
        expected = get_side_color(driver.session.position.game, side)
        assert driver.get_pixel(point) == pytest.approx(expected, abs=6)


def test_multi_jump_is_clicked_square_by_square(open_window):
    driver = open_window("jumps", board=CIRCULAR_JUMP)
    driver.press_key(pygame.K_h)
    driver.wait_until(lambda: driver.controller.hint_move)
    driver.click_squares("2", "7", "14")
    assert driver.moves == [] and driver.controller.selector.get_targets() == {(2, 5)}
    driver.click_squares("9", "2")
    assert driver.moves == ["2x7x14x9x2"]


def test_king_has_a_crown_on_the_color_of_its_owner(open_window):
    driver = open_window("jumps", board="_b_B/____/____/w_W_")
    size = driver.get_square_regions()[0, 0].width
    for man, king in (("1", "2"), ("7", "8")):
        centers = driver.get_center(man), driver.get_center(king)
        assert len({driver.get_pixel(center) for center in centers}) == 2
        assert len({driver.get_pixel((x + size // 3, y)) for x, y in centers}) == 1


def test_numbered_squares_replace_axis_labels(open_window, drawn_texts):
    regions = open_window("jumps").get_square_regions()
    assert "a" not in drawn_texts
    assert regions[0, 1].contains(drawn_texts["1"]) and regions[7, 6].contains(drawn_texts["32"])


@pytest.mark.parametrize(("game", "is_from_top"), [("flips", True), ("pawns", False)])
def test_rank_labels_follow_ranks_from_top(open_window, drawn_texts, game, is_from_top):
    open_window(game)
    assert (drawn_texts["1"].top < drawn_texts["4"].top) == is_from_top


def test_forced_pass_is_a_button(open_window):
    driver = open_window("flips", board="OX__/____/____/____")
    driver.click_button("pass")
    driver.click_squares("c1")
    assert driver.moves == ["pass", "c1"]


def test_moves_on_the_same_square_become_buttons(open_window):
    driver = open_window("letters")
    driver.click_squares("b2")
    driver.click_button("N@b2")
    assert driver.moves == ["N@b2"]


def test_board_without_owners_is_playable(open_window):
    driver = open_window("pits", human_sides=[FIRST], size="14x1")
    driver.click_squares("m")
    driver.wait_until(lambda: len(driver.moves) == 2 and driver.controller.evaluation)
    assert driver.moves == ["m", "l"]


@pytest.mark.parametrize("size", ["1x1", "26x15", "1x400"])
def test_extreme_sizes_are_drawn_in_the_smallest_window(open_window, size):
    driver = open_window("hexagons", size=size)
    driver.app.window.size = (600, 408)
    driver.send_event(pygame.WINDOWSIZECHANGED)
    driver.click_squares("a1")
    assert driver.moves == ["a1"]


def test_game_without_grid_shows_its_position_text(open_window, drawn_texts):
    open_window("heap")
    assert "7 first" in drawn_texts
