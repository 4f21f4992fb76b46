"""The value of a leaf: a playout's, or the learned one."""

import math
from typing import Final

from moveserver.evaluation.evaluator import load_real_value
from moveserver.game import path
from moveserver.game.base import CHANCE
from moveserver.game.sampling import sample_chance_move, sample_uniform
from moveserver.game.scores import CHANCE_WIN, LOGIT_SCALE, MAX_EVAL
from moveserver.game.vtable import expand_move, get_side, get_turn, is_same_side, is_terminal
from moveserver.native import Int32s, Int64s, native, subroutine
from moveserver.search.algorithms.mcts.proofs import convert_result, convert_to_value
from moveserver.search.algorithms.mcts.searcher import CHANCE_KEY, Searcher, get_move_key
from moveserver.search.worker import MAX_PATH_PLIES, get_moves, get_state, make_move, poll_stop

_NO_REPLY: Final = 0


@native
def evaluate_state(searcher: Searcher, state: Int64s) -> float:
    """Return the learned value for the state's side."""
    context = searcher.worker.evaluator_context
    score = load_real_value(context, searcher.worker.evaluate(context, state))
    if not searcher.is_win_loss:
        return min(max(score, -MAX_EVAL), MAX_EVAL)
    if searcher.has_mate_scores:
        return math.tanh(score / LOGIT_SCALE)
    return convert_to_value(searcher, score / CHANCE_WIN)


@subroutine
def run_playout(searcher: Searcher, leaf_ply: int) -> float:
    """Play on from a nonterminal leaf, append to `move_keys`, and return the value for its side.

    A playout that reaches MAX_PATH_PLIES has the result 0.
    """
    worker, rules = searcher.worker, searcher.worker.rules
    leaf = state = get_state(worker, leaf_ply)
    moves, value, ply = get_moves(worker, leaf_ply), 0.0, leaf_ply
    mode = worker.tracker.mode
    worker.tracker.mode = mode if searcher.tracks_playouts else path.UNTRACKED
    count = rules.moves(rules.setup, state, moves)
    while count and ply < MAX_PATH_PLIES and not poll_stop(worker):
        move = _choose_move(searcher, ply, state, moves, count)
        child = get_state(worker, leaf_ply + 1 + (ply & 1))
        if searcher.has_points:
            points = make_move(worker, state, move, child)
            value += points if is_same_side(leaf, state) else -points
            count = (
                0
                if is_terminal(child) or worker.stopped
                else rules.moves(rules.setup, child, moves)
            )
        else:
            worker.nodes += 1
            count = expand_move(rules, state, move, child, moves)
            if worker.tracker.mode and not worker.stopped:
                worker.track_move(worker.tracker, rules, state, move, child)
                count = 0 if is_terminal(child) else count
        state, ply = child, ply + 1
    if is_terminal(state) and not worker.stopped:
        result = convert_result(searcher, path.get_result(worker.tracker, rules, state))
        value += convert_to_value(searcher, result if is_same_side(leaf, state) else -result)
    searcher.ply_count, worker.tracker.mode = ply, mode
    return value


@native
def _choose_move(searcher: Searcher, ply: int, state: Int64s, moves: Int32s, count: int) -> int:
    """Play the last good reply to the previous move if it is legal, and otherwise at random."""
    if get_turn(state) == CHANCE:
        searcher.move_keys[ply] = CHANCE_KEY
        rules = searcher.worker.rules
        return moves[sample_chance_move(rules, state, moves, count, searcher.generator)]
    side, index = get_side(state), -1
    reply = searcher.replies[searcher.move_keys[ply - 1]] - 1
    if reply >= 0:
        for candidate in range(count):  # no early exit, so that it is vectorized
            index = max(index, candidate if get_move_key(side, moves[candidate]) == reply else -1)
    if index < 0:
        index = int(sample_uniform(searcher.generator) * count)
    searcher.move_keys[ply] = get_move_key(side, moves[index])
    return moves[index]


@native
def update_replies(searcher: Searcher, winner: int) -> None:
    """Last-good-reply with forgetting (Baier and Drake, 2010)."""
    keys, replies = searcher.move_keys, searcher.replies
    for ply in range(1, searcher.ply_count):
        previous, key = keys[ply - 1], keys[ply]
        if previous == CHANCE_KEY or key == CHANCE_KEY:
            continue
        if key & 1 == winner:
            replies[previous] = key + 1
        elif replies[previous] == key + 1:
            replies[previous] = _NO_REPLY
