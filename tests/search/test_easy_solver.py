"""The one-call solver of easy positions, and `Engine.solve`."""

import random
from dataclasses import replace
from threading import Event

import pytest

from moveserver import Engine, Limits, MoveserverError
from moveserver.game.scores import PROVEN, WIN
from moveserver.search.solver import easy

HARD_MOVES = "5554224333234511764415115"


@pytest.mark.parametrize("fastest", [False, True])
@pytest.mark.parametrize(
    ("game", "size", "plies"),
    [("connect4", "5x4", 10), ("clobber", "4x3", 2), ("coloring", "3", 3), ("tictactoe", "3", 2)],
)
def test_results_equal_those_of_a_search_context(game, size, plies, fastest):
    engine, rng = Engine(game, size=size, hash_mb=1), random.Random(2)
    limits = Limits(solve=True, fastest=fastest)
    for _ in range(10):
        engine.new_game()
        for _ in range(plies):
            engine.play(*rng.sample(moves := engine.position.legal_moves(), min(1, len(moves))))
        if engine.position.is_over:
            continue
        expected = engine.search(replace(limits, nodes=10**9))  # a limit needs a context
        engine.clear_hash()
        actual = easy.solve_easy_position(engine.pool, engine.position, limits)
        assert replace(actual, seconds=0) == replace(expected, seconds=0)
        assert engine.solve(fastest=fastest) == expected.score


def test_a_harder_position_counts_the_nodes_of_both_attempts(monkeypatch):
    monkeypatch.setattr(easy, "_MAX_NODES", 50)
    engine, limits = Engine("connect4", hash_mb=1), Limits(solve=True, fastest=True)
    engine.set_position(moves=HARD_MOVES)
    attempt = easy.solve_easy_position(engine.pool, engine.position, limits)
    remainder = engine.search(replace(limits, nodes=10**9))
    engine.clear_hash()
    result = engine.search(limits)
    assert (attempt.lines, result.nodes) == ((), attempt.nodes + remainder.nodes)
    engine.clear_hash()
    assert engine.solve(fastest=True) == result.score == WIN - 11


def test_other_searches_do_not_disturb_the_next_solve():
    engine = Engine("connect4", heuristic="threats", hash_mb=1)
    engine.set_position(moves=HARD_MOVES)
    for limits in (Limits(depth=5), Limits(nodes=100), Limits(solve=True)):
        assert (engine.solve(), engine.solve(fastest=True)) == (PROVEN, WIN - 11)
        engine.search(limits)


def test_a_stop_that_is_already_set_leaves_the_result_unknown():
    engine, stop = Engine("tictactoe", hash_mb=1), Event()
    stop.set()
    assert engine.search(Limits(solve=True), stop=stop).outcome is None


def test_solve_scores_a_finished_game():
    engine = Engine("tictactoe", hash_mb=1)
    engine.set_position("XXX/OO_/___")
    assert (engine.solve(), engine.solve(fastest=True)) == (-PROVEN, -WIN)


def test_solve_rejects_a_solo_game_with_chance():
    with pytest.raises(MoveserverError, match="cannot be solved"):
        Engine("2048", heuristic="none", hash_mb=1).solve()
