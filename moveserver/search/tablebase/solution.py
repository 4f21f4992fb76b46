"""The values of the nodes of a `Graph`, and how one is backed up from those of its children."""

from typing import Final

from moveserver.native import Int32s, Struct, native
from moveserver.search.tablebase.graph import Graph, get_child, get_points

ADJUDICATED: Final = 8
"""A flag in `Graph.turns`: a move to the node is a repetition that ends the game."""
UNREACHED: Final = 1 << 30
_TOLERANCE: Final = 1e-9
"""Expected values that differ by less, relative to 1 or their magnitude, are equal."""


class Solution(Struct):
    graph: Graph
    no_progress_limit: int
    distances: Int32s
    """Without chance: the plies to the end, if the value is not 0. The favored side minimizes it.
    With chance: the plies until the value changes, or play leaves the component."""
    clock_needs: Int32s
    """With a no-progress limit: the most plies to the next progress move or the end, while the
    favored side minimizes the distance, or UNREACHED if a later count passes the limit."""


@native
def back_up_edge(
    solution: Solution, node: int, child: int, points: int, is_progress: bool
) -> tuple[float, int, int]:
    """Return the value, the distance and the clock need of a move."""
    graph = solution.graph
    value = graph.values[child]
    value = points + (-value if (graph.turns[node] ^ graph.turns[child]) & 1 else value)
    if value == 0:
        return 0.0, 0, 0
    clock_need = solution.clock_needs[child] if solution.no_progress_limit else 0
    if is_progress:
        clock_need = 0 if clock_need <= solution.no_progress_limit else UNREACHED
    return value, solution.distances[child] + 1, min(clock_need + 1, UNREACHED)


@native
def is_close(first: float, second: float) -> bool:
    return abs(first - second) <= _TOLERANCE * max(1.0, abs(first))


@native
def back_up_stored_edge(solution: Solution, node: int, edge: int) -> tuple[float, int, int]:
    graph = solution.graph
    child, points = get_child(graph, edge), get_points(graph, edge)
    return back_up_edge(solution, node, child, points, graph.children[edge] < 0)


@native
def update_exact_value(solution: Solution, node: int) -> bool:
    graph = solution.graph
    best_value, best_distance, best_need = back_up_stored_edge(
        solution, node, graph.first_edges[node]
    )
    max_need = best_need
    for edge in range(graph.first_edges[node] + 1, graph.first_edges[node + 1]):
        value, distance, need = back_up_stored_edge(solution, node, edge)
        max_need = max(max_need, need)
        if value != best_value:
            is_better = value > best_value
        elif distance != best_distance:
            is_better = (distance < best_distance) == (value > 0)
        else:
            is_better = need < best_need
        if is_better:
            best_value, best_distance, best_need = value, distance, need
    if best_value == 0 == graph.values[node]:
        return False
    has_changed = best_value != graph.values[node] or best_distance != solution.distances[node]
    graph.values[node], solution.distances[node] = best_value, best_distance
    if solution.no_progress_limit:
        need = max_need if best_value < 0 else best_need
        has_changed |= need != solution.clock_needs[node]
        solution.clock_needs[node] = need
    return has_changed
