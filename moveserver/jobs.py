"""Run tasks in this process, in a process pool, or on a Dask cluster.

class Searcher:
    def __init__(self, plugins, depth):
        self.engine, self.limits = Engine(plugins=plugins), Limits(depth=depth)

    def __call__(self, board):
        self.engine.set_position(board)
        return self.engine.search(self.limits).move

for move in Jobs(2).run(partial(Searcher, depth=8), boards, ordered=True):
    print(move)
"""

import math
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import click

from moveserver.cluster import POLL_SECONDS, open_cluster
from moveserver.errors import MoveserverError
from moveserver.plugins import Plugins
from moveserver.streams import is_windows, use_utf8_output

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.synchronize import Barrier

__all__ = ["Jobs", "job_options"]

type WorkerFactory[Task, Result] = Callable[[Plugins], Callable[[Task], Result]]
type _Submit = Callable[[Any], Any]  # from a task to its future
type _Executor = tuple[_Submit, Callable[[], int]]  # and the current number of workers

_MAX_JOBS = 1024
_MAX_WINDOWS_POOL_SIZE = 61  # the limit of `ProcessPoolExecutor` there
_PREFETCH_PER_WORKER = 4  # tasks in flight, so that no worker idles


@dataclass(frozen=True)
class Jobs:
    """An executor. With a `count` of 1 it runs in this process; `scheduler` overrides `count`."""

    count: int = 1
    scheduler: str | None = None
    plugins: Plugins = field(default_factory=Plugins)

    @property
    def is_local(self) -> bool:
        """Whether the tasks run in this process."""
        return self.count == 1 and not self.scheduler

    def run[Task, Result](
        self,
        factory: WorkerFactory[Task, Result],
        tasks: Iterable[Task],
        *,
        ordered: bool = False,
        prefetch: int = _PREFETCH_PER_WORKER,
    ) -> Generator[Result]:
        """Yield each task's result, in completion order unless `ordered`.

        Each worker calls `factory(plugins)` once, to create the callable that runs its tasks. That
        callable's `close` method, if any, is called at the end, unless the process is killed.
        `factory`, tasks and results must be picklable. `tasks` is consumed lazily, with at
        most `prefetch` for each worker in flight. Closing the generator discards those.
        """
        if self.is_local:
            with closing(_Worker(factory(self.plugins))) as worker:
                yield from map(worker.run_task, tasks)
            return
        job = _RemoteJob(factory, self.plugins.files, os.urandom(16))
        pool = (
            open_cluster(self.scheduler, job.run_task, job.close_workers)
            if self.scheduler
            else _open_pool(job, self.count)
        )
        with pool as (submit, count_workers):
            yield from _stream_results(submit, tasks, lambda: prefetch * count_workers(), ordered)


def job_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --jobs and --scheduler, passed as `jobs`: a `Jobs` with the command line's plugins."""

    @click.option("-j", "--jobs", type=click.IntRange(1, _MAX_JOBS), default=1, help="Processes.")
    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
    @wraps(command)
    def run_command(*arguments: Any, jobs: int, scheduler: str | None, **options: Any) -> Any:
        plugins = click.get_current_context().ensure_object(Plugins)
        return command(*arguments, jobs=Jobs(jobs, scheduler, plugins), **options)

    return run_command


@contextmanager
def run_in_subprocess[Result](
    function: Callable[..., Result], *arguments: object
) -> Iterator[Connection[None, Result]]:
    """Start a call in a new process, which is killed at the end of the block.

    Yield the connection that gets its result. It has an EOF instead if the process fails.
    """
    from multiprocessing import get_context

    context = get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send_result, args=(sender, function, arguments), daemon=True)
    try:
        with sender, suppress(OSError), _block_sigint():
            process.start()
        yield receiver
    finally:
        receiver.close()
        if process.pid:
            process.kill()
            process.join()


def _send_result(sender: Connection, function: Callable[..., Any], arguments: Any) -> None:
    _initialize_process(None)
    sender.send(function(*arguments))


@contextmanager
def _block_sigint() -> Iterator[None]:
    """A new process inherits the signal mask of its thread, which protects its startup."""
    if is_windows():
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


@dataclass
class _Worker:
    run_task: Callable[[Any], Any]
    job_id: bytes = b""

    def close(self) -> None:
        if hasattr(self.run_task, "close"):
            self.run_task.close()


_workers_by_thread: dict[int, _Worker] = {}


@dataclass(frozen=True)
class _RemoteJob:
    """Sent with every task, as a worker may join the cluster at any time."""

    factory: WorkerFactory[Any, Any]
    plugin_files: tuple[Path, ...]
    job_id: bytes

    def run_task(self, task: object) -> object:
        thread_id = threading.get_ident()
        if thread_id in _workers_by_thread and _workers_by_thread[thread_id].job_id != self.job_id:
            _workers_by_thread.pop(thread_id).close()
        plugins = None
        try:
            if thread_id not in _workers_by_thread:
                plugins = Plugins(self.plugin_files)
                _workers_by_thread[thread_id] = _Worker(self.factory(plugins), self.job_id)
            return _workers_by_thread[thread_id].run_task(task)
        except Exception as error:
            # Pickling drops the traceback, which has the plugin's file and line.
            message = (plugins or Plugins(self.plugin_files)).format_error(error)
            raise MoveserverError(message) from error

    def close_workers(self) -> None:
        for thread_id, worker in list(_workers_by_thread.items()):
            if worker.job_id == self.job_id:
                _workers_by_thread.pop(thread_id).close()


def _stream_results(
    submit: _Submit, tasks: Iterable[Any], get_capacity: Callable[[], int], ordered: bool
) -> Iterator[Any]:
    """Submit tasks from a thread, with backpressure, so that a blocking input delays no result."""
    futures: SimpleQueue[Any] = SimpleQueue()
    free_slots = threading.Semaphore(0)
    cancelled = threading.Event()

    @_block_sigint()
    def submit_tasks() -> None:
        try:
            task_count = 0
            free_slots.acquire()
            for task in tasks:
                if cancelled.is_set():
                    return
                if ordered:
                    futures.put(submit(task))
                else:
                    submit(task).add_done_callback(futures.put)
                task_count += 1
                free_slots.acquire()  # before the next task is created, so that it is up to date
            futures.put(task_count)
        except Exception as error:
            futures.put(error)

    threading.Thread(target=submit_tasks, daemon=True).start()
    total_count, result_count, capacity = None, 0, 0
    try:
        while result_count != total_count:
            while capacity < get_capacity():  # a cluster may grow
                capacity += 1
                free_slots.release()
            try:
                future = futures.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if isinstance(future, Exception):
                raise future
            if isinstance(future, int):
                total_count = future
                continue
            yield future.result()
            result_count += 1
            free_slots.release()
    finally:
        cancelled.set()
        free_slots.release()


@contextmanager
def _open_pool(job: _RemoteJob, worker_count: int) -> Iterator[_Executor]:
    from concurrent.futures.process import BrokenProcessPool

    pool_count = math.ceil(worker_count / _MAX_WINDOWS_POOL_SIZE) if is_windows() else 1
    pools = [_Pool(len(range(index, worker_count, pool_count))) for index in range(pool_count)]
    try:
        if is_windows():
            # A new process hangs while another thread is blocked on the stdin that it inherits.
            for future in [future for pool in pools for future in pool.start_workers()]:
                future.result()
        yield (
            lambda task: min(pools, key=_Pool.get_load).submit(job.run_task, task),
            lambda: worker_count,
        )
    except BrokenProcessPool:
        raise MoveserverError("a worker process died") from None
    finally:
        for pool in pools:
            pool.executor.kill_workers()


class _Pool:
    """A process pool that tracks its unfinished tasks."""

    def __init__(self, worker_count: int) -> None:
        from concurrent.futures.process import ProcessPoolExecutor
        from multiprocessing import get_context

        context = get_context("spawn")
        barrier = context.Barrier(worker_count) if is_windows() else None
        self.executor = ProcessPoolExecutor(worker_count, context, _initialize_process, (barrier,))
        self._worker_count = worker_count
        self._unfinished: set[object] = set()

    def start_workers(self) -> list[Any]:
        """Return futures that finish once all workers have reached the barrier."""
        return [self.submit(os.getpid) for _ in range(self._worker_count)]

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self._unfinished.add(future := self.executor.submit(function, *arguments))
        future.add_done_callback(self._unfinished.discard)
        return future

    def get_load(self) -> float:
        return len(self._unfinished) / self._worker_count


def _initialize_process(barrier: Barrier | None) -> None:
    """Leave SIGINT to the parent process, and exit when it does, even if it is killed."""
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    use_utf8_output()
    if barrier:
        barrier.wait()
