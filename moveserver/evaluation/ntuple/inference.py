"""Load a weights file as an evaluator for the search."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np

from moveserver.errors import MoveserverError
from moveserver.evaluation.evaluator import Evaluator
from moveserver.evaluation.ntuple.accumulator import Accumulator, BoardLayout, SumFunction
from moveserver.evaluation.ntuple.network import TURN_COUNT
from moveserver.evaluation.ntuple.weights import Weights, load_weights
from moveserver.game.base import CHANCE, Scoring
from moveserver.game.binding.base import Binding
from moveserver.game.scores import CHANCE_WIN, LOGIT_SCALE, MAX_EVAL, SOLO_TERMINAL_SCORE
from moveserver.game.vtable import get_turn, is_terminal
from moveserver.native import Int16s, Int32s, Int64s, compile_entry_point, native, subroutine

_FUTILITY_MARGIN = int(LOGIT_SCALE / 10)
_MIN_SURVIVAL_SCORE = SOLO_TERMINAL_SCORE + 1
"""A lower heuristic value would make the search rescale its terminal score."""

type _Evaluate = Callable[[InferenceContext, Int64s], int]


class InferenceContext(Accumulator):
    weights: Int16s
    terms: Int16s
    sums: Annotated[Int64s, TURN_COUNT]
    scale: float
    moves: Int32s
    child: Int64s


def load_ntuple_evaluator(path: Path, binding: Binding) -> Evaluator:
    weights = load_weights(path)
    try:
        return create_ntuple_evaluator(weights, binding)
    except MoveserverError as error:
        raise MoveserverError(f"{path}: {error}") from None


def create_ntuple_evaluator(weights: Weights, binding: Binding) -> Evaluator:
    game, rules, network = binding.game, binding.rules, weights.network
    patterns, layout = network.patterns, BoardLayout(network, binding)
    empty_terms = weights.values[:, layout.empty_indexes]
    terms = np.resize(empty_terms, (TURN_COUNT, len(layout.empty_indexes)))

    def create_context() -> InferenceContext:
        return layout.create_accumulator(
            InferenceContext,
            turn_stride=network.index_count if patterns.by_side else 0,
            weights=weights.values,
            terms=terms.copy(),
            sums=terms.sum(axis=1),
            scale=patterns.step,
            moves=np.empty(rules.max_moves, np.int32),
            child=np.zeros(rules.state_word_count, np.int64),
        )

    evaluate = _create_score_function(layout.create_sum_function(_get_weight))
    counts_points = game.scoring is Scoring.SOLO and not patterns.horizon
    if patterns.horizon:
        evaluate = _wrap_survival_function(evaluate)
    if game.scoring is Scoring.SOLO:
        evaluate = _wrap_afterstate_function(evaluate, counts_points)
    elif game.scoring is Scoring.WIN_LOSS and game.has_chance:
        evaluate = _wrap_logit_function(evaluate)
    return Evaluator(
        binding,
        compile_entry_point(evaluate),
        create_context,
        future_points=counts_points,
        is_learned=not patterns.horizon,
        futility_margin=_FUTILITY_MARGIN if game.scoring is Scoring.WIN_LOSS else 0,
    )


@native
def _get_weight(context: InferenceContext, turn: int, index: int) -> int:
    return context.weights[turn * context.turn_stride + index]


@cache
def _create_score_function(sum_weights: SumFunction) -> _Evaluate:
    @native
    def compute_score(context: InferenceContext, state: Int64s) -> int:
        score = context.bias + context.scale * sum_weights(context, state)
        return int(min(max(score, -MAX_EVAL), MAX_EVAL))

    return compute_score


@cache
def _wrap_logit_function(compute_logit: _Evaluate) -> _Evaluate:
    """A chance node can average expected results, but not logits."""

    def compute_expected_result(context: InferenceContext, state: Int64s) -> int:
        return int((CHANCE_WIN - 1) * math.tanh(compute_logit(context, state) / LOGIT_SCALE))

    return compute_expected_result


@cache
def _wrap_survival_function(compute_logit: _Evaluate) -> _Evaluate:
    """The value is the terminal score times the risk, which is (1 - tanh) / 2 of the logit."""

    @native
    def compute_expected_loss(context: InferenceContext, state: Int64s) -> int:
        odds = math.exp(2 / LOGIT_SCALE * compute_logit(context, state))
        return int(_MIN_SURVIVAL_SCORE / (1 + odds))

    return compute_expected_loss


@cache
def _wrap_afterstate_function(evaluate: _Evaluate, counts_points: bool) -> _Evaluate:
    """A solo game's network is trained on afterstates, so other states need a one-ply search."""

    @subroutine
    def search_one_ply(context: InferenceContext, state: Int64s) -> int:
        rules, child, best_value = context.rules, context.child, -MAX_EVAL
        for index in range(rules.moves(rules.setup, state, context.moves)):
            reward = rules.play(rules.setup, state, context.moves[index], child)
            if not is_terminal(child):
                value = evaluate(context, child)
            else:
                value = rules.result(rules.setup, child) if counts_points else _MIN_SURVIVAL_SCORE
            best_value = max(best_value, value + (reward if counts_points else 0))
        return min(best_value, MAX_EVAL)

    def evaluate_state(context: InferenceContext, state: Int64s) -> int:
        is_afterstate = get_turn(state) == CHANCE
        return evaluate(context, state) if is_afterstate else search_one_ply(context, state)

    return evaluate_state
