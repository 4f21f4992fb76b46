"""The connection to a Dask cluster, on which `Jobs` runs its tasks."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import click

from moveserver.errors import MoveserverError, quote

POLL_SECONDS = 1
"""The interval between two checks of the cluster's size."""
_CONNECT_TIMEOUT = 10


@contextmanager
def open_cluster(
    address: str, run_task: Callable[[Any], object], close_workers: Callable[[], None]
) -> Iterator[tuple[Callable[[Any], Any], Callable[[], int]]]:
    """Yield a function from a task to its future, and one that returns the number of threads.

    Each worker process calls `close_workers` at the end.
    """
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise MoveserverError(
            "--scheduler needs Dask; in moveserver's directory, run: pip install '.[cluster]'"
        ) from None
    logging.getLogger("distributed.client").disabled = True  # its tracebacks precede our errors
    try:
        client: Any = Client(address, timeout=_CONNECT_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise MoveserverError(f"no Dask scheduler at {quote(address)}: {error}") from None
    with client:
        monitor = _ClusterMonitor(client)
        try:
            with monitor.run_polling():
                yield partial(client.submit, run_task, pure=False), lambda: monitor.thread_count
        except KilledWorker:
            raise MoveserverError("a task killed every Dask worker that ran it") from None
        except FutureCancelledError, CommClosedError:
            raise MoveserverError(f"the Dask scheduler at {quote(address)} disconnected") from None
        finally:
            with suppress(Exception):  # the cluster may be unreachable
                client.run(close_workers, on_error="ignore")


class _ClusterMonitor:
    """Polls a Dask cluster's number of worker threads, and reports when it has none."""

    def __init__(self, client: Any) -> None:
        self._client, self._stopped = client, threading.Event()
        self._is_waiting = False
        self.thread_count = 1
        """At least 1, so that a task is queued for the next worker that joins."""

    @contextmanager
    def run_polling(self) -> Iterator[None]:
        self._update_count()
        threading.Thread(target=self._poll_until_stopped, daemon=True).start()
        try:
            yield
        finally:
            self._stopped.set()

    def _poll_until_stopped(self) -> None:
        with suppress(Exception):  # the futures report a lost scheduler
            while not self._stopped.wait(POLL_SECONDS):
                self._update_count()

    def _update_count(self) -> None:
        count = sum(self._client.nthreads().values())
        if not count and not self._is_waiting:
            click.echo("moveserver: waiting for a Dask worker", err=True)
        self._is_waiting, self.thread_count = not count, max(count, 1)
