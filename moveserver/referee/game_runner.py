"""Play one game at a time between a match's players, and adjudicate it by the game's rules."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import CHANCE, FIRST, SECOND
from moveserver.game.position import GameConfig, Position
from moveserver.plugins import Plugins
from moveserver.referee.bots import Bot, EngineBot, ForfeitError, RandomBot
from moveserver.referee.openings import RoundOpening, create_round_generator, sample_move
from moveserver.referee.players import Player
from moveserver.referee.results import GameResult, Pairing, SearchStats, Termination
from moveserver.referee.script_bot import ScriptBot
from moveserver.referee.submission_bot import SubmissionBot
from moveserver.referee.terms import Terms
from moveserver.referee.uci_bot import UciBot
from moveserver.search.limits import Clock

type SourceDigests = Mapping[Path, str]


class PlayedGame(NamedTuple):
    result: GameResult
    stderr: list[str]
    """What each side wrote during the game."""


class GameRunner:
    """A `Jobs` worker that reuses its bots between games."""

    def __init__(
        self,
        terms: Terms,
        source_digests: Sequence[SourceDigests],
        process_capacity: int,
        plugins: Plugins,
    ) -> None:
        """At most `process_capacity` isolated players keep their processes between games."""
        self._terms, self._plugins, self._process_capacity = terms, plugins, process_capacity
        self._config = GameConfig(plugins.get_game(terms.game), terms.settings)
        self._running_bots: list[Bot] = []
        """The isolated ones, from the least recently used."""
        with ExitStack() as stack:
            bots = map(self._create_bot, terms.players, source_digests, strict=True)
            self._bots = [stack.enter_context(closing(bot)) for bot in bots]
            self.close = stack.pop_all().close

    def __call__(self, task: tuple[Pairing, RoundOpening]) -> PlayedGame:
        pairing, opening = task
        self._evict_bots(pairing)
        result = self._play_game(pairing, opening)
        bots = [self._bots[index] for index in pairing[1:]]
        if result.forfeiter is None:
            for bot in bots:
                bot.finish_game()
        return PlayedGame(result, [bot.pop_stderr() for bot in bots])

    def _play_game(self, pairing: Pairing, opening: RoundOpening) -> GameResult:
        terms, indexes = self._terms, (pairing.first, pairing.second)
        bots = [self._bots[index] for index in indexes]
        clocks = [terms.players[index].budget.create_clock() for index in indexes]
        stats = SearchStats(), SearchStats()
        rng = create_round_generator(terms.seed, pairing.round, opening.sample_count)
        position, history = opening.create_position(self._config), list(opening.moves)

        def create_result(score: float, termination: Termination, detail: str = "") -> GameResult:
            margin = position.margin if termination == "rules" else None
            moves = list(opening.moves), history[len(opening.moves) :]
            return GameResult(
                pairing, *moves, score, margin, termination, detail, stats, opening.fen
            )

        has_started = False
        try:
            for side in (FIRST, SECOND):
                bots[side].start_game(f"{terms.seed} {pairing.round} {indexes} {side}", opening.fen)
            has_started = True
            while not position.is_over:
                if len(history) >= terms.max_plies:
                    return create_result(0.5, "length")
                if (side := position.turn) == CHANCE:
                    move = str(sample_move(position, rng))
                else:
                    move, move_stats = bots[side].choose_move(position, history, clocks)
                    stats[side].add(move_stats)
                    if clock := clocks[side]:
                        clocks[side] = self._update_clock(clock, move_stats.seconds)
                    move = _validate_move(position, move)
                history.append(move)
                position = position.after(move)
        except ForfeitError as error:
            forfeit = bots[side].handle_forfeit(error)
            is_on_clock = has_started and clocks[side] and forfeit.termination == "hang"
            termination = "time" if is_on_clock else forfeit.termination
            return create_result(float(side == SECOND), termination, str(forfeit))
        score = {FIRST: 1.0, None: 0.5, SECOND: 0.0}[position.winner]
        return create_result(score, "rules", position.adjudication or "")

    def _create_bot(self, player: Player, source_digests: SourceDigests) -> Bot:
        if player.command:
            return UciBot(player, self._terms, self._config)
        if player.script:
            return ScriptBot(player, self._terms, self._config, source_digests)
        if player.is_isolated:
            return SubmissionBot(player, self._terms, self._plugins, source_digests)
        return RandomBot() if player.random else EngineBot(player, self._config, self._plugins)

    def _evict_bots(self, pairing: Pairing) -> None:
        players = self._terms.players
        needed = [self._bots[index] for index in pairing[1:] if players[index].is_isolated]
        self._running_bots = [bot for bot in self._running_bots if bot not in needed] + needed
        while len(self._running_bots) > self._process_capacity:
            self._running_bots.pop(0).close()

    def _update_clock(self, clock: Clock, elapsed_seconds: float) -> Clock:
        if (remaining := clock.remaining - elapsed_seconds) < -self._terms.time_margin:
            raise ForfeitError("time", f"{-1000 * remaining:.1f} ms over its clock")
        return replace(clock, remaining=remaining + clock.increment)


def _validate_move(position: Position, name: str) -> str:
    """Return the move's canonical name."""
    try:
        move = position.game.parse_move(position.state, name)
    except MoveserverError:
        raise ForfeitError("illegal move", f"played {quote(name)}") from None
    return position.game.move_name(move)
