"""Finished games as sequences of positions, for stepping through them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from moveserver.errors import MoveserverError
from moveserver.game.position import GameConfig, Position
from moveserver.referee.results import GameResult


@dataclass(frozen=True)
class GameReplay:
    names: tuple[str, str]
    """The first and the second player."""
    fen: str | None
    """The start, or None for the game's own."""
    moves: list[str]
    """The opening, then the played moves."""
    outcome: str

    def list_positions(self, config: GameConfig) -> list[Position]:
        """Return the start, and the position after each move."""
        positions = [config.create_position(fen=self.fen)]
        for move in self.moves:
            if positions[-1].adjudication:  # release 0.1.0 played on after a repetition
                positions[-1] = replace(positions[-1], adjudication=None)
            positions.append(positions[-1].after(move))
        return positions


@dataclass(frozen=True)
class MatchReplay:
    game: str
    settings: dict[str, str]
    games: list[GameReplay]


def create_replay(game: GameResult, names: Sequence[str]) -> GameReplay:
    """The game's pairing indexes `names`."""
    first, second = (names[index] for index in game.pairing[1:])
    if game.forfeiter is not None:
        outcome = f"{names[game.forfeiter]} forfeits ({game.termination})"
    elif game.termination == "length":
        outcome = "draw by the ply limit"
    else:
        outcome = {1: f"{first} wins", 0.5: "draw", 0: f"{second} wins"}[game.score]
    outcome += f": {game.detail}" if game.detail else ""
    return GameReplay((first, second), game.fen, game.opening + game.moves, outcome)


def read_replays(path: Path) -> MatchReplay:
    """Read a record's games in the order of their lines. A running match may hold the record."""
    from moveserver.referee.record import read_record  # its libraries load slowly

    contents = read_record(path)
    if not contents.games:
        raise MoveserverError(f"{path}: the record has no games")
    names = [player["name"] for player in contents.players]
    games = [create_replay(game, names) for game in contents.games.values()]
    return MatchReplay(contents.terms["game"], contents.terms["settings"], games)
