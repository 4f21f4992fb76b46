"""MultiPV scores, mate scores and node counts."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from moveserver import Engine, Limits
from tests.support.engines import assert_matches_oracle, get_oracle, start_game
from tests.support.oracle import PROVEN, WIN, Oracle
from tests.support.random_games import HEURISTICS, heuristic_names, random_games

SHORT_DRAW_LONG_WIN = {"seed": 1205, "state_count": 24, "scoring": "WIN_LOSS", "chance": False}


@given(random_games(), st.integers(2, 6))
def test_table_entries_of_another_heuristic_are_ignored(dag, depth):
    engine = start_game("dag", "varied", **dag)
    engine.search(Limits(depth=depth))
    engine.set_heuristic("tied")
    assert_matches_oracle(engine, Oracle(engine.game, HEURISTICS["tied"]), depth)


@given(random_games(), heuristic_names, st.integers(1, 5), st.sampled_from(["auto", "alphabeta"]))
def test_multipv_and_ties_have_exact_scores(dag, heuristic, depth, algorithm):
    engine = start_game("dag", heuristic, algorithm, **dag)
    scores = Oracle(engine.game, HEURISTICS[heuristic]).compute_move_scores(engine.position, depth)
    lines = engine.search(Limits(depth=depth, lines=3)).lines
    assert [line.score for line in lines] == sorted(scores.values(), reverse=True)[:3]
    assert all(scores[line.moves[0]] == line.score for line in lines)
    tied_lines = engine.search(Limits(depth=depth, ties=True)).lines
    best_moves = [move for move, score in scores.items() if score == max(scores.values())]
    assert [line.moves[0] for line in tied_lines] == best_moves


@settings(max_examples=100)
@given(random_games(max_states=24), heuristic_names, st.booleans())
@example(SHORT_DRAW_LONG_WIN, "varied", False)
def test_exhaustive_search_returns_the_game_theoretic_score(dag, heuristic, tiny_table):
    engine = start_game("dag", heuristic, tiny_table=tiny_table, **dag)
    scores = Oracle(engine.game).compute_move_scores(engine.position)
    for limits in (Limits(nodes=10**6), Limits(solve=True, fastest=True), Limits(depth=40)):
        result = engine.search(limits)
        assert result.score == max(scores.values()) == scores[result.move]


@settings(max_examples=100)
@given(random_games(["WIN_LOSS"], max_states=25), heuristic_names)
def test_mate_distances_are_exact_throughout_a_game(dag, heuristic):
    engine = start_game("dag", heuristic, **dag)
    oracle = Oracle(engine.game)
    for _ in range(3):
        lines = engine.search(Limits(depth=60, lines=5)).lines
        expected = oracle.compute_move_scores(engine.position)
        assert {line.moves[0]: line.score for line in lines} == expected
        engine.play(*[line.moves[0] for line in lines[:1]])


def test_node_limited_mate_scores_are_valid_bounds():
    checked_signs = []

    @settings(max_examples=200)
    @given(random_games(["WIN_LOSS"], max_states=30), heuristic_names, st.integers(1, 200))
    def check_bounds(dag, heuristic, nodes):
        engine = start_game("dag", heuristic, **dag)
        scores = Oracle(engine.game).compute_move_scores(engine.position)
        result = engine.search(Limits(nodes=nodes))
        assert result.move in scores
        assert result.lines[0].is_proven == (abs(result.score) >= PROVEN)
        if result.score >= PROVEN:
            assert scores[result.move] >= result.score
            checked_signs.append(1)
        elif result.score <= -PROVEN:
            assert max(scores.values()) <= result.score
            checked_signs.append(-1)

    check_bounds()
    assert min(checked_signs.count(1), checked_signs.count(-1)) >= 10


def test_a_win_is_the_shortest_and_a_loss_the_longest():
    engine = start_game("clobber", "mobility", size="3x3")
    oracle = Oracle(engine.game)
    while not engine.position.is_over:
        result = engine.search(Limits(depth=30))
        assert result.score == oracle.compute_score(engine.position.state)
        assert abs(result.score) > WIN - 10
        engine.play(result.move)


@pytest.mark.parametrize(("algorithm", "nodes"), [("minimax", 549_946), ("alphabeta", 20_866)])
def test_tictactoe_node_counts(algorithm, nodes):
    result = start_game("tictactoe", "none", algorithm).search(Limits(depth=9))
    assert (result.score, result.nodes) == (0, nodes)


def test_alphabeta_node_count_equals_the_textbook_algorithm():
    engine = start_game("clobber", "mobility", "alphabeta", size="4x4")
    game, heuristic, visited = engine.game, get_oracle(engine).heuristic, []

    def search_node(state, depth, alpha, beta):
        visited.append(state)
        if depth == 0:
            return heuristic(state)
        for move in game.moves(state):
            alpha = max(alpha, -search_node(game.play(state, move), depth - 1, -beta, -alpha))
            if alpha >= beta:
                break
        return alpha

    score = search_node(engine.position.state, 4, -WIN, WIN)
    result = engine.search(Limits(depth=4))
    assert (result.score, result.nodes) == (score, len(visited))


@pytest.mark.parametrize("algorithm", ["auto", "minimax", "expectimax"])
@pytest.mark.parametrize("limits", [Limits(depth=1, lines=500), Limits(depth=1, ties=True)])
def test_multipv_visits_each_root_move_once(limits, algorithm):
    engine = Engine("tictactoe", size="15x15", heuristic="none", algorithm=algorithm, hash_mb=1)
    result = engine.search(limits)
    assert (len(result.lines), result.nodes) == (225, 226)
