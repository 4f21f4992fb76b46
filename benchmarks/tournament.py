"""Time a round robin of 30 submissions, five of them broken, and sample its total memory."""

import argparse
import random
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from harness import MOVESERVER

WORKING_COUNT = 25
SAMPLE_SECONDS = 0.1
BROKEN_BODIES = {
    "endless": "while True: print('thinking')",
    "raising": "return 1 // 0",
    "unparsable": "return (",
    "leaking": "return [b'x' * 10**7 for _ in range(10**4)]",
    "crashing": "import ctypes; ctypes.string_at(0)",
}


def write_submissions(directory: Path) -> None:
    rng, bodies = random.Random(0), BROKEN_BODIES.copy()
    for index in range(WORKING_COUNT):
        terms = ("board[1:-1, 1:-1]", "board[0]", "(board[1:] + board[:-1] == 2)")
        products = (f"{rng.uniform(-1, 1):.2f} * {term}.sum()" for term in terms)
        bodies[f"student{index}"] = f"return {' + '.join(products)}"
    directory.mkdir()
    for name, body in bodies.items():
        (directory / f"{name}.py").write_text(f"def evaluate(board):\n    {body}\n")


def run_match(directory: Path, options: list[str], kill_after: float) -> tuple[float, int]:
    """Return the seconds, and the peak of the resident bytes of all its processes."""
    command = [*MOVESERVER, "match", "clobber", "-p", "class", "--depth=2", "--timeout=2"]
    start_time, peak_bytes = time.perf_counter(), 0
    match = psutil.Popen([*command, *options], cwd=directory, stdout=subprocess.DEVNULL)
    while match.poll() is None:
        if time.perf_counter() - start_time > kill_after:
            match.kill()
        with suppress(psutil.Error):
            processes = match, *match.children(recursive=True)
            peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in processes))
        time.sleep(SAMPLE_SECONDS)
    return time.perf_counter() - start_time, peak_bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10, help="games for every two players")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--kill-after", type=float, help="seconds; then it resumes")
    arguments = parser.parse_args()
    options = [f"--games={arguments.games}", f"--jobs={arguments.jobs}"]
    options += "--record=class.jsonl", "--html=class.html"
    with tempfile.TemporaryDirectory() as name:
        write_submissions((directory := Path(name)) / "class")
        for kill_after in filter(None, [arguments.kill_after, float("inf")]):
            seconds, peak_bytes = run_match(directory, options, kill_after)
            game_count = (directory / "class.jsonl").read_bytes().count(b'{"round"')
            print(f"{game_count} games after {seconds:.1f} s; peak {peak_bytes / 1e9:.2f} GB")
        print(f"page: {(directory / 'class.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
