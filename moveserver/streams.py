"""The standard streams: their encodings, their redirection, and a closed pipe."""

import codecs
import errno
import io
import os
import sys
from typing import BinaryIO, TextIO


def decode_stream(stream: io.BufferedReader) -> io.TextIOWrapper:
    """Wait for the first bytes, then decode as UTF-8 or UTF-16. Invalid bytes become U+FFFD."""
    return io.TextIOWrapper(stream, _detect_encoding(stream), errors="replace")


def create_decoder(stream: io.BufferedReader) -> io.IncrementalNewlineDecoder:
    """Like `decode_stream`, for a caller that reads the bytes itself."""
    decoder = codecs.getincrementaldecoder(_detect_encoding(stream))(errors="replace")
    return io.IncrementalNewlineDecoder(decoder, translate=True)


def _detect_encoding(stream: io.BufferedReader) -> str:
    from json import detect_encoding  # the server imports it in its reader thread

    return detect_encoding(stream.peek())


def reserve_standard_streams() -> tuple[io.BufferedReader, BinaryIO]:
    """Reserve stdin and stdout for a protocol. Any other write to stdout goes to stderr."""
    source = os.fdopen(os.dup(0), "rb")
    sink = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return source, sink


def discard_output(stream: TextIO) -> None:
    """Redirect the file descriptor of `stream` to the null device."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def use_utf8_output() -> None:
    """Windows encodes redirected output in the ANSI code page, which lacks most of Unicode."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def is_closed_pipe_error(error: BaseException) -> bool:
    """Windows reports a write to a closed pipe as EINVAL. That of an invalid path has its name."""
    if not isinstance(error, OSError):
        return False
    is_einval = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_einval and is_windows())


def is_windows() -> bool:
    return sys.platform == "win32"
