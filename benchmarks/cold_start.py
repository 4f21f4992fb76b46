"""Measure each game's first search, `train` and `check`, with an empty code cache and a full one.

Times are from launch to exit. Memory is the peak resident size of the largest process, less Hash.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import click
from harness import MOVESERVER

from moveserver.options import DEFAULT_HASH_MB

README = Path(__file__).parents[1] / "README.md"
RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10
REPLIES = {"isready": "readyok", "go": "bestmove"}
BUNDLED_GAMES = (
    "clobber",
    "coloring size=5x5",
    "connect4",
    "tictactoe size=15x15 k=5",
    "breakthrough",
    "othello",
    "hex",
    "checkers",
    "2048",
)


class Task(NamedTuple):
    arguments: str = ""
    script: str = ""


def create_script(*games: str) -> str:
    """`newgame` touches every page of Hash, unless a `go` is already queued."""
    return "".join(f"newgame {game}\nisready\ngo movetime 10\n" for game in games)


TASKS = {
    "clobber, depth 1": Task(script="position startpos moves b1a1\ngo depth 1\n"),
    **{game: Task(script=create_script(game)) for game in BUNDLED_GAMES},
    "knights": Task("--plugin knights.py", create_script("knights")),
    "all nine games": Task(script=create_script(*BUNDLED_GAMES)),
    "train knights": Task("--plugin knights.py train knights --games 1 --match-games 2 --fresh"),
    "check clobber": Task("check clobber size=4x3"),
    "check knights": Task("--plugin knights.py check knights"),
}


def measure_task(task: Task, directory: Path) -> tuple[float, float, float]:
    """Return the elapsed seconds, the CPU seconds, and the megabytes beyond Hash."""
    start_time = perf_counter()
    process = subprocess.Popen(
        [*MOVESERVER, *task.arguments.split()],
        cwd=directory,
        env=os.environ | {"MOVESERVER_CACHE": str(directory / "cache")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    lines = []
    for command in task.script.splitlines():
        print(command, file=process.stdin, flush=True)
        while reply := REPLIES.get(command.split()[0]):
            lines.append(process.stdout.readline())
            if not lines[-1] or lines[-1].startswith(reply):
                break
    process.stdin.close()
    output = "".join(lines) + process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = perf_counter() - start_time, status
    if status or output.count("bestmove") != task.script.count("\ngo "):
        raise click.ClickException(f"{task} failed:\n{output}")
    memory_mb = usage.ru_maxrss / RSS_UNITS_PER_MB - DEFAULT_HASH_MB
    return seconds, usage.ru_utime + usage.ru_stime, memory_mb


@click.command(help=__doc__)
@click.argument("prefixes", nargs=-1, metavar="[TASK]...")
def main(prefixes: tuple[str, ...]) -> None:
    plugin = re.findall(r"```python\n(.*?)```", README.read_text("utf-8"), re.DOTALL)[0]
    columns = "cold (s)", "CPU (s)", "MB", "warm (s)", "CPU (s)", "MB"
    print(f"{'':26}" + "".join(f"{column:>10}" for column in columns))
    for name, task in TASKS.items():
        if name.startswith(prefixes or ""):
            with tempfile.TemporaryDirectory() as directory:
                Path(directory, "knights.py").write_text(plugin, "utf-8")
                runs = [measure_task(task, Path(directory)) for _ in ("cold", "warm")]
            cells = ("{:10.2f}{:10.2f}{:10.0f}".format(*run) for run in runs)
            print(f"{name:26}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
