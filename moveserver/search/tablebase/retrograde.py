"""Retrograde analysis: solve a `Graph` that has only wins, draws and losses, and no chance.

A breadth-first search runs backward from the decided nodes. A node is won when one move wins, and
lost when its last move loses. The others are draws. Threads share the nodes of one distance.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Annotated, Any, Final

import numpy as np

from moveserver.native import Int32s, Struct, compile_entry_point, native, prefetch
from moveserver.native.atomics import add_atomically
from moveserver.search.tablebase.graph import Graph, get_child
from moveserver.search.tablebase.solution import ADJUDICATED, Solution, update_exact_value
from moveserver.search.tablebase.tasks import Stages, Task, split_range
from moveserver.search.thread_pool import ThreadPool

_STEP_NODES: Final = 2048
_STEP_EDGES: Final = 65536
_BUFFER_SIZE: Final = 512
_PREFETCH_DISTANCE: Final = 16


class _Analysis(Struct):
    graph: Graph
    solution: Solution
    first_parents: Int32s
    parents: Int32s
    """The reversed edges, by child."""
    open_move_counts: Int32s
    """By node: the moves that are not known to lose, or at most 0 if the node is decided."""
    queue: Int32s
    """The decided nodes, by distance. Each gets its value when it is visited."""
    queue_size: Int32s


class _Visit(Struct):
    """One task's range of the queue, and the nodes that it has decided but not yet appended.

    Without that buffer, threads would contend for the queue's end.
    """

    index: int
    end: int
    buffered_count: int
    buffer: Annotated[Int32s, _BUFFER_SIZE]


class RetrogradeSolver:
    """An interrupted `solve` resumes at the next call."""

    def __init__(self, graph: Graph) -> None:
        self._analysis = analysis = _Analysis(
            graph=graph,
            first_parents=np.zeros(graph.node_count + 1, np.int32),
            parents=np.empty(graph.edge_count, np.int32),
            queue=np.empty(graph.node_count, np.int32),
            queue_size=np.zeros(1, np.int32),
        )
        self._linking = Stages(_plan_linking(analysis))

    @staticmethod
    def compile_functions() -> None:
        compile_entry_point(_link_parents)
        compile_entry_point(_visit_nodes)

    def restart(self, solution: Solution) -> None:
        """The distances must be 0, and so must the values of the nodes that have moves to make."""
        self._analysis.solution = solution
        self._search = Stages(_plan_search(self._analysis))

    def solve(self, pool: ThreadPool, should_continue: Callable[[], bool]) -> bool:
        return self._linking.run(pool, should_continue) and self._search.run(pool, should_continue)


def _plan_linking(analysis: _Analysis) -> Iterator[deque[Task]]:
    """A counting sort of the edges by child."""
    link_parents = partial(compile_entry_point(_link_parents).call, analysis)
    arrays: Any = analysis.graph, analysis.first_parents
    graph, first_parents = arrays
    edges = np.arange(0, graph.edge_count, _STEP_EDGES, dtype=np.int32)
    bounds = [*graph.first_edges[: graph.node_count].searchsorted(edges).tolist(), graph.node_count]
    yield deque(partial(link_parents, True, *pair) for pair in pairwise(bounds))
    np.cumsum(first_parents, out=first_parents)
    yield deque(partial(link_parents, False, *pair) for pair in pairwise(bounds))


def _plan_search(analysis: _Analysis) -> Iterator[deque[Task]]:
    arrays: Any = analysis.graph, analysis.queue, analysis.solution.distances
    graph, queue, distances = arrays
    open_move_counts = np.diff(graph.first_edges[: graph.node_count + 1])
    open_move_counts[graph.turns[: graph.node_count] & ADJUDICATED != 0] = 0
    analysis.update(open_move_counts=open_move_counts)
    decided = np.flatnonzero(graph.values[: graph.node_count])
    queue[: len(decided)], analysis.queue_size[0] = decided, len(decided)

    visit, unfinished = compile_entry_point(_visit_nodes).call, list[tuple[int, int]]()

    def visit_nodes(start: int, end: int) -> int:
        task = _Visit(index=start, end=end)
        edge_count: int = visit(analysis, task)
        if task.index < min(end, analysis.queue_size[0]):
            unfinished.append((task.index, end))
        return edge_count

    start = 0
    while start < (size := int(analysis.queue_size[0])):
        end = bisect_right(queue, distances[queue[start]], start, size, key=distances.__getitem__)
        queue[start:end].sort()  # so that the nodes' data is close in memory
        end = max(end, start + _STEP_NODES)  # one task may go on to the following distances
        yield split_range(visit_nodes, start, end, _STEP_NODES)
        while unfinished:
            tasks = deque[Task](partial(visit_nodes, *pair) for pair in unfinished)
            unfinished.clear()
            yield tasks
        start = end


def _link_parents(analysis: _Analysis, is_counting: int, start: int, end: int) -> int:
    graph = analysis.graph
    last_edge = graph.first_edges[end] - 1
    for node in range(start, end):
        for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
            prefetch(
                analysis.first_parents + get_child(graph, min(edge + _PREFETCH_DISTANCE, last_edge))
            )
            cursor = analysis.first_parents + get_child(graph, edge)
            if is_counting:
                add_atomically(cursor, 1)
            else:
                analysis.parents[add_atomically(cursor, -1) - 1] = node
    return graph.first_edges[end] - graph.first_edges[start]


def _visit_nodes(analysis: _Analysis, visit: _Visit) -> int:
    """Visit the range, until the queue ends or `_STEP_EDGES` are passed. Return their number."""
    graph, solution, edge_count = analysis.graph, analysis.solution, 0
    end = visit.index
    while edge_count < _STEP_EDGES:
        if visit.index == end:
            _flush_buffer(analysis, visit)
            end = min(visit.end, analysis.queue_size[0])
            if visit.index == end:
                break
        _prefetch_edges(analysis, analysis.queue[min(visit.index + _PREFETCH_DISTANCE, end - 1)])
        node = analysis.queue[visit.index]
        visit.index += 1
        if solution.distances[node]:
            update_exact_value(solution, node)
        edge_count += graph.first_edges[node + 1] - graph.first_edges[node]
        edge_count += analysis.first_parents[node + 1] - analysis.first_parents[node]
        for edge in range(analysis.first_parents[node], analysis.first_parents[node + 1]):
            parent = analysis.parents[edge]
            if _close_move(analysis, parent, node):
                solution.distances[parent] = solution.distances[node] + 1
                visit.buffer[visit.buffered_count] = parent
                visit.buffered_count += 1
                if visit.buffered_count == _BUFFER_SIZE:
                    _flush_buffer(analysis, visit)
    _flush_buffer(analysis, visit)
    return edge_count


@native
def _prefetch_edges(analysis: _Analysis, node: int) -> None:
    prefetch(analysis.parents + analysis.first_parents[node])
    prefetch(analysis.graph.children + analysis.graph.first_edges[node])


@native
def _close_move(analysis: _Analysis, parent: int, child: int) -> bool:
    """Record the result of a move to the decided `child`. Return whether it decides `parent`."""
    graph, counter = analysis.graph, analysis.open_move_counts + parent
    open_move_count = counter[0]
    if open_move_count <= 0:
        return False
    is_same_side = (graph.turns[parent] ^ graph.turns[child]) & 1 == 0
    closed_count = open_move_count if (graph.values[child] > 0) == is_same_side else 1
    return 0 < add_atomically(counter, -closed_count) <= closed_count


@native
def _flush_buffer(analysis: _Analysis, visit: _Visit) -> None:
    """The size grows before the items are written, so other tasks must stay in their ranges."""
    offset = add_atomically(analysis.queue_size, visit.buffered_count)
    for index in range(visit.buffered_count):
        analysis.queue[offset + index] = visit.buffer[index]
    visit.buffered_count = 0
