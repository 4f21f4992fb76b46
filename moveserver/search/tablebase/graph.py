"""The graph of the states that a root can reach. Nodes are numbered in breadth-first order."""

from collections.abc import Callable
from typing import Annotated, Final

from moveserver.game.vtable import RulesVTable
from moveserver.native import Bytes, Float64s, Int32s, Int64s, Struct, native

POLL_EDGES: Final = 8192
_PADDING_WORDS: Final = 16
"""The longest common cache line has 128 bytes."""
_TAG_MASK: Final = (1 << 31) - 1


class Graph(Struct):
    rules: RulesVTable
    is_win_loss: int
    has_chance: int

    # By node.
    keys: Int64s
    turns: Bytes
    first_edges: Int32s
    values: Float64s
    """For the side `turn & 1`: 1, 0 or -1, or the margin from this node on."""

    # By edge. An array that the game does not need has no length.
    children: Int32s
    """The child's node, complemented for a progress move."""
    points: Int32s
    weights: Int32s

    index: Int32s
    index_mask: int
    """A hash table with linear probing. An entry is a node plus 1, with a tag above the mask."""

    # For building. A node keeps its state, in a slot, only until it is expanded.
    slots: Int64s
    node_slots: Int32s
    free_slots: Int32s

    padding: Annotated[Int64s, _PADDING_WORDS]
    """One thread writes the fields below while the others read those above."""
    node_count: int
    edge_count: int
    expanded_count: int
    slot_count: int
    free_slot_count: int
    has_points: int
    """Some edge earns points."""

    # For solving.
    poll: Callable[[], int]
    """Returns 0 to abort."""
    unpolled_edges: int


@native
def get_child(graph: Graph, edge: int) -> int:
    child = graph.children[edge]
    return ~child if child < 0 else child


@native
def get_points(graph: Graph, edge: int) -> int:
    return graph.points[edge] if graph.has_points else 0


@native
def poll_abort(graph: Graph, edge_count: int) -> bool:
    graph.unpolled_edges += edge_count
    if graph.unpolled_edges < POLL_EDGES:
        return False
    graph.unpolled_edges = 0
    return not graph.poll()


@native
def compute_tag(graph: Graph, key: int) -> int:
    """Further bits of `key`, which save a cache miss at most entries of other keys."""
    return key & _TAG_MASK & ~graph.index_mask


@native
def find_tag(graph: Graph, key: int, position: int) -> int:
    """Return the first position in `index`, from `position`, that is empty or has `key`'s tag."""
    mask, tag = graph.index_mask, compute_tag(graph, key)
    while graph.index[position & mask] and graph.index[position & mask] & ~mask != tag:
        position += 1
    return position & mask


@native
def find_position(graph: Graph, key: int) -> int:
    """Return the position in `index` of the node with `key`, or else the empty one for it."""
    position = find_tag(graph, key, key & graph.index_mask)
    while graph.index[position] and graph.keys[get_indexed_node(graph, position)] != key:
        position = find_tag(graph, key, position + 1)
    return position


@native
def get_indexed_node(graph: Graph, position: int) -> int:
    """Return -1 for an empty position."""
    return (graph.index[position] & graph.index_mask) - 1
