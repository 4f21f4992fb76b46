"""The window of `moveserver replay --gui`."""

from functools import partial

import pygame
from pygame import Rect

from moveserver.game.base import Scoring
from moveserver.ui.history import list_player_moves
from moveserver.ui.names import get_game_display_name, get_side_display_names
from moveserver.ui.replay import ReplayCursor
from moveserver.ui.window.board import draw_position
from moveserver.ui.window.canvas import ACCENT_COLOR
from moveserver.ui.window.event_loop import Window, run_window
from moveserver.ui.window.layout import Button, PanelLayout


def replay_in_window(cursor: ReplayCursor) -> None:
    run_window(partial(ReplayApp, cursor))


class ReplayApp(Window):
    def __init__(self, cursor: ReplayCursor) -> None:
        self.cursor, self._game_name = cursor, get_game_display_name(cursor.config.spec)
        super().__init__(self._game_name)

    def _handle_key(self, key: int, modifiers: int) -> None:
        cursor = self.cursor
        match key:
            case pygame.K_RIGHT | pygame.K_SPACE:
                cursor.seek_move(cursor.move_number + 1)
            case pygame.K_LEFT | pygame.K_BACKSPACE:
                cursor.seek_move(cursor.move_number - 1)
            case pygame.K_HOME:
                cursor.seek_move(0)
            case pygame.K_END:
                cursor.seek_move(cursor.move_count)
            case pygame.K_DOWN | pygame.K_PAGEDOWN if cursor.game_number < cursor.game_count:
                cursor.select_game(cursor.game_number + 1)
            case pygame.K_UP | pygame.K_PAGEUP if cursor.game_number > 1:
                cursor.select_game(cursor.game_number - 1)
            case pygame.K_q:
                self.is_open = False

    def _draw_content(self, board_area: Rect, panel_area: Rect) -> None:
        cursor, game = self.cursor, self.cursor.position.game
        sides = get_side_display_names(cursor.config.spec, game)
        draw_position(self.canvas, board_area, cursor.position, cursor.plies, sides)
        layout = PanelLayout(self.canvas, panel_area)
        layout.draw_label(layout.allocate_row(30), self._game_name, 28)
        status = f"Move {cursor.move_number} of {cursor.move_count}"
        layout.draw_label(layout.allocate_row(19), status, 17, ACCENT_COLOR)
        layout.draw_heading(f"GAME {cursor.game_number} OF {cursor.game_count}")
        for side in range(1 if game.scoring is Scoring.SOLO else 2):
            layout.draw_player(layout.allocate_row(30), game, side, cursor.game.names[side])
        layout.draw_heading("RESULT")
        layout.draw_paragraph(layout.allocate_row(84), cursor.game.outcome)
        layout.draw_bottom_buttons(
            self._create_game_button("Previous game", cursor.game_number - 1),
            self._create_game_button("Next game", cursor.game_number + 1),
        )
        layout.draw_bottom_buttons(
            self._create_move_button("Start", 0),
            self._create_move_button("Back", max(cursor.move_number - 1, 0)),
            self._create_move_button("Next", min(cursor.move_number + 1, cursor.move_count)),
            self._create_move_button("End", cursor.move_count),
        )
        layout.draw_move_history(list_player_moves(cursor.plies))

    def _create_game_button(self, label: str, number: int) -> Button:
        is_enabled = 1 <= number <= self.cursor.game_count
        return label, partial(self.cursor.select_game, number) if is_enabled else None, False

    def _create_move_button(self, label: str, number: int) -> Button:
        is_enabled = number != self.cursor.move_number
        return label, partial(self.cursor.seek_move, number) if is_enabled else None, False
