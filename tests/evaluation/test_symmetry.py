"""Symmetries are found from the rules, with and without a swap of the colors."""

import pytest

from moveserver import Plugins
from moveserver.evaluation.symmetry import list_symmetries
from moveserver.game.binding.factory import create_binding
from moveserver.game.shapes import DIHEDRAL_GROUP, Transform
from tests.support.paths import SUPPORT

PLUGINS = Plugins([SUPPORT / "learning_games.py"])
IDENTITY, MIRROR, FLIP, ROTATION = DIHEDRAL_GROUP[:4]
TRANSPOSITIONS = [Transform(transpose=True), Transform(mirror=True, flip=True, transpose=True)]


@pytest.mark.parametrize(
    ("game", "settings", "expected", "expected_swaps"),
    [
        ("breakthrough", {"size": "5x6"}, [IDENTITY, MIRROR], [FLIP, ROTATION]),
        ("hex", {"size": "5"}, [IDENTITY, ROTATION], TRANSPOSITIONS),
        ("hex", {"size": "5", "swap": "yes"}, [IDENTITY, ROTATION], []),
        ("othello", {"size": "6x6"}, DIHEDRAL_GROUP, DIHEDRAL_GROUP),
        ("checkers", {}, [IDENTITY, MIRROR], [FLIP, ROTATION]),  # on the light squares too
        ("tictactoe", {"size": "4x3"}, DIHEDRAL_GROUP[:4], DIHEDRAL_GROUP[:4]),
        ("biased", {}, [IDENTITY, FLIP], []),
        ("margin", {}, [IDENTITY, FLIP], []),
    ],
)
def test_symmetries_are_detected(game, settings, expected, expected_swaps):
    binding = create_binding(PLUGINS.get_game(game).create(settings), 1 << 20)
    for swap_colors, transforms in ((False, expected), (True, expected_swaps)):
        found = list_symmetries(binding, swap_colors=swap_colors)
        assert [DIHEDRAL_GROUP[index] for index in found] == transforms
