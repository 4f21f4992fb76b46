"""Every algorithm returns the score of plain minimax, and a move that attains it.

Hypothesis generates the games: graphs with transpositions, repeated turns, margins and chance
(support/random_games.py). The expected scores come from support/oracle.py. For graphs with cycles,
see support/cyclic_games.py and support/history_oracle.py.
"""

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from moveserver import CHANCE, Limits, Scoring
from tests.support.cyclic_games import generated_rules, start_graph_game
from tests.support.engines import assert_matches_oracle, get_oracle, start_game
from tests.support.history_oracle import PathOracle
from tests.support.oracle import Oracle
from tests.support.random_games import HEURISTICS, heuristic_names, random_games
from tests.support.solving import check_solving

depths = st.integers(1, 5)
chance_games = random_games(["WIN_LOSS", "MARGIN", "SOLO"], chance=True)
chance_heuristics = st.sampled_from(["varied", "future"])


@given(random_games(), heuristic_names, depths)
def test_alphabeta_matches_minimax(dag, heuristic, depth):
    engine = start_game("dag", heuristic, "alphabeta", **dag)
    expected = Oracle(engine.game, HEURISTICS[heuristic]).compute_move_scores(
        engine.position, depth
    )
    result = engine.search(Limits(depth=depth))
    assert result.score == max(expected.values()) == expected[result.move]
    assert result.depth == depth
    engine.position.after(*result.lines[0].moves)  # raises if the PV is illegal


@given(random_games(), heuristic_names, depths)
def test_compiled_minimax_matches_minimax(dag, heuristic, depth):
    engine = start_game("dag", heuristic, "minimax", **dag)
    assert_matches_oracle(engine, Oracle(engine.game, HEURISTICS[heuristic]), depth)


@settings(max_examples=150)
@given(
    random_games(),
    heuristic_names,
    st.lists(st.sampled_from(range(12, 0, -1)), min_size=1, max_size=4),
    st.booleans(),
)
def test_pvs_matches_minimax_with_warm_table(dag, heuristic, depths, tiny_table):
    engine = start_game("dag", heuristic, "auto", tiny_table=tiny_table, **dag)
    oracle = Oracle(engine.game, HEURISTICS[heuristic])
    for depth in depths:
        if engine.position.is_over:
            break
        assert_matches_oracle(engine, oracle, depth)
        engine.search(Limits(nodes=300))
        if depth % 2:
            engine.play(engine.position.legal_moves()[0])


@given(random_games(), heuristic_names, depths)
def test_expectimax_matches_minimax_without_chance(dag, heuristic, depth):
    engine = start_game("dag", heuristic, "expectimax", **dag)
    assert_matches_oracle(engine, Oracle(engine.game, HEURISTICS[heuristic]), depth)


@settings(max_examples=150)
@given(random_games(), st.integers(0, 2))
def test_solver_matches_minimax(dag, opening_plies):
    engine = start_game("dag", None, **dag)
    for _ in range(opening_plies):
        engine.play(*engine.position.legal_moves()[:1])
    assume(not engine.position.is_over)
    check_solving(engine, Oracle(engine.game))


def create_chance_oracle(engine, **options):
    counts_points = engine.game.scoring is not Scoring.SOLO or engine.heuristic.future_points
    return Oracle(engine.game, HEURISTICS["varied"], counts_points=counts_points, **options)


@given(
    chance_games,
    chance_heuristics,
    st.lists(depths, min_size=1, max_size=3),
    st.sampled_from(["auto", "expectimax"]),
)
def test_expectimax_matches_plain_expectimax(dag, heuristic, depths, algorithm):
    engine = start_game("dag", heuristic, algorithm, **dag)
    for depth in depths:
        assert_matches_oracle(engine, create_chance_oracle(engine), depth)


@given(chance_games, chance_heuristics, depths, st.sampled_from(["alphabeta", "minimax"]))
def test_alphabeta_matches_minimax_with_chance_as_adversary(dag, heuristic, depth, algorithm):
    engine = start_game("dag", heuristic, algorithm, **dag)
    oracle = create_chance_oracle(engine, adversary=1 - engine.position.turn)
    assert_matches_oracle(engine, oracle, depth)


@settings(max_examples=400)
@given(
    generated_rules() | generated_rules(has_chance=True),
    st.booleans(),
    st.sampled_from([("auto", 1), ("auto", 2), ("alphabeta", 1), ("expectimax", 1)]),
    st.lists(st.tuples(st.integers(1, 10), st.integers(0, 5)), min_size=1, max_size=6),
)
def test_search_matches_minimax_on_cyclic_graphs(rules, is_compiled, variant, steps):
    """Each step searches to a depth, with the table of the earlier ones, and may play a move."""
    engine = start_graph_game(rules, is_compiled, *variant)
    game = engine.game
    assume(not (game.has_chance and engine.algorithm == "alphabeta"))
    oracle = PathOracle(game, lambda state: game.get_node(state).value)
    for depth, index in steps:
        if not engine.position.is_over and engine.position.turn != CHANCE:
            assert_matches_oracle(engine, oracle, depth)
        if index == 5:
            engine.search(Limits(nodes=200))
        engine.play(*engine.position.legal_moves()[index % 4 :][:1])


@st.composite
def boards(draw, marks, max_cells):
    column_count = draw(st.integers(1, 6))
    row_count = draw(st.integers(1, max_cells // column_count))
    row = st.text(marks, min_size=column_count, max_size=column_count)
    return draw(st.lists(row, min_size=row_count, max_size=row_count))


@given(
    boards("BWBW_", 12),
    st.sampled_from("BW"),
    st.sampled_from(["mobility", "material", "support", "adaptive", "none"]),
    st.lists(st.integers(1, 4), min_size=1, max_size=2),
    st.sampled_from([("auto", 1), ("auto", 2), ("alphabeta", 1)]),
    st.booleans(),
)
def test_clobber_matches_minimax(board, side, heuristic, depths, variant, tiny_table):
    algorithm, threads = variant
    engine = start_game("clobber", heuristic, algorithm, tiny_table=tiny_table, threads=threads)
    engine.set_position(board, side)
    assume(not engine.position.is_over)
    engine.search(Limits(nodes=2000))
    for depth in depths:
        assert_matches_oracle(engine, get_oracle(engine), depth)


@given(st.sampled_from(["3x3", "4x3", "2x5"]), st.randoms(use_true_random=False), st.integers(1, 4))
def test_tictactoe_matches_minimax(size, random, depth):
    engine = start_game("tictactoe", "lines", size=size)
    for _ in range(4):
        engine.play(random.choice(engine.position.legal_moves()))
    assert_matches_oracle(engine, get_oracle(engine), depth)
