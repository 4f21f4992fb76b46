"""The forward pass from the accumulators on. They hold int16 in play, and floats in training.

`one` is the accumulator value that stands for 1.
"""

from typing import Any, Final

from moveserver.evaluation.neural.architecture import Layout
from moveserver.native import Floats, lowest_bit, native
from moveserver.native.vectors import (
    LANES,
    Vector,
    find_nonzero_lanes,
    load_vector,
    maximum,
    minimum,
    sum_lanes,
    to_floats,
    widen,
)

_CELL_BITS: Final = 9
_CELL_MASK: Final = (1 << _CELL_BITS) - 1
FEATURE_BITS: Final = 2 * _CELL_BITS + 4


@native
def clip_units(units: Vector, one: int) -> Vector:
    return minimum(maximum(units, 0), one)


@native
def activate_pair(first: Vector, second: Vector, one: int) -> Vector:
    product = widen(clip_units(first, one)) * widen(clip_units(second, one))
    return to_floats(product) * (1 / (one * one))


@native
def compute_hidden(layout: Layout, parameters: Floats, bucket: int, inputs: Floats) -> Vector:
    """Return the hidden layer before its activation. Inputs that are 0 are skipped."""
    hidden = load_vector(parameters + (layout.hidden_biases + bucket * LANES))
    rows = parameters + (layout.hidden + bucket * layout.input_count * LANES)
    for start in range(0, layout.input_count, LANES):
        remaining = find_nonzero_lanes(load_vector(inputs + start))
        while remaining:
            index = start + lowest_bit(remaining)
            remaining &= remaining - 1
            hidden += load_vector(rows + index * LANES) * inputs[index]
    return hidden


@native
def compute_output(layout: Layout, parameters: Floats, bucket: int, hidden: Vector) -> float:
    row = load_vector(parameters + (layout.output + bucket * LANES))
    return sum_lanes(maximum(hidden, 0) * row) + parameters[layout.output_biases + bucket]


@native
def pack_feature(layout: Layout, source: int, target: int) -> int:
    """A move's feature is its two cells and its direction. A placement's cells are the same."""
    direction = layout.directions[source * layout.cell_count + target]
    return (direction << _CELL_BITS | source) << _CELL_BITS | target


@native
def unpack_feature(feature: int) -> tuple[int, int, int]:
    """Return the direction, the source and the target."""
    return feature >> 2 * _CELL_BITS, feature >> _CELL_BITS & _CELL_MASK, feature & _CELL_MASK


@native
def activate_cell(cell_units: Any, cell: int) -> Vector:
    return widen(maximum(load_vector(cell_units + cell * LANES), 0))


@native
def compute_logit(
    layout: Layout,
    parameters: Floats,
    inputs: Floats,
    cell_units: Any,
    cell_parameters: Any,
    one: int,
    feature: int,
) -> float:
    """`cell_parameters` are `parameters`, in the type and the scale of `cell_units`."""
    direction, source, target = unpack_feature(feature)
    row_index, pair_count = direction * layout.cell_count + target, layout.width >> 1
    logit = float(parameters[layout.move_biases + row_index])
    if pair_count:
        row = parameters + (layout.move_rows + row_index * pair_count)
        total = load_vector(row) * load_vector(inputs)
        for start in range(LANES, pair_count, LANES):
            total += load_vector(row + start) * load_vector(inputs + start)
        logit += sum_lanes(total)
    if layout.shape_count:
        rows = cell_parameters + direction * LANES
        products = activate_cell(cell_units, target) * widen(load_vector(rows + layout.target_rows))
        if direction:
            source_row = widen(load_vector(rows + layout.source_rows))
            products += activate_cell(cell_units, source) * source_row
        logit += sum_lanes(products) * (1 / (one * one))
    return logit
