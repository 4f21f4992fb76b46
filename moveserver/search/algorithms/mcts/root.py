"""The root: find it in the tree of the previous search, and create its node."""

from typing import Final

from moveserver.game import path
from moveserver.game.vtable import is_terminal
from moveserver.native import Int64s, native, subroutine
from moveserver.search.algorithms.mcts import proofs
from moveserver.search.algorithms.mcts.expansion import create_node
from moveserver.search.algorithms.mcts.searcher import Searcher, find_move_index, get_sign
from moveserver.search.algorithms.mcts.tree import (
    NO_RECORD,
    ROOT,
    copy_statistics,
    get_edges,
    is_proven,
)
from moveserver.search.limits import NO_NODE_LIMIT
from moveserver.search.worker import WorkerState, get_moves, get_state, make_move, poll_stop

_MAX_DISTANCE: Final = 12
_MAX_SIDE_CHANGES: Final = 2
_EXHAUSTIVE_DISTANCE: Final = 2
_RECORDS_PER_REPLAY: Final = 32
_MIN_REPLAYS: Final = 256
"""Beyond `_EXHAUSTIVE_DISTANCE` plies, these limit the moves that are replayed."""


def find_node(searcher: Searcher, target: Int64s) -> int:
    """Return the node of the state `target` with the same history, or NO_RECORD.

    The worker's root must be the tree's. Its node count is left as it was.
    """
    worker, node = searcher.worker, NO_RECORD
    initial_nodes = worker.nodes
    max_nodes = initial_nodes + _MIN_REPLAYS + searcher.tree.size[0] // _RECORDS_PER_REPLAY
    for distance in range(_MAX_DISTANCE + 1):
        limit = max_nodes if distance > _EXHAUSTIVE_DISTANCE else NO_NODE_LIMIT
        node = _find_descendant(searcher, target, ROOT, 0, distance, _MAX_SIDE_CHANGES, limit)
        if node != NO_RECORD:
            break
    worker.nodes = initial_nodes
    return node


@subroutine
def _find_descendant(
    searcher: Searcher,
    target: Int64s,
    node: int,
    ply: int,
    distance: int,
    side_changes: int,
    max_nodes: int,
) -> int:
    worker, tree, rules = searcher.worker, searcher.tree, searcher.worker.rules
    state, child = get_state(worker, ply), get_state(worker, ply + 1)
    moves = get_moves(worker, ply)
    if ply == distance:
        return node if _is_same_position(worker, state, target) else NO_RECORD
    if side_changes == 0:
        return NO_RECORD
    count = rules.moves(rules.setup, state, moves) if worker.has_slow_nodes else 0
    for edge in get_edges(tree, node):
        if not tree.children[edge] or worker.nodes >= max_nodes or poll_stop(worker):
            continue
        move = tree.moves[edge]
        if worker.has_slow_nodes:
            index = find_move_index(searcher, node, edge, moves, count)
            if index == NO_RECORD:
                continue
            move = moves[index]
        make_move(worker, state, move, child)
        if is_terminal(child) or worker.stopped:
            continue
        remaining = side_changes - (get_sign(worker, ply) < 0)
        found = _find_descendant(
            searcher, target, tree.children[edge], ply + 1, distance, remaining, max_nodes
        )
        if found != NO_RECORD:
            return found
    return NO_RECORD


@native
def _is_same_position(worker: WorkerState, state: Int64s, other: Int64s) -> bool:
    for index in range(worker.rules.state_word_count):
        if state[index] != other[index]:
            return False
    record, other_record = (
        path.get_record(worker.rules, state),
        path.get_record(worker.rules, other),
    )
    return not worker.tracker.mode or (
        record[path.CLOCK] == other_record[path.CLOCK]
        and record[path.CONTEXT] == other_record[path.CONTEXT]
    )


def create_root(searcher: Searcher, source: int) -> None:
    """Create the root from the worker's root moves, with the statistics of the node `source`.

    `source` may be NO_RECORD, or ROOT if the moves are the same.
    """
    worker, tree = searcher.worker, searcher.tree
    state, child, moves = get_state(worker, 0), get_state(worker, 1), get_moves(worker, 0)
    if source != ROOT:
        create_node(searcher, ROOT, state, moves, worker.root_move_count)
    if source > ROOT:
        copy_statistics(tree, source, ROOT)
        tree.priors[ROOT] = tree.priors[source]
        for edge in get_edges(tree, source):
            index = find_move_index(searcher, source, edge, moves, worker.root_move_count)
            if index != NO_RECORD:
                copy_statistics(tree, edge, ROOT + 1 + index)
    # Even a search that is stopped at once takes a win, and avoids a loss, in one ply.
    for edge in get_edges(tree, ROOT):
        if tree.visits[edge] or is_proven(tree, edge) or poll_stop(worker):
            continue
        points = make_move(worker, state, tree.moves[edge], child)
        if is_terminal(child) and not worker.stopped:
            proof, sign = proofs.prove_terminal_state(searcher, child), get_sign(worker, 0)
            tree.proofs[edge] = proofs.compute_edge_proof(searcher, proof, sign, points)
    tree.is_solved = 0
    proofs.update_root_status(searcher)
