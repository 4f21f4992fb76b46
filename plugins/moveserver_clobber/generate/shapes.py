"""Polyominoes, grouped by adjacency graph, which determines the game."""

from collections.abc import Iterable, Iterator
from functools import cache

from moveserver_clobber.tables import STRIDE

type Shape = tuple[int, ...]
"""The cells' padded indexes in ascending order, relative to the first."""
type Graph = tuple[tuple[int, ...], ...]
"""Adjacency lists."""


def get_neighbors(cell: int) -> tuple[int, ...]:
    return cell - STRIDE, cell - 1, cell + 1, cell + STRIDE


def normalize_shape(cells: Iterable[int]) -> Shape:
    ordered = sorted(cells)
    return tuple([cell - ordered[0] for cell in ordered])


def generate_polyominoes(max_stones: int) -> Iterator[Shape]:
    """Yield the fixed polyominoes of 2 to `max_stones` cells, in order of size."""
    shapes: list[Shape] = [(0,)]
    for _ in range(1, max_stones):
        extended = {
            normalize_shape((*shape, neighbor))
            for shape in shapes
            for cell in shape
            for neighbor in get_neighbors(cell)
            if neighbor not in shape
        }
        yield from (shapes := sorted(extended))


def find_components(cells: Iterable[int]) -> Iterator[list[int]]:
    remaining = set(cells)
    while remaining:
        part = [remaining.pop()]
        for cell in part:
            part += (found := remaining.intersection(get_neighbors(cell)))
            remaining -= found
        yield sorted(part)


@cache
def get_canonical_graph(shape: Shape) -> tuple[Graph, tuple[int, ...]]:
    """Return the canonically labeled adjacency graph, and the vertex of each cell."""
    adjacency = (tuple(shape.index(n) for n in get_neighbors(cell) if n in shape) for cell in shape)
    return _canonicalize_graph(tuple(adjacency))


@cache
def _canonicalize_graph(graph: Graph) -> tuple[Graph, tuple[int, ...]]:
    """Label one vertex at a time, keeping the labelings with the greatest adjacency code."""
    labelings: list[dict[int, int]] = [{}]
    for label in range(len(graph)):
        choices = [
            ((sum([1 << labels[n] for n in edges if n in labels]), len(edges)), labels, vertex)
            for labels in labelings
            for vertex, edges in enumerate(graph)
            if vertex not in labels
        ]
        best = max([choice[0] for choice in choices])
        labelings = [labels | {vertex: label} for rank, labels, vertex in choices if rank == best]
    labels = labelings[0]
    relabeled = tuple(tuple(sorted(labels[n] for n in graph[vertex])) for vertex in labels)
    return relabeled, tuple(labels[vertex] for vertex in range(len(graph)))
