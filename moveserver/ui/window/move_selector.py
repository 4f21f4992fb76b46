"""Convert a sequence of clicked squares into a move."""

from moveserver.console.squares import SquarePath, get_move_paths
from moveserver.game.grid import GridGame, Square
from moveserver.game.position import Position
from moveserver.ui.sampling import sample_player_positions


def sample_button_moves(start: Position) -> list[str]:
    """Return the moves without squares that playouts meet, in the order of the longest list."""
    lists = [MoveSelector(each).get_button_moves() for each in sample_player_positions(start)]
    lists.sort(key=len, reverse=True)
    return list(dict.fromkeys(name for names in lists for name in names))


class MoveSelector:
    def __init__(self, position: Position) -> None:
        self._has_gravity = isinstance(position.game, GridGame) and position.game.has_gravity
        self.paths = get_move_paths(position)
        self.selection: SquarePath = ()

    def get_targets(self) -> set[Square]:
        """Return the squares that extend `selection` to a prefix of a legal move's path."""
        count = len(self.selection)
        return {path[count] for path in self._match_paths().values() if path[count:]}

    def get_button_moves(self) -> list[str]:
        """Return the moves that no further square can select, such as a pass."""
        return [name for name, path in self.paths.items() if path == self.selection]

    def find_target(self, square: Square | None) -> Square | None:
        """Return the target that a click on `square` selects."""
        targets = self.get_targets()
        if square and self._has_gravity and square not in targets:
            return next((target for target in targets if target[1] == square[1]), None)
        return square if square in targets else None

    def select_square(self, square: Square | None) -> str | None:
        """Return the move once the selection is unambiguous. A non-target resets the selection."""
        if self.selection and not self.find_target(square):
            is_deselection, self.selection = square == self.selection[-1], ()
            if is_deselection:
                return None
        if target := self.find_target(square):
            self.selection += (target,)
            (name, path), *other_matches = self._match_paths().items()
            if path == self.selection and not other_matches:
                return name
        return None

    def _match_paths(self) -> dict[str, SquarePath]:
        prefix = self.selection
        return {name: path for name, path in self.paths.items() if path[: len(prefix)] == prefix}
