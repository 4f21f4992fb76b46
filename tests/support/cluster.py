"""A real Dask scheduler and two workers, on the loopback interface."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from tests.support.refereeing import start_process, wait_until


@contextmanager
def start_cluster(directory):
    """Yield the scheduler's address, and the processes: the scheduler, then each worker."""
    distributed = pytest.importorskip("distributed")
    loopback_options = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
    loopback_options += ["--scheduler-file", address_file := directory / "scheduler.json"]
    start_dask = partial(
        start_process, sys.executable, "-m", "dask", stderr=subprocess.DEVNULL, cwd=directory
    )
    with ExitStack() as stack:
        # Shorten the timeout for fetching a finished task from a killed worker.
        environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
        scheduler = stack.enter_context(
            start_dask("scheduler", "--port=0", *loopback_options, env=environment)
        )
        options = ["--nthreads=1", "--no-nanny", f"--local-directory={directory}"]
        workers = [
            stack.enter_context(start_dask("worker", *options, *loopback_options)) for _ in range(2)
        ]
        wait_until(address_file.exists)
        client = stack.enter_context(distributed.Client(scheduler_file=address_file))
        client.wait_for_workers(2, timeout=120)
        yield client.scheduler.address, [scheduler, *workers]
