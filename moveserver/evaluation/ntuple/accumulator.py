"""Compiled summation of a board's weights. Inference and training differ only in the weight type.

Incremental update: a move usually changes few cells, so an accumulator caches each turn's last
board and adjusts its sum. A solo game with only fixed shapes gets an unrolled full refresh instead.
"""

from collections.abc import Callable
from functools import cache
from math import ceil
from typing import Any, Final

import numpy as np

from moveserver.errors import MoveserverError
from moveserver.evaluation.cell_words import create_cell_fields, pop_changed_cell, write_cell_words
from moveserver.evaluation.ntuple.network import TURN_COUNT, NTupleNetwork
from moveserver.evaluation.ntuple.relative_codes import create_relative_writer
from moveserver.game.base import Scoring
from moveserver.game.binding.base import Binding
from moveserver.game.bitboard import StonesGame, stone_cells
from moveserver.game.grid import AnyGridGame
from moveserver.game.patterns import MAX_RELATIVE_CODES
from moveserver.game.vtable import RulesVTable, State, get_turn
from moveserver.native import Bytes, Int32s, Int64s, Struct, lowest_bit, native
from moveserver.native.unrolled import WeightedSum, create_unrolled_sums

_WORD_BYTES: Final = 8
_STONES_OFFSET: Final = len(bytes(State())) // _WORD_BYTES

type WeightGetter = Callable[[Any, int, int], Any]
"""A `native` function of (accumulator, turn, index)."""
type SumFunction = Callable[[Any, Int64s], Any]
"""A `native` function of (accumulator, nonterminal state)."""
type CellWriter = Callable[[Any, Int64s], None]
"""A `native` function of (accumulator, state), which fills the accumulator's `cells`."""


class Accumulator(Struct):
    """One thread's state. A subclass adds each turn's active weights, `terms`, and their `sums`."""

    rules: RulesVTable
    bias: float
    turn_stride: int
    """The distance between the tables of consecutive turns: 0 if they are shared."""
    placement_count: int
    indexes: Int32s
    """For each turn, the index of each placement on its last board."""
    min_indexes: Int32s
    dirty_placements: Int32s
    word_count: int
    boards: Int64s
    """For each turn, its last board: `word_count` words of cells, or of the two bitboards."""
    cells: Bytes
    cell_words: Int64s
    """An alias of `cells`."""
    last_word_mask: int
    max_code: int
    mapped_code_set: int
    code_map: Bytes
    """With `Patterns.relative`: the relative code of each code of `mapped_code_set`."""
    link_offsets: Int32s
    links: Int32s
    """Adjacency lists by cell or bit, of pairs: (covering placement, power of the cell's digit)."""


class BoardLayout:
    """The placements of a network on the board of one game."""

    def __init__(self, network: NTupleNetwork, binding: Binding) -> None:
        game: AnyGridGame = binding.game  # type: ignore[assignment]
        for name in ("horizon", "pessimism"):
            if getattr(network.patterns, name) and game.scoring is not Scoring.SOLO:
                raise MoveserverError(f"{name} requires a solo game")
        self.network, self._rules = network, binding.rules
        self._placements = network.list_placements(game.rows, game.columns)
        self._is_unrolled = game.scoring is Scoring.SOLO and not network.patterns.sliding
        self._cell_count = game.rows * game.columns
        sites = np.arange(self._cell_count)  # each cell's byte index, or its bit index
        self._write_cells = _select_cell_writer(network.patterns.relative, game)
        self._word_count = ceil(len(sites) / _WORD_BYTES)
        self._update = _create_cell_update(self._write_cells)
        allows_bits = network.radix > 2 and not (self._is_unrolled or network.patterns.relative)
        if allows_bits and isinstance(game, StonesGame) and game.compiled.cells is stone_cells:
            sites += sites // game.columns
            self._word_count, self._update = 2 * game.width, _update_from_bitboards
        links = [
            (sites[cell], placement, power)
            for placement, (_, digits) in enumerate(self._placements)
            for cell, power in digits
        ]
        table = np.array(links, np.int32).reshape(-1, 3)
        table = table[table[:, 0].argsort(kind="stable")]
        self._link_offsets = 2 * table[:, 0].searchsorted(np.arange(sites[-1] + 2))
        self.links = table[:, 1:].ravel()
        self.empty_indexes = np.array([offset for offset, _ in self._placements], np.int32)

    def create_sum_function(self, get_weight: WeightGetter) -> SumFunction:
        if self._is_unrolled:
            max_code = self.network.radix - 1
            return _create_full_refresh(get_weight, self._write_cells, self._placements, max_code)
        return _create_incremental_update(get_weight, self._update)

    def create_accumulator[T: Accumulator](self, subclass: type[T], **fields: object) -> T:
        """Return an accumulator whose cached boards are empty. `fields` are the subclass's."""
        return subclass(
            rules=self._rules,
            bias=self.network.patterns.optimism,
            placement_count=len(self.empty_indexes),
            indexes=np.tile(self.empty_indexes, TURN_COUNT),
            min_indexes=np.fromiter(map(self.network.get_min_index, self.empty_indexes), np.int32),
            dirty_placements=np.zeros(len(self.links), np.int32),
            word_count=self._word_count,
            boards=np.zeros(TURN_COUNT * self._word_count, np.int64),
            max_code=self.network.radix - 1,
            code_map=np.arange(MAX_RELATIVE_CODES, dtype=np.uint8),
            link_offsets=self._link_offsets.astype(np.int32),
            links=self.links,
            **create_cell_fields(self._cell_count),
            **fields,
        )


def _select_cell_writer(relative: int, game: AnyGridGame) -> CellWriter:
    if not relative:
        return write_cell_words
    if len(game.marks) > MAX_RELATIVE_CODES:
        raise MoveserverError(
            f"relative requires at most {MAX_RELATIVE_CODES} marks, not {len(game.marks)}"
        )
    return create_relative_writer(relative, game.rows * game.columns)


@cache
def _create_full_refresh(
    get_weight: WeightGetter,
    write_cells: CellWriter,
    placements: tuple[WeightedSum, ...],
    max_code: int,
) -> SumFunction:
    write_indexes, placement_count = create_unrolled_sums(placements, max_code), len(placements)

    @native
    def sum_weights(context: Any, state: Int64s) -> Any:
        turn = get_turn(state)
        indexes = context.indexes + turn * placement_count
        write_cells(context, state)
        write_indexes(context.cells, indexes)
        total = get_weight(context, turn, indexes[0])
        for placement in range(1, placement_count):
            total += get_weight(context, turn, indexes[placement])
        return total

    return sum_weights


@cache
def _create_incremental_update(get_weight: WeightGetter, update_indexes: Any) -> SumFunction:
    @native
    def sum_weights(context: Any, state: Int64s) -> Any:
        turn, count = get_turn(state), context.placement_count
        indexes, terms = context.indexes + turn * count, context.terms + turn * count
        dirty_placements, min_indexes = context.dirty_placements, context.min_indexes
        dirty_count = update_indexes(context, state)
        total = context.sums[turn]
        for dirty_index in range(dirty_count):
            placement = dirty_placements[dirty_index]
            term = get_weight(context, turn, max(indexes[placement], min_indexes[placement]))
            total += term - terms[placement]
            terms[placement] = term
        context.sums[turn] = total
        return total

    return sum_weights


@native
def _update_cell(context: Accumulator, turn: int, site: int, delta: int, dirty_count: int) -> int:
    """Add `delta` to the code at `site`, mark its placements dirty, and return the new count."""
    indexes, dirty = context.indexes + turn * context.placement_count, context.dirty_placements
    links, link, end = context.links, context.link_offsets[site], context.link_offsets[site + 1]
    while link < end:
        placement = links[link]
        indexes[placement] += delta * links[link + 1]
        dirty[dirty_count] = placement
        link, dirty_count = link + 2, dirty_count + 1
    return dirty_count


@cache
def _create_cell_update(write_cells: CellWriter) -> Callable[[Accumulator, Int64s], int]:
    @native
    def update_from_cells(context: Accumulator, state: Int64s) -> int:
        turn, max_code, dirty_count = get_turn(state), context.max_code, 0
        board = context.boards + turn * context.word_count
        write_cells(context, state)
        for word in range(context.word_count):
            old, new = board[word], context.cell_words[word]
            board[word], changed = new, old ^ new
            while changed:
                shift, changed = pop_changed_cell(changed)
                delta = min(new >> shift & 0xFF, max_code) - min(old >> shift & 0xFF, max_code)
                dirty_count = _update_cell(
                    context, turn, 8 * word + (shift >> 3), delta, dirty_count
                )
        return dirty_count

    return update_from_cells


@native
def _update_from_bitboards(context: Accumulator, state: Int64s) -> int:
    turn, width, dirty_count = get_turn(state), context.word_count >> 1, 0
    board, stones = context.boards + turn * context.word_count, state + _STONES_OFFSET
    for word in range(width):
        mine, theirs = stones[word], stones[width + word]
        old_mine, old_theirs = board[word], board[width + word]
        board[word], board[width + word] = mine, theirs
        changed = mine ^ old_mine | theirs ^ old_theirs
        while changed:
            bit = lowest_bit(changed)
            changed &= changed - 1
            delta = _get_code(mine, theirs, bit) - _get_code(old_mine, old_theirs, bit)
            dirty_count = _update_cell(context, turn, 64 * word + bit, delta, dirty_count)
    return dirty_count


@native
def _get_code(mine: int, theirs: int, bit: int) -> int:
    return (mine >> bit & 1) + 2 * (theirs >> bit & 1)
