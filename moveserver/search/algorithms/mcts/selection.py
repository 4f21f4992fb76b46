"""Selection: UCT or PUCT with RAVE at a player's node, and sampling at a chance node."""

import math
from typing import Final

from moveserver.game.sampling import sample_uniform
from moveserver.native import native
from moveserver.search.algorithms.mcts.searcher import Searcher
from moveserver.search.algorithms.mcts.tree import (
    NO_RECORD,
    ROOT,
    UNPROVEN,
    Tree,
    get_edge_count,
    get_edges,
)

# The first three are in units of `Searcher.value_scale`.
_UCT_EXPLORATION: Final = 0.09
"""The bonus is this times sqrt(N / (n * edge count)), so exploration takes a fixed share of the
visits. With UCB1's log(N), a constant that suits a short search would never let a long one revisit
a move that RAVE underrates."""
_PUCT_EXPLORATION: Final = 1.35
_FIRST_PLAY_REDUCTION: Final = 0.15
"""First-play urgency: an unvisited edge has its node's mean. With priors, that is reduced by this
much, times the square root of the visited edges' priors."""
_RAVE_EQUIVALENCE: Final = 1000.0
"""A RAVE mean counts as at most this many simulations."""


@native
def select_edge(searcher: Searcher, ply: int, node: int) -> int:
    """Return the most urgent unproven edge, or NO_RECORD, and set `best_proofs[ply]`."""
    tree, value_scale = searcher.tree, searcher.value_scale
    node_visits, first_play_value = tree.visits[node], tree.values[node]
    has_priors = bool(searcher.policy) or (node == ROOT and searcher.has_root_priors != 0)
    uses_puct = has_priors or not searcher.uses_playouts
    edge_count = get_edge_count(tree, node)
    exploration = _PUCT_EXPLORATION if uses_puct else _UCT_EXPLORATION / math.sqrt(edge_count)
    exploration *= value_scale * math.sqrt(node_visits + 1)
    if has_priors:
        first_play_value -= _FIRST_PLAY_REDUCTION * value_scale * math.sqrt(tree.priors[node])
    # With a learned value each root move gets a visit. Priors, which may be wrong, only delay it.
    min_visits = int(
        node == ROOT and not searcher.uses_playouts and node_visits >= 4 * edge_count * has_priors
    )
    if node == ROOT and searcher.line_count > 1:  # MultiPV: spread half of the visits evenly
        min_visits = max(min_visits, node_visits // (2 * edge_count))

    best_edge, best_urgency, best_proof = NO_RECORD, -math.inf, UNPROVEN
    for edge in get_edges(tree, node):
        proof = tree.proofs[edge]
        if proof != UNPROVEN:
            best_proof = max(best_proof, proof)
            continue
        visits, loss_count = tree.visits[edge], tree.virtual_losses[edge]
        if searcher.uses_playouts:
            urgency = _estimate_value(tree, edge, first_play_value)
        else:
            urgency = tree.values[edge] if visits else first_play_value
        if loss_count:
            visits += loss_count
            urgency -= value_scale * loss_count / visits
        if uses_puct:
            urgency += exploration * tree.priors[edge] / (visits + 1)
        else:
            urgency += exploration / math.sqrt(visits + 1)
        if visits < min_visits:
            urgency = math.inf
        if urgency > best_urgency or best_edge == NO_RECORD:
            best_edge, best_urgency = edge, urgency
    searcher.best_proofs[ply] = best_proof
    return best_edge


@native
def _estimate_value(tree: Tree, edge: int, first_play_value: float) -> float:
    """Blend the means by the minimum-MSE schedule of Gelly and Silver (2011).

    `first_play_value` counts as one simulation.
    """
    visits, rave_count = tree.visits[edge], tree.rave_counts[edge]
    # The RAVE mean has the weight rave_count / divisor. Scaling the others saves a division.
    divisor = 1 + rave_count * (1 / _RAVE_EQUIVALENCE)
    total = visits * tree.values[edge] + first_play_value
    total = total * divisor + rave_count * tree.rave_values[edge]
    return total / ((visits + 1) * divisor + rave_count)


@native
def sample_edge(searcher: Searcher, node: int) -> int:
    tree = searcher.tree
    remaining = sample_uniform(searcher.generator) * tree.priors[node]
    for edge in get_edges(tree, node):
        remaining -= tree.priors[edge]
        if remaining < 0:
            return edge
    return node + get_edge_count(tree, node)
