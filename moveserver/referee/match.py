"""A round-robin tournament of game pairs."""

from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import batched
from pathlib import Path
from typing import Any

from moveserver.errors import MoveserverError
from moveserver.files import compute_file_digest
from moveserver.game.base import Scoring
from moveserver.game.position import GameConfig
from moveserver.jobs import Jobs
from moveserver.referee import fingerprints
from moveserver.referee.game_runner import GameRunner, SourceDigests
from moveserver.referee.logs import PlayerLogs
from moveserver.referee.openings import OpeningBook, RoundOpening, read_openings
from moveserver.referee.player_resolution import describe_search, resolve_players
from moveserver.referee.players import Budget, Player
from moveserver.referee.ratings import MatchStats, Sprt
from moveserver.referee.results import GameResult, Standings
from moveserver.referee.schedule import generate_schedule, get_process_capacity
from moveserver.referee.terms import DEFAULT_OPENING_PLIES, Terms
from moveserver.referee.uci_bot import normalize_settings

_VERSION_1_NOTICE = (
    "the record has version 1, so its games count even if a player's code or bundled weights "
    "have changed since"
)

type Progress = Callable[[float, str], None]
"""A callback that receives the count of finished games and a status line."""


class Match:
    """Every two players play `games` games, rounded up to an even number."""

    def __init__(
        self,
        terms: Terms,
        games: int,
        jobs: Jobs,
        sprt: Sprt | None = None,
        *,
        openings: Path | None = None,
    ) -> None:
        self._jobs, self._sprt, self._round_count = jobs, sprt, (games + 1) // 2
        spec = jobs.plugins.get_game(terms.game)
        self.config = config = GameConfig(spec, terms.settings)
        if config.game.scoring is Scoring.SOLO:
            raise MoveserverError(f"{spec.name} is a single-player game, so it has no matches")
        self.notices: list[str] = []
        """What the user should know about the players and the record."""
        players = resolve_players(terms.players, config, jobs.plugins, self.notices)
        if len(players) < 2:
            raise MoveserverError("a match needs two or more players; give each with --player")
        if sprt and len(players) != 2:
            raise MoveserverError(f"an SPRT needs two players, not {len(players)}")
        self._openings = read_openings(openings, config) if openings else []
        if terms.opening_plies is None and not openings:
            terms = replace(terms, opening_plies=DEFAULT_OPENING_PLIES)
        self._terms = replace(terms, game=spec.name, players=players)
        self.game_count = self._round_count * len(players) * (len(players) - 1)
        methods = [describe_search(player, config) for player in players]
        self.standings = Standings([player.name for player in players], methods)

    @cached_property
    def input_files(self) -> list[list[Path]]:
        """The files that each player's games depend on."""
        game, plugins = self._terms.game, self._jobs.plugins
        return [fingerprints.list_player_files(p, game, plugins) for p in self._terms.players]

    def play(
        self,
        record: Path | None = None,
        progress: Progress | None = None,
        logs: PlayerLogs | None = None,
    ) -> Standings:
        """Count pairs in schedule order, so that an SPRT's result is independent of the jobs."""
        standings, has_two_players = self.standings, len(self._terms.players) == 2
        with closing(self._run_games(record, logs)) as games:
            for pair in batched(games, 2, strict=True):
                standings.add_pair(pair)
                if progress:
                    status = (
                        f"{standings.names[0]}: {standings.totals[0]}" if has_two_players else ""
                    )
                    progress(len(standings.games), status)
                if self._sprt and self._sprt.get_accepted_elo(standings.totals[0]) is not None:
                    break
        return standings

    def _run_games(
        self, record_path: Path | None, logs: PlayerLogs | None
    ) -> Generator[GameResult]:
        """Record each game as it ends, and yield the games in schedule order."""
        terms, capacity = self._terms, get_process_capacity(self._jobs.count)
        exceeds_capacity = sum(bool(player.is_isolated) for player in terms.players) > capacity
        schedule = partial(
            generate_schedule, len(terms.players), self._round_count, capacity * exceeds_capacity
        )
        create_runner = partial(GameRunner, terms, self._compute_source_digests(), capacity)
        with ExitStack() as stack:
            record = None
            if record_path:
                from moveserver.referee.record import open_record  # its libraries load slowly

                record = stack.enter_context(open_record(record_path, self._serialize_terms()))
                self.notices += [
                    f"{name} has changed; the record keeps its earlier games, which do not count"
                    for name in record.changed_names
                ]
                if record.version == 1 and len(record.games) < self.game_count:
                    self.notices.append(_VERSION_1_NOTICE)
            recorded = record.games if record else {}
            book = OpeningBook(
                self.config,
                self._openings or [RoundOpening()],
                terms.seed,
                terms.opening_plies or 0,
                may_lengthen=terms.opening_plies != 0,
                has_replacement=record is not None and record.version == 1,
            )
            pending = (pairing for pairing in schedule() if pairing not in recorded)
            tasks = ((pairing, book.get_opening(pairing.round)) for pairing in pending)
            results = self._jobs.run(create_runner, tasks)
            stack.callback(results.close)
            reorder_buffer = recorded.copy()
            for pairing in schedule():
                while pairing not in reorder_buffer:
                    game = next(results)
                    if record:
                        record.append_game(game.result)
                    if logs:
                        logs.append_game(game)
                    reorder_buffer[game.result.pairing] = game.result
                yield reorder_buffer.pop(pairing)

    def _compute_source_digests(self) -> list[SourceDigests]:
        list_files = partial(
            fingerprints.list_own_files, game_name=self._terms.game, plugins=self._jobs.plugins
        )
        return [
            {file: compute_file_digest(file) for file in list_files(p)} if p.is_isolated else {}
            for p in self._terms.players
        ]

    def _serialize_terms(self) -> dict[str, Any]:
        """Return the terms for a record's header, with files as content hashes."""
        terms = asdict(self._terms)
        terms["settings"] = normalize_settings(self.config.spec, self._terms.settings)
        arguments = self._terms.players, self.input_files
        terms["players"] = list(map(fingerprints.create_player_entry, *arguments, strict=True))
        openings = [" ".join([f"{each.fen or ''}:", *each.moves]) for each in self._openings]
        terms["openings"] = fingerprints.compute_digest(openings) if openings else None
        return terms


def duel(
    game: str,
    settings: Mapping[str, str],
    heuristic: str | None,
    baseline: str | None,
    *,
    games: int,
    budget: Budget,
    seed: int = 0,
    jobs: Jobs | None = None,
    progress: Progress | None = None,
) -> MatchStats:
    """Play `heuristic` head to head against `baseline`: names, files or None."""
    create_player = partial(Player, is_isolated=False)
    players = create_player("new", budget, heuristic), create_player("baseline", budget, baseline)
    match = Match(Terms(game, players, dict(settings), seed), games, jobs or Jobs())
    return match.play(progress=progress).totals[0]
