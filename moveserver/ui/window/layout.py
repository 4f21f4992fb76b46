"""The vertical layout of a panel, and the widgets that all panels share."""

from collections.abc import Sequence

from pygame import Rect

from moveserver.console.pieces import Color, get_board_color, get_side_piece
from moveserver.errors import escape_text
from moveserver.game.base import AnyGame, Scoring
from moveserver.game.grid import GridGame
from moveserver.ui.window.canvas import MUTED_COLOR, PANEL_COLOR, TEXT_COLOR, Action, Canvas

_PADDING = 24
_ROW_GAP = 8
_BOTTOM_ROW_HEIGHT = 34

type Button = tuple[str, Action | None, bool]
"""The label, the action or None if it is disabled, and whether it is selected."""


class PanelLayout:
    """Each widget allocates its row from the top or the bottom of the free area."""

    def __init__(self, canvas: Canvas, area: Rect) -> None:
        self._canvas = canvas
        inset = 2 * canvas.to_pixels(_PADDING)
        self._free_area = canvas.surface.fill(PANEL_COLOR, area).inflate(-inset, -inset)

    def allocate_row(self, height: int) -> Rect:
        row = self._free_area.move_to(height=self._canvas.to_pixels(height))
        stride = self._canvas.to_pixels(height + _ROW_GAP)
        self._free_area = row.move_to(top=row.top + stride, height=self._free_area.height - stride)
        return row

    def draw_label(self, row: Rect, text: str, size: int, color: Color = TEXT_COLOR) -> None:
        font_size = self._canvas.to_pixels(size)
        self._canvas.draw_text(escape_text(text), font_size, color, row.width, midleft=row.midleft)

    def draw_paragraph(self, area: Rect, text: str, color: Color = TEXT_COLOR) -> None:
        words = tuple(escape_text(text).split())
        self._canvas.draw_paragraph(words, area, self._canvas.to_pixels(14), color)

    def draw_heading(self, text: str) -> Rect:
        self.allocate_row(6)
        self.draw_label(row := self.allocate_row(13), text, 11, MUTED_COLOR)
        return row

    def draw_buttons(self, row: Rect, *buttons: Button) -> None:
        gap = self._canvas.to_pixels(6)
        stride = (row.width + gap) // len(buttons)
        for index, button in enumerate(buttons):
            rect = row.move_to(width=stride - gap).move(index * stride, 0)
            self._canvas.draw_button(rect, *button)

    def draw_bottom_buttons(self, *buttons: Button) -> None:
        height, area = self._canvas.to_pixels(_BOTTOM_ROW_HEIGHT), self._free_area
        self.draw_buttons(area.move_to(height=height, bottom=area.bottom), *buttons)
        area.height -= height + self._canvas.to_pixels(6)

    def draw_player(self, row: Rect, game: AnyGame, side: int, name: str) -> None:
        """Draw the side's piece, if it has one, and `name`."""
        canvas, is_solo = self._canvas, game.scoring is Scoring.SOLO
        if not is_solo and isinstance(game, GridGame) and (piece := get_side_piece(game, side)):
            icon = row.move_to(width=row.height)
            canvas.draw_box(icon, get_board_color(game), canvas.to_pixels(6))
            canvas.draw_piece(icon, piece)
            indent = icon.width + canvas.to_pixels(10)
            row = row.move_to(left=row.left + indent, width=row.width - indent)
        self.draw_label(row, name, 16)

    def draw_move_history(self, moves: Sequence[str]) -> None:
        """Fill the free area with the last of `moves`."""
        self.draw_heading("LAST MOVES")
        canvas, area = self._canvas, self._free_area
        font_size, row_height, move_width = map(canvas.to_pixels, (13, 21, 92))
        first_row = max((len(moves) + 1) // 2 - max(area.height // row_height, 0), 0)
        for index in range(2 * first_row, len(moves)):
            row, column = divmod(index, 2)
            x, y = area.left + column * area.width // 2, area.top + (row - first_row) * row_height
            canvas.draw_text(f"{index + 1}.", font_size, MUTED_COLOR, topleft=(x, y))
            x += canvas.to_pixels(28 if len(moves) < 100 else 44)
            canvas.draw_text(moves[index], font_size, TEXT_COLOR, move_width, topleft=(x, y))
