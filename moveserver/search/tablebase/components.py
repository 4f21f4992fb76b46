"""The strongly connected components of a `Graph`: Tarjan's algorithm, in Pearce's compact form."""

from typing import Final

from moveserver.native import Int32s, Struct, native
from moveserver.search.tablebase.graph import Graph, get_child, poll_abort

FRAME_FIELDS: Final = 3
_NODE, _EDGE_OFFSET, _PREORDER = range(FRAME_FIELDS)
_MAX_LABEL: Final = (1 << 31) - 1


class Components(Struct):
    labels: Int32s
    """By node, and at first 0. The nodes of one component get one label."""
    order: Int32s
    """The nodes by component. Each component follows those that it can reach."""


def find_components(graph: Graph, components: Components, frames: Int32s) -> int:
    """Return 0 if it is aborted. `frames` has room for a frame for each node."""
    # A label is the node's low link, then _MAX_LABEL less its component's offset in `order`.
    labels, stack = components.labels, components.order
    depth, preorder, stack_size, ordered_count = 1, 1, 0, 0
    _enter_node(labels, frames, 0, preorder)
    while depth:
        if poll_abort(graph, 1):
            return 0
        frame = frames + FRAME_FIELDS * (depth - 1)
        node = frame[_NODE]
        edge = graph.first_edges[node] + frame[_EDGE_OFFSET]
        if edge < graph.first_edges[node + 1]:
            child = get_child(graph, edge)
            if labels[child]:
                labels[node] = min(labels[node], labels[child])
                frame[_EDGE_OFFSET] += 1
            else:
                depth, preorder = depth + 1, preorder + 1
                _enter_node(labels, frame + FRAME_FIELDS, child, preorder)
            continue
        stack[stack_size], stack_size, depth = node, stack_size + 1, depth - 1
        if labels[node] == frame[_PREORDER]:
            label = _MAX_LABEL - ordered_count
            while stack_size and labels[stack[stack_size - 1]] >= frame[_PREORDER]:
                stack_size, ordered_count = stack_size - 1, ordered_count + 1
                labels[stack[stack_size]] = label

    # A counting sort. In the order of their numbers, a component's nodes are close in memory.
    for offset in range(graph.node_count):
        frames[offset] = offset
    for node in range(graph.node_count - 1, -1, -1):
        cursor = frames + (_MAX_LABEL - labels[node])
        components.order[cursor[0]] = node
        cursor[0] += 1
    return 1


@native
def _enter_node(labels: Int32s, frame: Int32s, node: int, preorder: int) -> None:
    frame[_NODE], frame[_EDGE_OFFSET], frame[_PREORDER] = node, 0, preorder
    labels[node] = preorder
