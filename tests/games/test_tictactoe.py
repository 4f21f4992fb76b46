"""The m,n,k-game, against a reference implementation of its rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver import Engine, Limits, MoveserverError
from moveserver.game.notation import format_rows

ENGINE = Engine("tictactoe", hash_mb=1)


def has_line(rows, mark, k):
    marked = {(r, c) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell == mark}
    return any(
        all((r + i * down, c + i * across) in marked for i in range(k))
        for r, c in marked
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
    )


@given(
    st.sampled_from([("3x3", 3), ("1x5", 2), ("6x1", 3), ("4x4", 4), ("9x9", 4), ("15x15", 3)]),
    st.randoms(use_true_random=True),
)
def test_game_ends_on_line_or_full_board(settings, rng):
    size, k = settings
    ENGINE.new_game("tictactoe", size=size, k=k)
    while not ENGINE.position.is_over:
        mover = ENGINE.position.turn
        ENGINE.play(rng.choice(ENGINE.position.legal_moves()))
        rows = ENGINE.game.board(ENGINE.position.state)
        assert (ENGINE.position.winner == mover) == has_line(rows, "XO"[mover], k)
    assert ENGINE.position.winner is not None or "_" not in str(rows)
    terminal = ENGINE.position
    ENGINE.set_position(format_rows(terminal.game, terminal.state))
    assert (ENGINE.position.is_over, ENGINE.position.winner) == (True, terminal.winner)


@pytest.mark.parametrize(("board", "message"), [("XX_/___/___", "counts"), ("XXX/OOO/___", "both")])
def test_invalid_board_is_rejected(board, message):
    ENGINE.new_game("tictactoe")
    with pytest.raises(MoveserverError, match=message):
        ENGINE.set_position(board)


def test_search_blocks_open_three_on_large_board():
    ENGINE.new_game("tictactoe", size="15")
    ENGINE.play("g8", "a1", "h8", "a15", "i8")
    assert ENGINE.search(Limits(depth=2)).move in ("f8", "j8")
