"""Null-window search to the end of the game: is the game-theoretic value at least `beta`?

The search is fail-soft: a score that reaches beta is a lower bound, and any other an upper bound.
Mate distances count from the node itself, so a score means the same wherever it is found.
"""

from typing import Any, Final

from moveserver.game.scores import MAX_DEPTH, PROVEN
from moveserver.game.vtable import MAX_PRIORITY, get_side, is_same_side, is_terminal
from moveserver.native import Int32s, Int64s, mix, native, prefetch, subroutine
from moveserver.search import transposition_table as tt
from moveserver.search.move_ordering import (
    MAX_HISTORY,
    PRIORITY_UNIT,
    get_history_entry,
    pick_next_move,
    update_history,
)
from moveserver.search.scale import INFINITY, MATE, MATE_BOUND, adjust_mate_score
from moveserver.search.solver.parallel import (
    DEFERRED,
    check_ancestors,
    pick_shared_move,
    record_subtree_size,
)
from moveserver.search.solver.state import (
    ABORT_ALL,
    BETA,
    CHECK,
    CHILD_HEADER_WORDS,
    KEY,
    MOVE,
    POINTS,
    SIGN,
    SolverState,
    get_child,
    is_cutoff,
    probe_child,
    store_result,
)
from moveserver.search.worker import (
    STACK_SIZE,
    WorkerState,
    compute_hash_key,
    get_move_scores,
    get_moves,
    get_state,
    get_terminal_score,
    make_move,
    poll_stop,
    watch_node,
)

TOO_DEEP: Final = 2
"""The value of `stopped` when a line has passed MAX_DEPTH."""

_UNKNOWN_SCORE: Final = 1 << 50
_TABLE_BOUND_BONUS: Final = 1 << 29
"""Orders first a child whose entry shows that it has passed a weaker test."""
_HISTORY_MALUS: Final = MAX_HISTORY // 256
_MOBILITY_UNIT: Final = 4
"""The priority of one reply, for fastest-first ordering."""


def search_root(solver: SolverState, worker: WorkerState, score: int, max_plies: int) -> int:
    """Test whether the root moves reach `score`, and write the deciding move as the PV.

    Given the exact score, it extends the PV up to `max_plies`, or until the node limit.
    """
    solver.worker, worker.facts.salt = worker, worker.salt
    rules, pv = worker.rules, worker.pv_table
    solver.abort_ply, solver.next_cutoff_check = STACK_SIZE, 0
    bound = pv[0] = 0
    for ply in range(max_plies):
        state, child = get_state(worker, ply), get_state(worker, ply + 1)
        if ply > 0:
            worker.root_move_count = rules.moves(rules.setup, state, worker.moves)
        solver.refuted_count, solver.pending_count, solver.root_ply = 0, 0, ply
        bound = _search_null_window(solver, 0, state, get_beta_for_score(score))
        if solver.abort_ply == ABORT_ALL:
            break
        pv[0], pv[ply + 1] = ply + 1, solver.best_move
        score -= make_move(worker, state, solver.best_move, child)
        score = adjust_mate_score(score if is_same_side(state, child) else -score, -1)
        if is_terminal(child):
            break
    return bound


def list_pending_moves(solver: SolverState, worker: WorkerState) -> list[int]:
    """After an aborted test, return the root moves that have not failed, in search order."""
    arrays: Any = worker.moves, worker.move_scores, solver.children
    order, scores = (array[0, solver.first_pending :].tolist() for array in arrays[:2])
    indexes = sorted(range(solver.pending_count), key=lambda n: (scores[n] > DEFERRED, -scores[n]))
    return [int(arrays[2][order[index] * solver.child_word_count + MOVE]) for index in indexes]


@native
def get_beta_for_score(score: int) -> int:
    """Return the beta that tests for `score`. Without a distance, any win matches a win."""
    return 1 if score == MATE_BOUND else -INFINITY if score == -MATE_BOUND else score


@subroutine
def _search_null_window(solver: SolverState, ply: int, state: Int64s, beta: int) -> int:
    worker = solver.worker
    if solver.root_ply + ply == MAX_DEPTH:
        worker.stopped = TOO_DEEP
    watch_node(worker, solver.root_ply + ply, state)
    if poll_stop(worker):
        solver.abort_ply = ABORT_ALL
    elif worker.nodes >= solver.next_cutoff_check:
        check_ancestors(solver, ply)
    if solver.abort_ply < ply:
        return 0

    # The move list becomes, in place, the list of the children that are still unresolved.
    moves, move_scores = get_moves(worker, ply), get_move_scores(worker, ply)
    move_count = _generate_candidates(solver, ply, state)
    best_score, best_move, unresolved = -INFINITY, 0, 0

    # Step 1. Expand every child, apply the game's bounds, and prefetch its table entry.
    for index in range(move_count):
        if poll_stop(worker):
            solver.abort_ply = ABORT_ALL
            return 0
        child = get_child(solver, ply, unresolved)
        score = _expand_child(solver, state, moves[index], beta, child)
        if score == _UNKNOWN_SCORE:
            move_scores[unresolved] = _clamp_priority(move_scores[index] - worker.facts.guess)
            unresolved += 1
        elif _back_up_score(child, score) > best_score:
            best_score, best_move = _back_up_score(child, score), child[MOVE]
            if best_score >= beta:
                return _finish_node(solver, ply, best_score, best_move)

    # Step 2. Enhanced transposition cutoffs (ETC): probe every child before searching any.
    expanded, unresolved = unresolved, 0
    solver.first_children[ply + 1] = solver.first_children[ply] + expanded
    for index in range(expanded):
        child = get_child(solver, ply, index)
        entry = probe_child(worker, child)
        if not is_cutoff(entry, child[BETA]):
            has_bound = entry & (tt.BOUND_LOWER if child[SIGN] > 0 else tt.BOUND_UPPER)
            moves[unresolved] = index
            move_scores[unresolved] = 2 * move_scores[index] + (has_bound != 0)
            unresolved += 1
        elif _back_up_score(child, tt.get_entry_score(entry)) > best_score:
            best_score, best_move = _back_up_score(child, tt.get_entry_score(entry)), child[MOVE]
            if best_score >= beta:
                return _finish_node(solver, ply, best_score, best_move)

    _score_children(solver, ply, state, unresolved)

    # Step 3. Search the rest in order.
    for index in range(unresolved):
        if ply == 0:
            solver.first_pending, solver.pending_count = index, unresolved - index
            solver.refuted_count = move_count - solver.pending_count
            solver.refuted_score = best_score
        if solver.is_parallel:
            pick_shared_move(solver, ply, index, unresolved)
        else:
            pick_next_move(moves, move_scores, index, unresolved)
        child = get_child(solver, ply, moves[index])
        key, child_beta = child[KEY], child[BETA]
        entry = probe_child(worker, child)  # again, as a sibling's subtree may transpose to it
        if is_cutoff(entry, child_beta):
            score = tt.get_entry_score(entry)
        else:
            solver.path_children[ply] = moves[index]
            nodes = worker.nodes
            score = _search_null_window(solver, ply + 1, child + CHILD_HEADER_WORDS, child_beta)
            if solver.abort_ply <= ply:
                return 0
            record_subtree_size(solver, ply, worker.nodes - nodes)
            if solver.abort_ply == ply + 1:
                score, solver.abort_ply = solver.abort_score, STACK_SIZE
            elif key:
                store_result(worker, child, score, worker.nodes - nodes, entry)
        if _back_up_score(child, score) > best_score:
            best_score, best_move = _back_up_score(child, score), child[MOVE]
            if best_score >= beta:
                _update_history(solver, ply, state, moves, index)
                break
    return _finish_node(solver, ply, best_score, best_move)


@native
def _clamp_priority(priority: int) -> int:
    return max(-MAX_PRIORITY, min(priority, MAX_PRIORITY))


@native
def _score_children(solver: SolverState, ply: int, state: Int64s, count: int) -> None:
    """Each move score holds a priority, above a bit for a bound in the table. Complete it."""
    worker, rules = solver.worker, solver.worker.rules
    order, move_scores = get_moves(worker, ply), get_move_scores(worker, ply)
    for index in range(count if count > 1 else 0):
        child, priority = get_child(solver, ply, order[index]), move_scores[index] >> 1
        if solver.orders_by_mobility:
            priority += child[SIGN] * _MOBILITY_UNIT * _count_replies(worker, ply, child)
        if solver.uses_knowledge and bool(rules.estimate):
            priority += child[SIGN] * rules.estimate(rules.setup, child + CHILD_HEADER_WORDS)
        bonus = _TABLE_BOUND_BONUS * (move_scores[index] & 1)
        history = get_history_entry(worker, get_side(state), child[MOVE])[0]
        move_scores[index] = _clamp_priority(priority) * PRIORITY_UNIT + history + bonus


@native
def _count_replies(worker: WorkerState, ply: int, child: Int64s) -> int:
    rules = worker.rules
    return rules.moves(rules.setup, child + CHILD_HEADER_WORDS, get_moves(worker, ply + 1))


@native
def _finish_node(solver: SolverState, ply: int, score: int, move: int) -> int:
    if ply == 0:
        solver.best_move = move
    return score


@native
def _back_up_score(child: Int64s, score: int) -> int:
    return child[POINTS] + child[SIGN] * adjust_mate_score(score, 1)


@native
def _generate_candidates(solver: SolverState, ply: int, state: Int64s) -> int:
    """List the moves and their priorities. The root is not simplified, so its moves are legal."""
    worker, rules = solver.worker, solver.worker.rules
    moves, priorities = get_moves(worker, ply), get_move_scores(worker, ply)
    if ply > 0 and solver.uses_knowledge and rules.candidates:
        return rules.candidates(rules.setup, state, moves, priorities)
    count = rules.moves(rules.setup, state, moves) if ply > 0 else worker.root_move_count
    for index in range(count):
        move = moves[index]
        priorities[index] = rules.priority(rules.setup, state, move) if rules.priority else 0
    return count


@native
def _expand_child(solver: SolverState, parent: Int64s, move: int, beta: int, child: Int64s) -> int:
    """Fill a child record. Return a score that decides its test, or _UNKNOWN_SCORE."""
    worker = solver.worker
    rules, facts, state = worker.rules, worker.facts, child + CHILD_HEADER_WORDS
    points = make_move(worker, parent, move, state)
    sign = 1 if is_same_side(parent, state) else -1
    beta = adjust_mate_score(beta - points if sign > 0 else points + 1 - beta, -1)
    child[MOVE], child[POINTS], child[SIGN], child[BETA] = move, points, sign, beta
    if is_terminal(state):
        return get_terminal_score(worker, state, 0)

    # Mate distance pruning, then interior node recognition by the game's `study`.
    lower, upper, offset = 1 - MATE, MATE - 1, solver.mate_offset
    facts.key = facts.guess = facts.check = 0
    if solver.uses_knowledge:
        facts.lower, facts.upper = lower + offset, upper - offset
        facts.target = _shift_mate_score(beta, MATE_BOUND, -offset)
        rules.study(rules.setup, state, facts)
        # A win or loss at an unknown distance may yet be the shortest.
        lower = lower if facts.lower == -PROVEN else _shift_mate_score(facts.lower, PROVEN, offset)
        upper = upper if facts.upper == PROVEN else _shift_mate_score(facts.upper, PROVEN, offset)
    if lower >= beta or upper < beta:
        return lower if lower >= beta else upper
    if solver.uses_knowledge:
        child[KEY] = mix(facts.key ^ worker.salt) if facts.key else 0
    else:
        child[KEY] = compute_hash_key(worker, state)
    child[CHECK] = facts.check & tt.MOVE_MASK
    facts.guess *= -sign
    prefetch(tt.get_bucket(worker.transposition_table, child[KEY]))
    return _UNKNOWN_SCORE


@native
def _shift_mate_score(score: int, bound: int, offset: int) -> int:
    return score + offset if score >= bound else score - offset if score <= -bound else score


@native
def _update_history(
    solver: SolverState, ply: int, state: Int64s, order: Int32s, cutoff_index: int
) -> None:
    """Give a malus to each child searched before the cutoff, and their sum to the last one."""
    for index in range(cutoff_index + 1):
        move = get_child(solver, ply, order[index])[MOVE]
        entry = get_history_entry(solver.worker, get_side(state), move)
        update_history(entry, _HISTORY_MALUS * (cutoff_index if index == cutoff_index else -1))
