"""Value iteration: solve a `Graph` that has margins or chance.

Components are solved from the leaves to the root. In each, every value starts at 0, which is that
of endless play, and the nodes are swept until none changes (Gauss-Seidel).
"""

from collections.abc import Callable
from typing import Final

import numpy as np

from moveserver.game.base import CHANCE, OVER
from moveserver.native import Bytes, Int32s, Struct, compile_entry_point, native, subroutine
from moveserver.search.tablebase.components import FRAME_FIELDS, Components, find_components
from moveserver.search.tablebase.graph import POLL_EDGES, Graph, get_child, get_points, poll_abort
from moveserver.search.tablebase.solution import (
    ADJUDICATED,
    UNREACHED,
    Solution,
    back_up_stored_edge,
    is_close,
    update_exact_value,
)
from moveserver.search.thread_pool import ThreadPool

ABORTED, SOLVED, UNSOLVABLE = range(3)

_ROUNDING_ERROR: Final = 1e-15
"""Relative to its terms, a smaller change of a mean is ignored, and so is one below _MIN_CHANGE."""
_MIN_CHANGE: Final = 1e-100
_MAX_CHANCE_SWEEPS: Final = 10_000
_MAX_CHANCE_UPDATES: Final = 100_000_000
"""Value iteration fails when it has passed both limits in one component."""
_CHANGED: Final = 3
_EXACT, _EXPECTATION, _DISTANCE = range(3)


class ValueIteration(Struct):
    graph: Graph
    solution: Solution
    components: Components
    sweep_count: int
    change_sweeps: Bytes
    """The low byte of the sweep in which each node last changed."""
    solved_count: int
    """The nodes of the finished components, after which an aborted call resumes."""


class IterativeSolver:
    """An interrupted `solve` resumes at the next call. It runs on one thread."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._components: Components | None = None

    @staticmethod
    def compile_functions() -> None:
        compile_entry_point(find_components)
        compile_entry_point(_solve_components)

    def restart(self, solution: Solution) -> None:
        change_sweeps = np.zeros(self._graph.node_count, np.uint8)
        self._iteration = ValueIteration(
            graph=self._graph, solution=solution, change_sweeps=change_sweeps
        )
        self._status = ABORTED

    def solve(self, pool: ThreadPool, should_continue: Callable[[], bool]) -> bool:
        """Return False if it is interrupted, or if the graph has no solution of this kind."""
        state = pool.main_worker.state

        def poll() -> bool:
            state.nodes += POLL_EDGES
            return should_continue()

        if self._status == ABORTED:
            self._graph.poll = pool.error_handler.create_callback(poll)
            if self._components or self._find_components():
                self._iteration.update(components=self._components)
                self._status = compile_entry_point(_solve_components).call(self._iteration)
            pool.error_handler.raise_error()
        return self._status == SOLVED

    def _find_components(self) -> bool:
        graph = self._graph
        labels, order = (np.zeros(graph.node_count, np.int32) for _ in range(2))
        components = Components(labels=labels, order=order)
        frames = np.zeros(FRAME_FIELDS * graph.node_count, np.int32)
        if compile_entry_point(find_components).call(graph, components, frames.ctypes.data):
            self._components = components
        return self._components is not None

    def leaves_component(self, node: int, child: int) -> bool:
        labels = self._iteration.components.labels
        return bool(labels[child] != labels[node])


def _solve_components(iteration: ValueIteration) -> int:
    """Before the first call, the distances and the values of nonterminal nodes must be 0."""
    labels, order = iteration.components.labels, iteration.components.order
    start = iteration.solved_count
    while start < iteration.graph.node_count:
        end = start + 1
        while end < iteration.graph.node_count and labels[order[end]] == labels[order[start]]:
            end += 1
        iteration.sweep_count = 0
        if iteration.graph.has_chance:
            status = _iterate_values(iteration, order + start, end - start)
        else:
            status = _sweep_until_stable(iteration, order + start, end - start, _EXACT)
        if status != SOLVED:
            return status
        iteration.solved_count = start = end
    return SOLVED


@subroutine
def _sweep_until_stable(iteration: ValueIteration, nodes: Int32s, count: int, kind: int) -> int:
    graph, status = iteration.graph, _CHANGED
    while status == _CHANGED:
        status = SOLVED
        iteration.sweep_count += 1
        max_sweeps = max(_MAX_CHANCE_SWEEPS, _MAX_CHANCE_UPDATES // count)
        if graph.has_chance and iteration.sweep_count > max_sweeps:
            return UNSOLVABLE
        for index in range(count):
            node = nodes[index if iteration.sweep_count & 1 else count - 1 - index]
            if graph.turns[node] & (OVER | ADJUDICATED):
                continue
            if poll_abort(graph, graph.first_edges[node + 1] - graph.first_edges[node]):
                return ABORTED
            if kind == _EXPECTATION:
                has_changed = _update_expectation(iteration.solution, node)
            elif kind == _DISTANCE:
                has_changed = _update_distance(iteration, node)
            elif iteration.sweep_count == 1 and _earns_points_on_cycle(iteration, node):
                return UNSOLVABLE
            else:
                is_stale = iteration.sweep_count == 1 or _has_changed_child(iteration, node)
                has_changed = is_stale and update_exact_value(iteration.solution, node)
            if has_changed:
                status, iteration.change_sweeps[node] = _CHANGED, iteration.sweep_count
    return status


@native
def _has_changed_child(iteration: ValueIteration, node: int) -> bool:
    """Whether one may have changed in this sweep or the last. That is cheaper than a backup."""
    graph, has_changed = iteration.graph, False
    for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
        age = iteration.sweep_count - iteration.change_sweeps[get_child(graph, edge)]
        has_changed |= age & 0xFF <= 1
    return has_changed


@native
def _is_inner_edge(iteration: ValueIteration, node: int, edge: int) -> bool:
    labels = iteration.components.labels
    return labels[get_child(iteration.graph, edge)] == labels[node]


@native
def _earns_points_on_cycle(iteration: ValueIteration, node: int) -> bool:
    graph = iteration.graph
    for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
        if get_points(graph, edge) and _is_inner_edge(iteration, node, edge):
            return True
    return False


@native
def _iterate_values(iteration: ValueIteration, nodes: Int32s, count: int) -> int:
    """A cycle can sustain a value that no strategy attains, as playing it forever scores 0.

    Such a node gets no distance. Its value is reset, and the iteration resumes.
    """
    values, distances = iteration.graph.values, iteration.solution.distances
    while True:
        status = _sweep_until_stable(iteration, nodes, count, _EXPECTATION)
        if status != SOLVED or iteration.graph.turns[nodes[0]] & OVER:
            return status
        for index in range(count):
            is_zero = is_close(values[nodes[index]], 0.0)
            distances[nodes[index]] = 0 if is_zero else UNREACHED
        status, is_attained = _sweep_until_stable(iteration, nodes, count, _DISTANCE), True
        for index in range(count):
            if distances[nodes[index]] == UNREACHED:
                values[nodes[index]], is_attained = 0.0, False
        if status != SOLVED or is_attained:
            return status


@native
def _update_expectation(solution: Solution, node: int) -> bool:
    graph = solution.graph
    edges = range(graph.first_edges[node], graph.first_edges[node + 1])
    if graph.turns[node] == CHANCE:
        weighted_sum, magnitude, weight_sum = 0.0, 0.0, 0
        for edge in edges:
            term = graph.weights[edge] * back_up_stored_edge(solution, node, edge)[0]
            weighted_sum, magnitude = weighted_sum + term, magnitude + abs(term)
            weight_sum += graph.weights[edge]
        value = weighted_sum / weight_sum
        if (
            abs(value - graph.values[node])
            <= _ROUNDING_ERROR * magnitude / weight_sum + _MIN_CHANGE
        ):
            return False
    else:
        value = back_up_stored_edge(solution, node, graph.first_edges[node])[0]
        for edge in edges:
            value = max(value, back_up_stored_edge(solution, node, edge)[0])
    has_changed = value != graph.values[node]
    graph.values[node] = value
    return has_changed


@native
def _update_distance(iteration: ValueIteration, node: int) -> bool:
    graph = iteration.graph
    is_chance, node_value = graph.turns[node] == CHANCE, graph.values[node]
    min_distance, max_distance = UNREACHED, 0
    for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
        value, distance, _ = back_up_stored_edge(iteration.solution, node, edge)
        keeps_value = is_close(node_value, value)
        if keeps_value or is_chance:
            distance = distance if keeps_value and _is_inner_edge(iteration, node, edge) else 1
            min_distance, max_distance = min(min_distance, distance), max(max_distance, distance)
    distance = min_distance if is_chance or node_value > 0 else max_distance
    has_changed = distance < iteration.solution.distances[node]
    iteration.solution.distances[node] = min(distance, iteration.solution.distances[node])
    return has_changed
