"""Garbage collection: sliding compaction, in one pass, as each node follows its parent."""

from moveserver.native import native
from moveserver.search.algorithms.mcts.tree import (
    ROOT,
    Tree,
    copy_statistics,
    get_edge_count,
    get_edges,
    is_proven,
)


def compact_tree(tree: Tree, min_visits: int) -> None:
    """Free the unreachable nodes, and those of unproven edges with fewer than `min_visits`."""
    _mark_children(tree, ROOT, min_visits)
    source = target = tree.first_node
    while source < tree.size[0]:
        record_count, parent_edge = 1 + get_edge_count(tree, source), tree.children[source]
        if parent_edge:
            tree.children[source], tree.children[parent_edge] = 0, target
            for offset in range(record_count if source != target else 0):
                copy_statistics(tree, source + offset, target + offset)
                tree.moves[target + offset] = tree.moves[source + offset]
                tree.priors[target + offset] = tree.priors[source + offset]
            _mark_children(tree, target, min_visits)
            target += record_count
        source += record_count
    tree.size[0], tree.is_full = target, 0


@native
def _mark_children(tree: Tree, node: int, min_visits: int) -> None:
    """Link the header of each child that is kept to its edge. A won game needs its proof."""
    for edge in get_edges(tree, node):
        if not tree.children[edge]:
            continue
        if tree.visits[edge] >= min_visits or is_proven(tree, edge):
            tree.children[tree.children[edge]] = edge
        else:
            tree.children[edge] = 0
