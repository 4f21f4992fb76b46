"""The moves of a game, each with the positions before and after it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moveserver.console.squares import SquarePath, get_move_paths
from moveserver.game.base import CHANCE
from moveserver.game.position import Position


class Ply(NamedTuple):
    parent: Position
    move: str
    child: Position


def create_plies(start: Position, moves: Iterable[str]) -> list[Ply]:
    """Play `moves` from `start`. A ply has its move's canonical name, whichever form is given."""
    plies, parent, game = [], start, start.game
    for name in moves:
        child = parent.after(name)
        plies.append(Ply(parent, game.move_name(game.parse_move(parent.state, name)), child))
        parent = child
    return plies


def list_player_moves(plies: Sequence[Ply]) -> list[str]:
    return [ply.move for ply in plies if ply.parent.turn != CHANCE]


def get_last_move_squares(plies: Sequence[Ply]) -> SquarePath:
    return get_move_paths(plies[-1].parent).get(plies[-1].move, ()) if plies else ()
