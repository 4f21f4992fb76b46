"""Move ordering and selectivity from a learned policy: the less likely a move, the shallower.

A reduction is in hundredths of a ply, and grows linearly with the move's -ln(prior).
"""

import math
from typing import Final

from moveserver.game.vtable import get_side
from moveserver.native import highest_bit, native, subroutine
from moveserver.search.move_ordering import HASH_MOVE_SCORE, get_history_entry
from moveserver.search.transposition_table import MOVE_MASK
from moveserver.search.worker import WorkerState, get_move_scores, get_moves, get_state

POLICY_UNIT: Final = 12_000
"""The move score of one unit of a logit, on the scale of the history bonus."""
PLY: Final = 100

_MAX_LOGIT_GAP: Final = 10
"""No move counts as further below the best, so a deep enough search examines every move."""
_UNLIKELY_SCORE: Final = -(1 << 26)
_KILLER_BONUS: Final = 7_500
_BASE_OFFSET: Final = 135
_PV_OFFSET: Final = 40
_OFFSET_PER_DOUBLING: Final = 17
"""For each doubling of the depth."""
_PRUNING_MARGIN: Final = 70
_HISTORY_MARGIN: Final = 50


@subroutine
def score_moves_by_policy(
    worker: WorkerState, ply: int, depth: int, count: int, hash_move: int
) -> int:
    """Fill `get_move_scores` with each move's ln(prior), plus its history and killer bonuses.

    The moves that are sure to be pruned go last, unscored. Return the number of the others.
    """
    state, moves, scores = (
        get_state(worker, ply),
        get_moves(worker, ply),
        get_move_scores(worker, ply),
    )
    logits, max_score = worker.logits, _UNLIKELY_SCORE
    hash_move = hash_move if ply else moves[0] & MOVE_MASK  # the last iteration's best
    worker.policy(worker.evaluator_context, state, moves, count, logits)
    for index in range(count):
        scores[index] = score = int(POLICY_UNIT * logits[index])
        max_score = max(max_score, score)

    limit = get_pruning_limit(depth) + _get_reduction_offset(depth) + _HISTORY_MARGIN
    min_score = -limit * POLICY_UNIT // worker.policy_reduction if ply else _UNLIKELY_SCORE
    likely_count, total = 0, 0.0
    for index in range(count):
        move, score = moves[index], max(scores[index] - max_score, -_MAX_LOGIT_GAP * POLICY_UNIT)
        scores[index] = _UNLIKELY_SCORE
        if score >= min_score or move & MOVE_MASK == hash_move:
            moves[index], moves[likely_count] = moves[likely_count], move
            scores[likely_count] = score
            total += math.exp(score / POLICY_UNIT)
            likely_count += 1

    offset, killer = int(POLICY_UNIT * math.log(total)), worker.killers[2 * ply] - 1
    for index in range(likely_count):
        move = moves[index]
        bonus = get_history_entry(worker, get_side(state), move)[0]
        bonus += _KILLER_BONUS * (move & MOVE_MASK == killer)
        is_hash_move = move & MOVE_MASK == hash_move
        scores[index] = HASH_MOVE_SCORE if is_hash_move else scores[index] - offset + bonus
    return likely_count


@native
def compute_policy_reduction(worker: WorkerState, depth: int, score: int, is_pv_node: bool) -> int:
    offset = _get_reduction_offset(depth) + _PV_OFFSET * is_pv_node
    return max(0, -score * worker.policy_reduction // POLICY_UNIT - offset)


@native
def get_pruning_limit(depth: int) -> int:
    """A move with at least this reduction is not searched."""
    return PLY * depth + _PRUNING_MARGIN


@native
def _get_reduction_offset(depth: int) -> int:
    return _BASE_OFFSET + _OFFSET_PER_DOUBLING * highest_bit(depth)
