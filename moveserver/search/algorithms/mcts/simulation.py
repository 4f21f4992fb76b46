"""The simulation loop: descend the tree, value a leaf, and back up the value and any proof."""

from typing import Final

from moveserver.game.base import CHANCE
from moveserver.game.scores import MAX_DEPTH
from moveserver.game.vtable import get_side, get_turn, is_terminal
from moveserver.native import cpython, native, subroutine
from moveserver.native.atomics import add_atomically
from moveserver.search.algorithms.mcts import proofs
from moveserver.search.algorithms.mcts.expansion import expand_edge
from moveserver.search.algorithms.mcts.leaves import evaluate_state, run_playout, update_replies
from moveserver.search.algorithms.mcts.searcher import (
    CHANCE_KEY,
    Searcher,
    get_move_key,
    get_playable_move,
    get_sign,
)
from moveserver.search.algorithms.mcts.selection import sample_edge, select_edge
from moveserver.search.algorithms.mcts.tree import NO_RECORD, ROOT, UNPROVEN, Tree, get_edges
from moveserver.search.worker import get_state, make_move, poll_stop

_MAX_TREE_PLIES: Final = MAX_DEPTH - 1
"""A playout needs two more states on the stack."""
_MAX_VISITS: Final = 1 << 30
_SCALE_WINDOW: Final = 1024
_MIN_SCALE: Final = 1e-3


def run_simulations(searcher: Searcher, max_count: int, stops_when_full: int) -> None:
    """Run until `simulation_count` is `max_count`, the worker is stopped or the root is solved."""
    worker, tree = searcher.worker, searcher.tree
    gil_state = cpython.acquire_gil() if worker.has_slow_nodes else 0
    while searcher.simulation_count < max_count and not (tree.is_solved or poll_stop(worker)):
        _run_simulation(searcher)
        if stops_when_full and tree.is_full:
            break
    if worker.has_slow_nodes:
        cpython.release_gil(gil_state)


@native
def _run_simulation(searcher: Searcher) -> None:
    worker = searcher.worker
    ply, proof = _descend_tree(searcher)
    searcher.ply_count, value = ply, 0.0
    if ply == 0:  # another thread has proven the last edge
        proofs.update_root_status(searcher)
        return
    if proof != UNPROVEN:
        value = proofs.convert_to_value(searcher, proof)
    elif not worker.stopped:
        state = get_state(worker, ply)
        is_playout = searcher.uses_playouts
        value = run_playout(searcher, ply) if is_playout else evaluate_state(searcher, state)
    for index in range(ply):
        add_atomically(searcher.tree.virtual_losses + searcher.edges[index], -1)
    if not worker.stopped:  # after an error, the rules return arbitrary values
        _backpropagate_value(searcher, ply, value, proof)


@native
def _descend_tree(searcher: Searcher) -> tuple[int, float]:
    """Return the ply of a leaf, and its proof. An edge is expanded on its second visit."""
    worker, tree = searcher.worker, searcher.tree
    ply, node = 0, ROOT
    while True:
        state, child = get_state(worker, ply), get_state(worker, ply + 1)
        is_chance = get_turn(state) == CHANCE
        if is_chance:
            edge, searcher.best_proofs[ply] = sample_edge(searcher, node), UNPROVEN
        else:
            edge = select_edge(searcher, ply, node)
        if edge == NO_RECORD:
            return ply, proofs.prove_node(searcher, ply, node) if ply else UNPROVEN
        move = get_playable_move(searcher, ply, node, edge) if ply else tree.moves[edge]
        if worker.stopped:
            return ply, UNPROVEN
        add_atomically(tree.virtual_losses + edge, 1)
        searcher.nodes[ply], searcher.edges[ply] = node, edge
        searcher.move_keys[ply] = CHANCE_KEY if is_chance else get_move_key(get_side(state), move)
        searcher.points[ply] = points = make_move(worker, state, move, child)
        sign, ply = get_sign(worker, ply), ply + 1
        if poll_stop(worker):
            return ply, UNPROVEN
        if is_terminal(child):
            return ply, proofs.prove_terminal_state(searcher, child)
        if is_chance and tree.proofs[edge] != UNPROVEN:
            return ply, sign * (tree.proofs[edge] - points)
        node = tree.children[edge]
        if not node and tree.visits[edge] and ply < _MAX_TREE_PLIES and not tree.is_full:
            node = expand_edge(searcher, ply, edge, sign * (tree.values[edge] - points))
        if not node or ply >= _MAX_TREE_PLIES:
            return ply, UNPROVEN


@subroutine
def _backpropagate_value(searcher: Searcher, leaf_ply: int, value: float, proof: float) -> None:
    worker, tree = searcher.worker, searcher.tree
    keys, is_played = searcher.move_keys, searcher.is_played
    if searcher.uses_playouts and searcher.is_win_loss and value:
        update_replies(searcher, get_side(get_state(worker, leaf_ply)) ^ (value < 0))
    for ply in range(leaf_ply, searcher.ply_count):
        is_played[keys[ply]] = 1
    for ply in range(leaf_ply - 1, -1, -1):
        node, edge, points = searcher.nodes[ply], searcher.edges[ply], searcher.points[ply]
        sign, is_chance = get_sign(worker, ply), keys[ply] == CHANCE_KEY
        if proof != UNPROVEN:
            if tree.proofs[edge] == UNPROVEN:
                tree.proofs[edge] = proofs.compute_edge_proof(searcher, proof, sign, points)
            if ply:
                proof = proofs.prove_node(searcher, ply, node)
            else:
                proofs.update_root_status(searcher)
        value = points + sign * value
        if not (is_chance or tree.visits[edge]):
            tree.priors[node] += tree.priors[edge]
        _add_sample(tree, edge, value)
        is_played[keys[ply]] = 1
        if searcher.uses_playouts and not is_chance:
            _update_rave(searcher, ply, node, value)
        # Selection skips proven edges, so that the node can be solved, but a player would not.
        if proof != UNPROVEN and ply:
            value = proofs.convert_to_value(searcher, proof)
        elif searcher.best_proofs[ply] > tree.values[edge]:
            value = proofs.convert_to_value(searcher, searcher.best_proofs[ply])
        _add_sample(tree, node, value)
    for ply in range(searcher.ply_count):
        is_played[keys[ply]] = 0
    searcher.simulation_count += 1
    searcher.ply_sum += searcher.ply_count
    if not searcher.is_win_loss and tree.visits[ROOT] > 1:
        deviation = max(abs(value - tree.values[ROOT]), _MIN_SCALE)
        window = min(tree.visits[ROOT] - 1, _SCALE_WINDOW)
        searcher.value_scale += (deviation - searcher.value_scale) / window


@native
def _update_rave(searcher: Searcher, ply: int, node: int, value: float) -> None:
    """All moves as first: update each edge whose move the side played at `ply` or later."""
    tree, side = searcher.tree, get_side(get_state(searcher.worker, ply))
    for edge in get_edges(tree, node):
        weight = searcher.is_played[get_move_key(side, tree.moves[edge])]  # not a branch
        tree.rave_counts[edge] = count = tree.rave_counts[edge] + weight
        tree.rave_values[edge] += (value - tree.rave_values[edge]) * weight / max(count, 1.0)


@native
def _add_sample(tree: Tree, record: int, value: float) -> None:
    tree.visits[record] = visits = min(tree.visits[record] + 1, _MAX_VISITS)
    tree.values[record] += (value - tree.values[record]) / visits
