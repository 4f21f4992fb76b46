"""Measure the server's start-up, round-trip and stop latency, and its memory beyond Hash."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from statistics import median
from time import perf_counter, sleep
from unittest.mock import patch

import click
import psutil
from harness import MOVESERVER, Server

HASH_MB = 256
STOP_DELAY_SECONDS = 0.05
SET_VARIANT = "setoption name UCI_Variant value clobber"
FIRST_SEARCH = ("uci", SET_VARIANT, "position startpos moves b1a1", "go depth 1")


def time_startup(command: Sequence[str], reply: str, *script: str) -> float:
    start_time = perf_counter()
    with Server(command) as server:
        server.time_commands(*script, until=reply)
        return perf_counter() - start_time


def time_stop(server: Server) -> float:
    server.send_and_sync("go infinite")
    sleep(STOP_DELAY_SECONDS)
    return server.time_commands("stop")[0]


def measure_engine(command: Sequence[str]) -> dict[str, float]:
    """Times are in milliseconds. A warm time is a median, unless it is labeled `worst`."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, MOVESERVER_CACHE=cache):
        seconds = {
            "uciok, cold (ms)": time_startup(command, "uciok", "uci"),
            "first bestmove, cold (ms)": time_startup(command, "bestmove", *FIRST_SEARCH),
        }
    with Server(command) as server:
        server.send_and_sync("uci", SET_VARIANT, f"setoption name Hash value {HASH_MB}")
        rtts = [server.time_commands("position startpos", "go depth 1")[0] for _ in range(2000)]
        move_times = [server.time_commands("go movetime 10")[0] for _ in range(100)]
        stop_times = [time_stop(server) for _ in range(50)]
        memory_mb = psutil.Process(server.process.pid).memory_info().rss / 2**20
    startup_times = [time_startup(command, "bestmove", *FIRST_SEARCH) for _ in range(5)]
    seconds |= {
        "first bestmove, warm (ms)": median(startup_times),
        "position, go depth 1 (ms)": median(rtts),
        "go movetime 10 (ms)": median(move_times),
        "go movetime 10, worst (ms)": max(move_times),
        "stop (ms)": median(stop_times),
        "stop, worst (ms)": max(stop_times),
    }
    milliseconds = {name: 1000 * value for name, value in seconds.items()}
    return milliseconds | {"memory over Hash (MB)": memory_mb - HASH_MB}


@click.command(help=__doc__)
@click.option("--peer", help="Fairy-Stockfish's command, to measure it too.")
def main(peer: str | None) -> None:
    metrics = measure_engine(MOVESERVER)
    baseline = measure_engine(shlex.split(peer)) if peer else {}
    print(f"{'':28}{'moveserver':>12}" + (f"{'peer':>12}{'ours/peer':>12}" if peer else ""))
    for name, value in metrics.items():
        comparison = f"{baseline[name]:12.2f}{value / baseline[name]:12.2f}" if peer else ""
        print(f"{name:28}{value:12.2f}{comparison}")


if __name__ == "__main__":
    main()
