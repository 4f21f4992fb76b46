"""Measure the bundled array games: search, compiled and interpreted; playouts; and start-up."""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path
from time import perf_counter

import numpy as np
from harness import MOVESERVER, measure_min_time

from moveserver import Engine, Limits
from moveserver.game.vtable import RulesVTable, expand_move
from moveserver.native import Int32s, Int64s, compile_entry_point, mix

GAMES = ("breakthrough", "othello", "hex", "checkers")
PLAYOUT_COUNT = 20_000
MAX_PLIES = 400

PLUGIN_HOOK = """
from moveserver import GameSpec, hookimpl

@hookimpl
def moveserver_games():
    return [GameSpec("edited", {name}, settings={settings})]
"""


def run_playouts(rules: RulesVTable, start: Int64s, states: Int64s, moves: Int32s) -> int:
    state_count = 0
    for _ in range(PLAYOUT_COUNT):
        state, child, spare = start, states, states + rules.state_word_count
        move_count, limit = rules.moves(rules.setup, start, moves), state_count + MAX_PLIES
        while move_count and state_count < limit:
            move = moves[(mix(state_count) & 0xFFFFFFFF) * move_count >> 32]
            move_count = expand_move(rules, state, move, child, moves)
            state, child, spare = child, spare, child
            state_count += 1
    return state_count


def measure_playouts(game):
    engine = Engine(game, heuristic="evaluate")
    rules, run = engine.pool.binding.rules, compile_entry_point(run_playouts).call
    buffers = np.zeros(2 * rules.state_word_count, np.int64), np.zeros(rules.max_moves, np.int32)
    addresses = [buffer.ctypes.data for buffer in buffers]
    seconds, count = measure_min_time(lambda: run(rules, engine.position.state, *addresses))
    return count / seconds


def measure_peer_playouts(program):
    outputs = [subprocess.check_output([program, str(PLAYOUT_COUNT)], text=True) for _ in range(3)]
    return max(float(re.search(r"([\d.]+) states/sec", output)[1]) for output in outputs)


def measure_search(game, is_interpreted):
    engine = Engine(game)
    engine.game.is_interpreted = is_interpreted
    engine.set_heuristic("evaluate")
    engine.prepare()
    result = engine.search(Limits(movetime=2))
    return result.nodes / result.seconds


def measure_first_move(game, directory):
    """Return the seconds from launch to `bestmove` after an edit of every rule, and then warm."""
    engine = Engine(game)
    source = files(f"moveserver_{game}").joinpath("game.py").read_text("utf-8")
    hook = PLUGIN_HOOK.format(name=type(engine.game).__name__, settings=engine.config.spec.settings)
    command = [*MOVESERVER, "--plugin", plugin := directory / "edited.py"]
    environment = os.environ | {"MOVESERVER_CACHE": str(directory / "cache")}

    def run_server():
        start_time = perf_counter()
        script = "newgame edited\ngo depth 1\n"
        process = subprocess.run(
            command, input=script, env=environment, capture_output=True, text=True
        )
        assert "error" not in process.stdout, process.stdout
        return perf_counter() - start_time

    plugin.write_text(source + hook, "utf-8")
    run_server()
    plugin.write_text(source.replace("board", "grid").replace("_grid", "_board") + hook, "utf-8")
    return run_server(), min(run_server() for _ in range(5))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", type=Path, help="A directory with a playout program for each game."
    )
    peer_directory = parser.parse_args().peers
    for game in GAMES:
        compiled, interpreted = (measure_search(game, flag) for flag in (False, True))
        ratio = compiled / interpreted
        print(f"{game}: search {compiled / 1e6:.1f} M nodes/s, {ratio:.0f}x interpreted")
        print(f"  playouts {(rate := measure_playouts(game)) / 1e6:.1f} M states/s")
        if peer_directory:
            peer_rate = measure_peer_playouts(shutil.which(game, path=peer_directory))
            print(f"  against {peer_rate / 1e6:.1f} M states/s ({rate / peer_rate:.1f}x)")
        with tempfile.TemporaryDirectory() as directory:
            edited, warm = measure_first_move(game, Path(directory))
        print(f"  first move {edited:.1f} s after an edit, {warm:.2f} s warm")


if __name__ == "__main__":
    main()
