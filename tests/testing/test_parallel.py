"""`moveserver check` gives the same results with its second process as without."""

import os

import pytest

from moveserver import Engine
from moveserver.testing import parallel
from moveserver.testing.results import Failure, Success
from moveserver.testing.runner import CheckRunner
from tests.testing.cyclic_games import TRACK, load_game

ARGUMENTS = "sample", {}, None, 4, 0


@pytest.fixture(autouse=True)
def _wait_for_the_subprocess(monkeypatch):
    monkeypatch.setattr(parallel, "_MIN_RULE_CHECK_SECONDS", -1)


def run_concurrently(plugins):
    return list(parallel.run_checks_concurrently(plugins, *ARGUMENTS))


def test_the_subprocess_checks_the_same_positions(tmp_path, monkeypatch):
    plugins = load_game(tmp_path, TRACK)
    expected = list(CheckRunner(plugins, *ARGUMENTS).run_checks())
    monkeypatch.delattr(CheckRunner, "run_search_checks")
    assert run_concurrently(plugins) == expected
    assert [result.check for result in expected[-2:]] == ["search", "solving"]


def test_a_fault_in_the_rules_skips_the_searches(tmp_path):
    plugins = load_game(tmp_path, TRACK, "def move_name(self, move): return f'move {move}'")
    *_, search, solving = run_concurrently(plugins)
    assert search.reason == solving.reason == "it depends on notation, which failed"


def test_a_failure_in_the_subprocess_is_reported_by_the_parent(tmp_path, monkeypatch):
    monkeypatch.setattr(Engine, "search", Engine.search)  # the plugin replaces it
    fault = "__import__('moveserver').Engine.search = lambda *arguments: 1 // 0"
    results = run_concurrently(load_game(tmp_path, TRACK, fault))
    [failure] = [result for result in results if isinstance(result, Failure)]
    assert (failure.check, type(failure.error)) == ("search", ZeroDivisionError)


def test_the_parent_checks_the_searches_if_the_subprocess_dies(tmp_path):
    fault = f"__import__('os').getpid() == {os.getpid()} or __import__('os')._exit(1)"
    results = run_concurrently(load_game(tmp_path, TRACK, fault))
    assert all(isinstance(result, Success) for result in results)
    assert results[-1].check == "solving"
