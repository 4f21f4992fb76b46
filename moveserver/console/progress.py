"""Progress bars, and the check for an optional dependency."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from time import monotonic

from moveserver.errors import MoveserverError

_LOG_SECONDS = 10


@contextmanager
def show_progress_bar(title: str, total: float | None) -> Iterator[Callable[[float, str], None]]:
    """Yield `update(completed, status)`, which draws the bar only if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _completed, _status: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        task = progress.add_task(title, total=total, status="")
        yield lambda completed, status: progress.update(task, completed=completed, status=status)


@contextmanager
def show_status(title: str) -> Iterator[Callable[[str], None]]:
    """Yield `update(status)`. A log, unlike a terminal, gets a line every `_LOG_SECONDS`."""
    next_log_time = monotonic() + _LOG_SECONDS

    def update_status(status: str) -> None:
        nonlocal next_log_time
        update_bar(0, status)
        if monotonic() >= next_log_time and not sys.stderr.isatty():
            next_log_time = monotonic() + _LOG_SECONDS
            print(f"{title}: {status}", file=sys.stderr, flush=True)

    with show_progress_bar(title, None) as update_bar:
        yield update_status


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        command = f"pip install '.[{extra}]'"
        raise MoveserverError(f"{module} is missing; in moveserver's source tree, run: {command}")
