"""Incremental cycle detection in the graph of the moves that a search has made.

A transposition table cutoff joins two paths, so a cycle need not lie on any one path. Each node has
a level below those of its children. An edge that breaks this order raises the levels after it, and
closes a cycle if that reaches its own parent. A full graph is cleared, but for the current path.
"""

from typing import Annotated, Final

from moveserver.game.path import PathTracker, compute_identity
from moveserver.game.vtable import RulesVTable
from moveserver.native import Int32s, Int64s, Struct, native

_SLOT_COUNT: Final = 1 << 14
_MAX_NODES: Final = _SLOT_COUNT // 2
_MAX_EDGES: Final = 1 << 15
_MAX_PATH_EDGES: Final = _MAX_NODES // 4

_LEVEL, _FIRST_EDGE, _NEXT_PENDING = range(3)
_NODE_FIELDS: Final = 3
_END: Final = -1
"""Ends the list of pending nodes, whose links are slots plus 1. A node outside it has 0."""


class CycleDetector(Struct):
    node_count: int
    edge_count: int
    keys: Annotated[Int64s, _SLOT_COUNT]
    nodes: Annotated[Int32s, _NODE_FIELDS * _SLOT_COUNT]
    edges: Annotated[Int32s, 2 * (_MAX_EDGES + 1)]
    """From index 1: a child's slot, and the index of its parent's next edge."""


def clear_detector(detector: CycleDetector) -> None:
    if detector.node_count:
        detector.node_count = _MAX_NODES


def add_path_node(
    detector: CycleDetector, tracker: PathTracker, rules: RulesVTable, ply: int, state: Int64s
) -> int:
    """Add the edge to `state`, or at the root those of the history. Return 1 for a cycle."""
    keys, index = tracker.keys, tracker.root_index + ply
    keys[index] = compute_identity(rules, state)
    added_count = 1 if ply else min(index, _MAX_PATH_EDGES)
    is_full = detector.node_count + added_count >= _MAX_NODES
    if is_full or detector.edge_count + added_count > _MAX_EDGES:
        for slot in range(_SLOT_COUNT):
            detector.keys[slot] = 0
        detector.node_count = detector.edge_count = 0
        added_count = min(index, _MAX_PATH_EDGES)
    for child in range(index + 1 - added_count, index + 1):
        if _add_edge(detector, _find_slot(detector, keys[child - 1]), keys[child]):
            detector.node_count = _MAX_NODES  # the levels are now invalid
            return 1
    return 0


@native
def _get_node(detector: CycleDetector, slot: int) -> Int32s:
    return detector.nodes + _NODE_FIELDS * slot


@native
def _find_slot(detector: CycleDetector, key: int) -> int:
    """Linear probing. It adds a node for a new key."""
    slot, key = key >> 1 & (_SLOT_COUNT - 1), key | 1
    while detector.keys[slot] != key:
        if detector.keys[slot]:
            slot = (slot + 1) & (_SLOT_COUNT - 1)
        else:
            node = _get_node(detector, slot)
            node[_LEVEL] = node[_FIRST_EDGE] = node[_NEXT_PENDING] = 0
            detector.keys[slot] = key
            detector.node_count += 1
    return slot


@native
def _add_edge(detector: CycleDetector, parent_slot: int, child_key: int) -> bool:
    node_count, edges, parent = (
        detector.node_count,
        detector.edges,
        _get_node(detector, parent_slot),
    )
    child_slot = _find_slot(detector, child_key)
    edge = parent[_FIRST_EDGE] if detector.node_count == node_count else 0
    while edge:
        if edges[2 * edge] == child_slot:
            return False
        edge = edges[2 * edge + 1]
    detector.edge_count = edge = detector.edge_count + 1
    edges[2 * edge], edges[2 * edge + 1] = child_slot, parent[_FIRST_EDGE]
    parent[_FIRST_EDGE] = edge

    node, pending, last_edge = parent, _END, edges[2 * edge + 1]
    while True:
        while edge != last_edge:
            slot, edge = edges[2 * edge], edges[2 * edge + 1]
            child = _get_node(detector, slot)
            if slot == parent_slot:
                return True
            if child[_LEVEL] <= node[_LEVEL]:
                child[_LEVEL] = node[_LEVEL] + 1
                if not child[_NEXT_PENDING]:
                    child[_NEXT_PENDING], pending = pending, slot + 1
        if pending == _END:
            return False
        node = _get_node(detector, pending - 1)
        pending, edge, last_edge = node[_NEXT_PENDING], node[_FIRST_EDGE], 0
        node[_NEXT_PENDING] = 0
