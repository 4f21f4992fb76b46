"""The solver on generated games, with repeated turns, points and many transpositions."""

from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver import Engine, Limits
from moveserver.search.solver import mtd
from tests.support.engines import create_engine
from tests.support.oracle import Oracle
from tests.support.random_games import random_games


@given(random_games())
def test_searchmoves_are_the_only_moves_considered(dag):
    engine = create_engine("dag", **dag)
    scores = Oracle(engine.game).compute_move_scores(engine.position)
    allowed = list(scores)[-2:]
    result = engine.search(Limits(solve=True, fastest=True, searchmoves=allowed))
    assert result.move in allowed
    assert result.score == scores[result.move] == max(scores[move] for move in allowed)


@given(random_games(), st.integers(0, 60))
def test_an_aborted_solve_leaves_valid_table_entries(dag, nodes):
    engine = create_engine("dag", **dag)
    scores = Oracle(engine.game).compute_move_scores(engine.position)
    partial = engine.search(Limits(solve=True, fastest=True, nodes=nodes))
    assert partial.move in scores
    assert partial.outcome is None or partial.score == max(scores.values())
    assert engine.search(Limits(solve=True, fastest=True)).score == max(scores.values())


def test_an_immediate_win_is_preferred_to_a_longer_one():
    engine = Engine("tictactoe", hash_mb=1)
    engine.set_position("_O_/OX_/X__", "X")
    assert len(engine.search(Limits(solve=True, ties=True)).lines) > 1
    assert engine.search(Limits(solve=True)).move == "c3"


def test_the_pv_of_a_short_solve_reaches_a_terminal_state():
    engine = Engine("tictactoe", hash_mb=1)
    [line] = engine.search(Limits(solve=True)).lines
    assert len(line.moves) == 9


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_solve_reports_progress_and_can_be_stopped(threads, monkeypatch):
    monkeypatch.setattr(mtd, "_REPORT_SECONDS", 0.01)
    engine = Engine("tictactoe", size="7x7", hash_mb=1, threads=threads)
    statuses, stop = [], Event()

    def report(result):
        statuses.append(result.progress)
        stop.set()

    result = engine.search(Limits(solve=True), report, stop)
    assert statuses[0] == "trying for a win, 0 of 49 moves refuted"
    assert result.outcome is None
    assert result.move in engine.position.legal_moves()
