"""The easyAI plugin of docs/adapters.md. The library is not a dependency of the project."""

import runpy

import pytest

from moveserver import FIRST, SECOND, Engine, Limits, Plugins, Position
from moveserver.testing import check_game
from tests.docs.adapter_support import write_adapter

easyai_games = pytest.importorskip("easyAI.games", exc_type=ImportError)


@pytest.fixture
def plugin_path(tmp_path):
    return write_adapter(tmp_path, "easyai_adapter.py")


@pytest.fixture
def engine(plugin_path):
    return Engine("easyai", plugins=Plugins([plugin_path]), hash_mb=1)


def test_the_game_passes_every_check(plugin_path):
    assert check_game("easyai", plugins=Plugins([plugin_path]), playouts=5)["solving"] > 0


def test_tictactoe_is_a_draw(engine):
    assert engine.search(Limits(solve=True)).outcome == "draw"


@pytest.mark.parametrize(("moves", "expected"), [("14253", FIRST), ("142596", SECOND)])
def test_the_sign_of_scoring_decides_the_winner(engine, moves, expected):
    assert engine.position.after(*moves).winner == expected


def test_transposed_moves_give_equal_states(engine):
    assert engine.position.after(*"125").state == engine.position.after(*"521").state


@pytest.mark.parametrize(
    ("piles", "expected"), [((1, 2, 3), "loss"), ((1, 1, 1), "loss"), ((1, 1), "win")]
)
def test_the_adapter_wraps_misere_nim(plugin_path, piles, expected):
    game = runpy.run_path(plugin_path)["EasyAIGame"](easyai_games.Nim(piles=piles))
    engine = Engine("easyai", plugins=Plugins([plugin_path]), hash_mb=1)
    engine.position = Position(game, game.start())
    assert engine.search(Limits(solve=True)).outcome == expected
