"""Principal variation search (Marsland and Campbell, 1982): fail-soft negamax with null windows.

Unless the search is selective, the score is exactly that of plain minimax at the same depth.
"""

from functools import cache
from typing import Final

from moveserver.game import path
from moveserver.game.scores import MAX_DEPTH
from moveserver.game.vtable import is_same_side, is_terminal, list_viable_moves
from moveserver.native import compile_entry_point, cpython, highest_bit, native, subroutine
from moveserver.search import transposition_table as tt
from moveserver.search.algorithms.pvs_table import (
    NO_CUTOFF,
    get_cutoff_score,
    get_shared_score,
    store_tracked_result,
)
from moveserver.search.algorithms.quiescence import search_leaf
from moveserver.search.iterative_deepening import RootSearch
from moveserver.search.move_ordering import (
    demote_hash_move,
    pick_next_move,
    reward_best_leaf,
    score_moves,
    update_history_on_cutoff,
)
from moveserver.search.policy_ordering import (
    PLY,
    compute_policy_reduction,
    get_pruning_limit,
    score_moves_by_policy,
)
from moveserver.search.scale import INFINITY, MATE, MATE_BOUND, adjust_mate_score
from moveserver.search.worker import (
    WorkerState,
    clear_pv,
    compute_position_key,
    evaluate_leaf,
    generate_moves,
    get_context,
    get_move_scores,
    get_moves,
    get_state,
    get_terminal_score,
    make_move,
    poll_stop,
    update_pv,
    watch_node,
)

_SORTED_MOVES_PER_PLY: Final = 3
"""Once `depth` times this many moves have failed low, sorting the rest costs more than it saves."""
_UNREDUCED_MOVE_COUNT: Final = 2


@cache
def load_root_search() -> RootSearch:
    search = compile_entry_point(_search_root).call
    return RootSearch(
        "pvs", search, uses_windows=True, tracks_origins=True, search_leaf=search_leaf
    )


def _search_root(worker: WorkerState, depth: int, alpha: int, beta: int) -> int:
    gil_state = cpython.acquire_gil() if worker.holds_gil else 0
    score = _search_node(worker, 0, depth, alpha, beta)
    if worker.holds_gil:
        cpython.release_gil(gil_state)
    return score


@subroutine
def _search_node(worker: WorkerState, ply: int, depth: int, alpha: int, beta: int) -> int:
    """Score a nonterminal state at `depth` >= 1. Outside (alpha, beta) the score is a bound.

    `ply + depth` never exceeds MAX_DEPTH, which keeps the stacks in bounds.
    """
    state, child = get_state(worker, ply), get_state(worker, ply + 1)
    watch_node(worker, ply, state)
    if poll_stop(worker):
        return 0

    # Step 1. Mate distance pruning.
    if alpha >= MATE - ply - 1:
        return alpha
    is_pv_node = beta - alpha > 1
    horizon_count = worker.horizon_count

    # Step 2. Transposition table cutoff. A PV node is searched anyway, to get its PV.
    key, context, entry, hash_move = 0, 0, 0, tt.NO_MOVE
    uses_table = depth >= worker.min_probe_depth and ply > 0
    if uses_table:
        key, context = compute_position_key(worker, state), get_context(worker, state)
        entry, hash_move = tt.probe_entry(worker.transposition_table, key ^ context)
        if context:
            shared_entry, shared_move = tt.probe_entry(worker.transposition_table, ~key)
            hash_move = hash_move if entry else shared_move
            if not is_pv_node:
                score = get_shared_score(worker, ply, depth, beta, shared_entry)
                if score != NO_CUTOFF:
                    return score
        if entry and not is_pv_node:
            score = get_cutoff_score(worker, ply, depth, beta, entry)
            if score != NO_CUTOFF:
                if context and worker.tracker.mode == path.EXACT:
                    worker.origin = -1  # the entry may rest on any ancestor
                return score

    # Step 3. Reverse futility pruning: fail high if static_eval - futility_margin * depth >= beta.
    may_prune = worker.is_selective and worker.futility_margin and not is_pv_node
    if may_prune and abs(beta) < MATE_BOUND:
        static_eval = evaluate_leaf(worker, state)
        if static_eval - worker.futility_margin * depth >= beta:
            return static_eval

    # Step 4. Move ordering, and the move loop.
    moves, move_scores = get_moves(worker, ply), get_move_scores(worker, ply)
    if worker.is_selective and ply > 0:
        move_count = list_viable_moves(worker.rules, state, moves)
    else:
        move_count = generate_moves(worker, ply)
    uses_policy = worker.is_selective and worker.policy_reduction > 0 and move_count > 1
    if uses_policy:
        sorted_count = scored_count = score_moves_by_policy(
            worker, ply, depth, move_count, hash_move
        )
    else:
        score_moves(worker, ply, move_count, hash_move)
        sorted_count, scored_count = _SORTED_MOVES_PER_PLY * depth, move_count
    if worker.has_slow_nodes:
        sorted_count, entry_depth = move_count, tt.get_entry_depth(entry)
        if 0 < entry_depth < depth and not (is_pv_node or worker.is_selective):
            demote_hash_move(worker, ply, move_count, entry_depth)
    best_score, best_move, flags = -INFINITY, 0, tt.BOUND_UPPER
    is_extended = (
        worker.is_selective and is_pv_node and move_count == 1 and 0 < ply < MAX_DEPTH - depth
    )
    child_depth = depth if is_extended else depth - 1  # the single reply extension
    outer_origin, origin, worker.origin = worker.origin, path.NO_ORIGIN, path.NO_ORIGIN
    for index in range(move_count):
        origin, worker.origin = min(origin, worker.origin), path.NO_ORIGIN
        is_sorted = index < sorted_count
        move = (
            pick_next_move(moves, move_scores, index, scored_count) if is_sorted else moves[index]
        )

        # Step 5. Late move reductions (LMR), and pruning by the policy. A move is pruned only after
        # another has avoided a loss, so that every mate score is proven.
        new_depth = child_depth
        if uses_policy and index:
            reduction = compute_policy_reduction(worker, depth, move_scores[index], is_pv_node)
            if reduction >= get_pruning_limit(depth) and ply > 0 and best_score > -MATE_BOUND:
                worker.horizon_count += 1
                break
            new_depth = max(0, new_depth - reduction // PLY)
        elif worker.is_selective:
            new_depth -= _compute_late_move_reduction(depth, index, is_pv_node)
        points = make_move(worker, state, move, child)
        sign = 1 if is_same_side(state, child) else -1
        if is_pv_node:
            clear_pv(worker, ply + 1)
        if is_terminal(child):
            score = points + sign * get_terminal_score(worker, child, ply + 1)
        elif child_depth == 0:
            score = _score_leaf(worker, ply + 1, alpha, beta, points, sign)
        else:
            # Step 6. A null window for every move but the first. A move that beats alpha is
            # searched again at full depth, then with the full window.
            window_beta = alpha + 1 if index else beta
            while True:
                if new_depth:
                    child_alpha, child_beta = _get_child_window(alpha, window_beta, points, sign)
                    score = _search_node(worker, ply + 1, new_depth, child_alpha, child_beta)
                    score = points + sign * score
                else:
                    score = _score_leaf(worker, ply + 1, alpha, window_beta, points, sign)
                if score <= alpha or worker.stopped:
                    break
                if new_depth < child_depth:
                    new_depth = child_depth
                elif window_beta < beta and score < beta:
                    window_beta = beta
                else:
                    break
        if worker.stopped:
            if ply == 0 and index and best_score <= -MATE_BOUND:  # this move is not known to lose
                clear_pv(worker, 1)
                update_pv(worker, 0, move, best_score)
            return 0
        if score > best_score:
            best_score, best_move = score, move
            if score > alpha:
                if is_pv_node:
                    update_pv(worker, ply, move, score)
                if score >= beta:  # a beta cutoff
                    flags, origin = tt.BOUND_LOWER, path.NO_ORIGIN
                    update_history_on_cutoff(worker, ply, depth, index)
                    break
                alpha, flags = score, tt.BOUND_EXACT

    if worker.has_slow_nodes and depth == 1 and flags != tt.BOUND_LOWER:
        reward_best_leaf(worker, ply, best_move)

    # Step 7. Store the result. A fail-low has no best move, so it keeps the old hash move.
    origin = min(origin, worker.origin)
    worker.origin = min(outer_origin, origin)
    if uses_table:
        if flags == tt.BOUND_UPPER and hash_move != tt.NO_MOVE:
            best_move = hash_move
        flags |= tt.FLAG_EXHAUSTIVE if worker.horizon_count == horizon_count else 0
        table_score = adjust_mate_score(best_score, -ply)
        if worker.tracker.mode:
            is_path_dependent = origin < worker.tracker.root_index + ply
            fields = table_score, best_move, depth, flags
            store_tracked_result(worker, key, context, is_path_dependent, fields)
        else:
            tt.store_entry(worker.transposition_table, key, table_score, best_move, depth, flags)
    return best_score


@native
def _score_leaf(
    worker: WorkerState, ply: int, alpha: int, beta: int, points: int, sign: int
) -> int:
    """Score the nonterminal state at `ply` for its parent, whose window is given."""
    if not worker.uses_quiescence:
        return points + sign * evaluate_leaf(worker, get_state(worker, ply))
    child_alpha, child_beta = _get_child_window(alpha, beta, points, sign)
    return points + sign * worker.search_leaf(worker.address, ply, child_alpha, child_beta)


@native
def _get_child_window(alpha: int, beta: int, points: int, sign: int) -> tuple[int, int]:
    return (alpha - points, beta - points) if sign > 0 else (points - beta, points - alpha)


@native
def _compute_late_move_reduction(depth: int, move_index: int, is_pv_node: bool) -> int:
    """LMR: reduce by log2(depth) * log2(move_index) / 2, less in a PV node, and leave one ply."""
    if move_index < _UNREDUCED_MOVE_COUNT:
        return 0
    reduction = (highest_bit(depth) * highest_bit(move_index) + 1) // 2 - is_pv_node
    return max(0, min(depth - 2, reduction))
