"""The steps of the breadth-first search that builds a `Graph`.

Threads fill batches concurrently, which runs the rules. They commit them to the graph one at a
time and in the order of their nodes, so the graph does not depend on the number of threads.
"""

from typing import Final

from moveserver.game.base import CHANCE, OVER
from moveserver.game.path import compute_identity
from moveserver.game.vtable import get_turn, is_terminal
from moveserver.native import Int32s, Int64s, Struct, native, prefetch, subroutine
from moveserver.native.atomics import compare_and_swap
from moveserver.search.tablebase.graph import (
    Graph,
    compute_tag,
    find_position,
    find_tag,
    get_indexed_node,
)

_INDEX_PREFETCH_DISTANCE: Final = 16
_STATE_PREFETCH_DISTANCE: Final = 4


class Batch(Struct):
    """The edges of consecutive nodes. Each array has room for `edge_limit` and one more node's."""

    edge_limit: int
    """No further node is added once there are this many edges, or this many nodes."""
    node_count: int
    edge_count: int
    end_edges: Int32s
    """By node: the index after its last edge."""

    # By edge.
    moves: Int32s
    slots: Int32s
    """The batch owns these, and makes the children in them."""
    keys: Int64s
    children: Int32s
    """The child's node, or -1 if the graph did not have it when the batch was filled."""
    progress_masks: Int32s
    points: Int32s
    weights: Int32s


@subroutine
def fill_batch(graph: Graph, batch: Batch, start: int, end: int) -> None:
    """Make the children of the nodes from `start` up to `end`, or until the batch is full."""
    batch.node_count = batch.edge_count = 0
    for node in range(start, min(end, start + batch.edge_limit)):
        if batch.edge_count >= batch.edge_limit:
            break
        if node + 1 < end:
            _prefetch_state(graph, graph.node_slots[node + 1])
        if not graph.turns[node] & OVER:
            _make_children(graph, batch, _get_state(graph, graph.node_slots[node]))
        batch.end_edges[batch.node_count] = batch.edge_count
        batch.node_count += 1
    _find_children(graph, batch)


def commit_batch(graph: Graph, batch: Batch, min_edge_count: int) -> None:
    """Add `batch`, which starts at the first unexpanded node. Then fill and add further batches
    while the graph has fewer than `min_edge_count` edges. The root's state starts in slot 0, which
    is the batch's first."""
    if not graph.node_count:
        _add_node(graph, batch.slots, compute_identity(graph.rules, graph.slots))
    while True:
        _add_edges(graph, batch)
        if graph.edge_count >= min_edge_count or graph.expanded_count == graph.node_count:
            return
        fill_batch(graph, batch, graph.expanded_count, graph.node_count)


def index_nodes(graph: Graph, start: int, end: int) -> None:
    for node in range(start, end):
        later_key = graph.keys[min(node + _INDEX_PREFETCH_DISTANCE, end - 1)]
        prefetch(graph.index + (later_key & graph.index_mask))
        position, tag = graph.keys[node] & graph.index_mask, compute_tag(graph, graph.keys[node])
        while compare_and_swap(graph.index + position, 0, tag + node + 1):
            position = (position + 1) & graph.index_mask


@native
def _make_children(graph: Graph, batch: Batch, state: Int64s) -> None:
    rules, first_edge = graph.rules, batch.edge_count
    batch.edge_count += rules.moves(rules.setup, state, batch.moves + first_edge)
    for edge in range(first_edge, batch.edge_count):
        move, child = batch.moves[edge], _get_state(graph, batch.slots[edge])
        _prefetch_state(graph, batch.slots[min(edge + _STATE_PREFETCH_DISTANCE, batch.edge_limit)])
        batch.points[edge] = rules.play(rules.setup, state, move, child)
        batch.keys[edge] = key = compute_identity(rules, child)
        prefetch(graph.index + (key & graph.index_mask))
        is_weighted = get_turn(state) == CHANCE and bool(rules.weight)
        batch.weights[edge] = rules.weight(rules.setup, state, move) if is_weighted else 1
        is_progress = bool(rules.is_progress) and rules.is_progress(rules.setup, state, move) != 0
        batch.progress_masks[edge] = -1 if is_progress else 0


@native
def _find_children(graph: Graph, batch: Batch) -> None:
    """A concurrent commit can make this miss a new node, but cannot make it find a wrong one."""
    for edge in range(batch.edge_count):
        key = batch.keys[edge]
        node = get_indexed_node(graph, find_tag(graph, key, key & graph.index_mask))
        batch.children[edge] = node
        prefetch(graph.keys + node)
    for edge in range(batch.edge_count):
        node = batch.children[edge]
        batch.children[edge] = node if graph.keys[max(node, 0)] == batch.keys[edge] else -1


@native
def _add_edges(graph: Graph, batch: Batch) -> None:
    first_edge = graph.edge_count
    for index in range(batch.node_count):
        node = graph.expanded_count + index
        graph.first_edges[node + 1] = first_edge + batch.end_edges[index]
        if not graph.turns[node] & OVER:
            graph.free_slots[graph.free_slot_count] = graph.node_slots[node]
            graph.free_slot_count += 1
    for edge in range(batch.edge_count):
        child = batch.children[edge]
        if child < 0:
            child = _add_node(graph, batch.slots + edge, batch.keys[edge])
        graph.children[first_edge + edge] = child ^ batch.progress_masks[edge]
        if not graph.is_win_loss:
            graph.points[first_edge + edge] = batch.points[edge]
            graph.has_points |= batch.points[edge] != 0
        if graph.has_chance:
            graph.weights[first_edge + edge] = batch.weights[edge]
    graph.expanded_count += batch.node_count
    graph.edge_count += batch.edge_count


@native
def _add_node(graph: Graph, slot: Int32s, key: int) -> int:
    """Return the node of the state in `slot[0]`. A new node takes that slot, and replaces it."""
    position = find_position(graph, key)
    if graph.index[position]:
        return get_indexed_node(graph, position)
    rules, state, node = graph.rules, _get_state(graph, slot[0]), graph.node_count
    graph.keys[node], graph.turns[node], graph.node_slots[node] = key, get_turn(state), slot[0]
    graph.index[position], graph.node_count = compute_tag(graph, key) + node + 1, node + 1
    if is_terminal(state):
        result = rules.result(rules.setup, state)
        graph.values[node] = max(-1, min(result, 1)) if graph.is_win_loss else result
    elif graph.free_slot_count:
        graph.free_slot_count -= 1
        slot[0] = graph.free_slots[graph.free_slot_count]
    else:
        slot[0], graph.slot_count = graph.slot_count, graph.slot_count + 1
    return node


@native
def _prefetch_state(graph: Graph, slot: int) -> None:
    state = _get_state(graph, slot)
    prefetch(state)
    prefetch(state + graph.rules.state_word_count + -1)


@native
def _get_state(graph: Graph, slot: int) -> Int64s:
    return graph.slots + slot * graph.rules.state_word_count
