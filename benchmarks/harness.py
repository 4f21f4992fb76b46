"""Shared benchmark helpers: an engine subprocess, and a best-of-N timer."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Self

MOVESERVER = (sys.executable, "-m", "moveserver")


class Server:
    def __init__(self, command: Sequence[str] = MOVESERVER) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def time_commands(self, *commands: str, until: str = "bestmove") -> tuple[float, list[str]]:
        """Return the seconds and the output, up to the first line that starts with `until`."""
        start_time, lines = perf_counter(), []
        self.process.stdin.write("".join(f"{command}\n" for command in commands))
        for line in self.process.stdout:
            lines.append(line.strip())
            if line.startswith(until):
                return perf_counter() - start_time, lines
        raise RuntimeError(f"the engine exited before {until!r}; last output: {lines[-3:]}")

    def send_and_sync(self, *commands: str) -> None:
        self.time_commands(*commands, "isready", until="readyok")


def measure_min_time[T](
    function: Callable[[], T], before: Callable[[], object] = lambda: None, repeats: int = 3
) -> tuple[float, T]:
    """Return the minimum wall time of `repeats` calls, which has the least noise, and a result."""
    durations = []
    for _ in range(repeats):
        before()
        start_time = perf_counter()
        result = function()
        durations.append(perf_counter() - start_time)
    return min(durations), result
