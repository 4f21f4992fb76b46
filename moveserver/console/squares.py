"""Map a game's moves to board squares and column labels."""

from functools import lru_cache

from moveserver.game.grid import AnyGridGame, GridGame, Square
from moveserver.game.position import Position

type SquarePath = tuple[Square, ...]


@lru_cache(4)
def get_move_paths(position: Position) -> dict[str, SquarePath]:
    """Map each legal move to its squares, or to () if any is off the board."""
    game, state = position.game, position.state
    if position.is_over or not isinstance(game, GridGame):
        return dict.fromkeys(position.legal_moves(), ())
    paths = {game.move_name(move): game.move_squares(state, move) for move in game.moves(state)}
    return {name: tuple(path) if _is_on_board(game, path) else () for name, path in paths.items()}


@lru_cache(1)
def get_column_labels(game: AnyGridGame) -> list[str]:
    """Return each column's file letter or, with `has_gravity`, its move in the start position."""
    paths = get_move_paths(Position(game, game.start())) if game.has_gravity else {}
    moves = {path[0][1]: name for name, path in paths.items() if len(path) == 1}
    return [moves.get(column) or game.get_file_label(column) for column in range(game.columns)]


def _is_on_board(game: AnyGridGame, path: SquarePath) -> bool:
    return all(0 <= row < game.rows and 0 <= column < game.columns for row, column in path)
