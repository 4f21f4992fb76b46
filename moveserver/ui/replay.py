"""A cursor over the games of a match record or a saved game, and over their moves."""

from pathlib import Path

from moveserver.errors import MoveserverError, whole_number
from moveserver.files import read_format_name
from moveserver.game.base import CHANCE
from moveserver.game.position import GameConfig, Position
from moveserver.plugins import Plugins
from moveserver.referee.replay import GameReplay, read_replays
from moveserver.ui.history import Ply
from moveserver.ui.names import get_side_display_names
from moveserver.ui.saved_game import read_saved_game
from moveserver.ui.scores import format_outcome


def read_games(path: Path, plugins: Plugins) -> tuple[GameConfig, list[GameReplay]]:
    if read_format_name(path) == "match":
        match = read_replays(path)
        return GameConfig(plugins.get_game(match.game), match.settings), match.games
    config, start, plies, fen = read_saved_game(path, plugins, "a match record or a saved game")
    end, names = (
        plies[-1].child if plies else start,
        get_side_display_names(config.spec, start.game),
    )
    outcome = format_outcome(end, names) if end.is_over else "unfinished"
    return config, [GameReplay(names, fen, [ply.move for ply in plies], outcome)]


class ReplayCursor:
    """A move is a player's, with the chance moves that follow it. Games are numbered from 1."""

    def __init__(self, config: GameConfig, games: list[GameReplay], game_number: int) -> None:
        self.config, self.games = config, games
        self.select_game(game_number)

    @property
    def game(self) -> GameReplay:
        return self.games[self.game_number - 1]

    @property
    def game_count(self) -> int:
        return len(self.games)

    @property
    def move_count(self) -> int:
        return len(self._ply_counts) - 1

    @property
    def plies(self) -> list[Ply]:
        """The plies before the cursor."""
        return self._plies[: self._ply_counts[self.move_number]]

    @property
    def position(self) -> Position:
        return self._positions[self._ply_counts[self.move_number]]

    @property
    def last_player_ply(self) -> Ply | None:
        return self._plies[self._ply_counts[self.move_number - 1]] if self.move_number else None

    def select_game(self, number: int | str) -> None:
        """Go to the start of a game. An error changes nothing."""
        number = whole_number("the game number", number, 1, self.game_count)
        game = self.games[number - 1]
        try:
            positions = game.list_positions(self.config)
        except MoveserverError as error:
            raise MoveserverError(f"cannot replay game {number}: {error}") from None
        self.game_number, self.move_number, self._positions = number, 0, positions
        self._plies = plies = list(map(Ply, positions[:-1], game.moves, positions[1:], strict=True))
        player_indexes = [index for index, ply in enumerate(plies) if ply.parent.turn != CHANCE]
        self._ply_counts = [*player_indexes, len(plies)]

    def seek_move(self, number: int) -> None:
        """Go to the position after `number` moves, clamped to the game."""
        self.move_number = min(max(number, 0), self.move_count)
