"""Selective expectimax: searches without a depth limit, which may reduce and prune moves."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver import Engine, Limits
from tests.support.engines import start_game
from tests.support.oracle import SOLO_TERMINAL_SCORE, Oracle
from tests.support.random_games import RandomDagGame, random_games

MIDGAME = "2,0,0,0/4,8,2,0/32,16,8,4/64,128,256,1024"


@given(
    random_games(["WIN_LOSS", "MARGIN", "SOLO"], chance=True, max_states=12),
    st.sampled_from([1, 4]),
)
def test_an_unlimited_search_returns_the_exact_value(dag, exponent):
    with pytest.MonkeyPatch.context() as patch:
        # A large exponent makes some chance moves improbable, and so candidates for reduction.
        patch.setattr(RandomDagGame, "weight", lambda _game, _state, step: step**exponent)
        engine = start_game("dag", "future", **dag)
        expected = Oracle(engine.game).compute_score(engine.position.state)
        assert engine.search(Limits(infinite=True)).score == expected


def test_selective_search_is_deeper_at_equal_node_counts():
    engine = Engine("2048", heuristic="classic", hash_mb=1)
    engine.set_position(MIDGAME)
    full_width = engine.search(Limits(depth=5))
    assert engine.search(Limits(nodes=full_width.nodes)).depth > full_width.depth


def test_an_improbable_terminal_outcome_is_not_pruned():
    engine = Engine("2048", heuristic="empty", hash_mb=1)
    engine.set_position("1024,512,256,128/8,16,32,16/2,8,16,8/16,32,4,0")
    assert engine.position.after("right", "4@a1").is_over
    result = engine.search(Limits(nodes=100, searchmoves=["right"]))
    max_heuristic_value = 1600  # 16 empty cells
    assert result.score <= SOLO_TERMINAL_SCORE // 10 + max_heuristic_value


def test_multipv_scores_every_root_move():
    engine = Engine("2048", heuristic="classic", hash_mb=1)
    engine.set_position(MIDGAME)
    lines = engine.search(Limits(nodes=5000, lines=4)).lines
    assert sorted(line.moves[0] for line in lines) == sorted(engine.position.legal_moves())
    assert len({line.score for line in lines}) == len(lines)
