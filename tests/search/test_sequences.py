"""Any sequence of searches on one engine agrees with plain minimax, in the bundled games."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from moveserver import Engine, Limits, Scoring
from tests.support.engines import assert_matches_oracle, get_oracle
from tests.support.oracle import Oracle, get_sign

GAMES = {
    "tictactoe": ({}, ["lines", "learned", "none"]),
    "clobber": ({"size": "4x3"}, ["learned", "mobility", "adaptive", "none"]),
    "connect4": ({"size": "4x3"}, ["threats", "none"]),
    "coloring": ({"size": "3"}, ["reach", "area", "none"]),
}


def create_machine(game):
    game_settings, heuristics = GAMES[game]
    engine = Engine(game, hash_mb=1, **game_settings)
    oracle = Oracle(engine.game)
    is_unfinished = precondition(lambda _: not engine.position.is_over)

    def check_proven_scores(result):
        scores, [line] = oracle.compute_move_scores(engine.position), result.lines
        if result.outcome:
            assert result.outcome == ("draw", "win", "loss")[get_sign(max(scores.values()))]
        if engine.game.scoring is Scoring.WIN_LOSS and line.is_proven:
            best_sign = get_sign(max(scores.values()))
            assert get_sign(scores[result.move]) == best_sign == get_sign(line.score)
            assert not line.plies or abs(scores[result.move]) >= abs(line.score)

    class SearchMachine(RuleBasedStateMachine):
        @initialize(threads=st.sampled_from([1, 1, 2]))
        def start_game(self, threads):
            engine.set_threads(threads)
            engine.set_heuristic(None)
            engine.new_game()

        @rule(name=st.sampled_from(heuristics))
        def switch_heuristic(self, name):
            engine.set_heuristic(name)

        @is_unfinished
        @rule(index=st.integers(0, 20))
        def play_move(self, index):
            moves = engine.position.legal_moves()
            engine.play(moves[index % len(moves)])

        @rule()
        def return_to_start(self):
            engine.set_position()

        @is_unfinished
        @rule(depth=st.integers(1, 5))
        def search_depth(self, depth):
            assert_matches_oracle(engine, get_oracle(engine), depth)

        @is_unfinished
        @rule(nodes=st.sampled_from([1, 30, 300, 2000, 100_000]))
        def search_nodes(self, nodes):
            check_proven_scores(engine.search(Limits(nodes=nodes)))

        @is_unfinished
        @rule(seconds=st.sampled_from([0, 0.0005, 0.003]))
        def search_time(self, seconds):
            check_proven_scores(engine.search(Limits(movetime=seconds)))

        @is_unfinished
        @rule(fastest=st.booleans())
        def solve(self, fastest):
            scores = oracle.compute_move_scores(engine.position, fastest=fastest)
            result = engine.search(Limits(solve=True, fastest=fastest))
            assert result.score == scores[result.move] == max(scores.values())

    return SearchMachine


@pytest.mark.parametrize("game", GAMES)
def test_mixed_searches_match_minimax(game):
    options = settings(max_examples=40, stateful_step_count=25)
    run_state_machine_as_test(create_machine(game), settings=options)


def test_solve_after_other_searches_finds_the_draw():
    engine = Engine("tictactoe")
    engine.search(Limits(nodes=2000))
    engine.set_heuristic("none")
    engine.search(Limits(nodes=100_000))
    assert engine.search(Limits(solve=True)).outcome == "draw"


@pytest.mark.parametrize(
    ("game", "size", "opening", "depth"),
    [
        ("clobber", "4x4", "a4b4 c1c2", 4),
        ("connect4", "7x6", "4 4 3", 5),
        ("connect4", "7x6", "4 3 5 2 2 5", 5),
        ("tictactoe", "3x3", "a1", 5),
    ],
)
def test_fixed_depth_with_learned_weights_is_not_pruned(game, size, opening, depth):
    engine = Engine(game, size=size, heuristic="learned", hash_mb=1)
    for move in [None, *opening.split()]:
        engine.play(*[move] * bool(move))
        scores = get_oracle(engine).compute_move_scores(engine.position, depth)
        lines = engine.search(Limits(depth=depth, lines=3)).lines
        assert [line.score for line in lines] == sorted(scores.values(), reverse=True)[:3]
        assert engine.search(Limits(depth=depth)).score == max(scores.values())


def test_positions_that_differ_only_in_the_turn_do_not_share_entries():
    """Connect Four's key omits the turn, and its weights have a table for each side."""
    engine = Engine("connect4", hash_mb=1)
    for bottom, side in (("__XO___", "X"), ("__OX___", "O")):
        engine.set_position(["_______"] * 5 + [bottom], side)
        assert_matches_oracle(engine, get_oracle(engine), 4)
