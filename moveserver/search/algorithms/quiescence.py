"""Quiescence search: past the horizon, search only tactical moves and forced replies."""

from typing import Final

from moveserver.game.scores import MAX_DEPTH
from moveserver.game.vtable import (
    SINGLE_REPLY,
    is_same_side,
    is_terminal,
    list_forced_moves,
    list_tactical_moves,
)
from moveserver.native import Int32s, native, subroutine
from moveserver.search.move_ordering import pick_next_move
from moveserver.search.scale import INFINITY
from moveserver.search.worker import (
    WorkerState,
    evaluate_leaf,
    get_moves,
    get_state,
    get_terminal_score,
    make_move,
)

_MAX_PLIES: Final = 8
"""A single forced move is not counted."""
_NO_STAND_PAT: Final = -INFINITY
"""In place of the static evaluation of a state with a single forced move."""


def search_leaf(worker: WorkerState, ply: int, alpha: int, beta: int) -> int:
    """Score the nonterminal state at `ply`, whose mover may stand pat on the static evaluation."""
    depth = min(_MAX_PLIES, MAX_DEPTH - ply)
    static_eval = _evaluate_unless_forced(worker, ply, depth)
    if static_eval >= beta or depth <= 0:
        return static_eval
    return _search_node(worker, ply, depth, alpha, beta, static_eval, 0)


@native
def _evaluate_unless_forced(worker: WorkerState, ply: int, depth: int) -> int:
    state = get_state(worker, ply)
    if depth > 0 and list_forced_moves(worker.rules, state, get_moves(worker, ply)) == 1:
        return _NO_STAND_PAT
    return evaluate_leaf(worker, state)


@native
def _remove_moves(moves: Int32s, count: int, removed: Int32s, removed_count: int) -> int:
    """Filter `moves` in place, and return their new count."""
    kept_count = 0
    for index in range(count):
        moves[kept_count] = move = moves[index]
        is_removed = False
        for other in range(removed_count):
            is_removed |= removed[other] == move
        kept_count += not is_removed
    return kept_count


@subroutine
def _search_node(
    worker: WorkerState,
    ply: int,
    depth: int,
    alpha: int,
    beta: int,
    static_eval: int,
    prior_count: int,
) -> int:
    """`depth` is at least 1, and `static_eval` is below `beta`.

    The score is a loss only if the single forced or legal move loses, so a mate score is proven.
    After a threat and its forced reply, only new tactical moves are searched, or else independent
    threats would be searched in every order. `prior_count` is the number of moves that were listed
    for search before that threat, or 0 if there was none.
    """
    if worker.stopped:
        return 0
    state, child = get_state(worker, ply), get_state(worker, ply + 1)
    moves, scores = get_moves(worker, ply), worker.shallow_scores + ply * worker.rules.max_moves
    is_forced = static_eval == _NO_STAND_PAT
    if is_forced:
        move_count = list_forced_moves(worker.rules, state, moves)
    else:
        move_count = list_tactical_moves(worker.rules, state, moves)
    best_score = static_eval
    if move_count == SINGLE_REPLY:
        move_count, best_score = 1, _NO_STAND_PAT
    elif prior_count and not is_forced:
        move_count = _remove_moves(moves, move_count, get_moves(worker, ply - 2), prior_count)
    child_depth = min(depth, MAX_DEPTH - ply - 1) if is_forced else depth - 1

    # Step 1. Evaluate each tactical move. That decides it if its child's mover can stand pat.
    unresolved = 0
    for index in range(move_count):
        move = moves[index]
        score = make_move(worker, state, move, child)
        sign = 1 if is_same_side(state, child) else -1
        if is_terminal(child):
            score += sign * get_terminal_score(worker, child, ply + 1)
        else:
            score += sign * _evaluate_unless_forced(worker, ply + 1, child_depth)
            if child_depth > 0 and (score < beta if sign > 0 else score > max(alpha, best_score)):
                moves[unresolved], scores[unresolved] = move, score
                unresolved += 1
                continue
        best_score = max(best_score, score)
        if best_score >= beta or worker.stopped:
            return best_score

    # Step 2. Search the rest, the highest evaluation first.
    for index in range(unresolved):
        alpha = max(alpha, best_score)
        points = make_move(worker, state, pick_next_move(moves, scores, index, unresolved), child)
        score = scores[index] - points
        count = 0
        if is_forced and abs(score) != INFINITY:  # the reply to a threat, and no threat itself
            count = prior_count
        elif not is_forced and score == -_NO_STAND_PAT:  # a threat
            count = unresolved
        if is_same_side(state, child):
            score = _search_node(
                worker, ply + 1, child_depth, alpha - points, beta - points, score, count
            )
        elif scores[index] > alpha:
            score = -_search_node(
                worker, ply + 1, child_depth, points - beta, points - alpha, -score, count
            )
        best_score = max(best_score, points + score)
        if best_score >= beta or worker.stopped:
            break
    return best_score
