"""The interface of a running player, and its in-process implementations."""

from abc import ABC, abstractmethod
from random import Random
from time import perf_counter
from typing import TYPE_CHECKING

from moveserver.errors import escape_text
from moveserver.game.position import GameConfig, Position
from moveserver.options import DEFAULT_ALGORITHM
from moveserver.plugins import Plugins
from moveserver.referee.players import Player
from moveserver.referee.results import SearchStats, Termination
from moveserver.search.limits import Clock

if TYPE_CHECKING:
    from moveserver.engine import Engine

type Clocks = list[Clock | None]
type Reply = tuple[str, SearchStats]

MIN_STARTUP_TIMEOUT = 60
"""Seconds. An engine may first compile code or load large files."""

_MAX_DETAIL_LENGTH = 500


class ForfeitError(Exception):
    def __init__(self, termination: Termination, detail: str) -> None:
        """`detail` may come from a player, so it is truncated and made printable."""
        super().__init__(escape_text(detail[:_MAX_DETAIL_LENGTH]))
        self.termination = termination


class Bot(ABC):
    @abstractmethod
    def start_game(self, seed: str, fen: str | None) -> None:
        """Reset all state, so that games are independent. `fen` is the start, or None."""

    @abstractmethod
    def choose_move(self, position: Position, history: list[str], clocks: Clocks) -> Reply:
        """`history` leads from the start to `position`, and `clocks` is indexed by side."""

    def finish_game(self) -> None:  # noqa: B027
        """The game has ended with no forfeit."""

    def handle_forfeit(self, forfeit: ForfeitError) -> ForfeitError:
        """Recover for the next game, and return the forfeit with all that is known of its cause."""
        self.close()
        return forfeit

    def pop_stderr(self) -> str:
        """Return what the player has written since the last call."""
        return ""

    def close(self) -> None:  # noqa: B027
        """Release resources. `start_game` may be called afterwards."""


class RandomBot(Bot):
    def start_game(self, seed: str, fen: str | None) -> None:
        self._rng = Random(seed)

    def choose_move(self, position: Position, history: list[str], clocks: Clocks) -> Reply:
        move = self._rng.choice(list(position.game.moves(position.state)))
        return position.game.move_name(move), SearchStats(moves=1)


def create_player_engine(player: Player, config: GameConfig, plugins: Plugins) -> Engine:
    from moveserver.engine import Engine

    engine = Engine(
        config.spec.name,
        algorithm=player.algorithm or DEFAULT_ALGORITHM,
        hash_mb=player.get_hash_mb(),
        threads=player.threads or 1,
        plugins=plugins,
    )
    engine.config = config
    engine.new_game()
    engine.set_heuristic(player.heuristic)
    return engine


class EngineBot(Bot):
    def __init__(self, player: Player, config: GameConfig, plugins: Plugins) -> None:
        self._budget = player.budget
        self.engine = engine = create_player_engine(player, config, plugins)
        engine.prepare(player.budget.create_limits())  # so that no search's time includes the JIT

    def start_game(self, seed: str, fen: str | None) -> None:
        self.engine.new_game()

    def choose_move(self, position: Position, history: list[str], clocks: Clocks) -> Reply:
        limits = self._budget.create_limits(clocks[position.turn])
        self.engine.position = position
        start_time = perf_counter()
        result = self.engine.search(limits)
        return str(result.move), SearchStats(1, perf_counter() - start_time, result.nodes)
