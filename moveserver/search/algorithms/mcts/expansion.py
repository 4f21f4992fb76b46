"""Expansion: create the node of a state, with its priors."""

import math

from moveserver.game.base import CHANCE
from moveserver.game.vtable import get_turn, list_viable_moves
from moveserver.native import Int32s, Int64s, native, subroutine
from moveserver.native.atomics import compare_and_swap
from moveserver.search.algorithms.mcts.searcher import Searcher
from moveserver.search.algorithms.mcts.tree import (
    NO_RECORD,
    allocate_node,
    get_edge_count,
    get_edges,
    initialize_node,
)
from moveserver.search.worker import get_moves, get_state


@native
def expand_edge(searcher: Searcher, ply: int, edge: int, value: float) -> int:
    """Return the child of `edge`, whose state is at `ply`, or 0 if it cannot be created.

    `value` is the estimate for the child's side, which counts as its first visit.
    """
    worker, tree = searcher.worker, searcher.tree
    state, moves = get_state(worker, ply), get_moves(worker, ply)
    count = list_viable_moves(worker.rules, state, moves)
    node = allocate_node(tree, count) if count else NO_RECORD
    if node == NO_RECORD:
        return 0
    create_node(searcher, node, state, moves, count)
    tree.visits[node], tree.values[node] = 1, value
    return compare_and_swap(tree.children + edge, 0, node) or node


@subroutine
def create_node(searcher: Searcher, node: int, state: Int64s, moves: Int32s, count: int) -> None:
    initialize_node(searcher.tree, node, moves, count)
    if get_turn(state) == CHANCE:
        _write_weights(searcher, node, state)
    elif bool(searcher.policy) and count > 1:
        _write_policy_priors(searcher, node, state, moves)


@native
def _write_weights(searcher: Searcher, node: int, state: Int64s) -> None:
    tree, rules = searcher.tree, searcher.worker.rules
    for edge in get_edges(tree, node):
        weight = rules.weight(rules.setup, state, tree.moves[edge]) if bool(rules.weight) else 1
        tree.priors[edge] = weight
        tree.priors[node] += weight


@native
def _write_policy_priors(searcher: Searcher, node: int, state: Int64s, moves: Int32s) -> None:
    """The priors are the softmax of the policy's logits."""
    priors, count = searcher.tree.priors + (node + 1), get_edge_count(searcher.tree, node)
    searcher.policy(searcher.worker.evaluator_context, state, moves, count, priors)
    max_logit, total = priors[0], 0.0
    for index in range(count):
        max_logit = max(max_logit, priors[index])
    for index in range(count):
        priors[index] = math.exp(priors[index] - max_logit)
        total += priors[index]
    factor = 1 / total
    for index in range(count):
        priors[index] *= factor
