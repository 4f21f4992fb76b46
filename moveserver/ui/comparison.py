"""Measure searches of one position at each depth, for each heuristic and algorithm."""

from collections.abc import Callable, Sequence
from itertools import product
from threading import Event, Timer
from typing import TYPE_CHECKING, NamedTuple

from moveserver.search.limits import Limits
from moveserver.search.result import Result

if TYPE_CHECKING:
    from moveserver.engine import Engine

ALGORITHMS = ("minimax", "alphabeta", "auto")


class Series(NamedTuple):
    label: str
    """The heuristic if there are several, and the algorithm unless only heuristics differ."""
    heuristic: str | None
    algorithm: str
    results: list[Result]
    """From depth 1 up to the first timeout."""


def create_series(heuristics: Sequence[str | None], algorithms: Sequence[str]) -> list[Series]:
    def format_label(heuristic: str | None, algorithm: str) -> str:
        if len(heuristics) == 1:
            return algorithm
        return str(heuristic) if len(algorithms) == 1 else f"{heuristic}, {algorithm}"

    return [Series(format_label(*pair), *pair, []) for pair in product(heuristics, algorithms)]


def run_searches(
    engine: Engine,
    comparison: Sequence[Series],
    max_depth: int,
    timeout: float,
    on_progress: Callable[[float, str], None],
) -> None:
    """Fill the `results` of each series."""
    for index, series in enumerate(comparison):
        engine.set_heuristic(series.heuristic)
        engine.set_algorithm(series.algorithm)
        for depth in range(1, max_depth + 1):
            on_progress(index * max_depth + depth - 1, f"{series.label}, depth {depth}")
            if (result := _search_with_timeout(engine, depth, timeout)).depth != depth:
                break
            series.results.append(result)


def _search_with_timeout(engine: Engine, depth: int, timeout: float) -> Result:
    engine.search(Limits(depth=1))  # warm-up, so that loading is not timed
    engine.clear_hash()
    # With `movetime`, minimax and alpha-beta would use iterative deepening and count more nodes.
    stop = Event()
    timer = Timer(timeout, stop.set)
    timer.start()
    try:
        return engine.search(Limits(depth=depth), stop=stop)
    finally:
        timer.cancel()
