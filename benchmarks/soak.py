"""Soak test: send one server random commands, game switches and stops.

Each `go` must get one `bestmove`, which must be legal under the rules that run in this process.
Memory and the thread count must not grow after the first quarter of the run.
"""

import random
import sys

import click
import psutil
from harness import Server

from moveserver import Plugins
from moveserver.game.position import GameConfig

MAX_GROWTH_MB = 10
SWITCH_PROBABILITY = ILLEGAL_MOVE_PROBABILITY = 0.05
BARRIER, BARRIER_REPLY = "query barrier", "info string error: unknown query"
SETTINGS_BY_GAME = {
    "clobber": [{}, {"size": "4x3"}],
    "tictactoe": [{}, {"size": "5x5", "k": "4"}],
    "coloring": [{}, {"size": "3"}],
    "connect4": [{}, {"size": "5x4"}],
    "2048": [{}, {"seed": "7"}],
    "breakthrough": [{}],
    "othello": [{}],
    "hex": [{}],
    "checkers": [{}],
}
SEARCHES = [
    ["go depth 1"],
    ["go depth 3"],
    ["go nodes 300"],
    ["go movetime 1"],
    ["go wtime 30 btime 30"],
    ["go infinite", "isready", "stop"],
    ["go depth 400", "go infinite", "stop"],
]
OTHER_COMMANDS = [
    *["d", "legal", "eval", "games", "heuristic", "uci", "stop", "isready", "", "invalid"],
    *["query p1turn", "go perft 2", "setoption name Clear Hash", "setoption name Hash value 0"],
    *[f"setoption name {name} value {n}" for name in ("Threads", "MultiPV") for n in (1, 2)],
    *[f"setoption name Hash value {megabytes}" for megabytes in (1, 2)],
    *[f"algorithm {name}" for name in ("auto", "auto", "alphabeta", "mcts")],
]


class SoakClient:
    def __init__(self, server: Server, seed: int) -> None:
        self.command_count = self.search_count = 0
        self._server, self._rng, self._plugins = server, random.Random(seed), Plugins()
        self._check_commands("setoption name Hash value 1")
        for game, all_settings in SETTINGS_BY_GAME.items():  # warm-up: loading is not a leak
            for settings in all_settings:
                self._switch_game(game, settings)
                for algorithm in ("alphabeta", "mcts", "auto"):
                    self._check_commands(f"algorithm {algorithm}", "go depth 1", "go nodes 300")
                self._check_commands(*OTHER_COMMANDS)

    def run_step(self) -> None:
        sample = self._rng.choice
        if self._rng.random() < SWITCH_PROBABILITY:
            game = sample(list(SETTINGS_BY_GAME))
            self._switch_game(game, sample(SETTINGS_BY_GAME[game]))
        if self._position.is_over:
            self._position, self._moves = self._start, []
        if self._rng.random() < ILLEGAL_MOVE_PROBABILITY:
            self._check_commands("position startpos moves illegal", "go depth 1", is_rejected=True)
        self._moves.append(sample(self._position.legal_moves()))
        self._position = self._position.after(self._moves[-1])
        command = f"position startpos moves {' '.join(self._moves)}"
        self._check_commands(
            command, sample(OTHER_COMMANDS), *sample(SEARCHES), sample(OTHER_COMMANDS)
        )

    def _switch_game(self, game: str, settings: dict[str, str]) -> None:
        self._start = GameConfig(self._plugins.get_game(game), settings).create_position()
        self._position, self._moves = self._start, []
        self._check_commands(" ".join(["newgame", game, *map("=".join, settings.items())]))

    def _check_commands(self, *commands: str, is_rejected: bool = False) -> None:
        _, lines = self._server.time_commands(*commands, BARRIER, until=BARRIER_REPLY)
        moves = [line.split()[1] for line in lines if line.startswith("bestmove")]
        go_count = sum(line.startswith("go") and "perft" not in line for line in commands)
        legal_moves = self._position.legal_moves() if moves and not is_rejected else []
        if len(moves) != go_count or not set(moves) <= set(legal_moves or ["(none)"]):
            sys.exit(f"expected {go_count} legal bestmove lines for {commands}, got {lines[-5:]}")
        self.command_count += len(commands)
        self.search_count += go_count


@click.command(help=__doc__)
@click.option("--commands", default=100_000, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(commands: int, seed: int) -> None:
    with Server() as server:
        client, process, samples = SoakClient(server, seed), psutil.Process(server.process.pid), []
        for quarter in range(1, 5):
            while client.command_count < commands * quarter / 4:
                client.run_step()
            server.send_and_sync()
            memory_mb, thread_count = process.memory_info().rss / 2**20, process.num_threads()
            usage = f"{memory_mb:.1f} MB, {thread_count} threads"
            print(f"{client.command_count} commands, {client.search_count} moves: {usage}")
            samples.append((memory_mb, thread_count))
    initial_mb, initial_count = samples[0]
    # A helper thread that has just been joined may still be counted once.
    if memory_mb > initial_mb + MAX_GROWTH_MB or thread_count > initial_count + 1:
        sys.exit(f"usage grew from {initial_mb:.1f} MB, {initial_count} threads to {usage}")


if __name__ == "__main__":
    main()
