"""Draw antialiased shapes, text and buttons on a pygame surface."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Protocol

import pygame
from pygame import Rect, Surface

from moveserver.console.pieces import BLACK, WHITE, Color, Piece, blend_colors, get_text_color

BACKGROUND_COLOR: Color = (21, 24, 31)
PANEL_COLOR: Color = (30, 34, 44)
BUTTON_COLOR: Color = (46, 52, 66)
TEXT_COLOR: Color = (233, 236, 242)
MUTED_COLOR: Color = (143, 152, 170)
ACCENT_COLOR: Color = (66, 208, 160)
ERROR_COLOR: Color = (255, 128, 128)
REFERENCE_SIZE = (1000, 680)
"""The window size at which one layout unit is one pixel."""

_SUPERSAMPLING = 3
_CROWN_COLOR: Color = (232, 176, 38)
_CROWN_VERTICES = (
    *((-0.15, 0.13), (-0.2, -0.12), (-0.085, -0.01), (0, -0.18)),
    *((0.085, -0.01), (0.2, -0.12), (0.15, 0.13)),
)
"""Relative to the center of the piece, in units of its square's size."""

type Action = Callable[[], object]
type Point = tuple[float, float]


class Region(Protocol):
    def collidepoint(self, point: tuple[int, int], /) -> bool: ...


class Canvas:
    """One frame, in immediate mode. It records each clickable region for hit testing."""

    def __init__(self, surface: Surface, pointer: tuple[int, int]) -> None:
        self.surface, self.pointer = surface, pointer
        self._scale = min(surface.width / REFERENCE_SIZE[0], surface.height / REFERENCE_SIZE[1])
        self.hit_regions: list[tuple[Region, Action]] = []

    def to_pixels(self, units: float) -> int:
        return round(units * self._scale)

    def find_action(self, point: tuple[int, int]) -> Action | None:
        return next((action for area, action in self.hit_regions if area.collidepoint(point)), None)

    def draw_box(
        self, rect: Rect, color: Color, radius: float, outline: int = 0, alpha: int = 255
    ) -> None:
        """Draw a rounded rectangle, which is filled unless `outline` gives a stroke width."""
        if rect.width > 0 and rect.height > 0:
            self.surface.blit(_render_box(rect.size, color, alpha, round(radius), outline), rect)

    def draw_polygon(
        self, vertices: Sequence[Point], color: Color, hole: Sequence[Point] = (), alpha: int = 255
    ) -> None:
        """Fill a polygon, except for the polygon `hole` within it."""
        left, top = (math.floor(min(values)) for values in zip(*vertices, strict=True))
        outer, inner = (
            tuple(
                (round((x - left) * _SUPERSAMPLING), round((y - top) * _SUPERSAMPLING))
                for x, y in polygon
            )
            for polygon in (vertices, hole)
        )
        self.surface.blit(_render_polygon(outer, inner, color, alpha), (left, top))

    def draw_piece(self, rect: Rect, piece: Piece, alpha: int = 255) -> None:
        image = _render_piece(rect.width, piece)
        image.set_alpha(alpha)
        self.surface.blit(image, rect)

    def draw_text(self, text: str, size: int, color: Color, width: int = 0, **anchor: Any) -> Rect:
        """Draw one line, scaled down to fit `width`. `anchor` sets an attribute of its `Rect`."""
        image = _render_text(text, size, color, width)
        return self.surface.blit(image, image.get_rect(**anchor))

    def draw_paragraph(self, words: tuple[str, ...], rect: Rect, size: int, color: Color) -> None:
        """Wrap `words` within `rect`, and omit those that overflow it."""
        x, y = rect.topleft
        for word in words:
            if x > rect.left and x + load_font(size).size(word)[0] > rect.right:
                x, y = rect.left, y + round(1.5 * size)
            if y + size > rect.bottom:
                break
            word_rect = self.draw_text(word, size, color, rect.width, topleft=(x, y))
            x = word_rect.right + round(0.6 * size)

    def draw_button(self, rect: Rect, label: str, action: Action | None, is_selected: bool) -> None:
        """A button without an `action` is disabled."""
        fill = ACCENT_COLOR if is_selected else BUTTON_COLOR
        if action:
            self.hit_regions.append((rect, action))
            fill = blend_colors(fill, WHITE, 0.12) if rect.collidepoint(self.pointer) else fill
        self.draw_box(rect, fill, self.to_pixels(7))
        color = get_text_color(fill) if action else blend_colors(MUTED_COLOR, fill, 0.45)
        max_width = rect.width - self.to_pixels(8)
        self.draw_text(label, self.to_pixels(14), color, max_width, center=rect.center)


@lru_cache(64)
def load_font(size: int) -> pygame.font.Font:
    return pygame.font.Font(pygame.font.get_default_font(), max(size, 4))


@lru_cache(512)
def _render_text(text: str, size: int, color: Color, max_width: int) -> Surface:
    if max_width and (width := load_font(size).size(text)[0]) > max_width:
        size = size * max_width // width
    return load_font(size).render(text, True, color)


def _create_supersampled_surface(size: tuple[int, int], color: Color) -> Surface:
    """pygame does not antialias these shapes, so they are drawn enlarged and then downscaled."""
    surface = Surface((size[0] * _SUPERSAMPLING, size[1] * _SUPERSAMPLING), pygame.SRCALPHA)
    surface.fill((*color, 0))  # otherwise the edges would blend with black
    return surface


@lru_cache(64)
def _render_box(size: tuple[int, int], color: Color, alpha: int, radius: int, line: int) -> Surface:
    surface = _create_supersampled_surface(size, color)
    line, radius = line * _SUPERSAMPLING, radius * _SUPERSAMPLING
    pygame.draw.rect(surface, (*color, alpha), surface.get_rect(), line, radius)
    return pygame.transform.smoothscale(surface, size)


@lru_cache(64)
def _render_polygon(
    vertices: tuple[Point, ...], hole: tuple[Point, ...], color: Color, alpha: int
) -> Surface:
    """The coordinates are those of the supersampled surface."""
    width, height = (
        int(max(values)) // _SUPERSAMPLING + 1 for values in zip(*vertices, strict=True)
    )
    surface = _create_supersampled_surface((width, height), color)
    pygame.draw.polygon(surface, (*color, alpha), vertices)
    if hole:
        pygame.draw.polygon(surface, (*color, 0), hole)
    return pygame.transform.smoothscale(surface, (width, height))


@lru_cache(64)
def _render_piece(output_size: int, piece: Piece) -> Surface:
    surface = _create_supersampled_surface((output_size, output_size), piece.color)
    rect = surface.get_rect()
    size, color, center = rect.width, piece.color, pygame.Vector2(rect.center)
    if piece.shape == "disc":
        pygame.draw.circle(surface, (*BLACK, 70), center + pygame.Vector2(0, size / 30), 0.4 * size)
        pygame.draw.circle(surface, blend_colors(color, BLACK, 0.18), center, 0.39 * size)
        pygame.draw.circle(surface, color, center, 0.365 * size)
        ring_color = blend_colors(color, get_text_color(color), 0.09)
        pygame.draw.circle(surface, ring_color, center, 0.27 * size, max(size // 45, 1))
    elif piece.shape in ("square", "tile"):
        pygame.draw.rect(surface, color, rect.scale_by(0.93), border_radius=size // 11)
        if piece.shape == "tile":
            _draw_label(surface, piece.mark, 0.38, get_text_color(color))
    elif piece.mark in ("O", "o") and not piece.emblem:
        pygame.draw.circle(surface, color, center, 0.3 * size, round(0.09 * size))
    elif piece.mark in ("X", "x") and not piece.emblem:
        for angle in (45, 135):
            offset = pygame.Vector2(0.29 * size, 0).rotate(angle)
            for step in range(-50, 51):  # circles, because pygame's lines have no round caps
                pygame.draw.circle(surface, color, center + offset * step / 50, 0.048 * size)
    else:
        _draw_label(surface, piece.mark, 0.62, color)
    if piece.emblem == "crown":
        crown_color = blend_colors(get_text_color(color), _CROWN_COLOR, 0.75)
        vertices = [center + size * pygame.Vector2(vertex) for vertex in _CROWN_VERTICES]
        pygame.draw.polygon(surface, crown_color, vertices)
    elif piece.emblem == "letter" and piece.shape != "mark":
        _draw_label(surface, piece.mark, 0.4, get_text_color(color))
    return pygame.transform.smoothscale(surface, (output_size, output_size))


def _draw_label(surface: Surface, text: str, scale: float, color: Color) -> None:
    label = _render_text(text, round(scale * surface.width), color, round(0.76 * surface.width))
    glyph_bounds = label.get_bounding_rect()
    surface.blit(label, glyph_bounds.move_to(center=surface.get_rect().center), glyph_bounds)
