"""The process that runs one submission.

A request is a line of JSON: a terminator, a method of `_Host`, and its arguments. The response is
the terminator, and then the JSON of the result and an error message.
"""

import faulthandler
import json
import os
import pickle
import random
import sys
import traceback
from typing import Any

import numpy as np

import moveserver.engine  # noqa: F401  so that its import is not charged to the submission
from moveserver.files import get_cache_directory
from moveserver.game.position import GameConfig
from moveserver.plugins import Plugins
from moveserver.plugins.heuristic_file import split_file_reference
from moveserver.referee.bots import EngineBot
from moveserver.referee.engine_process import TRACEBACK_SIGNAL
from moveserver.referee.players import Player
from moveserver.search.limits import Clock
from moveserver.streams import reserve_standard_streams, use_utf8_output


class _Host:
    def __init__(self) -> None:
        self.plugins = Plugins()

    def set_up(self, setup: str) -> None:
        game, settings, player, plugin_files = pickle.loads(bytes.fromhex(setup))
        self._player: Player = player
        self.plugins.load_files(plugin_files)
        self._config = GameConfig(self.plugins.get_game(game), settings)

    def load(self) -> None:
        """Run the submission in its own directory, where it opens its data files."""
        reference = str(self._player.heuristic)
        os.environ["MOVESERVER_CACHE"] = str(get_cache_directory().absolute())
        os.chdir(os.path.dirname(split_file_reference(reference)[0]))  # noqa: PTH120
        self.plugins.get_heuristic(self._config.spec.name, reference)

    def prepare(self) -> None:
        self._bot = EngineBot(self._player, self._config, self.plugins)

    def start_game(self, seed: str, fen: str | None) -> None:
        random.seed(seed)
        np.random.seed(random.getrandbits(32))
        self._bot.start_game(seed, fen)
        self._position = self._config.create_position(fen=fen)

    def go(self, new_moves: list[str], remaining: float | None) -> tuple[str, float, int]:
        self._position = self._position.after(*new_moves)
        clock = None if remaining is None else Clock(remaining, self._player.budget.increment)
        move, stats = self._bot.choose_move(self._position, [], [clock, clock])
        return move, stats.seconds, stats.nodes


def serve_requests() -> None:
    requests, responses = reserve_standard_streams()
    use_utf8_output()
    sys.stdout = sys.stderr
    faulthandler.enable(c_stack=False)
    if sys.platform != "win32":
        faulthandler.register(TRACEBACK_SIGNAL, chain=True)
    host = _Host()
    while (line := requests.readline()).startswith(b"["):
        terminator, method, *arguments = json.loads(line)
        response: tuple[Any, str | None]
        try:
            response = getattr(host, method)(*arguments), None
        except BaseException as error:
            traceback.print_exception(error)
            response = None, host.plugins.format_error(error)
        sys.stderr.flush()
        responses.write(f"{terminator} {json.dumps(response)}\n".encode())
        responses.flush()
    os._exit(0)  # the submission may have started threads


if __name__ == "__main__":
    serve_requests()
