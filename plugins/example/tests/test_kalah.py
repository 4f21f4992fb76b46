from moveserver import FIRST, SECOND, Engine, Limits
from moveserver.testing import check_game
from moveserver_kalah.game import Board, sow_seeds


def test_kalah_passes_conformance_checks():
    check_game("kalah", {"pits": 4, "seeds": 2}, playouts=5)


def test_last_seed_in_store_gives_extra_turn():
    assert sow_seeds(Board((2, 1), (1, 1), FIRST), 1) == (Board((0, 2), (1, 1), FIRST), 1)


def test_last_seed_in_empty_pit_captures_opposite_seeds():
    assert sow_seeds(Board((1, 0), (5, 2), FIRST), 1) == (Board((0, 2), (0, 0), SECOND), 6)


def test_solver_returns_margin():
    # South's only move stores its seed, and North keeps its own.
    assert Engine("kalah", pits=1, seeds=1).search(Limits(solve=True)).score == 0
    # South stores one seed and sows one to North, which then has three.
    assert Engine("kalah", pits=1, seeds=2).search(Limits(solve=True)).score == -2
