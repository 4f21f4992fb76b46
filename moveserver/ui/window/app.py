"""The window of `moveserver gui`."""

from functools import partial

import pygame
from pygame import Rect

from moveserver.ui.names import get_game_display_name
from moveserver.ui.session import GameSession
from moveserver.ui.window.board import draw_position
from moveserver.ui.window.controller import Controller
from moveserver.ui.window.event_loop import Window, run_window
from moveserver.ui.window.move_buttons import draw_move_buttons
from moveserver.ui.window.panel import SidePanel
from moveserver.ui.window.path_dialog import draw_path_dialog, edit_path

_SEARCH_UPDATE_EVENT = pygame.event.custom_type()
_ARROW_KEYS = (pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT)


def play_in_window(session: GameSession) -> None:
    run_window(partial(App, session))


class App(Window):
    def __init__(self, session: GameSession) -> None:
        session.engine.prepare()  # compilation is uninterruptible, and would freeze the window
        self.controller = Controller(session, _post_search_update)
        try:
            super().__init__(get_game_display_name(session.engine.config.spec))
        except BaseException:
            self.controller.search.cancel()
            raise

    def close(self) -> None:
        self.controller.search.cancel()
        super().close()

    def _handle_event(self, event: pygame.Event) -> bool:
        controller = self.controller
        if event.type == _SEARCH_UPDATE_EVENT:
            controller.poll_search()
        elif event.type == pygame.DROPFILE:
            controller.open_dialog("Load", event.file)
        elif controller.dialog and event.type in (pygame.KEYDOWN, pygame.TEXTINPUT):
            edit_path(controller, controller.dialog, event)
        else:
            return super()._handle_event(event)
        return True

    def _handle_key(self, key: int, modifiers: int) -> None:
        has_control = modifiers & (pygame.KMOD_CTRL | pygame.KMOD_META)
        match key:
            case pygame.K_s if has_control:
                self.controller.open_dialog("Save")
            case pygame.K_o if has_control:
                self.controller.open_dialog("Load")
            case pygame.K_n:
                self.controller.restart_game()
            case pygame.K_u | pygame.K_BACKSPACE:
                self.controller.undo_turn()
            case pygame.K_r:
                self.controller.redo_turn()
            case pygame.K_h:
                self.controller.request_hint()
            case pygame.K_e:
                self.controller.toggle_evaluation()
            case pygame.K_ESCAPE:
                self.controller.click_square(None)
            case pygame.K_q:
                self.is_open = False
            case _ if key in _ARROW_KEYS:
                for move in self.controller.selector.paths:
                    if move.lower() == pygame.key.name(key):
                        self.controller.play_move(move)

    def _draw_content(self, board_area: Rect, panel_area: Rect) -> None:
        canvas, controller, session = self.canvas, self.controller, self.controller.session
        board_area.height -= draw_move_buttons(canvas, board_area, controller)
        sides = controller.side_names
        draw_position(canvas, board_area, session.position, session.plies, sides, controller)
        SidePanel(canvas, panel_area, controller).draw_widgets()
        canvas.hit_regions.append((canvas.surface.get_rect(), self._clear_selection))
        if controller.dialog:
            draw_path_dialog(canvas, controller, controller.dialog)

    def _clear_selection(self) -> None:
        self.controller.click_square(None)


def _post_search_update() -> None:
    pygame.event.post(pygame.Event(_SEARCH_UPDATE_EVENT))
