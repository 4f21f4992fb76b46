"""The compiled `cells` rules equal their definition, and stay within the padding."""

import random

import numpy as np
import pytest

from moveserver import FIRST, SECOND, GameSpec
from moveserver.game.binding.array import ArrayBinding
from moveserver.game.vtable import CELLS_PADDING
from moveserver.testing.buffers import CanaryBuffer
from moveserver_breakthrough.game import Breakthrough
from moveserver_clobber.game import Clobber


class ManyMarks(Breakthrough):
    marks = "_AaBbCc#%"
    piece_types = 3


def call_cells(rules, state, cell_count):
    out = CanaryBuffer("out", size=cell_count + CELLS_PADDING)
    rules.cells.call(rules.setup, state, out)
    assert out.is_intact
    return list(out.data[:cell_count])


@pytest.mark.parametrize(
    "size", ["1x9", "3x3", "7x8", "8x7", "9x9", "15x15", "16x4", "17x3", "24x5", "25x2", "26x15"]
)
def test_stone_cells_match_the_bitboards(size):
    game, rng = Clobber(size), random.Random(size)
    bits = [row * game.stride + column for row, column in np.ndindex(game.rows, game.columns)]
    for _ in range(10):
        expected = rng.choices(range(3), k=len(bits))
        mine, theirs = (
            sum((code == owner) << bit for bit, code in zip(bits, expected, strict=True))
            for owner in (1, 2)
        )
        state = game.pack(mine=mine, theirs=theirs)
        assert call_cells(game.vtable, state, len(bits)) == expected


@pytest.mark.parametrize("size", ["2x4", "5x5", "6x6", "8x8"])
def test_array_cells_match_the_interpreted_cells(size):
    game = GameSpec("marks", ManyMarks, settings={"size": size}).create({})
    rules, rng, layout = ArrayBinding(game).rules, random.Random(size), game.layout
    for turn, player in [(FIRST, 1), (SECOND, -1)] * 5:
        board = layout.create_board(np.array(rng.choices(game.cell_values(), k=layout.cell_count)))
        state = layout.pack(turn, player, board)
        assert call_cells(rules, state, layout.cell_count) == list(game.cells(state))
