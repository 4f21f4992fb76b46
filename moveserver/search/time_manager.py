"""Time management: allocate a search's time, and stop the main worker when a limit is reached."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from time import perf_counter
from typing import Final

from moveserver.search.limits import NO_NODE_LIMIT, Limits
from moveserver.search.thread_pool import ThreadPool

_DEFAULT_SECONDS: Final = 1.0

_MOVE_HORIZON: Final = 16
"""The remaining time is divided among at most this many moves, which gives the optimum time."""
_RESERVED_OVERHEADS: Final = 2
_SOFT_OPTIMUM_RATIO: Final = 0.6
_HARD_OPTIMUM_RATIO: Final = 2.5
_MAX_CLOCK_FRACTION: Final = 0.6
_EXPECTED_SOFT_OVERRUN: Final = 1.5
"""The last iteration starts before the soft deadline, and usually ends by this multiple of it."""

_POLL_SECONDS: Final = 0.0005
_MIN_POLL_SECONDS: Final = 0.000025
_MAX_POLL_GROWTH: Final = 4.0
_GRACE_SECONDS: Final = 0.005
"""The minimum time for depth 1, so that only a slow heuristic leaves it unfinished."""


def compute_deadlines(limits: Limits) -> tuple[float, float]:
    """Return the soft deadline, after which no iteration starts, and the hard one, in seconds."""
    soft = hard = math.inf
    if clock := limits.clock:
        usable = clock.remaining - _RESERVED_OVERHEADS * clock.overhead
        move_count = min(clock.moves_to_go or _MOVE_HORIZON, _MOVE_HORIZON)
        optimum = usable / move_count + max(0.0, clock.increment - clock.overhead)
        soft = _SOFT_OPTIMUM_RATIO * optimum
        hard = min(_HARD_OPTIMUM_RATIO * optimum, _MAX_CLOCK_FRACTION * usable)
    if limits.movetime is not None:
        return min(soft, limits.movetime), min(hard, limits.movetime)
    if clock or limits.fixed_depth or limits.nodes is not None or limits.infinite or limits.solve:
        return soft, hard
    return _DEFAULT_SECONDS, _DEFAULT_SECONDS


class TimeManager:
    """The limits of one search. Its clock starts when it is created."""

    def __init__(self, limits: Limits, stop: Event | None, pool: ThreadPool) -> None:
        self.soft_deadline, self.hard_deadline = compute_deadlines(limits)
        self.node_limit = NO_NODE_LIMIT if limits.nodes is None else limits.nodes
        self.has_budget = self.hard_deadline < math.inf or limits.nodes is not None
        self.stop = stop
        self.poll_listeners: list[Callable[[], None]] = []
        """Called in the main thread, about every `_POLL_SECONDS`."""
        self._pool, self._grace_deadline = pool, 0.0
        self._start_time = self._last_poll_time = perf_counter()
        self._last_poll_nodes = 0

    @property
    def elapsed_seconds(self) -> float:
        return perf_counter() - self._start_time

    def is_exhausted(self) -> bool:
        has_node_limit = self.node_limit < NO_NODE_LIMIT and not self._grace_deadline
        if has_node_limit and self._pool.count_nodes() >= self.node_limit:
            return True
        seconds = self.elapsed_seconds
        is_stopped = self.stop is not None and self.stop.is_set()
        return seconds >= self._grace_deadline and (is_stopped or seconds >= self.hard_deadline)

    def resume(self) -> None:
        """Let the main worker search until its next poll, if the limits allow it."""
        main = self._pool.main_worker
        main.state.stopped = self._pool.error_handler.has_failed or self.is_exhausted()
        node_limit = NO_NODE_LIMIT if self._grace_deadline else self.node_limit
        main.state.next_poll[0] = min(main.state.nodes + main.poll_interval, node_limit)

    def poll(self) -> None:
        """Check the limits. Nodes take from nanoseconds to milliseconds, so adapt the interval."""
        main, now = self._pool.main_worker, perf_counter()
        remaining = max(self.hard_deadline, self._grace_deadline) - (now - self._start_time)
        period = min(_POLL_SECONDS, max(remaining / 2, _MIN_POLL_SECONDS))
        growth = period / max(now - self._last_poll_time, period / _MAX_POLL_GROWTH)
        main.poll_interval = int(max(0, main.state.nodes - self._last_poll_nodes) * growth) + 1
        self._last_poll_time, self._last_poll_nodes = now, main.state.nodes
        for listener in self.poll_listeners:
            listener()
        if not main.state.stopped:
            self.resume()

    @contextmanager
    def use_poll_listener(self, listener: Callable[[], None]) -> Iterator[None]:
        self.poll_listeners.append(listener)
        try:
            yield
        finally:
            self.poll_listeners.remove(listener)

    @contextmanager
    def relax_limits(self) -> Iterator[None]:
        """For depth 1: ignore the node limit, and allow `_GRACE_SECONDS` past any other."""
        self._grace_deadline = self.elapsed_seconds + _GRACE_SECONDS
        self.resume()
        yield
        self._grace_deadline = 0.0
        self.resume()

    @contextmanager
    def limit_budget(self, fraction: float) -> Iterator[None]:
        """Spend at most `fraction` of the time and the nodes in the block."""
        previous = self.hard_deadline, self.node_limit
        expected_seconds = min(self.hard_deadline, _EXPECTED_SOFT_OVERRUN * self.soft_deadline)
        self.hard_deadline = fraction * expected_seconds
        self.node_limit = int(fraction * self.node_limit)
        self.resume()
        yield
        self.hard_deadline, self.node_limit = previous
        self.resume()

    @contextmanager
    def limit_nodes(self, count: int) -> Iterator[None]:
        """Search at most `count` more nodes in the block."""
        previous = self.has_budget, self.node_limit
        self.has_budget = True
        self.node_limit = min(self.node_limit, self._pool.count_nodes() + count)
        self.resume()
        yield
        self.has_budget, self.node_limit = previous
        self.resume()
