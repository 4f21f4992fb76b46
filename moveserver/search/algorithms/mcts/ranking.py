"""The choice of moves after a search, and their principal variations."""

from moveserver.native import Float64s, Int32s, native, subroutine
from moveserver.search.algorithms.mcts.proofs import is_win
from moveserver.search.algorithms.mcts.searcher import Searcher
from moveserver.search.algorithms.mcts.tree import (
    NO_RECORD,
    ROOT,
    Tree,
    get_edge_count,
    is_proven,
)
from moveserver.search.worker import get_moves


def rank_root_moves(searcher: Searcher, indexes: Int32s, count: int) -> None:
    """Write the indexes of all the root moves. The first `count` are the best, in order."""
    _rank_edges(searcher, ROOT, indexes, count)


def write_line(searcher: Searcher, index: int, statistics: Float64s) -> None:
    """Set the worker's PV to that of a root move, and write the move's mean and its proof."""
    tree, pv, indexes = searcher.tree, searcher.worker.pv_table, get_moves(searcher.worker, 1)
    edge, length = ROOT + 1 + index, 0
    statistics[0] = tree.values[edge] if tree.visits[edge] else tree.values[ROOT]
    statistics[1] = tree.proofs[edge]
    while length == 0 or tree.visits[edge]:
        length += 1
        pv[length], node = tree.moves[edge], tree.children[edge]
        if not node:
            break
        _rank_edges(searcher, node, indexes, 1)
        edge = node + 1 + indexes[0]
    pv[0] = length


@subroutine
def _rank_edges(searcher: Searcher, node: int, indexes: Int32s, count: int) -> None:
    """Selection sort: take the most visited unproven edge, unless a proof exceeds its mean."""
    tree, first_edge = searcher.tree, node + 1
    edge_count = get_edge_count(tree, node)
    for index in range(edge_count):
        indexes[index] = index
    for rank in range(count):
        proven = unproven = NO_RECORD
        for position in range(rank, edge_count):
            edge = first_edge + indexes[position]
            if is_proven(tree, edge):
                if proven < 0 or tree.proofs[edge] > tree.proofs[first_edge + indexes[proven]]:
                    proven = position
            elif unproven < 0 or _is_preferred(tree, edge, first_edge + indexes[unproven]):
                unproven = position
        best = max(proven, unproven)
        if min(proven, unproven) >= 0:
            proof = tree.proofs[first_edge + indexes[proven]]
            mean = tree.values[first_edge + indexes[unproven]]
            best = proven if proof > mean or is_win(searcher, proof) else unproven
        indexes[rank], indexes[best] = indexes[best], indexes[rank]


@native
def _is_preferred(tree: Tree, edge: int, other: int) -> bool:
    if tree.visits[edge] != tree.visits[other]:
        return tree.visits[edge] > tree.visits[other]
    if tree.values[edge] != tree.values[other]:
        return tree.values[edge] > tree.values[other]
    return tree.priors[edge] > tree.priors[other]
