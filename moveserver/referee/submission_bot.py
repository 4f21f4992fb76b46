"""A heuristic file as a player: moveserver searches with it in a process of its own."""

import json
import os
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moveserver.errors import MoveserverError
from moveserver.game.position import Position
from moveserver.plugins import Plugins
from moveserver.referee.bots import MIN_STARTUP_TIMEOUT, Clocks, ForfeitError, Reply
from moveserver.referee.engine_process import EngineProcess
from moveserver.referee.isolated_bot import IsolatedBot
from moveserver.referee.players import Player
from moveserver.referee.results import SearchStats
from moveserver.referee.terms import Terms

_HOST_COMMAND = (sys.executable, "-P", "-m", "moveserver.referee.submission_host")
_MIN_IMPORT_TIMEOUT = 10
_CLOCK_GRACE_SECONDS = 0.1
"""The host measures the search, so the transport is not charged to the clock."""


class SubmissionBot(IsolatedBot):
    """The client of `submission_host`. It starts the process for the first game that needs it."""

    def __init__(
        self,
        player: Player,
        terms: Terms,
        plugins: Plugins,
        source_digests: Mapping[Path, str],
    ) -> None:
        super().__init__(source_digests, terms.memory_mb + player.get_hash_mb())
        self._player, self._terms = player, terms
        self._setup = pickle.dumps((terms.game, terms.settings, player, plugins.files)).hex()

    def _start_game(self, seed: str, fen: str | None) -> None:
        if not self._process:
            self._start_host()
        self._send_request("response", self._get_startup_timeout(), "start_game", seed, fen)
        self._sent_move_count = 0

    def choose_move(self, position: Position, history: list[str], clocks: Clocks) -> Reply:
        clock, moves = clocks[position.turn], history[self._sent_move_count :]
        self._sent_move_count = len(history)
        timeout = self._terms.get_move_timeout(self._player, clock)
        timeout += _CLOCK_GRACE_SECONDS if clock else 0
        remaining = clock.remaining if clock else None
        move, seconds, nodes = self._send_request("bestmove", timeout, "go", moves, remaining)
        return move, SearchStats(1, seconds, nodes)

    def _start_host(self) -> None:
        """A submission that cannot load would fail in the same way for every game."""
        self._require_unchanged_sources()
        self._process = EngineProcess(_HOST_COMMAND, self._group)
        try:
            self._send_request("response", self._get_startup_timeout(), "set_up", self._setup)
        except ForfeitError as error:  # none of the submission's code has run
            raise MoveserverError(f"player {self._player.name} cannot start: {error}") from None
        try:
            self._send_request("import", max(self._terms.timeout, _MIN_IMPORT_TIMEOUT), "load")
            self._send_request("response", self._get_startup_timeout(), "prepare")
        except ForfeitError as error:
            self._permanent_failure = self._diagnose_failure(error)
            self.close()
            raise self._permanent_failure from None

    def _get_startup_timeout(self) -> float:
        return max(self._terms.timeout, MIN_STARTUP_TIMEOUT)

    def _send_request(self, terminator: str, timeout: float, *request: object) -> Any:
        assert self._process
        lines, _ = self._process.send_request(
            [json.dumps([terminator, *request])], terminator, timeout
        )
        result, error = json.loads(lines[-1].removeprefix(terminator))
        if error is not None:
            for file in self._source_digests:  # a record may be published
                error = error.replace(f"plugin {file.name}: ", "").replace(
                    f"{file.parent}{os.sep}", ""
                )
            raise ForfeitError("error", error)
        return result

    def _diagnose_failure(self, forfeit: ForfeitError) -> ForfeitError:
        if forfeit.termination == "error" or not self._process:
            return forfeit
        self._process.request_traceback()
        self.close()
        stack = self._group.stderr.decode(errors="replace").rpartition("most recent call first")[2]
        locations = self._list_stderr_locations(stack)
        return ForfeitError(forfeit.termination, ": ".join([*locations[:1], str(forfeit)]))
