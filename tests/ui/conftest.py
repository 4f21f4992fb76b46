import pygame
import pytest

from moveserver import FIRST, SECOND, Engine, Limits, Plugins
from moveserver.ui.session import GameSession
from moveserver.ui.window.app import App
from moveserver.ui.window.canvas import Canvas
from tests.support.command_line import GRID_PLUGIN, PLUGIN
from tests.support.window_driver import WindowDriver

BOTH_SIDES = (FIRST, SECOND)
SHALLOW_LIMITS = Limits(depth=2)


@pytest.fixture
def button_rects(monkeypatch):
    """Start SDL's dummy video driver, and map each drawn button's label to its rectangle."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    rects, draw_button = {}, Canvas.draw_button

    def record_button(canvas, rect, label, *arguments, **options):
        rects[label] = rect
        draw_button(canvas, rect, label, *arguments, **options)

    monkeypatch.setattr(Canvas, "draw_button", record_button)
    pygame.display.init()
    yield rects
    pygame.display.quit()


@pytest.fixture
def open_window(monkeypatch, button_rects):
    monkeypatch.setattr("moveserver.ui.window.controller._ANALYSIS_LIMITS", SHALLOW_LIMITS)
    apps = []

    def open_window(game, human_sides=BOTH_SIDES, limits=SHALLOW_LIMITS, board=None, **settings):
        engine = Engine(game, plugins=Plugins([PLUGIN, GRID_PLUGIN]), **settings)
        engine.set_position(board)
        apps.append(App(GameSession(engine, limits, set(human_sides))))
        return WindowDriver(apps[-1], button_rects)

    yield open_window
    for app in apps:
        app.close()


@pytest.fixture
def drawn_texts(monkeypatch):
    """Map each drawn text to its rectangle."""
    rects, draw_text = {}, Canvas.draw_text

    def record_text(canvas, text, *arguments, **options):
        rects[text] = draw_text(canvas, text, *arguments, **options)
        return rects[text]

    monkeypatch.setattr(Canvas, "draw_text", record_text)
    return rects
