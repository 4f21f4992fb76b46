import random
from itertools import pairwise

import pytest

from moveserver import Plugins
from moveserver.game.position import GameConfig
from moveserver.ui.winning_line import find_winning_line


def create_config(game, **settings):
    return GameConfig(Plugins().get_game(game), settings)


def play_random_games(config, game_count):
    generator = random.Random(0)
    for _ in range(game_count):
        position = config.create_position()
        while not position.is_over:
            position = position.after(generator.choice(position.legal_moves()))
        yield position


@pytest.mark.parametrize(
    ("game", "settings", "length"),
    [("tictactoe", {}, 3), ("tictactoe", {"size": "7x7", "k": 4}, 4), ("connect4", {}, 4)],
)
def test_line_is_a_straight_row_of_the_winner(game, settings, length):
    for position in play_random_games(create_config(game, **settings), 150):
        line, board = sorted(find_winning_line(position)), position.game.board(position.state)
        if position.winner is None:
            assert not line
            continue
        [step] = {(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(line)}
        assert len(line) == length and max(map(abs, step)) == 1
        assert {board[row][column] for row, column in line} == {
            position.game.sides[position.winner]
        }


@pytest.mark.parametrize(
    ("game", "board", "side", "expected"),
    [
        ("hex", "X_XO/OXO_/XO_O/XX__", "O", {"c1", "b2", "a3", "a4"}),
        ("breakthrough", "_X_/O__/__X/___", "O", {"b4"}),
        ("clobber", "B_W/B__", "W", set()),
        ("othello", "XX/XO", "O", set()),
    ],
)
def test_line_has_only_the_pieces_that_the_win_needs(game, board, side, expected):
    position = create_config(game).create_position(board, side)
    assert position.winner is not None
    assert set(map(position.game.square_name, find_winning_line(position))) == expected
