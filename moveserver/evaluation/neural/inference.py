"""A network as an evaluator for the search."""

import math
from typing import Final, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from moveserver.evaluation.evaluator import Evaluator, store_real_value
from moveserver.evaluation.neural.accumulators import (
    get_cell_units,
    reset_accumulators,
    update_inputs,
)
from moveserver.evaluation.neural.architecture import QUANTIZATION_SCALE, Architecture
from moveserver.evaluation.neural.layers import compute_hidden, compute_logit, compute_output
from moveserver.evaluation.neural.move_features import (
    FeatureExtractor,
    fill_feature_table,
    get_feature,
    initialize_extractor,
)
from moveserver.game.binding.base import Binding
from moveserver.game.scores import CHANCE_WIN, LOGIT_SCALE, MAX_EVAL
from moveserver.game.vtable import get_turn
from moveserver.native import Floats, Int32s, Int64s, compile_entry_point
from moveserver.native.vectors import allocate_aligned

_MIN_INTEGER_MARGIN_SCALE: Final = 8
"""Smaller margins would lose too much if they were rounded."""
_INTEGER, _REAL, _EXPECTED_RESULT = range(3)


class Network(NamedTuple):
    architecture: Architecture
    quantized: NDArray[np.int16]
    parameters: NDArray[np.float32]

    @classmethod
    def from_quantized(cls, architecture: Architecture, quantized: NDArray[np.int16]) -> Self:
        parameters = quantized * np.float32(1 / QUANTIZATION_SCALE)
        return cls(architecture, allocate_aligned(quantized), allocate_aligned(parameters))


class InferenceContext(FeatureExtractor):
    output_kind: int
    output_scale: float


def has_real_values(architecture: Architecture) -> bool:
    return 0 < architecture.margin_scale < _MIN_INTEGER_MARGIN_SCALE


def load_network(context: InferenceContext, network: Network) -> None:
    reset_accumulators(context, network.architecture, network.quantized)
    context.update(parameters=network.parameters)


def create_network_evaluator(network: Network, binding: Binding) -> Evaluator:
    """With plain-Python rules the policy is unused, as it would have to play every move."""
    architecture = network.architecture
    output_kind = _REAL if has_real_values(architecture) else _INTEGER
    if architecture.has_chance and not architecture.margin_scale:
        output_kind = _EXPECTED_RESULT
    features = None

    def create_context() -> InferenceContext:
        context = InferenceContext(
            rules=binding.rules,
            features=features,
            output_kind=output_kind,
            output_scale=architecture.margin_scale or LOGIT_SCALE,
        )
        load_network(context, network)
        initialize_extractor(context, binding)
        return context

    if has_policy := architecture.has_policy and binding.is_compiled:
        fill_feature_table(first_context := create_context(), binding)
        features = first_context.features
    return Evaluator(
        binding,
        compile_entry_point(_evaluate),
        create_context,
        policy=compile_entry_point(_compute_policy) if has_policy else None,
        is_learned=True,
    )


def _evaluate(context: InferenceContext, state: Int64s) -> int:
    update_inputs(context, state)
    layout, turn = context.layout, get_turn(state)
    parameters = context.parameters + context.view_offsets[turn]
    bucket = layout.buckets[context.piece_counts[turn]]
    hidden = compute_hidden(layout, parameters, bucket, context.inputs)
    output = compute_output(layout, parameters, bucket, hidden)
    if context.output_kind == _EXPECTED_RESULT:
        return int((CHANCE_WIN - 1) * math.tanh(output))
    score = min(max(output * context.output_scale, -MAX_EVAL), MAX_EVAL)
    return store_real_value(context, score) if context.output_kind == _REAL else round(score)


def _compute_policy(
    context: InferenceContext, state: Int64s, moves: Int32s, count: int, logits: Floats
) -> None:
    update_inputs(context, state)
    layout, turn, inputs = context.layout, get_turn(state), context.inputs
    parameters, units = (
        context.parameters + context.view_offsets[turn],
        get_cell_units(context, turn),
    )
    quantized = context.quantized + context.view_offsets[turn]
    for index in range(count):
        feature = get_feature(context, state, moves[index])
        logits[index] = compute_logit(
            layout, parameters, inputs, units, quantized, QUANTIZATION_SCALE, feature
        )
