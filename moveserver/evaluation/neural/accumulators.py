"""Incremental updates of the quantized accumulators.

Each turn keeps its last board, so an update needs only the cells that differ from it. The sums are
integers, so a value does not depend on the boards that were evaluated before.
"""

import numpy as np
from numpy.typing import NDArray

from moveserver.evaluation.cell_words import create_cell_fields, pop_changed_cell, write_cell_words
from moveserver.evaluation.evaluator import EvaluatorContext
from moveserver.evaluation.neural.architecture import (
    PAIR_WIDTH,
    QUANTIZATION_SCALE,
    TURNS,
    Architecture,
    Layout,
)
from moveserver.evaluation.neural.layers import activate_pair
from moveserver.game.base import SECOND
from moveserver.game.vtable import RulesVTable, get_turn
from moveserver.native import Bytes, Floats, Int16s, Int32s, Int64s, native, subroutine
from moveserver.native.lowering import WORD_BYTES
from moveserver.native.vectors import (
    LANES,
    allocate_aligned,
    load_vector,
    maximum,
    store_vector,
    to_floats,
    widen,
)


class Accumulators(EvaluatorContext):
    """One thread's state. Each array from `view_offsets` on has a part for each turn."""

    rules: RulesVTable
    layout: Layout
    quantized: Int16s
    parameters: Floats
    """The same values as floats."""
    inputs: Floats
    cells: Bytes
    cell_words: Int64s
    """An alias of `cells`."""
    word_count: int
    last_word_mask: int
    changed_rows: Int32s

    view_offsets: Int64s
    cell_maps: Int32s
    """From a cell of the game's board to that of the view."""
    boards: Int64s
    piece_counts: Int64s
    board_units: Int16s
    cell_units: Int16s
    pooled_units: Int32s
    indexes: Int32s


def reset_accumulators(
    context: Accumulators, architecture: Architecture, quantized: NDArray[np.int16]
) -> None:
    """Load the parameters, and make each turn's last board the empty one."""
    cell_count, views = architecture.cell_count, architecture.views
    word_count = -(-cell_count // WORD_BYTES)
    transforms = [(architecture.color_swap or 0) * (turn == SECOND) for turn in TURNS]
    cell_units = architecture.get_tensor(quantized, "cell_biases")[views]
    context.update(
        layout=architecture.layout,
        quantized=quantized,
        inputs=allocate_aligned(np.zeros(architecture.input_count, np.float32)),
        word_count=word_count,
        changed_rows=np.zeros(2 * cell_count, np.int32),
        view_offsets=np.array(views) * architecture.layout.view_size,
        cell_maps=np.array(list(map(architecture.permute_cells, transforms)), np.int32),
        boards=np.zeros((len(TURNS), word_count), np.int64),
        piece_counts=np.zeros(len(TURNS), np.int64),
        board_units=allocate_aligned(architecture.get_tensor(quantized, "board_biases")[views]),
        cell_units=allocate_aligned(cell_units),
        pooled_units=allocate_aligned(cell_units.clip(0).sum(axis=1, dtype=np.int32)),
        indexes=np.tile(architecture.pattern_tables.empty_indexes, len(TURNS)),
        **create_cell_fields(cell_count),
    )


@subroutine
def update_inputs(context: Accumulators, state: Int64s) -> None:
    """Bring the accumulators of the state's turn up to date, and write `inputs`."""
    layout, turn, rows = context.layout, get_turn(state), context.changed_rows
    board, width, max_code = (
        context.boards + turn * context.word_count,
        layout.width,
        layout.code_count - 1,
    )
    cell_map = context.cell_maps + turn * layout.cell_count
    quantized = context.quantized + context.view_offsets[turn]
    write_cell_words(context, state)
    row_count, piece_count = 0, context.piece_counts[turn]
    for word in range(context.word_count):
        old_word, new_word = board[word], context.cell_words[word]
        board[word], changed = new_word, old_word ^ new_word
        while changed:
            shift, changed = pop_changed_cell(changed)
            cell = cell_map[WORD_BYTES * word + (shift >> 3)]
            old = min(old_word >> shift & 0xFF, max_code)
            new = min(new_word >> shift & 0xFF, max_code)
            piece_count += (new != 0) - (old != 0)
            rows[row_count] = (cell * layout.code_count + old) * width
            rows[row_count + 1] = (cell * layout.code_count + new) * width
            row_count += 2
            if layout.shape_count:
                _update_cell_units(context, turn, quantized + layout.patterns, cell, new - old)
    context.piece_counts[turn] = piece_count

    units, inputs = context.board_units + turn * width, context.inputs
    for start in range(0, width, PAIR_WIDTH):
        first, second = load_vector(units + start), load_vector(units + (start + LANES))
        squares = quantized + (layout.squares + start)
        for index in range(0, row_count, 2):
            old_row, new_row = squares + rows[index], squares + rows[index + 1]
            first += load_vector(new_row) - load_vector(old_row)
            second += load_vector(new_row + LANES) - load_vector(old_row + LANES)
        store_vector(units + start, first)
        store_vector(units + (start + LANES), second)
        store_vector(inputs + (start >> 1), activate_pair(first, second, QUANTIZATION_SCALE))
    if layout.shape_count:
        pooled = to_floats(load_vector(context.pooled_units + turn * LANES))
        store_vector(inputs + (width >> 1), pooled * (layout.pooling_scale / QUANTIZATION_SCALE))


@native
def get_cell_units(context: Accumulators, turn: int) -> Int16s:
    return context.cell_units + turn * context.layout.cell_count * LANES


@native
def _update_cell_units(
    context: Accumulators, turn: int, patterns: Int16s, cell: int, delta: int
) -> None:
    """Add `delta` to the code of `cell`, in each placement that covers it."""
    layout, cell_units = context.layout, get_cell_units(context, turn)
    links, slots = layout.links, layout.slots
    indexes = context.indexes + turn * layout.cell_count * layout.shape_count
    pooled = load_vector(context.pooled_units + turn * LANES)
    for link in range(layout.link_offsets[cell], layout.link_offsets[cell + 1], 3):
        placement, units = links[link], cell_units + links[link + 1] * LANES
        old_index = indexes[placement]
        indexes[placement] = new_index = old_index + delta * links[link + 2]
        old = load_vector(units)
        new = old + load_vector(patterns + slots[new_index] * LANES)
        new -= load_vector(patterns + slots[old_index] * LANES)
        store_vector(units, new)
        pooled += widen(maximum(new, 0) - maximum(old, 0))
    store_vector(context.pooled_units + turn * LANES, pooled)
