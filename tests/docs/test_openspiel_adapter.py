"""The OpenSpiel plugin of docs/adapters.md. The library is not a dependency of the project."""

import pytest

from moveserver import CHANCE, FIRST, SECOND, Engine, Limits, MoveserverError, Plugins
from moveserver.testing import check_game
from tests.docs.adapter_support import write_adapter

pytest.importorskip("pyspiel")


@pytest.fixture
def plugins(tmp_path):
    return Plugins([write_adapter(tmp_path, "pyspiel_adapter.py")])


@pytest.fixture
def engine(plugins):
    return Engine("openspiel", plugins=plugins, hash_mb=1)


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("openspiel_tictactoe", {}),
        ("openspiel", {"name": "dots_and_boxes(num_rows=1,num_cols=2)"}),
        ("openspiel", {"name": "pig(winscore=4,horizon=6)"}),
    ],
    ids=["transpositions", "repeated turns", "chance"],
)
def test_the_game_passes_every_check(plugins, game, settings):
    assert check_game(game, settings, plugins=plugins, playouts=5)["search"] > 0


def test_tictactoe_is_a_draw(engine):
    engine.new_game("openspiel_tictactoe")
    assert engine.search(Limits(solve=True)).outcome == "draw"


@pytest.mark.parametrize(("moves", "expected"), [("03142", FIRST), ("031485", SECOND)])
def test_the_first_players_return_decides_the_winner(engine, moves, expected):
    engine.new_game(name="tic_tac_toe")
    assert engine.position.after(*moves).winner == expected


def test_only_the_text_key_has_transpositions(engine):
    engine.new_game(name="tic_tac_toe")
    assert engine.position.after(*"014").state != engine.position.after(*"410").state
    engine.new_game("openspiel_tictactoe")
    assert engine.position.after(*"014").state == engine.position.after(*"410").state


def test_weights_are_proportional_to_probabilities(engine):
    game, state = engine.game, engine.position.after("0").state  # in pig, action 0 rolls the die
    assert game.turn(state) == CHANCE
    weights = [game.weight(state, move) for move in game.moves(state)]
    assert [weight / sum(weights) for weight in weights] == pytest.approx([1 / 6] * 6)


@pytest.mark.parametrize("name", ["kuhn_poker", "oshi_zumo", "pig(players=3)", "catch"])
def test_an_unsupported_game_is_rejected(engine, name):
    with pytest.raises(MoveserverError, match="must be sequential, two-player and zero-sum"):
        engine.new_game(name=name)
