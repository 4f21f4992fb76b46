"""The structure of a network, and the layout of its parameters in one flat array.

A board has two kinds of accumulator, both sums of rows of parameters:

- The board accumulator has a row for each occupied cell and its code. Its units are clipped to
  [0, 1] and multiplied in pairs.
- Each cell's accumulator has a row for the contents of each shape around the cell. Its rectified
  units are summed over the board.

Those are the inputs of a hidden layer and the value, with one bucket of parameters for each game
phase. The policy is linear in the same units.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Final

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from moveserver.errors import MoveserverError
from moveserver.evaluation.neural.patterns import PatternTables
from moveserver.game.base import CHANCE, FIRST, SECOND
from moveserver.game.grid import MAX_CELLS, check_size
from moveserver.game.shapes import DIHEDRAL_GROUP
from moveserver.native import Bytes, Int32s, Struct
from moveserver.native.vectors import LANES

QUANTIZATION_SCALE: Final = 512
"""A stored parameter is an int16 in units of the inverse of this."""
PAIR_WIDTH: Final = 2 * LANES
DIRECTION_COUNT: Final = 9
"""The signs of a move's steps in rows and in columns."""
TURNS: Final = (FIRST, SECOND, CHANCE)
MAX_WIDTH: Final = 2048
MAX_CODES: Final = 64
_MAX_PARAMETERS: Final = 1 << 26

type _Transform = Annotated[int, Meta(ge=0, lt=len(DIHEDRAL_GROUP))]


class Layout(Struct):
    """The sizes of a network, and each tensor's offset in the parameters of a view."""

    cell_count: int
    code_count: int
    width: int
    input_count: int
    shape_count: int
    view_size: int
    pooling_scale: float
    buckets: Bytes
    """By the number of occupied cells."""
    directions: Bytes
    """By a move's source and target."""
    slots: Int32s
    link_offsets: Int32s
    links: Int32s
    empty_indexes: Int32s
    """See `PatternTables`."""

    squares: int
    board_biases: int
    patterns: int
    cell_biases: int
    hidden: int
    hidden_biases: int
    output: int
    output_biases: int
    move_rows: int
    move_biases: int
    target_rows: int
    source_rows: int


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The field names are keys of the file format."""

    columns: int
    rows: int
    codes: Annotated[int, Meta(ge=1, le=MAX_CODES)]
    """Higher codes of `cells` are clamped."""
    width: Annotated[int, Meta(ge=0, le=MAX_WIDTH, multiple_of=PAIR_WIDTH)]
    """The units of the board accumulator."""
    shapes: Annotated[tuple[str, ...], Meta(max_length=8)]
    """The anchored shapes of the cell accumulators."""
    bucket_starts: Annotated[tuple[int, ...], Meta(max_length=MAX_CELLS // 2)]
    """The numbers of occupied cells at which the next bucket starts."""
    symmetries: Annotated[tuple[_Transform, ...], Meta(min_length=1, max_length=8)]
    """The transforms that preserve the rules, as indexes of `DIHEDRAL_GROUP`."""
    color_swap: _Transform | None
    """The transform that preserves them with the colors swapped. Both sides then share a view."""
    has_chance: bool
    has_policy: bool
    margin_scale: Annotated[float, Meta(ge=0, le=1e9)]
    """The margin that an output of 1 stands for, or 0 in a win-or-loss game."""

    def __post_init__(self) -> None:
        check_size(self.columns, self.rows)
        transforms = [DIHEDRAL_GROUP[index] for index in (*self.symmetries, self.color_swap or 0)]
        if self.columns != self.rows and any(each.transpose for each in transforms):
            raise MoveserverError(f"a {self.columns}x{self.rows} board cannot be transposed")
        if (count := self.parameter_count) > _MAX_PARAMETERS:
            raise MoveserverError(f"expected at most {_MAX_PARAMETERS:,} weights, found {count:,}")

    @property
    def cell_count(self) -> int:
        return self.columns * self.rows

    @property
    def input_count(self) -> int:
        return self.width // 2 + (LANES if self.shapes else 0)

    @property
    def views(self) -> list[int]:
        """For each turn, the index of its set of parameters."""
        second = int(self.color_swap is None)
        return [0, second, second + 1 if self.has_chance else 0]

    @property
    def parameter_count(self) -> int:
        return (max(self.views) + 1) * self._offsets["view_size"]

    @cached_property
    def pattern_tables(self) -> PatternTables:
        transforms = [DIHEDRAL_GROUP[index] for index in self.symmetries]
        return PatternTables(self.shapes, self.codes, transforms, self.rows, self.columns)

    @cached_property
    def tensor_shapes(self) -> dict[str, tuple[int, ...]]:
        cells, buckets = self.cell_count, len(self.bucket_starts) + 1
        channels, directions = LANES if self.shapes else 0, DIRECTION_COUNT * self.has_policy
        return {
            "squares": (cells, self.codes, self.width),
            "board_biases": (self.width,),
            "patterns": (self.pattern_tables.slot_count, channels),
            "cell_biases": (cells, channels),
            "hidden": (buckets, self.input_count, LANES),
            "hidden_biases": (buckets, LANES),
            "output": (buckets, LANES),
            "output_biases": (buckets,),
            "move_rows": (directions, cells, self.width // 2),
            "move_biases": (directions, cells),
            "target_rows": (directions, channels),
            "source_rows": (directions, channels),
        }

    def get_tensor[T: np.generic](self, parameters: NDArray[T], name: str) -> NDArray[T]:
        """Return a writable tensor, with the view as its first axis."""
        shape, start = self.tensor_shapes[name], self._offsets[name]
        by_view = parameters.reshape(max(self.views) + 1, -1)[:, start : start + math.prod(shape)]
        return by_view.reshape(len(by_view), *shape)

    def permute_cells(self, transform_index: int) -> list[int]:
        return DIHEDRAL_GROUP[transform_index].permute_cells(self.rows, self.columns)

    @cached_property
    def layout(self) -> Layout:
        tables, counts = self.pattern_tables, np.arange(self.cell_count + 1)
        rows, columns = np.divmod(counts[:-1], self.columns)
        row_signs, column_signs = (np.sign(each - each[:, None]) % 3 for each in (rows, columns))
        return Layout(
            cell_count=self.cell_count,
            code_count=self.codes,
            width=self.width,
            input_count=self.input_count,
            shape_count=len(self.shapes),
            pooling_scale=1 / math.sqrt(self.cell_count),
            buckets=np.searchsorted(sorted(self.bucket_starts), counts, "right").astype(np.uint8),
            directions=(3 * row_signs + column_signs).astype(np.uint8),
            slots=tables.slots,
            link_offsets=tables.link_offsets,
            links=tables.links,
            empty_indexes=tables.empty_indexes,
            **self._offsets,
        )

    @cached_property
    def _offsets(self) -> dict[str, int]:
        offsets, end = {}, 0
        for name, shape in self.tensor_shapes.items():
            offsets[name] = end
            end += math.ceil(math.prod(shape) / LANES) * LANES
        return offsets | {"view_size": end}
