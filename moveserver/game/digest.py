"""A hash of a grid game's behaviour, which a port of the game shares with its original."""

import hashlib
from typing import Any

from moveserver.game.base import get_side_sign
from moveserver.game.grid import AnyGridGame

_MAX_PLIES = 200


def compute_rules_digest(game: AnyGridGame) -> str:
    """Hash the boards and outcomes of every move along one pseudorandom game.

    Marks, move names and the order of moves do not change it.
    """
    digest, state = hashlib.sha256(f"{game.columns}x{game.rows}".encode()), game.start()
    for _ in range(_MAX_PLIES):
        if game.is_over(state):
            break
        children = [_observe_move(game, state, move) for move in game.moves(state)]
        children.sort(key=lambda child: child[0])
        digest.update(repr([observation for observation, _ in children]).encode())
        _, state = children[int.from_bytes(digest.digest()) % len(children)]
    return digest.hexdigest()[:32]


def _observe_move(game: AnyGridGame, state: Any, move: Any) -> tuple[tuple[Any, ...], Any]:
    """The side to move in a terminal state is arbitrary, so it is not observed."""
    child, points = game.play(state, move), int(game.points(state, move))
    if game.is_over(child):
        return (points, -1, get_side_sign(game.turn(child)) * int(game.result(child))), child
    return (points, int(game.turn(child)), game.cells(child)), child
