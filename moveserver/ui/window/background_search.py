"""Run searches on a worker thread, so that the event loop stays responsive."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from time import monotonic

from moveserver.engine import Engine
from moveserver.search.limits import Limits
from moveserver.search.result import Result


class BackgroundSearch:
    """Runs one search at a time. The engine may be modified only after `cancel`."""

    def __init__(self, engine: Engine, on_update: Callable[[], object]) -> None:
        """The worker thread calls `on_update` after each iteration, and when the search ends."""
        self._engine, self._on_update = engine, on_update
        self._executor = ThreadPoolExecutor(1)
        self._stop = Event()
        self._future: Future[Result] | None = None
        self.latest_result: Result | None = None

    def start(self, limits: Limits, min_seconds: float = 0.0) -> None:
        self._stop.clear()
        self._future = self._executor.submit(self._run_search, limits, monotonic() + min_seconds)
        self._future.add_done_callback(lambda _: self._on_update())

    def pop_result(self) -> Result | None:
        """Return a finished search's result once, or raise its exception."""
        if self._future is None or not self._future.done():
            return None
        future, self._future = self._future, None
        return future.result()

    def cancel(self) -> None:
        self._stop.set()
        if future := self._future:
            self._future = None
            future.result()
        self.latest_result = None

    def _run_search(self, limits: Limits, min_end_time: float) -> Result:
        result = self._engine.search(limits, self._publish_result, self._stop)
        self._publish_result(result)
        self._stop.wait(min_end_time - monotonic())
        return result

    def _publish_result(self, result: Result) -> None:
        if result.lines:
            self.latest_result = result
            self._on_update()
