"""The results of games, and the standings that aggregate them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

from moveserver.referee.ratings import Elo, MatchStats

type Termination = Literal[
    "rules", "length", "crash", "hang", "flood", "illegal move", "time", "error", "memory"
]


class Pairing(NamedTuple):
    """`first` and `second` index the players. A game pair shares a round, and so an opening."""

    round: int
    first: int
    second: int


@dataclass(slots=True)
class SearchStats:
    moves: int = 0
    seconds: float = 0.0
    nodes: int = 0

    def add(self, other: SearchStats) -> None:
        self.moves += other.moves
        self.seconds += other.seconds
        self.nodes += other.nodes

    @property
    def milliseconds_per_move(self) -> float:
        return 1000 * self.seconds / max(1, self.moves)

    @property
    def nodes_per_move(self) -> float:
        return self.nodes / max(1, self.moves)


@dataclass(frozen=True, slots=True)
class GameResult:
    """`moves` follows `opening`. `score` and `margin` are from the first player's perspective."""

    pairing: Pairing
    opening: list[str]
    moves: list[str]
    score: float
    margin: int | float | None
    termination: Termination
    detail: str
    search_stats: tuple[SearchStats, SearchStats]
    fen: str | None = None
    """The position before `opening`, unless it is the game's start."""

    @property
    def forfeiter(self) -> int | None:
        """The index of the player who forfeited."""
        if self.termination in ("rules", "length"):
            return None
        return self.pairing.second if self.score else self.pairing.first


class Standings:
    """Statistics by player index."""

    def __init__(self, names: list[str], methods: list[tuple[str, str]]) -> None:
        self.names = names
        self.methods = methods
        """Each player's algorithm, and whether it has the solver."""
        self.games: list[GameResult] = []
        self.totals = [MatchStats() for _ in names]
        self.head_to_head: dict[tuple[int, int], MatchStats] = defaultdict(MatchStats)
        self.search_stats = [SearchStats() for _ in names]
        self.forfeit_counts: Counter[tuple[int, str]] = Counter()
        self.forfeit_details: dict[tuple[int, str], str] = {}
        """The first detail for each key of `forfeit_counts`."""
        self._game_hashes: set[int] = set()

    def add_pair(self, pair: tuple[GameResult, ...]) -> None:
        self.games += pair
        hashes = {hash((*game.pairing[1:], game.fen, *game.opening, *game.moves)) for game in pair}
        is_repeat = not hashes.isdisjoint(self._game_hashes)
        self._game_hashes |= hashes
        for game, swapped in (pair, pair[::-1]):
            _, first, second = game.pairing
            for stats in (self.totals[first], self.head_to_head[first, second]):
                stats.add_pair(game.score, 1 - swapped.score, is_repeat=is_repeat)
            self.search_stats[first].add(game.search_stats[0])
            self.search_stats[second].add(game.search_stats[1])
            if game.forfeiter is not None:
                self.forfeit_counts[key := (game.forfeiter, game.termination)] += 1
                self.forfeit_details.setdefault(key, game.detail)

    def compute_ratings(self) -> list[Elo]:
        """Return each player's Elo: against the other of two players, or else from a joint fit."""
        if len(self.names) == 2:
            return [total.elo for total in self.totals]
        from moveserver.referee.joint_ratings import fit_ratings  # it imports NumPy

        return fit_ratings(len(self.names), self.head_to_head)

    def rank_players(self) -> list[int]:
        """Return the player indexes, best first."""
        elos = [round(rating.value, 3) for rating in self.compute_ratings()]
        return sorted(range(len(self.names)), key=lambda index: -elos[index])

    def list_games(self) -> list[GameResult]:
        """Return the games by round and players, an order that does not depend on the jobs."""
        return sorted(self.games, key=lambda game: (game.pairing.round, *sorted(game.pairing[1:])))
