"""The search tree, which all threads share: a structure of arrays, indexed by record.

A node is a header record, followed by one record for each edge. It is allocated after its parent.
An edge's statistics are for the side to move at its node, and cover the rest of the game: a result
from -1 to 1, or else the future margin. The tree holds no states, so each simulation replays its
moves from the root.

Only allocation, linking and virtual losses are atomic (Enzenberger and Müller, 2010). A data race
can lose a sample of a mean, but not corrupt a proof, which is one word.
"""

import math
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from moveserver.native import Float64s, Floats, Int32s, Struct, native
from moveserver.native.atomics import compare_and_swap

ROOT: Final = 0
"""The root is never a child, so a child of 0 is none."""
NO_RECORD: Final = -1
UNPROVEN: Final = -math.inf

_MAX_RECORDS: Final = 1 << 30
_COLUMN_TYPES: Final[dict[str, np.dtype[Any]]] = {
    **dict.fromkeys(("values", "proofs"), np.dtype(np.float64)),
    **dict.fromkeys(("priors", "rave_counts", "rave_values"), np.dtype(np.float32)),
    **dict.fromkeys(("moves", "children", "visits", "virtual_losses"), np.dtype(np.int32)),
}
RECORD_BYTES: Final = sum(dtype.itemsize for dtype in _COLUMN_TYPES.values())


class Tree(Struct):
    moves: Int32s
    """In a header: the number of edges."""
    children: Int32s
    """In a header: 0, except during compaction."""
    visits: Int32s
    virtual_losses: Int32s
    values: Float64s
    """The mean of the simulations."""
    proofs: Float64s
    """The exact value, or UNPROVEN. See proofs.py."""
    priors: Floats
    """A probability, or a chance move's weight. In a header: their sum over the visited edges, or
    over all the edges of a chance node."""
    rave_counts: Floats
    rave_values: Floats
    """The weight and the mean of the simulations in which the side played the move at any ply."""

    size: Int32s
    """One item: the number of records in use."""
    capacity: int
    first_node: int
    """The records below it are reserved for the root."""
    is_full: int
    """An allocation has failed."""
    is_solved: int
    """The root has all the proofs that the limits ask for."""


def assign_memory(tree: Tree, memory: NDArray[Any]) -> None:
    """Divide `memory` into the columns. The tree keeps only addresses, so the caller owns it."""
    # An odd capacity keeps the columns in different cache sets.
    tree.capacity = capacity = (min(memory.nbytes // RECORD_BYTES, _MAX_RECORDS) - 1) | 1
    address = memory.ctypes.data
    for name, dtype in _COLUMN_TYPES.items():
        tree.update(**{name: address})
        address += capacity * dtype.itemsize


@native
def get_edge_count(tree: Tree, node: int) -> int:
    return tree.moves[node]


@native
def get_edges(tree: Tree, node: int) -> range:
    return range(node + 1, node + 1 + get_edge_count(tree, node))


@native
def is_proven(tree: Tree, edge: int) -> bool:
    return tree.proofs[edge] != UNPROVEN


@native
def allocate_node(tree: Tree, edge_count: int) -> int:
    """Return uninitialized records, or NO_RECORD if the tree is full."""
    node = tree.size[0]
    while node + 1 + edge_count <= tree.capacity:
        previous = compare_and_swap(tree.size, node, node + 1 + edge_count)
        if previous == node:
            return node
        node = previous
    tree.is_full = 1
    return NO_RECORD


@native
def initialize_node(tree: Tree, node: int, moves: Int32s, count: int) -> None:
    tree.moves[node], tree.priors[node] = count, 0
    _fill_items(tree.children + node, count + 1, 0)
    _fill_items(tree.visits + node, count + 1, 0)
    _fill_items(tree.virtual_losses + node, count + 1, 0)
    _fill_items(tree.values + node, count + 1, 0.0)
    _fill_items(tree.proofs + node, count + 1, UNPROVEN)
    _fill_items(tree.rave_counts + node, count + 1, 0.0)
    _fill_items(tree.rave_values + node, count + 1, 0.0)
    _fill_items(tree.priors + (node + 1), count, 1 / count)
    edge_moves = tree.moves + (node + 1)
    for index in range(count):
        edge_moves[index] = moves[index]


@native
def copy_statistics(tree: Tree, source: int, target: int) -> None:
    """Copy a record, but for its move and its prior. No simulation may be in progress."""
    tree.children[target], tree.visits[target] = tree.children[source], tree.visits[source]
    tree.values[target], tree.proofs[target] = tree.values[source], tree.proofs[source]
    tree.rave_counts[target] = tree.rave_counts[source]
    tree.rave_values[target] = tree.rave_values[source]
    tree.virtual_losses[target] = 0


@native
def _fill_items(items: Any, count: int, value: float) -> None:
    for index in range(count):
        items[index] = value
