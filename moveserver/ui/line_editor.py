"""Read a line from a terminal, on which an arrow key can stand for a whole line."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import click
from rich.cells import cell_len

DIRECTIONS = ("up", "down", "left", "right")

_BACKSPACE_KEYS = ("\b", "\x7f")
_END_OF_FILE_KEYS = ("", "\x04")
_CLEAR_LINE_KEY = "\x15"

if sys.platform == "win32":
    _ARROW_KEYS = {
        prefix + code: direction
        for prefix in "\x00\xe0"
        for code, direction in zip("HPKM", DIRECTIONS, strict=True)
    }

    @contextmanager
    def capture_keys() -> Iterator[None]:
        """The console needs no change of mode."""
        yield

    def _read_key() -> str:
        return click.getchar()

else:
    import termios
    import tty

    _ARROW_KEYS = {
        f"\x1b{prefix}{code}": direction
        for prefix in "[O"
        for code, direction in zip("ABDC", DIRECTIONS, strict=True)
    }

    @contextmanager
    def capture_keys() -> Iterator[None]:
        """Hold cbreak mode. `click.getchar` would echo and discard the keys between two calls."""
        previous_mode = tty.setcbreak(sys.stdin.fileno(), termios.TCSADRAIN)
        try:
            yield
        finally:
            termios.tcsetattr(sys.stdin.fileno(), termios.TCSADRAIN, previous_mode)

    def _read_key() -> str:
        """Return a character, or a whole escape sequence. The Escape key itself is skipped."""
        is_escaped = False
        while (key := sys.stdin.read(1)) == "\x1b":
            is_escaped = True
        if not (is_escaped and key in ("[", "O")):
            return key
        while (character := sys.stdin.read(1)) and character < "@":  # the parameters
            key += character
        return f"\x1b{key}{character}"


def read_line(prompt: str, shortcuts: Mapping[str, str]) -> str:
    """Like `input`, within `capture_keys`. `shortcuts` maps an arrow's direction to a line."""
    line = ""
    click.echo(prompt, nl=False)
    while (key := _read_key()) not in ("\r", "\n"):
        if key in _END_OF_FILE_KEYS and not (key and line):
            raise EOFError
        if key in _ARROW_KEYS:
            if not line and (line := shortcuts.get(_ARROW_KEYS[key], "")):
                click.echo(line, nl=False)
                break
        elif key in (*_BACKSPACE_KEYS, _CLEAR_LINE_KEY):
            kept = "" if key == _CLEAR_LINE_KEY else line[:-1]
            click.echo("\b \b" * (cell_len(line) - cell_len(kept)), nl=False)
            line = kept
        elif len(key) == 1 and key.isprintable():
            click.echo(key, nl=False)
            line += key
    click.echo()
    return line
