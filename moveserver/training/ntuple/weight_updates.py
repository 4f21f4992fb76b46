"""Floating-point weights, and their gradient step.

Temporal coherence learning: each weight's learning rate is |sum of errors| / sum of |errors|. That
is near 1 while the errors have a consistent sign, and decays to 0 once they are only noise.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Final

import numpy as np
from numpy.typing import NDArray

from moveserver.evaluation.ntuple.accumulator import Accumulator, BoardLayout, SumFunction
from moveserver.evaluation.ntuple.network import EMPTY_SLOT, TURN_COUNT
from moveserver.native import Floats, Int32s, Int64s, native, prefetch

# The fields of a slot's record. The weights are apart, so that evaluation has fewer cache misses.
RECORD_SIZE: Final = 3
ERROR_SUM, ABS_ERROR_SUM, UPDATE_COUNT = range(RECORD_SIZE)

_BUCKET_COUNT: Final = 4096
_WARMUP_RATE: Final = 0.1

type ValueFunction = Callable[[TrainingContext, Int64s], float]
"""Returns a state's score, and leaves its indexes in the accumulator."""


class TrainingContext(Accumulator):
    weights: Floats
    records: Floats
    terms: Floats
    sums: Annotated[Floats, TURN_COUNT]
    slots: Int32s
    sliding_index_count: int
    sliding_slot_count: int
    is_warmup: int
    empty_indexes: Int32s
    active_slots: Int32s
    multiplicities: Annotated[Int32s, _BUCKET_COUNT]
    """The signed number of occurrences in `active_slots` of each slot, hashed by its low bits."""


def create_training_context(
    layout: BoardLayout, weights: NDArray[np.float32], records: NDArray[np.float32]
) -> TrainingContext:
    network = layout.network
    return layout.create_accumulator(
        TrainingContext,
        turn_stride=network.slot_count if network.patterns.by_side else 0,
        weights=weights,
        records=records,
        empty_indexes=layout.empty_indexes,
        active_slots=layout.empty_indexes.copy(),
        terms=np.zeros(TURN_COUNT * len(layout.empty_indexes), np.float32),
        slots=network.slots,
        sliding_index_count=network.sliding_index_count,
        sliding_slot_count=network.sliding_slot_count,
    )


def create_value_function(layout: BoardLayout) -> ValueFunction:
    get_weight = _get_weight if layout.network.sliding_slot_count else _get_fixed_weight
    return _add_bias(layout.create_sum_function(get_weight))


@cache
def _add_bias(sum_weights: SumFunction) -> ValueFunction:
    def compute_score(context: TrainingContext, state: Int64s) -> float:
        return context.bias + float(sum_weights(context, state))

    return compute_score


@native
def _get_slot(context: TrainingContext, index: int) -> int:
    fixed_index = index - context.sliding_index_count
    return context.slots[index] if fixed_index < 0 else context.sliding_slot_count + fixed_index


@native
def _get_row(context: TrainingContext, turn: int, slot: int) -> int:
    return turn * context.turn_stride + slot


@native
def _get_weight(context: TrainingContext, turn: int, index: int) -> float:
    slot = _get_slot(context, index)
    weight = context.weights[_get_row(context, turn, abs(slot))]
    return -weight if slot < 0 else weight


@native
def _get_fixed_weight(context: TrainingContext, turn: int, index: int) -> float:
    return context.weights[_get_row(context, turn, index)]


@native
def refresh_accumulator(context: TrainingContext, turn: int) -> float:
    """Recompute and return the score of `turn`'s last board, after the weights have changed."""
    count, total = context.placement_count, 0.0
    indexes, terms = context.indexes + turn * count, context.terms + turn * count
    for index in range(count):
        terms[index] = _get_weight(context, turn, max(indexes[index], context.min_indexes[index]))
        total += terms[index]
    context.sums[turn] = total
    return context.bias + total


@native
def reset_accumulator(context: TrainingContext) -> None:
    """Clear the cached boards, so that rounding errors do not accumulate across games."""
    for turn in range(TURN_COUNT):
        for index in range(context.placement_count):
            context.indexes[turn * context.placement_count + index] = context.empty_indexes[index]
        for word in range(context.word_count):
            context.boards[turn * context.word_count + word] = 0
        refresh_accumulator(context, turn)


@native
def update_weights(context: TrainingContext, turn: int, error: float, rate: float) -> float:
    """Change the score of `turn`'s last board by up to `rate * error`, and return the change."""
    indexes, slots = context.indexes + turn * context.placement_count, context.active_slots
    empty_slot = EMPTY_SLOT if context.sliding_slot_count else -1
    count = squared_norm = 0
    for index in range(context.placement_count):
        slots[count] = slot = _get_slot(context, max(indexes[index], context.min_indexes[index]))
        count += slot != empty_slot
        prefetch(context.records + RECORD_SIZE * _get_row(context, turn, abs(slot)))
    # Normalize by the gradient's squared norm: a weight that occurs n times contributes n².
    for index in range(count):
        slot = slots[index]
        bucket, sign = abs(slot) & (_BUCKET_COUNT - 1), -1 if slot < 0 else 1
        squared_norm += 2 * sign * context.multiplicities[bucket] + 1
        context.multiplicities[bucket] += sign
    step, score_delta = rate * error / max(squared_norm, count), 0.0
    for index in range(count):
        slot = slots[index]
        bucket, sign = abs(slot) & (_BUCKET_COUNT - 1), -1 if slot < 0 else 1
        context.multiplicities[bucket] = 0
        row = _get_row(context, turn, abs(slot))
        record = context.records + RECORD_SIZE * row
        delta = step * (_WARMUP_RATE if context.is_warmup else _adapt_rate(record, sign * error))
        context.weights[row] += sign * delta
        record[UPDATE_COUNT] += 1
        score_delta += delta
    return score_delta


@native
def _adapt_rate(record: Floats, error: float) -> float:
    """Return the temporal coherence of the previous errors, and record `error`."""
    error_sum, abs_error_sum = record[ERROR_SUM], record[ABS_ERROR_SUM]
    record[ERROR_SUM], record[ABS_ERROR_SUM] = error_sum + error, abs_error_sum + abs(error)
    # Threads update records without locks (Hogwild), so the two sums may be inconsistent.
    return abs(error_sum) / abs_error_sum if abs_error_sum > abs(error_sum) else 1.0
