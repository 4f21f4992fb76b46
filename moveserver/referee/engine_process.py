"""Request and response I/O with a child process that may crash, hang or flood its output."""

import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import TimeoutExpired
from threading import Thread
from time import perf_counter

from moveserver.referee.bots import Bot, ForfeitError
from moveserver.referee.process_group import CHECK_INTERVAL, ProcessGroup

type Response = tuple[list[str], float]

MOVE_AT_EXIT = "move"
"""As a terminator: close stdin, and read until the process exits with status 0."""
TRACEBACK_SIGNAL = getattr(signal, "SIGUSR1", signal.SIGTERM)
"""It ends a process. One that has registered it with `faulthandler` prints its stack first."""

_MAX_RESPONSE_BYTES = 1 << 24
_MAX_RESPONSE_LINES = 100_000
_EXIT_TIMEOUT = 0.5


class EngineProcess:
    """A daemon thread does all I/O, so that neither a read nor a write can block the referee."""

    def __init__(
        self, command: Sequence[str], group: ProcessGroup, environment: Mapping[str, str] = {}
    ) -> None:
        self._group, self._child = group, group.start_process(command, environment)
        self._requests: SimpleQueue[tuple[list[str], str] | None] = SimpleQueue()
        self._responses: SimpleQueue[Response | ForfeitError] = SimpleQueue()
        Thread(target=self._run_io_loop, daemon=True).start()

    def send_request(self, commands: list[str], terminator: str, timeout: float) -> Response:
        """Return the lines up to one whose first token is `terminator`, and the elapsed seconds."""
        deadline, response = perf_counter() + timeout, None
        self._requests.put((commands, terminator))
        while response is None:
            self._group.check_limits()
            remaining = max(0.0, deadline - perf_counter())
            try:
                response = self._responses.get(timeout=min(remaining, CHECK_INTERVAL))
            except Empty:
                if not remaining:
                    raise ForfeitError("hang", f"no {terminator} within {timeout:.3g} s") from None
        if isinstance(response, ForfeitError):
            raise response
        return response

    def request_traceback(self) -> None:
        self._child.send_signal(TRACEBACK_SIGNAL)

    def close(self) -> None:
        """Send `quit`, wait up to `_EXIT_TIMEOUT` seconds, and kill the process."""
        self._requests.put(None)
        self._wait_for_exit()
        self._child.kill()
        self._child.wait()

    def _wait_for_exit(self) -> None:
        with suppress(TimeoutExpired):
            self._child.wait(_EXIT_TIMEOUT)

    def _run_io_loop(self) -> None:
        assert self._child.stdin and self._child.stdout
        with suppress(OSError), self._child.stdout, self._child.stdin:
            while request := self._requests.get():
                self._responses.put(self._exchange_lines(*request))
            if not self._child.stdin.closed:
                self._child.stdin.write(b"quit\n")

    def _exchange_lines(self, commands: list[str], terminator: str) -> Response | ForfeitError:
        assert self._child.stdin and self._child.stdout
        lines: list[str] = []
        byte_count, start_time, reads_to_exit = 0, perf_counter(), terminator == MOVE_AT_EXIT
        with suppress(OSError):  # the output shows whether it mattered
            self._child.stdin.write("\n".join([*commands, ""]).encode())
            (self._child.stdin.close if reads_to_exit else self._child.stdin.flush)()
        with suppress(OSError):
            while line := self._child.stdout.readline(_MAX_RESPONSE_BYTES - byte_count):
                lines.append(line.decode("utf-8-sig", "replace").strip())
                if not reads_to_exit and lines[-1].split(maxsplit=1)[:1] == [terminator]:
                    return lines, perf_counter() - start_time
                byte_count += len(line)
                if byte_count >= _MAX_RESPONSE_BYTES or len(lines) > _MAX_RESPONSE_LINES:
                    detail = f"no {terminator} in {len(lines)} lines, {byte_count} bytes"
                    return ForfeitError("flood", detail)
        if reads_to_exit:
            if status := self._child.wait():
                return ForfeitError("crash", f"exited with status {status}")
            return lines, perf_counter() - start_time
        self._wait_for_exit()
        has_exited = self._child.returncode is not None
        cause = f"exited with status {self._child.returncode}" if has_exited else "closed its pipes"
        return ForfeitError("crash", f"{cause} before {terminator}")


class ProcessBot(Bot):
    """A player in child processes."""

    def __init__(self, memory_mb: int | None = None) -> None:
        self._group = ProcessGroup(memory_mb)
        self._process: EngineProcess | None = None

    def pop_stderr(self) -> str:
        self._group.collect_stderr()
        text, self._group.stderr = self._group.stderr, b""
        return text.decode(errors="replace")

    def close(self) -> None:
        self._close_process()
        self._group.kill()

    def _close_process(self) -> None:
        if process := self._process:
            self._process = None
            process.close()
