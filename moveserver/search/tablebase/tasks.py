"""Run a queue of tasks on the threads of a pool."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial

from moveserver.search.thread_pool import SearchWorker, ThreadPool

type Task = Callable[[], int | None]
"""Returns its edges, which count as the search's nodes, or None to discard the queued tasks."""


def split_range(
    function: Callable[[int, int], int], start: int, end: int, size: int
) -> deque[Task]:
    """Return the calls of `function` with the bounds of each subrange of at most `size` items."""
    return deque(partial(function, each, min(each + size, end)) for each in range(start, end, size))


def run_tasks(
    pool: ThreadPool, tasks: deque[Task], should_continue: Callable[[], bool] = lambda: True
) -> bool:
    """Start `tasks` in order, and wait for those that have started. The others stay in the queue.

    The main thread calls `should_continue` after each of its tasks. Return its last result.
    """

    def run_helper(helper: SearchWorker) -> None:
        while not helper.state.stopped and _run_next_task(helper, tasks):
            pass

    with pool.run_helper_threads(run_helper) if len(tasks) > 1 else nullcontext():
        while _run_next_task(pool.main_worker, tasks):
            if not should_continue():
                return False
    return should_continue()


class Stages:
    """Queues of tasks, each of which is planned when the one before it has finished."""

    def __init__(self, stages: Iterator[deque[Task]]) -> None:
        self._stages, self._tasks = stages, deque[Task]()

    def run(self, pool: ThreadPool, should_continue: Callable[[], bool]) -> bool:
        """Return whether all have finished. If not, the next call resumes."""
        while True:
            self._tasks = self._tasks or next(self._stages, self._tasks)
            if not self._tasks:
                return True
            if not run_tasks(pool, self._tasks, should_continue):
                return False


def _run_next_task(worker: SearchWorker, tasks: deque[Task]) -> bool:
    try:
        task = tasks.popleft()
    except IndexError:
        return False
    if (edge_count := task()) is None:
        tasks.clear()
    else:
        worker.state.nodes += edge_count
    return True
