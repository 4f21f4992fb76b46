"""Clobber's combinatorial game theory, against searches that do not use it."""

import random
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from moveserver import Engine, Limits
from moveserver.game.vtable import Facts
from moveserver_clobber import knowledge, move_ordering, tables
from moveserver_clobber.game import Clobber
from moveserver_clobber.generate import ordering, values
from moveserver_clobber.generate.forms import ZERO, Forms
from tests.support.oracle import Oracle
from tests.support.solving import check_solving, create_parallel_engine

SOLVE_ALL_TIES = Limits(solve=True, ties=True)


@pytest.fixture(scope="module")
def engine():
    return Engine("clobber", heuristic="none", hash_mb=4)


def create_random_board(rng, columns, rows, stone_count):
    """Return `stone_count` stones on random cells, in checkered or random colors."""
    cells = list(product(range(rows), range(columns)))
    occupied, is_checkered = rng.sample(cells, stone_count), rng.random() < 0.5
    board = [["_"] * columns for _ in range(rows)]
    for row, column in occupied:
        board[row][column] = "BW"[(row + column) % 2] if is_checkered else rng.choice("BW")
    return ["".join(row) for row in board]


def find_winning_moves(engine, limits):
    result = engine.search(limits)
    return [line.moves[0] for line in result.lines] if result.outcome == "win" else []


@pytest.mark.parametrize("threads", [1, 2])
def test_all_solve_modes_match_minimax(threads, monkeypatch):
    engine, rng = create_parallel_engine("clobber", monkeypatch), random.Random(threads)
    engine.set_threads(threads)
    checked_count = 0
    for columns, rows in [(4, 3), (4, 4), (13, 1), (2, 7)] * 3:
        engine.set_position(create_random_board(rng, columns, rows, 11), rng.choice("BW"))
        if not engine.position.is_over:
            check_solving(engine, Oracle(engine.game))
            checked_count += 1
    assert checked_count >= 10


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("size", [(4, 4, 15), (5, 5, 17), (7, 4, 18), (26, 1, 21), (10, 10, 28)])
def test_simplification_preserves_winning_moves(size, threads, monkeypatch):
    """`fastest` disables simplification. The previous test checks it against minimax."""
    engine, rng = create_parallel_engine("clobber", monkeypatch), random.Random(threads)
    engine.set_threads(threads)
    outcomes = set()
    for _ in range(20):
        engine.set_position(create_random_board(rng, *size), rng.choice("BW"))
        if engine.position.is_over:
            continue
        expected = []
        for move in engine.position.legal_moves():
            if engine.search(Limits(solve=True, fastest=True, searchmoves=[move])).score > 0:
                expected.append(move)
        assert find_winning_moves(engine, SOLVE_ALL_TIES) == expected
        outcomes.add(bool(expected))
    assert outcomes == {True, False}


@given(st.randoms(use_true_random=False), st.integers(6, tables.MAX_STONES))
def test_sum_of_game_and_its_negative_is_a_loss(engine, rng, stone_count):
    rows = create_random_board(rng, 4, 4, stone_count)
    negative = [row[::-1].translate(str.maketrans("BW", "WB")) for row in rows]
    engine.set_position([f"{one}_{other}" for one, other in zip(rows, negative, strict=True)])
    assume(not engine.position.is_over)
    assert engine.search(Limits(solve=True)).outcome == "loss"


@pytest.mark.parametrize(
    ("size", "outcome"), [("4x4", "win"), ("4x5", "win"), ("4x6", "loss"), ("5x5", "loss")]
)
def test_start_position_outcomes_match_published_results(size, outcome):
    engine = Engine("clobber", size=size, heuristic="none")
    assert engine.search(Limits(solve=True)).outcome == outcome


def test_node_limited_search_wins_against_every_defense(engine):
    def is_forced_win(position):
        engine.position = position
        position = position.after(engine.search(Limits(nodes=20_000)).move)
        replies = [position.after(reply) for reply in position.legal_moves()]
        return all(not reply.is_over and is_forced_win(reply) for reply in replies)

    engine.new_game(size="4x3")
    start = engine.position  # the second player wins
    assert start.legal_moves()
    assert all(is_forced_win(start.after(move)) for move in start.legal_moves())


def test_ordering_trainer_learns_that_a_larger_board_has_a_larger_proof():
    weights, sizes = ordering.train_weights(step_count=60, batch_size=200), []
    for size in ("4x3", "4x4", "5x5"):
        game = Clobber(size)
        game.load_knowledge()
        move_ordering.load_network(game.setup, weights)
        estimate_size = game.compile_entry_point(knowledge.estimate_proof_size).call
        sizes.append(estimate_size(game.setup, game.unpack(game.start())))
    assert 0 < sizes[0] < sizes[1] < sizes[2]


def test_keys_depend_on_the_salt_and_not_on_translation():
    def compute_keys(board, salt):
        position = Engine("clobber", heuristic="none").config.create_position(board, "B")
        position.game.load_knowledge()
        facts = Facts(salt=salt)
        position.game.vtable.study.call(position.game.setup, position.state, facts)
        return facts.key, facts.check

    left, right = "BWBW_/WBWB_/BWBW_", "_BWBW/_WBWB/_BWBW"
    assert compute_keys(left, 1) == compute_keys(right, 1)
    assert len({*compute_keys(left, 1), *compute_keys(left, 2)}) == 4


def test_canonical_forms_and_atomic_weights():
    forms = Forms()
    star = forms.simplify_form([ZERO], [ZERO])
    up = forms.simplify_form([ZERO], [star])
    assert forms.add_games(star, star) == forms.add_games(up, forms.negative[up]) == ZERO
    assert forms.simplify_form([ZERO], [up]) == forms.add_games(forms.add_games(up, up), star)
    assert forms.simplify_form([up], [ZERO]) == star
    assert forms.simplify_form([up, star, ZERO], [ZERO]) == forms.add_games(up, star)
    weights = [forms.get_atomic_weight(game) for game in (star, up, forms.add_games(up, up))]
    assert weights == [forms.integers[number] for number in range(3)]


def test_shipped_table_prefix_matches_generator():
    def decode_entries(table, count):
        entries = table["entries"][:count]
        classes = table["kinds"][entries >> tables.CLASS_SHIFT & tables.FIELD_MASK]
        cores = entries >> tables.CORE_SHIFT & tables.FIELD_MASK
        return np.column_stack([entries >> tables.VALUE_SHIFT, classes, cores]).tolist()

    generated = values.build_table(max_stones=6)
    count = len(generated["entries"])
    assert count > 0
    assert decode_entries(generated, count) == decode_entries(
        tables.load_arrays(tables.COMPONENTS_PATH), count
    )
