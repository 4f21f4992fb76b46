"""Describe a move by the cells that it changes, so that a policy holds for any move encoding.

That takes playing the move. So a table, filled from random playouts, has the features of the moves
that change the same cells in every position.
"""

from typing import Annotated, Final

import numpy as np

from moveserver.evaluation.neural.accumulators import Accumulators
from moveserver.evaluation.neural.layers import FEATURE_BITS, pack_feature
from moveserver.game.binding.base import Binding
from moveserver.game.grid import MAX_CELLS, AnyGridGame
from moveserver.game.sampling import sample_uniform
from moveserver.game.vtable import CELLS_PADDING, get_turn, is_same_side, is_terminal
from moveserver.native import (
    Bytes,
    Int32s,
    Int64s,
    compile_entry_point,
    copy_words,
    native,
    subroutine,
)

_TABLE_BITS: Final = 14
_HASH_MULTIPLIER: Final = 0x1E37_79B9_7F4A_7C15
_FEATURE_MASK: Final = (1 << FEATURE_BITS) - 1
_NO_FEATURE: Final = -1
"""The entry of a slot whose moves disagree. An unused slot is 0."""
_SAMPLED_MOVES: Final = 60_000
_SAMPLING_RATE: Final = 8
"""The average number of moves that are sampled in a position."""


class FeatureExtractor(Accumulators):
    piece_types: int
    features: Int64s
    child: Int64s
    child_cells: Annotated[Bytes, MAX_CELLS + CELLS_PADDING]


def fill_feature_table(context: FeatureExtractor, binding: Binding) -> None:
    """The binding must be compiled: plain-Python move codes are not stable."""
    rules, game = binding.rules, binding.game
    states, moves = (
        np.zeros((2, rules.state_word_count), np.int64),
        np.empty(rules.max_moves, np.int32),
    )
    context.features = np.zeros(1 << _TABLE_BITS, np.int64)
    generator = np.zeros(1, np.int64)
    with binding.error_handler:
        binding.write_state(game.start(), states.ctypes.data)
        addresses = (each.ctypes.data for each in (states[0], states[1], moves, generator))
        compile_entry_point(_sample_features).call(context, *addresses)


def initialize_extractor(context: FeatureExtractor, binding: Binding) -> None:
    game: AnyGridGame = binding.game  # type: ignore[assignment]
    child = np.zeros(binding.rules.state_word_count, np.int64)
    context.update(piece_types=game.piece_types, child=child)


@native
def swap_color(code: int, piece_types: int) -> int:
    """Return the code of `cells` that the other side sees."""
    return (code - 1 ^ 1) + 1 if 0 < code <= 2 * piece_types else code


@native
def get_feature(context: FeatureExtractor, state: Int64s, move: int) -> int:
    """`context.cells` must be those of `state`."""
    key = _get_key(state, move)
    entry = context.features[_get_slot(key)]
    if entry >> FEATURE_BITS == key:
        return entry & _FEATURE_MASK
    return _compute_feature(context, state, move)


@native
def _get_key(state: Int64s, move: int) -> int:
    return 4 * move + get_turn(state) + 1


@native
def _get_slot(key: int) -> int:
    return key * _HASH_MULTIPLIER >> 64 - _TABLE_BITS & (1 << _TABLE_BITS) - 1


@subroutine
def _compute_feature(context: FeatureExtractor, state: Int64s, move: int) -> int:
    """The target is where a piece of the mover appears, and the source where one disappears.
    A move with neither is at a cell that it empties, or else at one that it changes."""
    rules, layout, child, types = context.rules, context.layout, context.child, context.piece_types
    rules.play(rules.setup, state, move, child)
    rules.cells(rules.setup, child, context.child_cells)
    source, target, target_rank, is_swapped = -1, 0, 0, not is_same_side(state, child)
    for cell in range(layout.cell_count):
        old, new = context.cells[cell], context.child_cells[cell]
        new = swap_color(new, types) if is_swapped else new
        if old != new:
            is_placed = new & 1 and new <= 2 * types
            rank = 3 + (old == 0) if is_placed else 1 + (new == 0)
            if rank > target_rank:
                target, target_rank = cell, rank
            if source < 0 and not is_placed and old & 1 and old <= 2 * types:
                source = cell
    cell_map = context.cell_maps + get_turn(state) * layout.cell_count
    return pack_feature(layout, cell_map[target if source < 0 else source], cell_map[target])


def _sample_features(
    context: FeatureExtractor, start: Int64s, state: Int64s, moves: Int32s, generator: Int64s
) -> None:
    rules, features, sampled_count = context.rules, context.features, 0
    copy_words(start, state, rules.state_word_count)
    while sampled_count < _SAMPLED_MOVES and not is_terminal(state):
        count = rules.moves(rules.setup, state, moves)
        rules.cells(rules.setup, state, context.cells)
        for _ in range(min(count, _SAMPLING_RATE)):
            move = moves[int(sample_uniform(generator) * count)]
            key = _get_key(state, move)
            entry, slot = (
                key << FEATURE_BITS | _compute_feature(context, state, move),
                _get_slot(key),
            )
            if features[slot] == 0:
                features[slot] = entry
            elif features[slot] >> FEATURE_BITS == key and features[slot] != entry:
                features[slot] = _NO_FEATURE
            sampled_count += 1
        next_state = start if is_terminal(context.child) else context.child
        copy_words(next_state, state, rules.state_word_count)
