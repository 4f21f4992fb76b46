"""The server's output stream."""

import select
from threading import Lock
from time import monotonic
from typing import BinaryIO


class Output:
    """Writes lines atomically from any thread. After a write error, it discards all output."""

    def __init__(self, stream: BinaryIO) -> None:
        self.error: OSError | None = None
        self._stream = stream
        self._lock = Lock()
        self._write_start_time: float | None = None

    def send(self, *lines: str) -> None:
        data = "".join([f"{line}\n" for line in lines]).encode(errors="replace")
        with self._lock:
            self._write_start_time = monotonic()
            try:
                if self.error is None:
                    self._stream.write(data)
                    self._stream.flush()
            except OSError as error:
                self.error = error
            self._write_start_time = None

    def is_blocked(self, timeout: float) -> bool:
        """Whether the current write has waited over `timeout` seconds for the client to read."""
        start_time = self._write_start_time
        return start_time is not None and monotonic() - start_time > timeout

    def is_closed(self) -> bool:
        """Without `select.poll`, as on Windows, only a failed write detects a closed stream."""
        if self.error or not hasattr(select, "poll"):
            return self.error is not None
        poll = select.poll()
        poll.register(self._stream, select.POLLERR | select.POLLHUP)
        return any(events != select.POLLNVAL for _, events in poll.poll(0))
