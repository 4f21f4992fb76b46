"""Draw the board, with the legal moves, the last move, the hint and the winning line."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from pygame import Rect

from moveserver.console import pieces
from moveserver.console.pieces import HIGHLIGHT, WHITE, Piece, get_piece, get_text_color
from moveserver.console.squares import SquarePath, get_column_labels
from moveserver.game.diagram import has_axis_labels
from moveserver.game.grid import AnyGridGame, GridGame, Square
from moveserver.game.notation import format_state
from moveserver.game.position import Position
from moveserver.ui.history import Ply, get_last_move_squares
from moveserver.ui.scores import format_outcome
from moveserver.ui.window.canvas import ACCENT_COLOR, MUTED_COLOR, TEXT_COLOR, Canvas, load_font
from moveserver.ui.window.controller import Controller
from moveserver.ui.window.move_selector import MoveSelector
from moveserver.ui.window.tiling import create_tiling
from moveserver.ui.winning_line import find_winning_line


def draw_position(
    canvas: Canvas,
    area: Rect,
    position: Position,
    plies: Sequence[Ply],
    side_names: Sequence[str],
    controller: Controller | None = None,
) -> None:
    """`plies` lead to `position`. With a `controller`, the squares are clickable."""
    if isinstance(position.game, GridGame):
        view = _BoardView(canvas, area, position.game, position)
        view.draw_squares(get_last_move_squares(plies))
        if controller:
            view.draw_controls(controller)
        view.draw_labels()
    else:
        size = canvas.to_pixels(44)
        text = format_state(position.game, position.state)
        canvas.draw_text(text, size, TEXT_COLOR, area.width, center=area.center)
    if position.is_over:
        text, size = format_outcome(position, side_names), canvas.to_pixels(20)
        banner = Rect(0, 0, load_font(size).size(text)[0] + 3 * size, 2 * size)
        banner.center = area.centerx, area.top - size // 2
        canvas.draw_box(banner, ACCENT_COLOR, size)
        canvas.draw_text(text, size, get_text_color(ACCENT_COLOR), center=banner.center)


class _BoardView:
    def __init__(self, canvas: Canvas, area: Rect, game: AnyGridGame, position: Position):
        self._canvas, self._game, self._position = canvas, game, position
        self._tiling = create_tiling(canvas, area, game)
        self._square_size = self._tiling.size
        self._outline_width = max(self._square_size // 22, 2)
        self._marks = game.board(position.state)
        self._has_axis_labels = has_axis_labels(game)
        self._squares = list(product(range(game.rows), range(game.columns)))

    def draw_squares(self, last_move_squares: SquarePath) -> None:
        self._tiling.draw_frame()
        winning_line = find_winning_line(self._position)
        for square in self._squares:
            self._draw_square(square, square in last_move_squares, square in winning_line)

    def draw_controls(self, controller: Controller) -> None:
        canvas, hovered = self._canvas, None
        for square in self._squares:
            region = self._tiling.get_region(square)
            canvas.hit_regions.append((region, partial(controller.click_square, square)))
            hovered = square if region.collidepoint(canvas.pointer) else hovered
        if controller.session.is_human_turn:
            self._draw_targets(controller.selector, controller.selector.find_target(hovered))
        if hint_move := controller.hint_move:
            self._draw_hint(controller.selector.paths[hint_move])

    def draw_labels(self) -> None:
        if self._has_axis_labels:
            self._draw_axis_labels()
        else:
            for square in self._squares:
                self._draw_square_name(square)

    def _get_piece(self, square: Square) -> Piece | None:
        return get_piece(self._game, self._marks[square[0]][square[1]])

    def _draw_square(self, square: Square, is_in_last_move: bool, is_winning: bool) -> None:
        game, tiling, piece = self._game, self._tiling, self._get_piece(square)
        tiling.draw_cell(square, pieces.get_square_color(game, *square))
        if is_winning:
            tiling.draw_cell(square, ACCENT_COLOR, alpha=110)
        if piece:
            self._canvas.draw_piece(tiling.get_piece_rect(square), piece)
        if is_winning:
            tiling.draw_cell(square, ACCENT_COLOR, 2 * self._outline_width)
        if is_in_last_move:
            color = WHITE if piece and piece.shape == "square" else HIGHLIGHT
            tiling.draw_cell(square, color, self._outline_width)

    def _draw_square_name(self, square: Square) -> None:
        """The name has an opaque background, as it may overlap a piece or an outline."""
        if not (name := self._game.square_name(square)):
            return
        background = pieces.get_square_color(self._game, *square)
        size = min(max(self._square_size // 6, 8), self._canvas.to_pixels(14))
        width = min(load_font(size).size(name)[0], self._square_size * 3 // 4)
        box = self._tiling.position_badge(square, (width + 4, size + 2), is_top=True)
        self._canvas.draw_box(box, background, size / 4)
        self._canvas.draw_text(name, size, get_text_color(background), width, center=box.center)

    def _draw_targets(self, selector: MoveSelector, hovered: Square | None) -> None:
        size, tiling = self._square_size, self._tiling
        for square in selector.selection:
            tiling.draw_cell(square, ACCENT_COLOR, alpha=130)
        selected_piece = self._get_piece(selector.selection[0]) if selector.selection else None
        mover_piece = selected_piece or pieces.get_side_piece(self._game, self._position.turn)
        for square in selector.get_targets():
            rect = tiling.get_piece_rect(square)
            if square == hovered and mover_piece and not self._get_piece(square):
                self._canvas.draw_piece(rect, mover_piece, alpha=120)
                continue
            dot_scale = 0.3 if square == hovered else 0.22 if selector.selection else 0.13
            inset = 2 * round(min((1 - dot_scale) * rect.width, rect.width - 6) / 2)
            self._canvas.draw_box(rect.inflate(-inset, -inset), ACCENT_COLOR, size, alpha=220)

    def _draw_hint(self, path: SquarePath) -> None:
        size, text_color = self._square_size, get_text_color(ACCENT_COLOR)
        for square in dict.fromkeys(path):
            self._tiling.draw_cell(square, ACCENT_COLOR, self._outline_width + 1)
            if len(path) > 1:
                steps = [str(step) for step, each in enumerate(path, 1) if each == square]
                side = round(0.29 * size)
                is_top = self._has_axis_labels  # otherwise the square's name is at the top
                badge = self._tiling.position_badge(square, (side * len(steps), side), is_top)
                self._canvas.draw_box(badge, ACCENT_COLOR, size / 11)
                self._canvas.draw_text(",".join(steps), size // 5, text_color, center=badge.center)

    def _draw_axis_labels(self) -> None:
        canvas, game, tiling = self._canvas, self._game, self._tiling
        size, gap = min(canvas.to_pixels(13), self._square_size * 2 // 3), canvas.to_pixels(7)
        distance = tiling.frame_extent * tiling.row_height + gap + size / 2
        edge_row, direction = (0, -1) if game.ranks_from_top else (game.rows - 1, 1)
        for column, label in enumerate(get_column_labels(game)):
            x, y = tiling.get_point(edge_row, column)
            center = x, y + direction * distance
            canvas.draw_text(label, size, MUTED_COLOR, self._square_size, center=center)
        for row in range(game.rows):
            x, y = tiling.get_point(row, -tiling.frame_extent)
            canvas.draw_text(game.get_rank_label(row), size, MUTED_COLOR, midright=(x - gap, y))
