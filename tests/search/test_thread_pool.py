"""Helper threads."""

import threading

import pytest

from moveserver import Engine, Limits


@pytest.mark.parametrize("limits", [Limits(depth=7), Limits(solve=True)])
@pytest.mark.parametrize("thread_count", [0, 1])
def test_a_search_continues_with_the_threads_that_start(monkeypatch, limits, thread_count):
    engine = Engine("clobber", size="4x6", heuristic="mobility", hash_mb=4)
    expected = engine.search(limits).score
    engine.new_game()
    engine.set_threads(4)
    start, attempts = threading.Thread.start, []

    def start_or_fail(thread):
        attempts.append(thread.name)
        if len(attempts) > thread_count:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_or_fail)
    assert engine.search(limits).score == expected
    assert len(attempts) > thread_count
