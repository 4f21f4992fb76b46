"""Backpropagation for one sample, under a random symmetry. Both losses are cross-entropies."""

import math
from typing import Annotated, Final

from moveserver.evaluation.neural.architecture import PAIR_WIDTH, Layout
from moveserver.evaluation.neural.layers import (
    activate_cell,
    activate_pair,
    clip_units,
    compute_hidden,
    compute_logit,
    compute_output,
    pack_feature,
    unpack_feature,
)
from moveserver.evaluation.neural.patterns import EMPTY_SLOT
from moveserver.native import Bytes, Floats, Int32s, Struct, lowest_bit, native, subroutine
from moveserver.native.vectors import (
    LANES,
    Vector,
    find_nonzero_lanes,
    load_vector,
    mask_by_sign,
    maximum,
    store_vector,
    sum_lanes,
)
from moveserver.training.neural import samples

POLICY_WEIGHT: Final = 0.3
"""The weight of the policy's loss, relative to the value's."""


class Backpropagation(Struct):
    """One thread's buffers. Each `_gradients` array is the loss's derivative by its namesake."""

    layout: Layout
    parameters: Floats
    gradients: Floats
    square_rows: Int32s
    slots: Int32s
    """The pattern index of each placement, and then its slot."""
    board_units: Floats
    cell_units: Floats
    cell_gradients: Floats
    """The policy's part. It is 0 between samples."""
    inputs: Floats
    input_gradients: Floats
    features: Annotated[Int32s, samples.CANDIDATE_COUNT]
    probabilities: Annotated[Floats, samples.CANDIDATE_COUNT]


@native
def add_gradient(work: Backpropagation, row: Int32s, cells: Bytes, permutation: Int32s) -> float:
    """Add a sample's gradient to `gradients`, and return the error of its value."""
    layout, offset = work.layout, row[samples.VIEW] * work.layout.view_size
    parameters, gradients = work.parameters + offset, work.gradients + offset
    piece_count = _compute_inputs(work, parameters, cells, permutation)
    target = row[samples.TARGET] / samples.TARGET_SCALE
    error = _backpropagate_value(work, parameters, gradients, layout.buckets[piece_count], target)
    if row[samples.MOVE_COUNT] > 1:
        for index in range(row[samples.MOVE_COUNT]):
            _, source, target_cell = unpack_feature(row[samples.FEATURES + index])
            work.features[index] = pack_feature(
                layout, permutation[source], permutation[target_cell]
            )
        _backpropagate_policy(work, parameters, gradients, row[samples.MOVE_COUNT])
    _backpropagate_inputs(work, gradients, piece_count)
    return error


@native
def _add_vector(pointer: Floats, vector: Vector) -> None:
    store_vector(pointer, load_vector(pointer) + vector)


@subroutine
def _compute_inputs(
    work: Backpropagation, parameters: Floats, cells: Bytes, permutation: Int32s
) -> int:
    """Compute the accumulators from scratch, and return the number of occupied cells."""
    layout, rows, slots, piece_count = work.layout, work.square_rows, work.slots, 0
    shape_count, links, empty_indexes = layout.shape_count, layout.links, layout.empty_indexes
    for placement in range(layout.cell_count * shape_count):
        slots[placement] = empty_indexes[placement]
    for original_cell in range(layout.cell_count):
        code, cell = cells[original_cell], permutation[original_cell]
        if code:
            rows[piece_count] = layout.squares + (cell * layout.code_count + code) * layout.width
            piece_count += 1
            for link in range(layout.link_offsets[cell], layout.link_offsets[cell + 1], 3):
                slots[links[link]] += code * links[link + 2]

    for start in range(0, layout.width, PAIR_WIDTH):
        block = parameters + start
        first = load_vector(block + layout.board_biases)
        second = load_vector(block + (layout.board_biases + LANES))
        for index in range(piece_count):
            first += load_vector(block + rows[index])
            second += load_vector(block + (rows[index] + LANES))
        store_vector(work.board_units + start, first)
        store_vector(work.board_units + (start + LANES), second)
        store_vector(work.inputs + (start >> 1), activate_pair(first, second, 1))

    if shape_count:
        pooled, patterns = load_vector(work.inputs) * 0, parameters + layout.patterns
        for cell in range(layout.cell_count):
            units = load_vector(parameters + (layout.cell_biases + cell * LANES))
            for placement in range(cell * shape_count, (cell + 1) * shape_count):
                slots[placement] = slot = layout.slots[slots[placement]]
                units += load_vector(patterns + slot * LANES)
            store_vector(work.cell_units + cell * LANES, units)
            pooled += maximum(units, 0)
        store_vector(work.inputs + (layout.width >> 1), pooled * layout.pooling_scale)
    return piece_count


@subroutine
def _backpropagate_value(
    work: Backpropagation, parameters: Floats, gradients: Floats, bucket: int, target: float
) -> float:
    """An input that is 0 passes no gradient on, so it is skipped."""
    layout, inputs = work.layout, work.inputs
    hidden = compute_hidden(layout, parameters, bucket, inputs)
    error = math.tanh(compute_output(layout, parameters, bucket, hidden)) - target
    output = layout.output + bucket * LANES
    gradients[layout.output_biases + bucket] += error
    _add_vector(gradients + output, maximum(hidden, 0) * error)
    hidden_gradients = mask_by_sign(load_vector(parameters + output) * error, hidden)
    _add_vector(gradients + (layout.hidden_biases + bucket * LANES), hidden_gradients)
    for start in range(0, layout.input_count, LANES):
        remaining = find_nonzero_lanes(load_vector(inputs + start))
        store_vector(work.input_gradients + start, hidden * 0)
        while remaining:
            index = start + lowest_bit(remaining)
            remaining &= remaining - 1
            row = layout.hidden + (bucket * layout.input_count + index) * LANES
            _add_vector(gradients + row, hidden_gradients * inputs[index])
            work.input_gradients[index] = sum_lanes(
                load_vector(parameters + row) * hidden_gradients
            )
    return error


@subroutine
def _backpropagate_policy(
    work: Backpropagation, parameters: Floats, gradients: Floats, move_count: int
) -> None:
    layout, probabilities, inputs = work.layout, work.probabilities, work.inputs
    max_logit, total, pair_count = -math.inf, 0.0, layout.width >> 1
    for index in range(move_count):
        logit = compute_logit(
            layout, parameters, inputs, work.cell_units, parameters, 1, work.features[index]
        )
        probabilities[index], max_logit = logit, max(max_logit, logit)
    for index in range(move_count):
        probabilities[index] = math.exp(max(probabilities[index] - max_logit, -20.0))
        total += probabilities[index]
    for index in range(move_count):
        error = POLICY_WEIGHT * (probabilities[index] / total - (index == 0))
        direction, source, target = unpack_feature(work.features[index])
        row_index = direction * layout.cell_count + target
        gradients[layout.move_biases + row_index] += error
        for start in range(0, pair_count, LANES):
            row = layout.move_rows + row_index * pair_count + start
            _add_vector(gradients + row, load_vector(inputs + start) * error)
            _add_vector(work.input_gradients + start, load_vector(parameters + row) * error)
        for end in range((1 + (direction != 0)) if layout.shape_count else 0):
            cell = source if end else target
            row = (layout.source_rows if end else layout.target_rows) + direction * LANES
            _add_vector(gradients + row, activate_cell(work.cell_units, cell) * error)
            _add_vector(work.cell_gradients + cell * LANES, load_vector(parameters + row) * error)


@subroutine
def _backpropagate_inputs(work: Backpropagation, gradients: Floats, piece_count: int) -> None:
    layout, rows, slots = work.layout, work.square_rows, work.slots
    for start in range(0, layout.width, PAIR_WIDTH):
        first = clip_units(load_vector(work.board_units + start), 1)
        second = clip_units(load_vector(work.board_units + (start + LANES)), 1)
        product_gradients = load_vector(work.input_gradients + (start >> 1))
        first_gradients = mask_by_sign(product_gradients * second, first - first * first)
        second_gradients = mask_by_sign(product_gradients * first, second - second * second)
        for index in range(-1, piece_count):
            row = gradients + (start + (rows[index] if index >= 0 else layout.board_biases))
            _add_vector(row, first_gradients)
            _add_vector(row + LANES, second_gradients)

    if layout.shape_count:
        shape_count, patterns = layout.shape_count, gradients + layout.patterns
        pooled_gradients = load_vector(work.input_gradients + (layout.width >> 1))
        pooled_gradients *= layout.pooling_scale
        for cell in range(layout.cell_count):
            unit_gradients = load_vector(work.cell_gradients + cell * LANES) + pooled_gradients
            unit_gradients = mask_by_sign(
                unit_gradients, load_vector(work.cell_units + cell * LANES)
            )
            store_vector(work.cell_gradients + cell * LANES, pooled_gradients * 0)
            _add_vector(gradients + (layout.cell_biases + cell * LANES), unit_gradients)
            for placement in range(cell * shape_count, (cell + 1) * shape_count):
                if slots[placement] != EMPTY_SLOT:
                    _add_vector(patterns + slots[placement] * LANES, unit_gradients)
