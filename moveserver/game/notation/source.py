"""Numbered lines of input, and errors that refer to them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from moveserver.errors import MoveserverError

MAX_POSITION_LENGTH = 1 << 16
"""The characters of one position's text, on one line or on several."""


class TextLine(NamedTuple):
    number: int
    text: str


class LineError(MoveserverError):
    """The message omits `line_number`, which the caller prints with the name of the input."""

    def __init__(self, cause: object, line_number: int = 1) -> None:
        super().__init__(str(cause))
        self.line_number = line_number


def split_lines(text: str) -> list[TextLine]:
    lines = enumerate(io.StringIO(text, newline=None), 1)
    return [TextLine(number, _strip_line(line.lstrip("\ufeff"))) for number, line in lines]


def _strip_line(line: str) -> str:
    """Keep trailing spaces and tabs, which may be blank cells."""
    text = line.rstrip()
    return text + "".join(filter(" \t".__contains__, line[len(text) :]))


def check_position_length(length: int) -> None:
    if length > MAX_POSITION_LENGTH:
        raise MoveserverError(f"the position is longer than {MAX_POSITION_LENGTH} characters")


@contextmanager
def attach_line_number(line_number: int) -> Iterator[None]:
    """Convert a `MoveserverError` that has no line number yet to a `LineError`."""
    try:
        yield
    except LineError:
        raise
    except MoveserverError as error:
        raise LineError(error, line_number) from None


@contextmanager
def read_position_text(text: str) -> Iterator[list[TextLine]]:
    """Yield the lines of a string. If there are several, a `LineError` gets its line's number."""
    check_position_length(len(text))
    lines = split_lines(text)
    try:
        yield lines
    except LineError as error:
        prefix = f"line {error.line_number}: " * (len(lines) > 1)
        raise MoveserverError(f"{prefix}{error}") from None
