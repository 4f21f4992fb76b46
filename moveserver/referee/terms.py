"""The configuration of a match."""

from dataclasses import dataclass, field

from moveserver.referee.players import Player
from moveserver.search.limits import Clock

DEFAULT_OPENING_PLIES = 2


@dataclass(frozen=True)
class Terms:
    """Times are in seconds. The field names are keys of the record."""

    game: str
    players: tuple[Player, ...]
    settings: dict[str, str] = field(default_factory=dict)
    seed: int = 0
    opening_plies: int | None = None
    """The fewest random plies. By default 2, or 0 after given openings. 0 never grows."""
    max_plies: int = 2000
    """A longer game is adjudicated as a draw."""
    timeout: float = 60.0
    """The response timeout of another process without a clock, added to any `movetime`."""
    time_margin: float = 0.0
    """How far a clock may run below zero."""
    memory_mb: int = 1024
    """The limit for a submission, beyond its transposition table, and for a script."""

    def get_move_timeout(self, player: Player, clock: Clock | None) -> float:
        if clock:
            return max(0.0, clock.remaining + self.time_margin)
        return (player.budget.movetime or 0) + self.timeout
