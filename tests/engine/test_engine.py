"""The library API: positions, options, limits and errors."""

import signal
import threading
from dataclasses import replace
from itertools import count

import pytest

from moveserver import FIRST, SECOND, Clock, Engine, Limits, MoveserverError
from tests.support.engines import create_engine
from tests.support.random_games import RandomDagGame


@pytest.fixture
def engine():
    return Engine("clobber", heuristic="mobility", hash_mb=1)


def remove_time(result):
    return replace(result, seconds=0)


@pytest.mark.parametrize("game", ["clobber", "dag"])
@pytest.mark.parametrize("limits", [Limits(depth=5), Limits(nodes=3000)])
def test_a_new_game_repeats_the_same_search(game, limits):
    engine = create_engine(game)
    first = engine.search(limits)
    engine.search(Limits(nodes=5000))
    engine.new_game()
    assert remove_time(engine.search(limits)) == remove_time(first)


def test_a_node_limit_is_exceeded_by_at_most_one_expansion(engine):
    assert 5000 <= engine.search(Limits(nodes=5000)).nodes < 5100


def test_a_search_ends_when_the_tree_is_exhausted():
    engine = Engine("tictactoe", hash_mb=1)
    engine.play("b2")
    result = engine.search(Limits(infinite=True))
    assert result.score == 0
    assert result.depth < 20


@pytest.mark.parametrize(
    "limits",
    [Limits(nodes=0), Limits(movetime=0), Limits(clock=Clock(-1)), Limits(solve=True, nodes=9)],
)
@pytest.mark.parametrize("algorithm", ["auto", "minimax"])
def test_a_zero_budget_returns_a_legal_move(engine, limits, algorithm):
    engine.set_algorithm(algorithm)
    result = engine.search(limits)
    assert result.move in engine.position.legal_moves()
    assert result.outcome is None


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("limits", [Limits(infinite=True), Limits(depth=99), Limits(solve=True)])
def test_another_thread_can_stop_a_search(engine, limits, threads):
    engine.set_threads(threads)
    stop = threading.Event()
    threading.Timer(0.05, stop.set).start()
    assert engine.search(limits, stop=stop).move in engine.position.legal_moves()


def test_ctrl_c_interrupts_a_search_and_the_engine_remains_usable(engine):
    engine.prepare()
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        engine.search(Limits(infinite=True))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert engine.search(Limits(depth=2)).depth == 2


@pytest.mark.parametrize("rule", ["moves", "play", "turn"])
@pytest.mark.parametrize("calls", range(20, 60, 7))
def test_an_exception_in_a_rule_is_raised_and_leaves_no_wrong_entry(monkeypatch, rule, calls):
    original, countdown = getattr(RandomDagGame, rule), count()

    def call_or_fail(*arguments):
        next(countdown)
        return original(*arguments)

    monkeypatch.setattr(RandomDagGame, rule, call_or_fail)  # before the engine binds the rules
    engine = create_engine("dag", state_count=30, seed=39, scoring="MARGIN")
    expected = engine.search(Limits(depth=6)).score
    engine.new_game()
    countdown = iter(range(calls))
    with pytest.raises(StopIteration):
        engine.search(Limits(depth=6))
    countdown = count()
    assert engine.search(Limits(depth=6)).score == expected


def test_each_depth_is_reported_once(engine):
    reports = []
    result = engine.search(Limits(depth=4), reports.append)
    assert [report.depth for report in (*reports, result)] == [1, 2, 4]


def test_searchmoves_skips_illegal_moves(engine):
    assert engine.search(Limits(depth=3, searchmoves=["a1e6", "b1b2"])).move == "b1b2"
    with pytest.raises(MoveserverError, match="none of the searchmoves"):
        engine.search(Limits(depth=3, searchmoves=["a1e6"]))


def test_a_board_sets_the_size_for_one_position(engine):
    engine.set_position("B W _\n_ _ _")
    assert engine.position.legal_moves() == ["a2b2"]
    engine.set_position()
    assert len(engine.position.legal_moves()) == 49


def test_settings_and_options_persist_until_they_are_replaced(engine):
    engine.new_game("clobber", size="2x2")
    engine.set_algorithm("minimax")
    engine.new_game()
    assert (engine.game.rows, engine.algorithm) == (2, "minimax")
    engine.new_game("clobber")
    assert (engine.game.rows, engine.algorithm, engine.heuristic.name) == (6, "minimax", "mobility")
    engine.new_game("tictactoe")
    assert engine.algorithm == "auto"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda engine: engine.new_game("chess"), "unknown game 'chess'"),
        (lambda engine: engine.new_game("clobber", size="27x1"), "26 columns"),
        (lambda engine: engine.new_game("clobber", k=3), "unknown setting"),
        (lambda engine: engine.set_position("BW/B"), "row 2 has 1 cells"),
        (lambda engine: engine.set_position("BQ"), "unknown mark"),
        (lambda engine: engine.set_position("BW", "X"), "unknown side"),
        (lambda engine: engine.play("b1a1", "b1a1"), "illegal move 'b1a1'"),
        (lambda engine: engine.set_heuristic("missing"), "unknown heuristic"),
        (lambda engine: engine.set_algorithm("missing"), "unknown algorithm"),
        (lambda engine: engine.set_hash(0), "Hash must be"),
        (lambda engine: engine.search(Limits(depth=501)), "depth must be"),
    ],
)
def test_a_rejected_call_names_the_cause_and_changes_nothing(engine, call, cause):
    before = engine.position
    with pytest.raises(MoveserverError, match=cause):
        call(engine)
    assert (engine.position, engine.heuristic.name) == (before, "mobility")


def test_a_finished_game_has_a_winner_and_no_move(engine):
    engine.set_position("BW", moves=["a1b1"])
    assert (engine.position.winner, engine.search().move) == (FIRST, None)
    engine.set_position("B_W")
    assert engine.position.winner == SECOND
