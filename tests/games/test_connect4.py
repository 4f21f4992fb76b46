"""Connect Four: its rules, and its solver's bounds, keys and pruning against minimax."""

import random

import pytest

from moveserver import FIRST, Engine, Limits, MoveserverError
from moveserver.game.notation import format_rows
from tests.support.oracle import Oracle
from tests.support.solving import check_knowledge, check_solving, create_parallel_engine


def has_four(rows, mark):
    squares = {(r, c) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell == mark}
    return any(
        all((r + i * down, c + i * across) in squares for i in range(4))
        for r, c in squares
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
    )


def create_random_position(engine, rng, empty_count):
    """Play random nonterminal moves until `empty_count` squares remain."""
    start = engine.config.create_position()
    while True:
        position = start
        for _ in range(start.game.rows * start.game.columns - empty_count):
            moves = position.legal_moves()
            rng.shuffle(moves)
            position = next((p for p in map(position.after, moves) if not p.is_over), None)
            if position is None:
                break
        else:
            return position


@pytest.fixture(scope="module")
def engine():
    return Engine("connect4", hash_mb=1)


def test_perft_matches_published_count(engine):
    engine.set_position()
    assert sum(engine.perft(8).values()) == 5_673_234


@pytest.mark.parametrize("size", ["7x6", "4x4", "8x7", "9x1", "1x9", "9x7"])
def test_game_ends_on_first_four_or_full_board(size):
    engine, rng = Engine("connect4", size=size, hash_mb=1), random.Random(1)
    for _ in range(5):
        position = engine.config.create_position()
        while not position.is_over:
            position = position.after(rng.choice(position.legal_moves()))
            rows = position.game.board(position.state)
            winners = [side for side, mark in enumerate("XO") if has_four(rows, mark)]
            assert position.winner == (winners[0] if winners else None)
            assert position.is_over == (bool(winners) or "_" not in rows[0])
            parsed = engine.config.create_position(["".join(row) for row in rows])
            assert parsed.state == position.state


def test_drop_notation_requires_playable_square(engine):
    engine.set_position(moves=["4", "P@d2", "p@E1"])
    assert format_rows(engine.game, engine.position.state).endswith("/___O___/___XX__")
    with pytest.raises(MoveserverError, match="illegal move"):
        engine.play("P@d5")


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("____/_X__/____/O___", "the stone on b3 has nothing under it"),
        ("____/____/____/XX_X", "3 of X and 0 of O"),
        ("____/____/OOOO/XXXX", "both X and O have four"),
        ("_" * 16, "at most 15x15, not 16x1"),
    ],
)
def test_invalid_board_is_rejected(engine, board, message):
    with pytest.raises(MoveserverError, match=message):
        engine.set_position(board)


def test_terminal_board_has_winner(engine):
    engine.set_position("____/____/OOO_/XXXX")
    assert engine.position.winner == FIRST


@pytest.mark.parametrize(
    ("size", "empty_count", "position_count"),
    [("7x6", 11, 12), ("6x5", 10, 8), ("5x5", 10, 6), ("5x4", 9, 6), ("4x4", 9, 4), ("9x7", 9, 3)],
)
def test_bounds_keys_and_candidates_are_sound(size, empty_count, position_count):
    engine, rng = Engine("connect4", size=size, hash_mb=1), random.Random(3)
    oracle, scores_by_key = Oracle(engine.game), {}
    for _ in range(position_count):
        position = create_random_position(engine, rng, empty_count)
        states = list(oracle.list_unfinished_states(position.state))
        assert states
        for state in states:
            score = oracle.compute_score(state)
            check_knowledge(oracle, state, [score, score + 1], scores_by_key)


def test_mirror_image_hits_transposition_table(engine):
    nodes = []
    engine.new_game(size="5x4")
    for moves in ("21", "45"):
        engine.set_position(moves=moves)
        nodes.append(engine.search(Limits(solve=True)).nodes)
    engine.new_game(size="7x6")
    assert nodes[1] < nodes[0] / 4


@pytest.mark.parametrize("threads", [1, 2])
def test_all_solve_modes_match_minimax(threads, monkeypatch):
    engine = create_parallel_engine("connect4", monkeypatch, size="6x5")
    engine.set_threads(threads)
    rng = random.Random(threads)
    for _ in range(8):
        engine.position = create_random_position(engine, rng, 12)
        check_solving(engine, Oracle(engine.game))


def test_parallel_solver_matches_serial_solver(engine, monkeypatch):
    parallel, rng = create_parallel_engine("connect4", monkeypatch), random.Random(4)
    for _ in range(20):
        engine.position = create_random_position(engine, rng, 31)
        parallel.set_position(format_rows(engine.game, engine.position.state))
        limits = Limits(solve=True, fastest=True)
        assert parallel.search(limits).score == engine.search(limits).score


@pytest.mark.parametrize(("size", "outcome"), [("5x4", "draw"), ("6x4", "loss"), ("5x5", "draw")])
def test_small_board_outcomes_match_published_results(size, outcome):
    assert Engine("connect4", size=size).search(Limits(solve=True)).outcome == outcome


def test_node_limited_search_solves_endgame_and_opens_in_center(engine):
    engine.position = create_random_position(engine, random.Random(5), 20)
    assert engine.search(Limits(nodes=10**6)).outcome is not None
    engine.new_game()
    result = engine.search(Limits(nodes=10**5))
    assert (result.outcome, result.move) == (None, "4")


def test_default_heuristic_depends_on_board_size():
    engine = Engine("connect4", hash_mb=1)
    for board, name in [(None, "learned"), (["_" * 5] * 4, "threats"), (None, "learned")]:
        engine.set_position(board)
        assert engine.heuristic.name == name
        assert engine.search(Limits(depth=2)).move
    engine.set_heuristic("learned")
    engine.new_game(size="8x7")
    with pytest.raises(MoveserverError, match="no weights for a 8x7 board"):
        engine.search(Limits(depth=2))
