"""A window's event loop, which redraws only after a change."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing

import pygame
from pygame import Rect

from moveserver.errors import MoveserverError
from moveserver.ui.window.canvas import BACKGROUND_COLOR, REFERENCE_SIZE, Canvas

_PANEL_WIDTH = 330
_BOARD_MARGIN = 42
_MIN_WINDOW_SIZE = (600, 408)
_OFFSCREEN_POINT = (-1, -1)
_MAX_FRAME_RATE = 60
_SIGNAL_POLL_MILLISECONDS = 200
_KEY_REPEAT_MILLISECONDS = (400, 60)
"""The delay and the interval."""


def run_window(create_window: Callable[[], Window]) -> None:
    try:
        pygame.display.init()
        is_headless = pygame.display.get_driver() in ("offscreen", "dummy")
        if is_headless and not os.environ.get("SDL_VIDEODRIVER"):
            raise MoveserverError("there is no display for a window; try moveserver play or replay")
        with closing(create_window()) as window:
            clock = pygame.time.Clock()
            while window.is_open:
                window.process_events()
                clock.tick(_MAX_FRAME_RATE)
    except pygame.error as error:
        raise MoveserverError(f"cannot show a window: {error}") from error
    finally:
        pygame.display.quit()


class Window(ABC):
    """A board with a side panel. The constructor draws the first frame."""

    def __init__(self, game_name: str) -> None:
        pygame.font.init()
        pygame.key.set_repeat(*_KEY_REPEAT_MILLISECONDS)
        self.window = pygame.Window(f"moveserver: {game_name}", REFERENCE_SIZE, resizable=True)
        self.window.minimum_size = _MIN_WINDOW_SIZE
        self.is_open = True
        self._pointer = _OFFSCREEN_POINT
        self._draw_frame()

    def process_events(self) -> None:
        """Block for the next events. An idle window does not redraw, and does not hold the GIL."""
        events = [pygame.event.wait(_SIGNAL_POLL_MILLISECONDS), *pygame.event.get()]
        redraw_requests = [self._handle_event(event) for event in events]
        if any(redraw_requests):
            self._draw_frame()

    def close(self) -> None:
        self.window.destroy()

    @abstractmethod
    def _draw_content(self, board_area: Rect, panel_area: Rect) -> None: ...

    @abstractmethod
    def _handle_key(self, key: int, modifiers: int) -> None: ...

    def _handle_event(self, event: pygame.Event) -> bool:
        """Return whether the window must be redrawn."""
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self.is_open = False
            case pygame.MOUSEMOTION | pygame.WINDOWLEAVE:
                previous_action = self.canvas.find_action(self._pointer)
                self._pointer = getattr(event, "pos", _OFFSCREEN_POINT)
                return self.canvas.find_action(self._pointer) != previous_action
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                if action := self.canvas.find_action(event.pos):
                    action()
            case pygame.KEYDOWN:
                self._handle_key(event.key, event.mod)
            case event_type:
                return event_type in (pygame.WINDOWSIZECHANGED, pygame.WINDOWEXPOSED)
        return True

    def _draw_frame(self) -> None:
        surface = self.window.get_surface()
        self.canvas = canvas = Canvas(surface, self._pointer)
        bounds = surface.fill(BACKGROUND_COLOR)
        panel_area = bounds.move_to(width=canvas.to_pixels(_PANEL_WIDTH), right=bounds.right)
        inset = -2 * canvas.to_pixels(_BOARD_MARGIN)
        self._draw_content(bounds.move_to(width=panel_area.left).inflate(inset, inset), panel_area)
        self.window.flip()
