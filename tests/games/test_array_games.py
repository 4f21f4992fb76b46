"""Breakthrough, Othello, Hex and checkers."""

import random

import pytest

from moveserver import FIRST, SECOND, Engine, Limits, MoveserverError
from moveserver.testing import check_game
from tests.support.command_line import get_output
from tests.support.engines import assert_matches_oracle
from tests.support.oracle import Oracle

GAMES = ["breakthrough", "othello", "hex", "checkers"]


def create_checkers(side, **squares_by_mark):
    engine = Engine("checkers", hash_mb=1)
    marks = {str(square): mark for mark, squares in squares_by_mark.items() for square in squares}
    name_square = engine.game.square_name
    rows = ["".join(marks.get(name_square((r, c)), "_") for c in range(8)) for r in range(8)]
    engine.set_position(rows, side)
    return engine


@pytest.mark.parametrize(
    ("game", "depth", "expected"),
    [("breakthrough", 5, 6182818), ("othello", 8, 390216), ("checkers", 7, 179740)],
)
def test_published_perft_counts(game, depth, expected):
    assert sum(Engine(game, hash_mb=1).perft(depth).values()) == expected


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("breakthrough", {"size": "3x5"}),
        ("othello", {"size": "4x4"}),
        ("hex", {"size": "3", "swap": "yes"}),
    ],
)
def test_conformance(game, settings):
    assert check_game(game, settings, playouts=4)["solving"] > 0


@pytest.mark.parametrize("name", GAMES)
def test_search_matches_minimax_along_a_random_game(name):
    engine, generator = Engine(name, heuristic="evaluate", hash_mb=1), random.Random(1)
    game = engine.game
    oracle = Oracle(game, lambda state: game.evaluate(*game.unpack(state)))
    for ply in range(110):
        if engine.position.is_over:
            break
        if ply % 10 == 9:
            is_narrow = len(engine.position.legal_moves()) < 25
            assert_matches_oracle(engine, oracle, 4 if name == "checkers" else 1 + is_narrow)
        engine.play(generator.choice(engine.position.legal_moves()))


@pytest.mark.parametrize("game", GAMES)
def test_subcommands(game):
    first_move = Engine(game, hash_mb=1).position.legal_moves()[0]
    assert first_move in get_output(f"explain {game} --depth 1")
    assert "evaluate" in get_output(f"match {game} -p evaluate -p random --nodes 300 -n 2 -j 1")


def test_othello_opening_and_four_by_four_result():
    assert Engine("othello").position.legal_moves() == ["d3", "c4", "f5", "e6"]
    assert Engine("othello", size="4").search(Limits(solve=True)).score == -10


def test_othello_passes_only_when_forced_and_gives_empty_squares_to_the_winner():
    engine = Engine("othello", hash_mb=1)
    engine.set_position("XO__/____", "O")
    assert engine.position.legal_moves() == ["pass"]
    assert engine.search(Limits(solve=True)).lines[0].moves == ("pass", "c1")
    engine.play("pass", "c1")
    assert (engine.position.is_over, engine.position.margin) == (True, 8)


@pytest.mark.parametrize(
    ("board", "winner"),
    [("_X_/X__/X__", FIRST), ("X__/_X_/_X_", None), ("__O/OO_/___", SECOND), ("XXX/___/___", None)],
)
def test_hex_adjacency_and_goals(board, winner):
    engine = Engine("hex", hash_mb=1)
    engine.set_position(board)
    assert engine.position.winner == winner


def test_hex_swap_mirrors_the_first_stone():
    assert "swap" not in Engine("hex", size=3).position.after("b1").legal_moves()
    position = Engine("hex", size=3, swap="yes").position.after("b1", "swap")
    assert list(map("".join, position.game.board(position.state))) == ["___", "O__", "___"]
    assert "swap" not in position.legal_moves() + position.after("c3").legal_moves()
    assert position.after("a1", "b2", "b1", "c2").winner == SECOND
    with pytest.raises(MoveserverError, match="swap must be no, or yes on a square board"):
        Engine("hex", size="3x4", swap="yes")


def test_checkers_king_jumps_in_a_circle():
    engine = create_checkers("b", B=[10], w=[14, 15, 22, 23])
    assert sorted(engine.position.legal_moves()) == ["10x17x26x19x10", "10x19x26x17x10"]
    assert engine.search(Limits(depth=2)).lines[0].plies == 1


def test_checkers_crowning_ends_a_jump():
    engine = create_checkers("b", b=[22], w=[26, 27])
    assert engine.position.legal_moves() == ["22x31"]
    engine.play("22x31", "27-23")
    assert engine.position.legal_moves() == ["31-26", "31-27"]


def test_breakthrough_player_without_pieces_loses():
    engine = Engine("breakthrough", hash_mb=1)
    engine.set_position("___/_O_/X__/___", "X", moves=["a2b3"])
    assert engine.position.winner == FIRST


def test_returning_to_a_game_or_a_size_reuses_its_compiled_rules():
    engine = Engine("hex", hash_mb=1, size=3)
    first_game = engine.game
    for board in ("__/__", "____/____/____/____"):
        engine.set_position(board)
    large_game = engine.game
    engine.new_game("tictactoe")
    engine.new_game("hex", size=3)
    assert engine.game is first_game
    engine.set_position("____/____/____/____")
    assert engine.game is large_game
