"""Derive default shapes, and the unset fields of `Patterns`, from a game's rules."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import product

from moveserver.errors import MoveserverError
from moveserver.evaluation.symmetry import is_invariant
from moveserver.game.base import Scoring
from moveserver.game.binding.factory import create_binding
from moveserver.game.grid import AnyGridGame, Square
from moveserver.game.patterns import Patterns, Symmetry
from moveserver.game.shapes import Shape, Transform, get_board_transforms
from moveserver.training.trainer import STATE_CACHE_BYTES

_MAX_CODES = 16
_MAX_TABLE_SIZE = 100_000
_MAX_BLOCK_AREA = 9
_MAX_LINE_LENGTH = 7


def create_default_patterns(game: AnyGridGame, symmetry: Symmetry | None) -> Patterns:
    """Return sliding lines, a sliding block, and a fixed block in each corner."""
    symmetry = symmetry or detect_symmetry(game)
    codes = min(len(game.marks), _MAX_CODES)
    area = max(cells for cells in range(1, _MAX_BLOCK_AREA + 1) if codes**cells <= _MAX_TABLE_SIZE)
    height = min(game.rows, math.isqrt(area))
    width = min(game.columns, area // height)
    block = ["#" * width] * height
    lengths = [min(side, area, _MAX_LINE_LENGTH) for side in (game.columns, game.rows)]
    lines = [["#" * lengths[0]], ["#"] * lengths[1]]
    for length in (min(lengths), min(lengths) - 2):
        diagonal = ["." * row + "#" for row in range(length)]
        lines += [diagonal, diagonal[::-1]] if length > 2 else []
    corners = product((0, game.rows - height), (0, game.columns - width))
    fixed = [["."] * top + ["." * left + row for row in block] for top, left in corners]
    transforms = get_board_transforms(symmetry, game.rows, game.columns)

    def list_board_images(shape: Shape) -> list[list[Square]]:
        return [each.map_squares(shape.squares, game.rows, game.columns) for each in transforms]

    is_solo = game.scoring is Scoring.SOLO
    return Patterns(
        sliding=_deduplicate_shapes([*lines, block], lambda each: each.list_orientations(symmetry)),
        fixed=_deduplicate_shapes(fixed, list_board_images),
        symmetry=symmetry,
        codes=codes,
        by_side=not is_solo,
        exploration=0 if is_solo and game.has_chance else Patterns.exploration,
    )


def _deduplicate_shapes(
    diagrams: list[list[str]], list_images: Callable[[Shape], list[list[Square]]]
) -> tuple[str, ...]:
    """Return the first diagram of each equivalence class."""
    by_orbit: dict[Hashable, str] = {}
    for diagram in map("/".join, diagrams):
        orbit = frozenset(map(frozenset, list_images(Shape.from_diagram(diagram))))
        by_orbit.setdefault(orbit, diagram)
    return tuple(by_orbit.values())


def fill_defaults(patterns: Patterns, game: AnyGridGame) -> Patterns:
    if patterns.opposed and game.piece_types > 1:
        raise MoveserverError("opposed=True needs a game with one piece type")
    return replace(
        patterns,
        codes=len(game.marks) if patterns.codes is None else patterns.codes,
        symmetry=patterns.symmetry or detect_symmetry(game),
        # A chance node's cells are from the first player's perspective, whoever moves next.
        by_side=patterns.by_side or (game.has_chance and game.scoring is not Scoring.SOLO),
    )


def detect_symmetry(game: AnyGridGame) -> Symmetry:
    """Return the largest symmetry group under which random playouts are invariant."""
    binding, start = create_binding(game, STATE_CACHE_BYTES), game.start()
    if not is_invariant(binding, Transform(mirror=True), start, False):
        return "none"
    if not is_invariant(binding, Transform(flip=True), start, False):
        return "mirror"
    is_square = game.rows == game.columns
    return (
        "all"
        if is_square and is_invariant(binding, Transform(transpose=True), start, False)
        else "flips"
    )
