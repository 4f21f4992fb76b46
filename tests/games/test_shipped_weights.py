"""Where `learned` is a game's default heuristic, it beats the best handcrafted one."""

import pytest

from moveserver import Engine, Limits
from moveserver.referee import Budget, duel
from tests.support.paths import ROOT


@pytest.mark.parametrize(
    ("game", "size", "baseline"),
    [
        ("clobber", "5x6", "support"),
        ("clobber", "6x6", "support"),
        ("clobber", "9x8", "support"),
        ("coloring", "6x6", "reach"),
        ("coloring", "7x7", "reach"),
        ("connect4", "7x6", "threats"),
        ("tictactoe", "9x9", "lines"),
        ("tictactoe", "15x15", "lines"),
    ],
)
def test_learned_heuristic_beats_baseline(game, size, baseline):
    assert Engine(game, size=size).heuristic.name == "learned"
    stats = duel(game, {"size": size}, "learned", baseline, games=60, budget=Budget(nodes=20_000))
    assert stats.elo.low > 0


@pytest.mark.parametrize("game", ["breakthrough", "othello", "hex", "checkers"])
def test_shipped_network_beats_handwritten_heuristic(game):
    assert Engine(game).heuristic.name == "learned"
    stats = duel(game, {}, "learned", "evaluate", games=30, budget=Budget(nodes=1000))
    assert stats.elo.low > 0


@pytest.mark.parametrize("game", ["breakthrough", "othello", "hex"])
def test_default_on_another_board_is_handwritten(game):
    assert Engine(game, size="6x6").heuristic.name == "evaluate"


@pytest.mark.parametrize(("size", "expected"), [("4", "reach"), ("5", "learned"), ("8", "reach")])
def test_coloring_defaults_to_a_network_where_it_has_one(size, expected):
    assert Engine("coloring", size=size).heuristic.name == expected


def test_learned_heuristic_reaches_2048_tile():
    engine = Engine("2048", hash_mb=1)
    assert engine.heuristic.name == "learned"
    while engine.game.view(engine.position.state).max() < 2048:
        engine.play(engine.search(Limits(depth=3)).move)
        engine.play(engine.draw())
        assert not engine.position.is_over


def test_learned_2048_heuristic_merges_a_chain_into_32768():
    engine = Engine("2048", hash_mb=1)
    engine.set_position("16384,8192,4096,2048/128,256,512,1024/64,32,16,16/0,0,2,4")
    for _ in range(30):
        engine.play(engine.search(Limits(nodes=2000)).move)
        engine.play(engine.draw())
    assert engine.game.view(engine.position.state).max() == 32768


@pytest.mark.parametrize(("version", "count"), [(1, 4), (2, 11)])
def test_weights_of_each_model_total_at_most_ten_megabytes(version, count):
    signature = b"moveserver weights %d\n" % version
    contents = [file.read_bytes() for file in ROOT.glob("plugins/**/*.weights")]
    sizes = [len(content) for content in contents if content.startswith(signature)]
    assert len(sizes) == count and sum(sizes) <= 10**7
