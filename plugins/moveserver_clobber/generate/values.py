"""Build the endgame database: `python -m moveserver_clobber.generate.values`."""

from collections.abc import Sequence
from functools import cache, reduce
from itertools import combinations
from operator import or_

import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from moveserver.compiled import mix
from moveserver_clobber import tables
from moveserver_clobber.generate import shapes
from moveserver_clobber.generate.forms import ZERO, Forms
from moveserver_clobber.generate.shapes import Graph, Shape, find_components, get_canonical_graph

type IntArray = NDArray[np.int64]

_KEY_MODULUS = 1 << 64
# Keys are additive for the sum of two components with at most these stone counts.
_SUMMAND_STONES = 7, 4


class ComponentTable:
    """Arrays for each graph, indexed by a coloring: bit v is set if vertex v is Left's."""

    def __init__(self) -> None:
        self.forms = Forms()
        self.values: dict[Graph, IntArray] = {}
        self.cores: dict[Graph, IntArray] = {}
        self.required: dict[Graph, IntArray] = {}

    def add_shape(self, shape: Shape) -> None:
        """Evaluate every coloring of `shape`. All smaller shapes must have been added."""
        graph, vertices = get_canonical_graph(shape)
        cells = [cell for _, cell in sorted(zip(vertices, shape, strict=True))]
        options = self._get_left_options(graph, cells)
        negative, values, required = self.forms.negative, [], []
        for left, swapped in zip(options, reversed(options), strict=True):
            value = self.forms.simplify_form(left, [negative[game] for game in swapped])
            values.append(value)
            pairs = [left[option] for option in self.forms.get_required_options(value, left)]
            required.append(reduce(or_, pairs, 0))
        self.values[graph], self.required[graph] = np.array(values), np.array(required)
        self.cores[graph] = self._find_cores(graph, cells)

    def _get_left_options(self, graph: Graph, cells: list[int]) -> list[dict[int, int]]:
        """For each coloring, map each Left option to the vertex mask of a move that reaches it."""
        colorings = np.arange(1 << len(graph))
        options: list[dict[int, int]] = [{} for _ in colorings]
        for source, targets in enumerate(graph):
            successors = [ZERO] * len(colorings)
            for part in find_components(set(cells) - {cells[source]}):
                values = self._get_part_values(cells, part).tolist()
                successors = list(map(self.forms.add_games, successors, values, strict=True))
            for target in targets:
                pair = 1 << source | 1 << target
                for coloring in colorings[colorings & pair == 1 << source].tolist():
                    options[coloring].setdefault(successors[coloring | pair], pair)
        return options

    def _get_part_values(self, cells: list[int], part: Sequence[int]) -> IntArray:
        """Return the value of the connected `part` under each coloring of `cells`."""
        colorings = np.arange(1 << len(cells))
        if len(part) == 1:
            return np.full_like(colorings, ZERO)
        graph, vertices = get_canonical_graph(shapes.normalize_shape(part))
        index = np.zeros_like(colorings)
        for cell, vertex in zip(part, vertices, strict=True):
            index |= (colorings >> cells.index(cell) & 1) << vertex
        return self.values[graph][index]

    def _find_cores(self, graph: Graph, cells: list[int]) -> IntArray:
        """Return the vertex mask of the smallest connected subgraph of equal value."""
        values = self.values[graph]
        cores = np.where(values == ZERO, 0, len(values) - 1)
        for size in range(len(cells) - 1, 1, -1):
            for part in combinations(sorted(cells), size):
                if len(next(find_components(part))) == size:
                    is_equal = (self._get_part_values(cells, part) == values) & (values != ZERO)
                    cores[is_equal] = sum(1 << cells.index(cell) for cell in part)
        return cores

    def list_values(self, max_stones: int) -> list[int]:
        """Return the distinct values, those of smaller components first."""
        arrays = [values for graph, values in self.values.items() if len(graph) <= max_stones]
        return list(dict.fromkeys(np.concatenate(arrays).tolist()))


def _compute_keys(table: ComponentTable, games: list[int], seed: int) -> IntArray:
    """Return additive hashes: equal key sums imply equal games, and the converse often holds."""
    forms = table.forms
    keys = {ZERO: 0, forms.nimbers[1]: _KEY_MODULUS // 2}
    summands, addends = (table.list_values(stones) for stones in _SUMMAND_STONES)
    for index, game in enumerate(games):
        key = keys.setdefault(game, mix(seed + index))
        keys.setdefault(forms.negative[game], -key)
        for addend in addends if index < len(summands) else ():
            if addend in keys:
                total = forms.add_games(game, addend)
                keys.setdefault(forms.negative[total], -keys.setdefault(total, key + keys[addend]))
    return np.array([keys[game] % _KEY_MODULUS for game in games], np.uint64).view(np.int64)


def _build_shape_slots(polyominoes: list[Shape], offsets: dict[Graph, int]) -> IntArray:
    slots = np.zeros((tables.SLOT_COUNT, 2), np.int64)
    for shape in polyominoes:
        graph, vertices = get_canonical_graph(shape)
        shape_hash = reduce(tables.update_hash, shape, 0)
        slot = tables.get_home_slot(shape_hash)
        while slots[slot, 0]:
            assert slots[slot, 0] != shape_hash, "shape hash collision"
            slot = (slot + 1) % tables.SLOT_COUNT
        numbering = sum(vertex << 4 * index for index, vertex in enumerate(vertices))
        slots[slot] = shape_hash, offsets[graph] << tables.OFFSET_SHIFT | numbering
    return slots


def build_table(max_stones: int = tables.MAX_STONES) -> dict[str, NDArray[np.integer]]:
    polyominoes = list(shapes.generate_polyominoes(max_stones))
    table = ComponentTable()
    forms = table.forms
    representatives = {get_canonical_graph(shape)[0]: shape for shape in polyominoes}
    for shape in track(representatives.values(), "Graphs"):
        table.add_shape(shape)

    games = table.list_values(max_stones)
    get_bounds = cache(lambda weight: (forms.get_floor(weight), forms.get_ceiling(weight)))
    bounds = [get_bounds(forms.get_atomic_weight(game)) for game in games]
    wins = [(not forms.is_at_most(game, ZERO), not forms.is_at_most(ZERO, game)) for game in games]
    classes, class_ids = np.unique(np.hstack([bounds, wins]), axis=0, return_inverse=True)
    value_ids = {game: index for index, game in enumerate(games)}
    values = np.array([value_ids[game] for game in np.concatenate([*table.values.values()])])
    entries = (
        values << tables.VALUE_SHIFT
        | class_ids[values] << tables.CLASS_SHIFT
        | np.concatenate(list(table.cores.values())) << tables.CORE_SHIFT
        | np.concatenate([required[::-1] for required in table.required.values()])
    )
    offsets = np.cumsum([0, *map(len, table.values.values())]).tolist()
    return {
        "shapes": _build_shape_slots(polyominoes, dict(zip(table.values, offsets, strict=False))),
        "entries": entries,
        "keys": _compute_keys(table, games, 0),
        "checks": _compute_keys(table, games, len(games)).astype(np.int16),
        "kinds": classes,
    }


if __name__ == "__main__":
    tables.save_arrays(tables.COMPONENTS_PATH, build_table())
