"""The behavior that Windows requires, simulated on any system."""

import errno
import multiprocessing
import os
import subprocess
import sys
from contextlib import closing

import pytest

from moveserver import cli, jobs, streams
from moveserver.commands import solve
from tests.console.test_jobs import CountingWorker
from tests.support.command_line import run_command


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected"),
    [
        (["explain", "clobber", "size=3x2"], "", "β"),
        (["clobber"], "B W β\n", "'β'"),
        ([], "heuristic β\n", "'β'"),
    ],
)
def test_redirected_output_is_utf8(arguments, stdin, expected):
    process = subprocess.run(
        [sys.executable, "-m", "moveserver", *arguments],
        input=stdin.encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert expected in (process.stdout + process.stderr).decode()


@pytest.mark.parametrize(
    ("is_windows", "filename", "exit_code"), [(True, None, 0), (True, "a?", 1), (False, None, 1)]
)
def test_einval_is_a_closed_pipe_on_windows(monkeypatch, is_windows, filename, exit_code):
    def raise_einval(*_arguments, **_options):
        raise OSError(errno.EINVAL, "Invalid argument", filename)

    monkeypatch.setattr(streams, "is_windows", lambda: is_windows)
    monkeypatch.setattr(cli, "discard_output", lambda stream: None)
    monkeypatch.setattr(solve, "open_engine", raise_einval)
    assert run_command("solve clobber").exit_code == exit_code


def test_workers_start_before_the_input_is_read_and_fill_several_pools(monkeypatch):
    monkeypatch.setattr(jobs, "is_windows", lambda: True)
    monkeypatch.setattr(jobs, "_MAX_WINDOWS_POOL_SIZE", 2)
    pool_sizes, create_pool = [], jobs._Pool.__init__
    earlier_children, started_pids = set(multiprocessing.active_children()), set()

    def record_pool(pool, worker_count):
        pool_sizes.append(worker_count)
        create_pool(pool, worker_count)

    def read_tasks():
        children = set(multiprocessing.active_children()) - earlier_children
        started_pids.update(child.pid for child in children)
        yield from range(60)

    monkeypatch.setattr(jobs._Pool, "__init__", record_pool)
    with closing(jobs.Jobs(3).run(CountingWorker, read_tasks(), ordered=True)) as stream:
        results = list(stream)
    assert pool_sizes == [2, 1] and len(started_pids) == 3
    assert [task for task, _, _ in results] == list(range(60))
    assert {pid for _, pid, _ in results} <= started_pids
