"""Move ordering: the hash move, then the game's priorities plus history and killer bonuses."""

from typing import Final

from moveserver.game.vtable import get_side
from moveserver.native import Int32s, Int64s, native, subroutine
from moveserver.search.transposition_table import MOVE_MASK
from moveserver.search.worker import (
    HISTORY_SIZE,
    WorkerState,
    get_move_scores,
    get_moves,
    get_state,
)

_HISTORY_BITS: Final = 13
MAX_HISTORY: Final = 1 << _HISTORY_BITS
PRIORITY_UNIT: Final = 1 << 10
"""The move score of one unit of a game's `priority`."""
HASH_MOVE_SCORE: Final = 1 << 30
_KILLER_BONUS: Final = MAX_HISTORY // 2
_HASH_BONUS_PER_PLY: Final = 1024
_BONUS_PER_DEPTH_SQUARED: Final = 32
_MAX_BONUS: Final = MAX_HISTORY // 4


@native
def score_moves(worker: WorkerState, ply: int, count: int, hash_move: int) -> None:
    """Fill `get_move_scores`. At the root, the first move is the previous iteration's best."""
    rules, state = worker.rules, get_state(worker, ply)
    moves, scores = get_moves(worker, ply), get_move_scores(worker, ply)
    side, priority = get_side(state), rules.priority  # the compiler cannot hoist these loads
    for index in range(count):
        move = moves[index]
        score = get_history_entry(worker, side, move)[0]
        if priority:
            score += priority(rules.setup, state, move) * PRIORITY_UNIT
        scores[index] = HASH_MOVE_SCORE if move & MOVE_MASK == hash_move else score
    if worker.is_selective:
        first_killer, second_killer = worker.killers[2 * ply] - 1, worker.killers[2 * ply + 1] - 1
        for index in range(count):
            move = moves[index] & MOVE_MASK
            bonus = _KILLER_BONUS * (2 * (move == first_killer) + (move == second_killer))
            scores[index] = min(scores[index] + bonus, HASH_MOVE_SCORE)
    if ply == 0:
        scores[0] = HASH_MOVE_SCORE


@subroutine
def demote_hash_move(worker: WorkerState, ply: int, count: int, entry_depth: int) -> None:
    """Let a move with a good history precede the hash move of a shallower search. Sibling nodes
    then cut off by the same move, so their subtrees share more transpositions."""
    moves, scores = get_moves(worker, ply), get_move_scores(worker, ply)
    for index in range(count):
        if scores[index] == HASH_MOVE_SCORE:
            history = get_history_entry(worker, get_side(get_state(worker, ply)), moves[index])
            scores[index] = history[0] + _HASH_BONUS_PER_PLY * entry_depth


@native
def pick_next_move(moves: Int32s, scores: Int32s | Int64s, index: int, count: int) -> int:
    """One step of selection sort. Most nodes cut off early, so a full sort would be wasted."""
    best_index, best_score = index, scores[index]
    for other in range(index + 1, count):
        if scores[other] > best_score:
            best_index, best_score = other, scores[other]
    move = moves[best_index]
    moves[best_index], scores[best_index] = moves[index], scores[index]
    moves[index], scores[index] = move, best_score
    return move


@native
def get_history_entry(worker: WorkerState, side: int, move: int) -> Int32s:
    return worker.history + ((2 * move + side) & (HISTORY_SIZE - 1))


@native
def update_history(entry: Int32s, bonus: int) -> None:
    """History gravity: the entry decays in proportion to `bonus`, and stays within MAX_HISTORY."""
    entry[0] += bonus - (entry[0] * abs(bonus) >> _HISTORY_BITS)


@subroutine
def reward_best_leaf(worker: WorkerState, ply: int, move: int) -> None:
    """A node at depth 1 knows its best move even if it fails low, as its scores are exact."""
    side = get_side(get_state(worker, ply))
    update_history(get_history_entry(worker, side, move), _BONUS_PER_DEPTH_SQUARED)


@native
def update_history_on_cutoff(worker: WorkerState, ply: int, depth: int, cutoff_index: int) -> None:
    """The move that failed high becomes a killer and gets a bonus. Earlier ones get a malus."""
    side, moves = get_side(get_state(worker, ply)), get_moves(worker, ply)
    killers, killer = worker.killers + 2 * ply, (moves[cutoff_index] & MOVE_MASK) + 1
    if worker.is_selective and killers[0] != killer:
        killers[0], killers[1] = killer, killers[0]
    bonus = min(_BONUS_PER_DEPTH_SQUARED * depth * depth, _MAX_BONUS)
    for index in range(cutoff_index + 1):
        entry = get_history_entry(worker, side, moves[index])
        update_history(entry, bonus if index == cutoff_index else -bonus)
