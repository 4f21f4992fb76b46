"""Coloring: its rules, and its solver's bounds, keys and pruning against minimax."""

import random

import pytest

from moveserver import Engine, Limits, MoveserverError
from tests.support.oracle import Oracle
from tests.support.solving import check_knowledge, check_solving, create_parallel_engine


def get_largest_size(rows, color):
    remaining = {
        (r, c) for r, row in enumerate(rows) for c, mark in enumerate(row) if mark == color
    }
    sizes = [0]
    while remaining:
        area = [remaining.pop()]
        for r, c in area:
            adjacent = remaining & {(r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)}
            remaining -= adjacent
            area += adjacent
        sizes.append(len(area))
    return max(sizes)


def create_random_board(rng, columns, rows, empty_count):
    cells = [*rng.choices("rg", k=columns * rows - empty_count), *"." * empty_count]
    rng.shuffle(cells)
    return ["".join(cells[start : start + columns]) for start in range(0, len(cells), columns)]


@pytest.fixture(scope="module")
def engine():
    return Engine("coloring", hash_mb=1)


@pytest.mark.parametrize("side", [1, 2, 5, 7, 11])
def test_margin_is_difference_of_largest_areas(engine, side):
    rng = random.Random(side)
    for _ in range(20):
        rows = create_random_board(rng, side, side, 0)
        engine.set_position(rows)
        assert engine.position.margin == get_largest_size(rows, "r") - get_largest_size(rows, "g")


@pytest.mark.parametrize(("board", "side"), [("../..", "r"), ("r./..", "g"), ("gg/r.", "r")])
def test_side_to_move_is_inferred_from_counts(engine, board, side):
    engine.set_position(board)
    assert engine.game.side_name(engine.position.state) == side


def test_oversized_board_is_rejected():
    with pytest.raises(MoveserverError, match="at most 11x11, not 12"):
        Engine("coloring", size=12)


@pytest.mark.parametrize(
    ("columns", "rows", "empty_count", "board_count"),
    [
        (3, 3, 9, 1),
        (4, 2, 8, 1),
        (1, 7, 6, 3),
        (4, 4, 7, 8),
        (5, 5, 7, 8),
        (7, 6, 6, 8),
        (11, 11, 5, 4),
    ],
)
def test_bounds_keys_and_candidates_are_sound(engine, columns, rows, empty_count, board_count):
    rng, scores_by_key = random.Random(empty_count), {}
    engine.set_position(create_random_board(rng, columns, rows, empty_count))
    oracle = Oracle(engine.game)
    states = []
    for _ in range(board_count):
        engine.set_position(create_random_board(rng, columns, rows, empty_count))
        states += oracle.list_unfinished_states(engine.position.state)
    assert len(states) > board_count
    for state in states:
        score = oracle.compute_score(state)
        check_knowledge(oracle, state, [score, score + 1], scores_by_key)


def test_symmetric_positions_share_key(engine):
    keys = {}
    for board in ("rg./.../...", ".gr/.../...", ".../..g/..r", "r../g../..."):
        engine.set_position(board)
        oracle = Oracle(engine.game)
        check_knowledge(
            oracle, engine.position.state, [oracle.compute_score(engine.position.state)], keys
        )
    assert len(keys) == 1


@pytest.mark.parametrize("side", [3, 4, 6])
def test_all_solve_modes_match_minimax(engine, side):
    rng = random.Random(side)
    for _ in range(4):
        engine.set_position(create_random_board(rng, side, side, 7))
        check_solving(engine, Oracle(engine.game))


def test_parallel_solver_matches_minimax_and_serial_solver(monkeypatch):
    rng = random.Random(2)
    serial, parallel = (
        Engine("coloring", hash_mb=1),
        create_parallel_engine("coloring", monkeypatch),
    )
    parallel.set_position(create_random_board(rng, 4, 4, 9))
    check_solving(parallel, Oracle(parallel.game))
    for _ in range(6):
        board = create_random_board(rng, 5, 5, 15)
        results = []
        for engine in (serial, parallel):
            engine.set_position(board)
            lines = engine.search(Limits(solve=True, ties=True)).lines
            results.append([(line.moves[0], line.score) for line in lines])
        assert results[0] == results[1]


def test_every_first_move_on_4x4_draws(engine):
    engine.set_position()
    result = engine.search(Limits(solve=True, ties=True))
    assert (result.score, len(result.lines)) == (0, 16)


def test_node_limited_search_solves_only_small_board(engine):
    engine.set_position("rg../.rg./g..r/....")
    assert engine.search(Limits(nodes=100_000)).outcome is not None
    engine.set_position(["." * 7] * 7)
    result = engine.search(Limits(nodes=20_000))
    assert result.outcome is None
    assert result.move[0] in "bcdef"
