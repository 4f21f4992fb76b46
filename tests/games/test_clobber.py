"""Clobber's rules and heuristics, against a reference implementation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver import Engine
from moveserver.game.notation import format_fen

ENGINE = Engine("clobber", heuristic="mobility", hash_mb=1)
# Bitboards of 1 to 13 words, with rows that cross word boundaries.
SIZES = [(1, 1), (1, 9), (26, 1), (5, 6), (7, 8), (8, 8), (10, 10), (15, 15), (20, 20), (1, 400)]


def list_captures(rows, side):
    """Map each move's name to its source row and column, and its destination row and column."""
    captures = {}
    for r, row in enumerate(rows):
        for c, mark in enumerate(row):
            for to_row, to_column in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
                is_on_board = 0 <= to_row < len(rows) and 0 <= to_column < len(row)
                if mark == side and is_on_board and rows[to_row][to_column] not in (side, "_"):
                    source = f"{chr(97 + c)}{len(rows) - r}"
                    name = f"{source}{chr(97 + to_column)}{len(rows) - to_row}"
                    captures[name] = (r, c, to_row, to_column)
    return captures


@given(st.sampled_from(SIZES), st.sampled_from("BW"), st.randoms(use_true_random=True))
def test_moves_and_mobility_match_reference(size, side, rng):
    rows = [rng.choices("BW_", k=size[0]) for _ in range(size[1])]
    ENGINE.set_position(["".join(row) for row in rows], side)
    expected = list_captures(rows, side)
    assert ENGINE.position.legal_moves() == list(expected)
    assert ENGINE.position.is_over == (not expected)
    if expected:
        replies = list_captures(rows, "W" if side == "B" else "B")
        mine, theirs = ({move[:2] for move in moves.values()} for moves in (expected, replies))
        assert ENGINE.evaluate() == len(mine) - len(theirs)
        name, (r, c, to_row, to_column) = rng.choice(list(expected.items()))
        ENGINE.play(name)
        rows[r][c], rows[to_row][to_column] = "_", side
        assert [list(row) for row in ENGINE.game.board(ENGINE.position.state)] == rows


@pytest.mark.parametrize(("size", "depth", "leaf_count"), [("5x6", 5, 74_662_024), ("2x2", 3, 4)])
def test_perft(size, depth, leaf_count):
    ENGINE.new_game("clobber", size=size)
    assert sum(ENGINE.perft(depth).values()) == leaf_count


@pytest.mark.parametrize(("heuristic", "value"), [("mobility", 0), ("material", 2), ("support", 1)])
def test_heuristic_values(heuristic, value):
    engine = Engine("clobber", heuristic=heuristic, hash_mb=1)
    engine.set_position("BBBW_WW")
    assert engine.evaluate() == value


def test_fen_round_trip():
    ENGINE.new_game("clobber")
    fen = "PpPpP/pPpPp/PpPpP/pPpPp/PpPpP/pPpPp w - - 0 1"
    assert format_fen(ENGINE.game, ENGINE.position.state) == fen
    ENGINE.set_position(fen="10/Pp8 b 0 1")
    assert ENGINE.position.legal_moves() == ["b1a1"]
