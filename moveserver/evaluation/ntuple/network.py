"""The layout of an n-tuple network's lookup tables, and the placements of its shapes on a board.

An *index* is a table's offset plus the codes of a shape's cells, read as digits. A *slot* holds one
weight. The indexes of a sliding shape that are reflections of each other share a slot.
"""

from functools import cached_property, reduce
from itertools import accumulate, product
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moveserver.errors import MoveserverError, create_unknown_name_error, whole_number
from moveserver.game.grid import Square
from moveserver.game.patterns import Patterns
from moveserver.game.shapes import SYMMETRY_GROUPS, Shape, get_board_transforms
from moveserver.native.unrolled import WeightedSum

MAX_SHAPES: Final = 64
MAX_CODES: Final = 256
MAX_INDEXES: Final = 1 << 28
MAX_SLIDING_INDEXES: Final = 1 << 24
TURN_COUNT: Final = 3
"""FIRST, SECOND and CHANCE."""
EMPTY_SLOT: Final = 0
"""The slot of a sliding shape that is empty, or whose anchor is. Its weight stays 0, so that empty
regions do not change the value."""
_TEMPO: Final = 1
"""The index and slot of the bias weight: the value of being the side to move."""


class NTupleNetwork:
    """Independent of the board size. `patterns.codes` and `patterns.symmetry` must be set."""

    def __init__(self, patterns: Patterns) -> None:
        diagrams, sliding_count = patterns.sliding + patterns.fixed, len(patterns.sliding)
        if not 1 <= len(diagrams) <= MAX_SHAPES:
            raise MoveserverError(f"expected 1 to {MAX_SHAPES} shapes, found {len(diagrams)}")
        if any("@" in diagram for diagram in patterns.fixed):
            raise MoveserverError("only a sliding shape can have an anchor, @")
        if patterns.symmetry not in SYMMETRY_GROUPS:
            raise create_unknown_name_error("symmetry", str(patterns.symmetry), SYMMETRY_GROUPS)
        self.patterns, self._symmetry = patterns, str(patterns.symmetry)
        self.radix = whole_number("codes", patterns.codes, 3 if patterns.opposed else 2, MAX_CODES)
        self.side_count = TURN_COUNT if patterns.by_side else 1
        shapes = list(map(Shape.from_diagram, diagrams))
        sizes = [self.radix ** len(shape.squares) for shape in shapes]
        offsets = list(accumulate(sizes, initial=_TEMPO + 1 if sliding_count else 0))
        tables = list(zip(offsets, shapes, strict=False))
        self._sliding, self._fixed = dict(tables[:sliding_count]), dict(tables[sliding_count:])
        self.index_count, self.sliding_index_count = offsets[-1], offsets[sliding_count]
        for kind, count, limit in (
            ("table entries", self.side_count * self.index_count, MAX_INDEXES),
            ("sliding table entries", self.sliding_index_count, MAX_SLIDING_INDEXES),
        ):
            if count > limit:
                raise MoveserverError(f"expected at most {limit:,} {kind}, found {count:,}")

    @cached_property
    def slots(self) -> NDArray[np.int32]:
        """The slot of each sliding index, negative if the weight is negated (`opposed`)."""
        if not self._sliding:
            return np.zeros(0, np.int32)
        tables, last_slot = [np.array([EMPTY_SLOT, _TEMPO], np.int32)], _TEMPO
        codes = np.arange(self.radix, dtype=np.int32)
        for shape in self._sliding.values():
            canonical = self._canonicalize_indexes(shape, codes)
            signs = np.ones_like(canonical)
            if self.patterns.opposed:
                swapped = self._canonicalize_indexes(shape, np.r_[codes[[0, 2, 1]], codes[3:]])
                signs, canonical = np.sign(swapped - canonical), np.minimum(canonical, swapped)
            signs[: self._count_empty_indexes(shape)] = 0
            owns_slot = (canonical == np.arange(len(canonical), dtype=np.int32)) & (signs != 0)
            slots = last_slot + np.cumsum(owns_slot, dtype=np.int32)
            tables.append(signs * slots.take(canonical))
            last_slot = int(slots[-1])
        return np.concatenate(tables)

    @cached_property
    def sliding_slot_count(self) -> int:
        return int(self.slots.max(initial=-1)) + 1

    @property
    def slot_count(self) -> int:
        """For one side. The fixed tables follow the sliding ones, with a slot for every index."""
        return self.sliding_slot_count + self.index_count - self.sliding_index_count

    def list_placements(self, rows: int, columns: int) -> tuple[WeightedSum, ...]:
        """Return each active index of a board as a weighted sum of its cells in row-major order."""
        cells = {square: cell for cell, square in enumerate(product(range(rows), range(columns)))}

        def place_shape(offset: int, squares: list[Square]) -> WeightedSum:
            digits = zip(map(cells.get, squares), self._list_powers(squares), strict=True)
            return offset, tuple((cell, power) for cell, power in digits if cell is not None)

        placements = [place_shape(_TEMPO, [])] if self._sliding else []
        for offset, shape in self._sliding.items():
            for image, (top, left) in product(shape.list_orientations(self._symmetry), cells):
                squares = [(top + row, left + column) for row, column in image]
                if shape.is_anchored or all(map(cells.__contains__, squares)):
                    placements.append(place_shape(offset, squares))
        for offset, (squares, _) in self._fixed.items():
            if not all(map(cells.__contains__, squares)):
                raise MoveserverError(f"a fixed shape does not fit a {columns}x{rows} board")
            for each in get_board_transforms(self._symmetry, rows, columns):
                placements.append(place_shape(offset, each.map_squares(squares, rows, columns)))
        return tuple(placements)

    def get_min_index(self, offset: int) -> int:
        """Return a table's last empty index. Clamping to it keeps the others out of the cache."""
        shape = self._sliding.get(offset)
        return offset + self._count_empty_indexes(shape) - 1 if shape else offset

    def _list_powers(self, squares: list[Square]) -> list[int]:
        return [self.radix**exponent for exponent in reversed(range(len(squares)))]

    def _count_empty_indexes(self, shape: Shape) -> int:
        """Count the indexes that map to `EMPTY_SLOT`, which are the first of their table."""
        return self._list_powers(shape.squares)[0] if shape.is_anchored else 1

    def _canonicalize_indexes(self, shape: Shape, codes: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return each index's minimum over its reflections, with its digits mapped to `codes`."""
        powers = self._list_powers(shape.squares)

        def permute_digits(permutation: list[int]) -> NDArray[np.int32]:
            indexes = np.zeros(1, np.int32)
            for digit in reversed(permutation):
                indexes = np.add.outer(powers[digit] * codes, indexes).ravel()
            return indexes

        return reduce(np.minimum, map(permute_digits, shape.list_permutations(self._symmetry)))
