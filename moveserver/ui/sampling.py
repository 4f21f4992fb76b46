"""Discover the moves that a game's controls must offer, which one position does not show."""

import random
from collections.abc import Iterator

from moveserver.game.base import CHANCE
from moveserver.game.position import Position

_SAMPLE_PLY_COUNT = 200


def sample_player_positions(start: Position) -> Iterator[Position]:
    """Yield the positions with a player to move in seeded random playouts from `start`."""
    generator, position = random.Random(0), start
    for _ in range(0 if start.is_over else _SAMPLE_PLY_COUNT):
        position = start if position.is_over else position
        if position.turn != CHANCE:
            yield position
        position = position.after(generator.choice(position.legal_moves()))
