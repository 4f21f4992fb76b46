"""Measure the referee's overhead per move, and the speedup of two jobs over one."""

import argparse
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from harness import MOVESERVER

from moveserver.jobs import Jobs
from moveserver.referee import Budget, Match, Player, Terms

WARM_UP_GAMES = 40


def measure_overhead(game: str, size: str, player: Player, game_count: int) -> tuple[float, float]:
    """Return milliseconds per move: wall time outside the searches, and this process's CPU time.

    The overhead covers openings, resets, adjudication, the record, the ratings and a submission's
    pipe. An external engine's search lasts from `position` to `bestmove`.
    """
    timestamps = []

    def record_timestamp(finished_count: float, _status: str) -> None:
        if finished_count >= WARM_UP_GAMES:
            timestamps.append((time.perf_counter(), time.process_time()))

    match = Match(Terms(game, (player, player), {"size": size}), WARM_UP_GAMES + game_count, Jobs())
    with tempfile.TemporaryDirectory() as directory:
        results = match.play(Path(directory, "record.jsonl"), record_timestamp).games
    stats = [side for result in results[WARM_UP_GAMES:] for side in result.search_stats]
    move_count, search_seconds = sum(s.moves for s in stats), sum(s.seconds for s in stats)
    wall, cpu = (end - start for start, end in zip(timestamps[0], timestamps[-1], strict=True))
    return 1000 * (wall - search_seconds) / move_count, 1000 * cpu / move_count


def measure_throughput(job_count: int, game_count: int) -> float:
    """Return the games per second of `moveserver match`, including its startup."""
    options = ["--depth=7", f"--games={game_count}", f"--jobs={job_count}"]
    command = [*MOVESERVER, "match", "clobber", "-p", "mobility", "-p", "support", *options]
    start_time = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return game_count / (time.perf_counter() - start_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1200, help="games per throughput run")
    parser.add_argument("--engine", type=shlex.split, help="a UCI engine that plays Clobber")
    options = parser.parse_args()

    budget = Budget(depth=1)
    directory = tempfile.TemporaryDirectory()
    submission = Path(directory.name, "submission.py")
    submission.write_text("def evaluate(board): return board[0].sum()")
    players = (
        Player("in process", budget),
        Player("submission", budget, str(submission)),
        Player("external", budget, hash_mb=4, command=MOVESERVER),
    )
    boards = [("clobber", "5x6", 400), ("clobber", "10x10", 100), ("connect4", "7x6", 400)]
    cases = [(game, size, player, count) for game, size, count in boards for player in players]
    if options.engine:
        peer = Player(options.engine[0], budget, hash_mb=1, command=tuple(options.engine))
        cases.append(("clobber", "5x6", peer, 200))
    for game, size, player, game_count in cases:
        wall, cpu = measure_overhead(game, size, player, game_count)
        suffix = f" (referee CPU: {cpu:.3f} ms)" if player.name != "in process" else ""
        print(f"{game} {size}, {player.name}: {wall:.3f} ms per move{suffix}", flush=True)

    if options.games:
        measure_throughput(1, 2)  # fills the compilation cache
        serial, parallel = (measure_throughput(count, options.games) for count in (1, 2))
        print(f"games/s: {serial:.1f} with 1 job, {parallel:.1f} with 2, {parallel / serial:.2f}x")


if __name__ == "__main__":
    main()
