import itertools
import os
import subprocess
from contextlib import ExitStack, closing
from functools import partial

import pytest

from moveserver import MoveserverError, Plugins
from moveserver.jobs import Jobs
from tests.support.cluster import start_cluster
from tests.support.refereeing import (
    MOVESERVER,
    count_lines,
    read_games,
    run_cli,
    start_process,
    wait_until,
)

PLUGIN = """
from moveserver import GameSpec, hookimpl

def create_game():
    return 1 / 0

@hookimpl
def moveserver_games():
    return [GameSpec("broken", create_game)]
"""


class CountingWorker:
    def __init__(self, plugins, game="clobber"):
        self.game, self.task_count = plugins.get_game(game), 0

    def __call__(self, task):
        if task == "exit":
            os._exit(1)
        if task == "create":
            self.game.create()
        self.task_count += 1
        return task, os.getpid(), self.task_count


@pytest.mark.parametrize("job_count", [1, 2])
def test_workers_are_reused_and_prefetch_is_bounded(job_count):
    tasks = itertools.count()
    with closing(Jobs(job_count).run(CountingWorker, tasks, ordered=True)) as stream:
        results = list(itertools.islice(stream, 50))
    assert [task for task, _, _ in results] == list(range(50))
    assert next(tasks) <= 50 + 4 * job_count + 1
    assert max(task_count for _, _, task_count in results) >= 25
    assert (os.getpid() in {pid for _, pid, _ in results}) == (job_count == 1)


def test_a_worker_loads_plugin_files_and_locates_their_errors(tmp_path):
    (file := tmp_path / "mine.py").write_text(PLUGIN)
    stream = Jobs(2, plugins=Plugins([file])).run(
        partial(CountingWorker, game="broken"), ["create"]
    )
    with pytest.raises(MoveserverError, match=r"plugin mine.py: .*mine.py:5: ZeroDivisionError"):
        list(stream)


def test_a_dead_worker_is_an_error():
    with pytest.raises(MoveserverError, match="a worker process died"):
        list(Jobs(2).run(CountingWorker, ["exit"]))


def test_a_match_that_loses_a_dask_worker_has_the_same_games(tmp_path):
    record, expected = tmp_path / "record", tmp_path / "expected"
    match = ("match", "clobber", "-p", "mobility", "-p", "support", "--depth=3", "-n120")
    run_cli(*match, "--record", expected)
    with ExitStack() as stack:
        address, (_, killed_worker, _) = stack.enter_context(start_cluster(tmp_path))
        cluster_options = ("--scheduler", address)
        match_process = stack.enter_context(
            start_process(*MOVESERVER, *match, *cluster_options, "--record", record)
        )
        wait_until(lambda: count_lines(record) > 10)
        killed_worker.kill()
        assert count_lines(record) < 121
        assert "120 games" in match_process.communicate()[0]
        assert match_process.returncode == 0
        assert read_games(record) == read_games(expected)

        (positions := tmp_path / "positions").write_text("BW\nBQ\nstartpos\n")
        analyze = ("analyze", "clobber", positions, "--depth=3")
        assert run_cli(*analyze, *cluster_options).stdout == run_cli(*analyze).stdout != ""


def test_losing_every_dask_worker_is_reported_and_losing_the_scheduler_is_an_error(tmp_path):
    checkpoint = tmp_path / "proof"
    with ExitStack() as stack:
        address, (scheduler, *workers) = stack.enter_context(start_cluster(tmp_path))
        arguments = ("solve", "connect4", "size=8x7", "--hash=16", "--checkpoint", checkpoint)
        process = stack.enter_context(
            start_process(*MOVESERVER, *arguments, "--scheduler", address, stderr=subprocess.PIPE)
        )
        wait_until(lambda: count_lines(checkpoint) > 1)
        for worker in workers:
            worker.kill()
        assert any("waiting for a Dask worker" in line for line in process.stderr)
        scheduler.kill()
        stderr = process.stderr.read()
        assert process.wait() == 1
        assert f"the Dask scheduler at '{address}' disconnected" in stderr
        assert "Traceback" not in stderr
