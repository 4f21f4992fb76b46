"""Read input ahead of execution, so that `stop`, `isready` and `quit` act during a search."""

from collections import deque
from collections.abc import Callable, Iterator
from io import BufferedReader
from itertools import islice
from threading import Condition, Event, Thread
from typing import NamedTuple, TextIO

from moveserver.errors import MoveserverError
from moveserver.protocol.output import Output
from moveserver.streams import decode_stream

MAX_LINE_LENGTH = 1 << 20
MAX_QUEUED_LINES = 100_000
MAX_QUEUED_LENGTH = 16 << 20

_LOOKAHEAD_LINE_COUNT = 16
_LOOKAHEAD_SECONDS = 0.05
_EOF_POLL_SECONDS = 0.01
_EOF_POLL_COUNT = 10
_BYTE_ORDER_MARK = "\ufeff"  # allowed on any line, as a script may concatenate files
_TRUNCATED_LENGTH = 100  # enough to identify the command of an overlong line


class Request(NamedTuple):
    text: str
    is_truncated: bool = False
    is_search: bool = False

    def validate_length(self) -> None:
        if self.is_truncated:
            raise MoveserverError(f"line exceeds the limit of {MAX_LINE_LENGTH} characters")


class CommandQueue:
    """A bounded FIFO queue. The producer thread calls `read_input`, and the consumer iterates."""

    def __init__(self, output: Output) -> None:
        self.stop = Event()
        """Set when the current request must stop."""
        self.is_closed = False
        self.client_has_quit = False
        """The client does not wait for its searches, so all of them stop."""
        self.queued_search_count = 0
        self._output = output
        self._condition = Condition()
        self._requests: deque[Request] = deque()
        self._queued_length = 0
        self._stopped_count = 0  # the number of queued requests that precede a `stop`
        self._is_searching = self._is_infinite = False

    def read_input(self, source: BufferedReader) -> None:
        eof = Event()
        try:
            stream = decode_stream(source)
            if self._read_until_quit(stream):
                try:
                    Thread(target=self._quit_unless_eof, args=[eof], daemon=True).start()
                except RuntimeError:  # no thread can start, so assume that the input stays open
                    self._quit()
                self._close()
                while stream.readline(MAX_LINE_LENGTH):
                    pass
        except OSError:
            pass  # a terminal hangup counts as EOF
        finally:
            eof.set()
            self._close()

    def __iter__(self) -> Iterator[Request]:
        while True:
            with self._condition:
                self._is_searching = self._is_infinite = False
                self._condition.wait_for(lambda: self._requests or self.is_closed)
                if self._stopped_count or self.client_has_quit:
                    self.stop.set()
                elif self.stop.is_set():
                    self.stop.clear()
                if not self._requests:
                    return
                request = self._requests.popleft()
                self._stopped_count = max(0, self._stopped_count - 1)
                self._queued_length -= len(request.text)
                self.queued_search_count -= request.is_search
                self._is_searching = request.is_search
                self._condition.notify()
            yield request

    def find_next_line(self, predicate: Callable[[str], bool]) -> str | None:
        """Return the first of the next few lines that satisfies `predicate`. It stays queued."""

        def find_line() -> str | None:
            texts = (request.text for request in islice(self._requests, _LOOKAHEAD_LINE_COUNT))
            return next(filter(predicate, texts), None)

        def is_decided() -> bool:
            is_complete = self.is_closed or len(self._requests) >= _LOOKAHEAD_LINE_COUNT
            return is_complete or find_line() is not None

        with self._condition:
            self._condition.wait_for(is_decided, _LOOKAHEAD_SECONDS)
            return find_line()

    def begin_infinite_search(self) -> None:
        with self._condition:
            self._is_infinite = True
            self._stop_unbounded_search()

    def end_search(self) -> None:
        """Call this before sending a search's last line, so that a later `isready` is queued."""
        self._is_searching = False

    def interrupt(self) -> None:
        """Stop the current request, and discard the queued ones."""
        with self._condition:
            self._requests.clear()
            self._quit()
            self._close()

    def _read_until_quit(self, stream: TextIO) -> bool:
        """Return True at `quit`, and False at EOF."""
        for text, is_truncated in _read_lines(stream):
            name = "".join(text.split(maxsplit=1)[:1])
            with self._condition:
                is_urgent = name == "isready" and (self._is_searching or self.queued_search_count)
                if name == "stop":
                    self._stopped_count = len(self._requests)
                    self.stop.set()
                if not is_urgent:
                    self._enqueue(Request(text, is_truncated, name == "go"))
            if is_urgent:
                self._output.send("readyok")
            if name == "quit":
                return True
        return False

    def _enqueue(self, request: Request) -> None:
        while self._is_full():
            self._stop_unbounded_search()
            self._condition.wait()
        if not self.is_closed:
            self._requests.append(request)
            self._queued_length += len(request.text)
            self.queued_search_count += request.is_search
            self._condition.notify()

    def _is_full(self) -> bool:
        return len(self._requests) >= MAX_QUEUED_LINES or self._queued_length >= MAX_QUEUED_LENGTH

    def _stop_unbounded_search(self) -> None:
        """Prevent a deadlock: stop an infinite search whose `stop` can no longer be read."""
        if self._is_infinite and (self.is_closed or self._is_full()):
            self.stop.set()

    def _quit_unless_eof(self, eof: Event) -> None:
        """A script's input reaches EOF just after its `quit`. A GUI's stays open."""
        # Poll, so that an import which holds the GIL cannot consume the reader's whole timeout.
        if not any(eof.wait(_EOF_POLL_SECONDS) for _ in range(_EOF_POLL_COUNT)):
            self._quit()

    def _quit(self) -> None:
        with self._condition:
            self.client_has_quit = True
            self.stop.set()

    def _close(self) -> None:
        with self._condition:
            self.is_closed = True
            self._stop_unbounded_search()
            self._condition.notify_all()


def _read_lines(stream: TextIO) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it was truncated for exceeding `MAX_LINE_LENGTH`."""
    while line := stream.readline(MAX_LINE_LENGTH + 1):
        is_truncated = len(line) > MAX_LINE_LENGTH and not line.endswith("\n")
        text = line.lstrip()[:_TRUNCATED_LENGTH] if is_truncated else line
        while is_truncated and line and not line.endswith("\n"):
            line = stream.readline(MAX_LINE_LENGTH)
        yield text.removeprefix(_BYTE_ORDER_MARK), is_truncated
