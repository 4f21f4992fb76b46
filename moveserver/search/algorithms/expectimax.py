"""Expectimax (Michie, 1966): players maximize, and chance nodes are weighted averages.

On the integer scale, each average is rounded down, for the first player. Unless the search is
selective, the score is exactly that of plain expectimax at the same depth.
"""

from functools import cache
from typing import Final

from moveserver.game.base import CHANCE
from moveserver.game.binding.base import Binding
from moveserver.game.vtable import get_turn, is_same_side, is_terminal
from moveserver.native import Int64s, compile_entry_point, native, prefetch, subroutine
from moveserver.search import transposition_table as tt
from moveserver.search.context import SearchContext
from moveserver.search.iterative_deepening import RootSearch, run_iterative_deepening
from moveserver.search.limits import Limits
from moveserver.search.move_ordering import pick_next_move
from moveserver.search.result import Result
from moveserver.search.scale import INFINITY, adjust_mate_score, decode_real, encode_real
from moveserver.search.worker import (
    EVAL_CACHE_SIZE,
    WorkerState,
    clear_pv,
    compute_hash_key,
    evaluate_leaf,
    generate_moves,
    get_move_scores,
    get_moves,
    get_state,
    get_terminal_score,
    make_move,
    poll_stop,
    request_wider_scale,
    update_pv,
    watch_node,
)

_REDUCTION: Final = 2
"""A move and its reply, so that a reduced line ends on the same kind of node."""
_RARITY_RATIO: Final = 4
"""A chance move is rare if the average one is at least this many times as likely."""
_MAX_WEIGHTED_SUM: Final = 1 << 61
"""One more term cannot overflow an int64."""


def search(context: SearchContext) -> Result:
    return run_iterative_deepening(context, load_root_search())


def prepare(_binding: Binding, _limits: Limits) -> None:
    load_root_search()


@cache
def load_root_search() -> RootSearch:
    return RootSearch("expectimax", compile_entry_point(_search_root).call)


def _search_root(worker: WorkerState, depth: int, _alpha: int, _beta: int) -> int:
    return _search_node(worker, 0, depth)


@subroutine
def _search_node(worker: WorkerState, ply: int, depth: int) -> int:
    """Score the state at `ply`. Its PV ends at the first chance node."""
    state, child = get_state(worker, ply), get_state(worker, ply + 1)
    clear_pv(worker, ply)
    if is_terminal(state):
        return get_terminal_score(worker, state, ply)
    if depth == 0:
        return _evaluate_cached(worker, state)
    watch_node(worker, ply, state)
    if worker.stopped or poll_stop(worker):
        return 0

    # Step 1. Transposition table cutoff.
    key, horizon_count, table = 0, worker.horizon_count, worker.transposition_table
    uses_table = depth >= worker.min_probe_depth and ply > 0
    if uses_table:
        key = compute_hash_key(worker, state)
        entry, _ = tt.probe_entry(table, key)
        entry_depth = tt.get_entry_depth(entry)
        if entry_depth == depth or (worker.is_selective and entry_depth > depth):
            worker.horizon_count += 0 if entry & tt.FLAG_EXHAUSTIVE else 1
            return adjust_mate_score(tt.get_entry_score(entry), ply)

    moves, move_count = get_moves(worker, ply), generate_moves(worker, ply)
    if get_turn(state) == CHANCE:
        # Step 2. Chance node. Probability cutoff: reduce a rare move, or prune it near the horizon.
        weights = get_move_scores(worker, ply)
        max_rare_weight = _load_chance_weights(worker, ply, move_count)
        weighted_sum, weight_sum, mean = 0, 0, 0.0
        for index in range(move_count):
            weight = weights[index]
            new_depth = depth - 1 - (_REDUCTION if weight <= max_rare_weight else 0)
            if weight <= max_rare_weight and new_depth <= 0:
                worker.horizon_count += 1
                continue
            score = make_move(worker, state, moves[index], child)
            if new_depth == 0 and not is_terminal(child):  # saves a call for each leaf
                value = _evaluate_cached(worker, child)
            else:
                value = _search_node(worker, ply + 1, new_depth)
            score += value if is_same_side(state, child) else -value
            if worker.stopped:
                return 0
            weight_sum += weight
            if worker.is_real:
                mean += weight / weight_sum * (decode_real(score) - mean)
            else:
                weighted_sum += weight * score
                if abs(weighted_sum) > _MAX_WEIGHTED_SUM:
                    request_wider_scale(worker, 0.0, True)
        best_score = encode_real(mean) if worker.is_real else weighted_sum // weight_sum
    else:
        # Step 3. Shallow searches, which order the moves and predict their scores.
        shallow_scores = worker.shallow_scores + ply * worker.rules.max_moves
        prunes = worker.is_selective and depth > _REDUCTION and move_count > 1
        for index in range(move_count if prunes else 0):
            score = make_move(worker, state, moves[index], child)
            prefetch(tt.get_bucket(table, compute_hash_key(worker, child)))  # for step 4
            value = _search_node(worker, ply + 1, depth - 1 - _REDUCTION)
            if worker.stopped:
                return 0
            shallow_scores[index] = score + (value if is_same_side(state, child) else -value)

        # Step 4. Forward pruning, like ProbCut. The margin is the node's largest prediction error
        # so far, which suits every heuristic's scale. The root always searches two moves.
        best_score, pruning_margin = -INFINITY, 0
        for index in range(move_count):
            if prunes:
                pick_next_move(moves, shallow_scores, index, move_count)
            may_prune = prunes and (ply > 0 or index > 1)
            if may_prune and shallow_scores[index] + pruning_margin < best_score:
                break
            score = make_move(worker, state, moves[index], child)
            clear_pv(worker, ply + 1)
            if depth == 1 and not is_terminal(child):
                value = _evaluate_cached(worker, child)
            else:
                value = _search_node(worker, ply + 1, depth - 1)
            score += value if is_same_side(state, child) else -value
            if worker.stopped:
                return 0
            if prunes:
                pruning_margin = max(pruning_margin, abs(score - shallow_scores[index]))
            if score > best_score:
                best_score = score
                update_pv(worker, ply, moves[index], score)

    # Step 5. Store the result.
    if uses_table and not worker.stopped:
        flags = tt.BOUND_EXACT | tt.FLAG_EXHAUSTIVE * (worker.horizon_count == horizon_count)
        tt.store_entry(table, key, adjust_mate_score(best_score, -ply), 0, depth, flags)
    return best_score


@native
def _evaluate_cached(worker: WorkerState, state: Int64s) -> int:
    """Evaluation cache: most leaves are recent transpositions, and the shared table is too slow."""
    key = compute_hash_key(worker, state)
    slot = worker.eval_cache + 2 * (key & (EVAL_CACHE_SIZE - 1))
    if slot[0] == key:
        worker.horizon_count += 1
    else:
        slot[1] = evaluate_leaf(worker, state)
        slot[0] = 0 if worker.stopped else key
    return slot[1]


@native
def _load_chance_weights(worker: WorkerState, ply: int, move_count: int) -> int:
    """Write the moves' weights to `get_move_scores`, and return the maximum for a rare move."""
    rules, state = worker.rules, get_state(worker, ply)
    moves, weights = get_moves(worker, ply), get_move_scores(worker, ply)
    weight_sum = 0
    for index in range(move_count):
        weights[index] = rules.weight(rules.setup, state, moves[index]) if rules.weight else 1
        weight_sum += weights[index]
    return weight_sum // (_RARITY_RATIO * move_count) if worker.is_selective else 0
