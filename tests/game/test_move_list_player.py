"""The compiled player of move lists must agree with the Python parser."""

import random

import pytest

from moveserver import MoveserverError, Plugins
from moveserver.game.notation import parse_settings
from moveserver.game.position import GameConfig


def create_config(arguments):
    game, *settings = arguments.split()
    return GameConfig(Plugins().get_game(game), parse_settings(settings))


def play_or_fail(config, moves):
    try:
        position = config.create_position(moves=moves)
    except MoveserverError as error:
        return str(error)
    return position.state, position.point_difference


@pytest.mark.parametrize(
    "arguments", ["connect4", "connect4 size=12x2", "clobber size=2x11", "coloring size=4", "2048"]
)
def test_positions_and_errors_match_the_python_parser(arguments):
    compiled, interpreted = create_config(arguments), create_config(arguments)
    interpreted.game._move_list_player = None
    rng = random.Random(1)
    for _ in range(60):
        position, names = interpreted.create_position(), []
        for _ in range(rng.randrange(1, 16)):
            if moves := position.legal_moves():
                names.append(rng.choice(moves))
                position = position.after(names[-1])
        played = compiled.game._play_move_list(compiled.game.start(), " ".join(names))
        assert played == (position.state, position.point_difference)
        mixed = "".join(name + rng.choice(["", "", " ", "  ", ","]) for name in names)
        extra = rng.choice([*names, "", " ", "\0", "é", "\t1", "z9"])
        for moves in ("".join(names), mixed, mixed + extra, mixed.upper(), [*names, extra]):
            assert play_or_fail(compiled, moves) == play_or_fail(interpreted, moves), moves


def test_the_name_of_a_full_column_is_not_split():
    config = create_config("connect4 size=12x1")
    assert "illegal move '12'" in play_or_fail(config, "12 12")
    assert play_or_fail(config, "12 34") == play_or_fail(config, "12 3 4")


def test_a_subclass_can_replace_parse_move():
    config = create_config("connect4")

    class Mirrored(type(config.game)):
        def parse_move(self, state, name):
            return super().parse_move(state, str(8 - int(name)))

    expected = play_or_fail(config, "7 6")
    config = create_config("connect4")
    config.game = Mirrored("7x6")
    assert play_or_fail(config, "1 2") == expected
