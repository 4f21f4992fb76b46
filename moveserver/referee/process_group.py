"""A player's processes: their lifetime, their memory and their stderr."""

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from time import perf_counter
from typing import Any

from moveserver.referee.bots import ForfeitError

CHECK_INTERVAL = 0.02
"""Seconds between two checks of the limits."""

_DESCENDANT_INTERVAL = 0.5  # listing them reads every process of the machine
_EXCERPT_SIZE = 1 << 13
_MAX_STDERR_BYTES = 1 << 22
_OMISSION = b"\n[...]\n"

# The watchdog leads the process group, and kills the group on EOF. The kernel closes its
# pipe even if this process gets SIGKILL, which no signal handler could catch.
_WATCHDOG_SOURCE = "import os, signal; os.read(0, 1); os.killpg(0, signal.SIGKILL)"


class ProcessGroup:
    """`start_process` may be called again after `kill`."""

    def __init__(self, memory_mb: int | None = None) -> None:
        self._memory_mb = memory_mb
        self._watchdog: Popen[bytes] | None = None
        self._stderr_file: Any = None
        self.stderr = b""
        """The start and the end of what `collect_stderr` has read. Its user may reset it."""

    def start_process(self, command: Sequence[str], environment: Mapping[str, str]) -> Popen[bytes]:
        """`environment` is added to this process's."""
        if os.name == "posix" and not self._watchdog:
            watchdog_command = [sys.executable, "-I", "-S", "-c", _WATCHDOG_SOURCE]
            self._watchdog = Popen(watchdog_command, stdin=PIPE, process_group=0)
        # A file, unlike a pipe, never blocks the writer, and needs no thread to drain it.
        self._stderr_file = self._stderr_file or TemporaryFile(buffering=0)  # noqa: SIM115
        try:
            child = Popen(
                command,
                stdin=PIPE,
                stdout=PIPE,
                stderr=self._stderr_file,
                env={**os.environ, **environment},
                process_group=self._watchdog.pid if self._watchdog else None,
            )
        except OSError as error:
            raise ForfeitError("crash", f"cannot run {command[0]}: {error.strerror}") from None
        self._pid, self._descendants = child.pid, list[Any]()
        self._check_time = self._listing_time = perf_counter()
        return child

    def check_limits(self) -> None:
        """Raise `ForfeitError` if the last process and its descendants exceed the memory limit."""
        if (now := perf_counter()) - self._check_time < CHECK_INTERVAL:
            return
        self._check_time = now
        if os.fstat(self._stderr_file.fileno()).st_size > _MAX_STDERR_BYTES:
            self.collect_stderr()
        if self._memory_mb and self._measure_memory(now) > self._memory_mb << 20:
            raise ForfeitError("memory", f"used more than {self._memory_mb} MB")

    def collect_stderr(self) -> None:
        if not (file := self._stderr_file) or not (size := os.fstat(file.fileno()).st_size):
            return
        file.seek(0)
        text = self.stderr + file.read(min(size, 2 * _EXCERPT_SIZE))
        file.seek(max(2 * _EXCERPT_SIZE, size - _EXCERPT_SIZE))
        text += file.read(_EXCERPT_SIZE)
        file.seek(0)
        file.truncate()
        is_long = len(text) > 2 * _EXCERPT_SIZE
        self.stderr = text[:_EXCERPT_SIZE] + _OMISSION + text[-_EXCERPT_SIZE:] if is_long else text

    def kill(self) -> None:
        if watchdog := self._watchdog:
            with suppress(OSError):  # a child may have killed its own group
                os.killpg(watchdog.pid, signal.SIGKILL)
            watchdog.communicate()
        if self._stderr_file:
            self.collect_stderr()
            self._stderr_file.close()
        self._watchdog = self._stderr_file = None

    def _measure_memory(self, now: float) -> int:
        """Return resident bytes. `setrlimit` would not hold on macOS or Windows."""
        import psutil  # other players do not need it

        byte_count = 0
        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            if now - self._listing_time >= _DESCENDANT_INTERVAL:
                self._descendants, self._listing_time = process.children(recursive=True), now
            for each in (process, *self._descendants):
                with suppress(psutil.Error):
                    byte_count += each.memory_info().rss
        return byte_count
