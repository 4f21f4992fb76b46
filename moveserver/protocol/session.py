"""The state that command handlers share: the engine, the output stream and the options."""

import gc
import re
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from moveserver.errors import MoveserverError, quote
from moveserver.options import DEFAULT_GAME
from moveserver.plugins import Plugins
from moveserver.protocol.command_queue import CommandQueue
from moveserver.protocol.output import Output

if TYPE_CHECKING:
    from moveserver.engine import Engine

type Choice = Literal["game", "position", "heuristic", "algorithm"]

DEFAULT_OVERHEAD_MS = 10
_CHOICE_BY_NAME: dict[str, Choice] = {
    **dict.fromkeys(("newgame", "game", "uci_variant"), "game"),
    **dict.fromkeys(("position", "ucinewgame", "uginewgame"), "position"),
    "heuristic": "heuristic",
    "algorithm": "algorithm",
}
_MAX_INFO_LENGTH = 1000
_REPLY_PATTERN = re.compile(r"(best)(move)|(ready|uci|ugi)(ok)")


class UnknownCommandError(MoveserverError):
    pass


class Session:
    """The context of a `moveserver_command` hook, which raises `MoveserverError` on bad input."""

    def __init__(self, plugins: Plugins, queue: CommandQueue, output: Output, debug: bool) -> None:
        self.plugins, self.queue = plugins, queue
        self.stop = queue.stop
        """Set when the client stops the current command. Pass it to `Engine.search`."""
        self.multipv = 1
        self.move_overhead_ms = DEFAULT_OVERHEAD_MS
        self.uses_variant_notation = False
        self.heuristic_option: str | None = None
        self.algorithm_option: str | None = None
        """The values of these two options persist across a change of game."""
        self.has_pending_options = False
        self.rejected_choices: set[Choice] = set()
        """`go` and `eval` fail until this is empty, so that they never use stale state."""
        self._output, self._debug = output, debug
        self._engine: Engine | None = None

    # The public API for plugins.

    @property
    def engine(self) -> Engine:
        """The first use imports Numba."""
        return self.get_or_create_engine(DEFAULT_GAME)

    def send(self, *lines: str) -> None:
        """Write `lines` atomically, and flush them."""
        self._output.send(*lines)

    def send_help(self, usage: str, summary: str) -> None:
        """Write one line of `help`. A plugin's hook then returns None, so that the rest follow."""
        self.send(f"{usage:<44} {summary}")

    def run(self, name: str, *arguments: str) -> None:
        """Run another command, as if the client had sent it."""
        try:
            if not self.plugins.run_command(self, name, list(arguments)):
                raise UnknownCommandError(f"unknown command {quote(name)}; help lists the commands")
        except BaseException:
            self.reject_choice(name, *arguments)
            raise

    # For the built-in commands.

    def get_or_create_engine(self, initial_game: str) -> Engine:
        if self._engine is None:
            from moveserver.engine import Engine

            gc.freeze()  # otherwise a collection traverses Numba's objects during a timed search
            self._engine = Engine(initial_game, plugins=self.plugins)
        return self._engine

    def prepare_engine(self) -> None:
        """Preload what a timed search needs. A queued `go` instead loads only what it uses."""
        with suppress(Exception, SystemExit):  # the next search reports the same error
            engine = self.engine
            self._apply_options()
            if not (self.queue.queued_search_count or self.queue.is_closed):
                engine.prepare()

    def accept_choice(self, choice: Choice) -> None:
        self.rejected_choices.discard(choice)
        self.prepare_engine()

    def reject_choice(self, *tokens: str) -> None:
        """Record that the command in `tokens` failed, if it or its option sets a `Choice`."""
        match [token.lower() for token in tokens[:3]]:
            case ["setoption", "name", name] | [name, *_] if name in _CHOICE_BY_NAME:
                self.rejected_choices.add(_CHOICE_BY_NAME[name])

    def validate_choices(self) -> None:
        if choices := " and ".join(sorted(self.rejected_choices)):
            raise MoveserverError(f"the last choice of {choices} was rejected; send a valid one")
        self._apply_options()

    def _apply_options(self) -> None:
        """Apply the options to the current game. If it rejects their values, they stay pending."""
        if self.has_pending_options:
            if self.algorithm_option:
                self.engine.set_algorithm(self.algorithm_option)
            if self.heuristic_option:
                self.engine.set_heuristic(self.heuristic_option)
            self.has_pending_options = False

    def report_exception(self, error: BaseException) -> None:
        if self._debug:
            traceback.print_exception(error)
        self.send_error(self.plugins.format_error(error))

    def send_error(self, message: str) -> None:
        self.send_info_string(f"error: {message}")

    def send_info_string(self, text: str) -> None:
        """Write `text` on one line, with the keywords of replies hyphenated: `best-move`."""
        text = " ".join(text.split())
        if len(text) > _MAX_INFO_LENGTH:
            text = text[:_MAX_INFO_LENGTH].rpartition(" ")[0] + " ..."
        self.send("info string " + _REPLY_PATTERN.sub(r"\1\3-\2\4", text))
