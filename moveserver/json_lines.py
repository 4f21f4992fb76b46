"""Append-only JSON Lines files with a versioned header, which survive a kill during a write."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from filelock import lock_descriptor

from moveserver.errors import MoveserverError, quote

_MAX_LINE_BYTES = 1 << 24

type LineLoader = Callable[[Any], None]


class LineFormat(NamedTuple):
    name: str
    """The header's `format` field."""
    versions: Sequence[int]
    noun: str
    description: str
    writer: str
    """The words for such a file, in short and in full, and for the command that writes it."""

    def encode_header(self, fields: dict[str, Any]) -> bytes:
        return encode_line({"format": self.name, "version": self.versions[-1], **fields})


class Extent(NamedTuple):
    has_header: bool = False
    valid_size: int = 0
    """Any bytes beyond it are a torn write."""
    lacks_newline: bool = False


def encode_line(fields: dict[str, Any]) -> bytes:
    """Use `json`, as msgspec writes floats and non-ASCII text differently from match records."""
    return f"{json.dumps(fields, separators=(',', ':'))}\n".encode()


def read_lines(
    reader: BinaryIO,
    name: str,
    line_format: LineFormat,
    loaders: tuple[LineLoader, LineLoader],
    new_header: bytes = b"",
) -> Extent:
    """Pass the header to the first of `loaders`, and each other line to the second.

    A loader rejects a line by raising `ValueError`. A file with only a torn `new_header`, or
    a torn line that starts with it, is empty.
    """
    extent, (load_header, load_entry) = Extent(), loaders
    for number, line in enumerate(iter(lambda: reader.readline(_MAX_LINE_BYTES), b""), 1):
        is_unterminated = not line.endswith(b"\n") and len(line) < _MAX_LINE_BYTES
        has_header = extent.has_header
        try:
            if (text := line.decode("utf-8-sig").strip()) and has_header:
                load_entry(json.loads(text))
            elif text:
                _check_version(name, line_format, header := json.loads(text))
                load_header(header)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            is_malformed = isinstance(error, json.JSONDecodeError | UnicodeDecodeError)
            is_torn = is_unterminated and is_malformed and b"\r" not in line.rstrip()
            is_new_header = new_header and new_header[: len(line)] == line[: len(new_header)]
            if is_torn and (has_header or is_new_header):
                break
            cause = f"line {number} is invalid: {error}"
            raise MoveserverError(
                f"{name}: {cause if has_header else f'not a {line_format.description}'}"
            ) from None
        extent = Extent(has_header or bool(text), extent.valid_size + len(line), is_unterminated)
    return extent


def _check_version(name: str, line_format: LineFormat, header: Any) -> None:
    if header["format"] != line_format.name:
        raise ValueError
    if header["version"] not in line_format.versions:
        raise MoveserverError(
            f"{name}: a {line_format.noun} of version {quote(header['version'])}; "
            f"this moveserver reads versions up to {line_format.versions[-1]}"
        )


class LineAppender:
    """Deferred lines are written with the next line, so a failed startup changes nothing."""

    def __init__(self, file: FileIO, line_format: LineFormat) -> None:
        self._file, self._format, self.name = file, line_format, str(file.name)
        self._valid_size, self._pending = 0, b""

    def read_lines(self, loaders: tuple[LineLoader, LineLoader], new_header: bytes) -> bool:
        """Load the file, and return whether it has a header."""
        with open(self._file.fileno(), "rb", closefd=False) as reader:
            reader.seek(0)
            extent = read_lines(reader, self.name, self._format, loaders, new_header)
        self._valid_size, self._pending = extent.valid_size, b"\n" * extent.lacks_newline
        return extent.has_header

    def defer_line(self, line: bytes) -> None:
        self._pending += line

    def append_line(self, fields: dict[str, Any]) -> None:
        data = self._pending + encode_line(fields)
        try:
            self._file.truncate(self._valid_size)
            offset = 0
            while offset < len(data):
                offset += self._file.write(data[offset:])
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._valid_size)
            raise OSError(error.errno, error.strerror, self.name) from error
        self._valid_size += len(data)
        self._pending = b""


@contextmanager
def open_appender(path: Path, line_format: LineFormat) -> Iterator[LineAppender]:
    """Create or open a file. The kernel releases its exclusive lock when the file is closed."""
    if path.exists() and not path.is_file():
        raise MoveserverError(f"{path}: a {line_format.noun} must be a regular file")
    with FileIO(path, "a+") as file:
        if not lock_descriptor(file.fileno(), blocking=False):
            raise MoveserverError(f"{path} is in use by another {line_format.writer}")
        yield LineAppender(file, line_format)
