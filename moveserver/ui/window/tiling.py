"""The geometry of a board of squares or hexagons: its cells, their hit regions and its frame."""

import math
from abc import ABC, abstractmethod
from itertools import product
from typing import NamedTuple

from pygame import Rect

from moveserver.console.pieces import Color, get_frame_color, get_side_color
from moveserver.game.base import FIRST, SECOND
from moveserver.game.grid import AnyGridGame, Square
from moveserver.ui.window.canvas import Canvas, Point, Region

_MAX_CELL_SIZE = 190
_MIN_CELL_SIZE = 4
_HEXAGON_ROW_RATIO = math.sqrt(3) / 2


class Tiling(ABC):
    size: int
    """The distance between the centers of adjacent cells of a row, in pixels."""
    row_height: int
    frame_extent: float
    """The distance from the center of an outer cell to the outside of the frame, in cells."""

    def __init__(self, canvas: Canvas, game: AnyGridGame) -> None:
        self._canvas, self._game = canvas, game
        self._frame_color = get_frame_color(game)

    @abstractmethod
    def get_point(self, row: float, column: float) -> Point:
        """Convert board coordinates to pixels. Integers give the center of a cell."""

    @abstractmethod
    def get_region(self, square: Square) -> Region: ...

    @abstractmethod
    def get_piece_rect(self, square: Square) -> Rect: ...

    @abstractmethod
    def position_badge(self, square: Square, size: tuple[int, int], is_top: bool) -> Rect:
        """Return a rectangle of `size` at the top or the bottom of the cell."""

    @abstractmethod
    def draw_cell(self, square: Square, color: Color, outline: int = 0, alpha: int = 255) -> None:
        """The cell is filled, unless `outline` gives a stroke width."""

    @abstractmethod
    def draw_frame(self) -> None: ...

    def _limit_size(self, size: float) -> int:
        return max(min(int(size), self._canvas.to_pixels(_MAX_CELL_SIZE)), _MIN_CELL_SIZE)

    def _list_corners(self, extent: float) -> list[Point]:
        """Return the points `extent` cells outside the corner cells, clockwise from top left."""
        bottom, right = self._game.rows - 1 + extent, self._game.columns - 1 + extent
        corners = (-extent, -extent), (-extent, right), (bottom, right), (bottom, -extent)
        return [self.get_point(*corner) for corner in corners]

    def _draw_goal_edges(self, extent: float) -> None:
        outer, inner = self._list_corners(extent), self._list_corners(0)
        for index, side in enumerate((SECOND, FIRST) * 2):
            trapezoid = outer[index - 1], outer[index], inner[index], inner[index - 1]
            self._canvas.draw_polygon(trapezoid, get_side_color(self._game, side))


class _SquareTiling(Tiling):
    def __init__(self, canvas: Canvas, area: Rect, game: AnyGridGame) -> None:
        super().__init__(canvas, game)
        self._goal_width = canvas.to_pixels(9) * game.has_goal_edges
        self._frame_width = canvas.to_pixels(7) + self._goal_width
        area = area.inflate(-2 * self._goal_width, -2 * self._goal_width)
        size = self._limit_size(min(area.width / game.columns, area.height / game.rows))
        self.size = self.row_height = size
        self.frame_extent = 0.5 + self._frame_width / size
        self._rect = Rect(0, 0, size * game.columns, size * game.rows).move_to(center=area.center)

    def get_point(self, row: float, column: float) -> Point:
        left, top = self._rect.topleft
        return left + (column + 0.5) * self.size, top + (row + 0.5) * self.size

    def get_region(self, square: Square) -> Rect:
        size = self.size
        return Rect(square[1] * size, square[0] * size, size, size).move(self._rect.topleft)

    def get_piece_rect(self, square: Square) -> Rect:
        return self.get_region(square)

    def position_badge(self, square: Square, size: tuple[int, int], is_top: bool) -> Rect:
        cell = self._get_inset_rect(square)
        return (
            Rect(cell.topleft, size)
            if is_top
            else cell.move_to(size=size, bottomright=cell.bottomright)
        )

    def draw_cell(self, square: Square, color: Color, outline: int = 0, alpha: int = 255) -> None:
        self._canvas.draw_box(self._get_inset_rect(square), color, self.size / 11, outline, alpha)

    def draw_frame(self) -> None:
        canvas = self._canvas
        frame = self._rect.inflate(2 * self._frame_width, 2 * self._frame_width)
        canvas.draw_box(frame, self._frame_color, canvas.to_pixels(12))
        if self._game.has_goal_edges:
            self._draw_goal_edges(0.5 + (self._goal_width + canvas.to_pixels(2)) / self.size)
            margin = 2 * canvas.to_pixels(2)
            canvas.draw_box(self._rect.inflate(margin, margin), self._frame_color, 0)

    def _get_inset_rect(self, square: Square) -> Rect:
        gap = 2 * max(self.size // 45, 1)
        return self.get_region(square).inflate(-gap, -gap)


class Hexagon(NamedTuple):
    """It has a vertex at the top, and tiles the plane at a pitch of `width` and `row_height`."""

    center: Point
    width: int
    row_height: int

    def collidepoint(self, point: tuple[int, int], /) -> bool:
        """Whether the center of the pixel `point` is inside."""
        x = abs(point[0] + 0.5 - self.center[0]) / (self.width / 2)
        y = abs(point[1] + 0.5 - self.center[1]) / (self.row_height / 3)
        return x <= 1 and x + y <= 2

    def list_vertices(self, inset: float) -> list[Point]:
        """Return the vertices, with each side moved inward by `inset` pixels."""
        (x, y), scale = self.center, max(1 - 2 * inset / self.width, 0)
        x_step, y_step = scale * self.width / 2, scale * self.row_height / 3
        steps = (0, -2), (1, -1), (1, 1), (0, 2), (-1, 1), (-1, -1)
        return [(x + across * x_step, y + down * y_step) for across, down in steps]


class _HexagonTiling(Tiling):
    frame_extent = 1.0

    def __init__(self, canvas: Canvas, area: Rect, game: AnyGridGame) -> None:
        super().__init__(canvas, game)
        rows, columns = (count - 1 + 2 * self.frame_extent for count in (game.rows, game.columns))
        size = min(area.width / (columns + rows / 2), area.height / (rows * _HEXAGON_ROW_RATIO))
        # With an even size, every center is on the pixel grid, and all cells share their images.
        self.size = self._limit_size(size) // 2 * 2
        self.row_height = round(self.size * _HEXAGON_ROW_RATIO)
        self._origin = (
            area.centerx - (2 * game.columns + game.rows - 3) * self.size // 4,
            area.centery - (game.rows - 1) * self.row_height // 2,
        )

    def get_point(self, row: float, column: float) -> Point:
        x, y = self._origin
        return x + (column + row / 2) * self.size, y + row * self.row_height

    def get_region(self, square: Square) -> Hexagon:
        return Hexagon(self.get_point(*square), self.size, self.row_height)

    def get_piece_rect(self, square: Square) -> Rect:
        is_inscribed = self._game.shape == "square" or not self._game.piece_types
        size = self.size // 3 * 2 if is_inscribed else self.size
        return Rect(0, 0, size, size).move_to(center=self.get_point(*square))

    def position_badge(self, square: Square, size: tuple[int, int], is_top: bool) -> Rect:
        x, y = self.get_point(*square)
        offset = (self.row_height - size[1]) / 2
        return Rect((0, 0), size).move_to(center=(x, y - offset if is_top else y + offset))

    def draw_cell(self, square: Square, color: Color, outline: int = 0, alpha: int = 255) -> None:
        hexagon, gap = self.get_region(square), max(self.size / 45, 1)
        hole = hexagon.list_vertices(gap + outline) if outline else []
        self._canvas.draw_polygon(hexagon.list_vertices(gap), color, hole, alpha)

    def draw_frame(self) -> None:
        canvas, game = self._canvas, self._game
        canvas.draw_polygon(self._list_corners(self.frame_extent), self._frame_color)
        if game.has_goal_edges:
            self._draw_goal_edges(self.frame_extent - 0.1)
            for square in product(range(game.rows), range(game.columns)):
                canvas.draw_polygon(self.get_region(square).list_vertices(-1), self._frame_color)


def create_tiling(canvas: Canvas, area: Rect, game: AnyGridGame) -> Tiling:
    """Fit the board in `area`."""
    return (_HexagonTiling if game.is_hexagonal else _SquareTiling)(canvas, area, game)
