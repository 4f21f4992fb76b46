"""The lookup tables of the shapes around each cell.

A *placement* is a shape at one cell, without its squares that are off the board. Its *index* is its
table's offset plus the codes of its cells, read as digits. Placements that are reflections of each
other share a table, and indexes that are share a *slot*: one row of parameters.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain, product
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moveserver.errors import MoveserverError, quote
from moveserver.game.grid import Square
from moveserver.game.shapes import Shape, Transform

EMPTY_SLOT: Final = 0
"""The slot of every empty placement. Its row stays 0."""
MAX_TABLE_SIZE: Final = 20_000

type _Offsets = tuple[Square, ...]


class PatternTables:
    slots: NDArray[np.int32]
    empty_indexes: NDArray[np.int32]
    """For each cell and shape, the index of its placement on the empty board."""
    link_offsets: NDArray[np.int32]
    links: NDArray[np.int32]
    """Adjacency lists by cell, of triples: a covering placement, its anchor, the digit's power."""

    def __init__(
        self,
        diagrams: Sequence[str],
        radix: int,
        symmetries: Sequence[Transform],
        rows: int,
        columns: int,
    ) -> None:
        self._radix, self._symmetries, self.slot_count = radix, symmetries, EMPTY_SLOT + 1
        self._tables = [np.zeros(0, np.int32)]
        self._table_offsets: dict[_Offsets, int] = {}
        shapes, find_table = list(map(self._parse_shape, diagrams)), cache(self._find_table)
        cells = {square: cell for cell, square in enumerate(product(range(rows), range(columns)))}
        links: list[list[int]] = [[] for _ in cells]
        empty_indexes: list[int] = []
        for ((row, column), anchor), shape in product(cells.items(), shapes):
            offsets = tuple((dr, dc) for dr, dc in shape if (row + dr, column + dc) in cells)
            table_offset, powers = find_table(offsets)
            for (dr, dc), power in zip(offsets, powers, strict=True):
                links[cells[row + dr, column + dc]] += len(empty_indexes), anchor, power
            empty_indexes.append(table_offset)
        self.slots = np.concatenate(self._tables, dtype=np.int32)
        self.empty_indexes = np.array(empty_indexes, np.int32)
        self.link_offsets = np.cumsum([0, *map(len, links)], dtype=np.int32)
        self.links = np.fromiter(chain.from_iterable(links), np.int32)

    def _parse_shape(self, diagram: str) -> list[Square]:
        shape = Shape.from_diagram(diagram)
        if not shape.is_anchored or self._radix ** len(shape.squares) > MAX_TABLE_SIZE:
            expected = f"an anchored shape with at most {MAX_TABLE_SIZE:,} entries"
            raise MoveserverError(f"expected {expected}, found {quote(diagram)}")
        return shape.compute_image(Transform())

    def _find_table(self, offsets: _Offsets) -> tuple[int, list[int]]:
        """Return the table's offset, and the power of each square's digit."""
        images = [each.map_squares(offsets, 1, 1) for each in self._symmetries]
        key = tuple(min(map(sorted, images)))
        orders = [list(map(key.index, image)) for image in images if set(image) == set(key)]
        if key not in self._table_offsets:
            self._table_offsets[key] = sum(map(len, self._tables))
            self._tables.append(self._assign_slots(orders))
        return self._table_offsets[key], [self._radix**digit for digit in orders[0]]

    def _assign_slots(self, orders: list[list[int]]) -> NDArray[np.int32]:
        """`orders` are the equivalent ways to assign a digit to each square."""
        powers = self._radix ** np.array(orders)
        codes = np.arange(self._radix ** len(orders[0]))[:, None] // powers[0] % self._radix
        _, slots = np.unique((codes @ powers.T).min(axis=1), return_inverse=True)
        slots[slots > 0] += self.slot_count - 1
        self.slot_count = max(self.slot_count, int(slots.max()) + 1)
        return slots.astype(np.int32)
