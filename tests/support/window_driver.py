"""Drive the window with synthetic mouse and key events."""

import pygame
import pytest

MAX_POLL_COUNT = 500


class WindowDriver:
    def __init__(self, app, button_rects):
        self.app, self.button_rects = app, button_rects

    @property
    def controller(self):
        return self.app.controller

    @property
    def session(self):
        return self.controller.session

    def send_event(self, event_type, **fields):
        pygame.event.post(pygame.Event(event_type, **fields))
        self.app.process_events()

    def press_key(self, key, modifiers=0):
        self.send_event(pygame.KEYDOWN, key=key, mod=modifiers)

    def type_text(self, text):
        self.send_event(pygame.TEXTINPUT, text=text)

    def click_button(self, label):
        self.send_event(pygame.MOUSEBUTTONDOWN, button=1, pos=self.button_rects[label].center)

    def get_square_regions(self):
        return {
            action.args[0]: region
            for region, action in self.app.canvas.hit_regions
            if getattr(action, "func", 0) == self.controller.click_square
        }

    def click_point(self, point):
        self.send_event(pygame.MOUSEMOTION, pos=point)
        self.send_event(pygame.MOUSEBUTTONDOWN, button=1, pos=point)

    def get_center(self, name):
        get_name, regions = self.session.position.game.square_name, self.get_square_regions()
        [center] = [region.center for square, region in regions.items() if get_name(square) == name]
        return round(center[0]), round(center[1])

    def get_pixel(self, point):
        return tuple(self.app.canvas.surface.get_at(point))[:3]

    def click_squares(self, *names):
        for name in names:
            self.click_point(self.get_center(name))

    def wait_until(self, condition):
        for _ in range(MAX_POLL_COUNT):
            if condition():
                return
            self.app.process_events()
        pytest.fail(f"the condition is false after {MAX_POLL_COUNT} event polls")

    @property
    def moves(self):
        return self.session.player_moves
