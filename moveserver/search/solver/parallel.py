"""Threads share the tree of a null-window search by simplified ABDADA (Kerrigan).

A thread marks its path as busy, and abandons a node once another has stored a cutoff for it. It
defers a busy child, except at a node's first move and above large subtrees. There it joins the
other thread, as the work on a sibling is wasted if the busy child cuts off.
"""

from collections.abc import Sequence
from typing import Final

import numpy as np

from moveserver.native import native, subroutine
from moveserver.search import transposition_table as tt
from moveserver.search.limits import NO_NODE_LIMIT
from moveserver.search.move_ordering import pick_next_move
from moveserver.search.solver.state import (
    ABORT_ALL,
    BETA,
    KEY,
    SolverState,
    get_child,
    is_cutoff,
    probe_child,
)
from moveserver.search.worker import get_move_scores, get_moves

DEFERRED: Final = -(1 << 30)
"""A deferred child's move score is at most this."""
_JOINED: Final = (1 << 31) - 1
_BUSY_KEY_COUNT: Final = 4096
_CHECK_INTERVAL_NODES: Final = 96
_MIN_MARKED_NODES: Final = 200
"""A smaller subtree is marked only by `check_ancestors`, as a write to shared memory is slow."""
_SPLIT_NODES_PER_THREAD_SQUARED: Final = 25_000
_PEAK_DECAY_SHIFT: Final = 3


def share_search(solvers: Sequence[SolverState]) -> None:
    """Without the game's knowledge, a sibling often has the smaller proof, so any node splits."""
    busy_keys = np.zeros(_BUSY_KEY_COUNT, np.int64)
    split_nodes = _SPLIT_NODES_PER_THREAD_SQUARED * len(solvers) ** 2
    for solver in solvers:
        solver.update(busy_keys=busy_keys, is_parallel=True, node_limit=NO_NODE_LIMIT)
        solver.max_split_nodes = split_nodes if solver.uses_knowledge else NO_NODE_LIMIT


@subroutine
def pick_shared_move(solver: SolverState, ply: int, index: int, count: int) -> None:
    """Move the next child to `index`, as `pick_next_move` does. A child is deferred only once."""
    order, move_scores = get_moves(solver.worker, ply), get_move_scores(solver.worker, ply)
    is_large = solver.peak_nodes[ply] >= solver.max_split_nodes
    defers = index > 0 and not is_large
    if not defers and (is_large or ply == 0 or solver.is_shared[ply]):
        for other in range(index, count):
            if _is_busy(solver, get_child(solver, ply, order[other])[KEY]):
                move_scores[other] = _JOINED
    key = get_child(solver, ply, pick_next_move(order, move_scores, index, count))[KEY]
    while defers and move_scores[index] > DEFERRED and _is_busy(solver, key):
        move_scores[index] = DEFERRED - order[index]
        key = get_child(solver, ply, pick_next_move(order, move_scores, index, count))[KEY]
    needs_mark = solver.peak_nodes[ply] >= _MIN_MARKED_NODES
    solver.is_shared[ply + 1] = needs_mark and _mark_busy(solver, key)


@native
def record_subtree_size(solver: SolverState, ply: int, node_count: int) -> None:
    peak = solver.peak_nodes[ply]
    solver.peak_nodes[ply] = max(node_count, peak - (peak >> _PEAK_DECAY_SHIFT))


@subroutine
def check_ancestors(solver: SolverState, ply: int) -> None:
    """Mark the path busy, and set `abort_ply` at the node limit or if an ancestor has a cutoff."""
    worker = solver.worker
    solver.next_cutoff_check = min(worker.nodes + _CHECK_INTERVAL_NODES, solver.node_limit)
    if worker.nodes >= solver.node_limit:
        solver.abort_ply = ABORT_ALL
    elif solver.is_parallel:
        for ancestor in range(1, ply + 1):
            child = get_child(solver, ancestor - 1, solver.path_children[ancestor - 1])
            entry = probe_child(worker, child)
            if is_cutoff(entry, child[BETA]):
                solver.abort_ply, solver.abort_score = ancestor, tt.get_entry_score(entry)
                return
            _mark_busy(solver, child[KEY])


@native
def _is_busy(solver: SolverState, key: int) -> bool:
    return key != 0 and solver.busy_keys[key & (_BUSY_KEY_COUNT - 1)] == key


@native
def _mark_busy(solver: SolverState, key: int) -> bool:
    """Return whether `key` was marked already."""
    was_busy = _is_busy(solver, key)
    if key and not was_busy:
        solver.busy_keys[key & (_BUSY_KEY_COUNT - 1)] = key
    return was_busy
