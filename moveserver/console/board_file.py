"""The parser of board files. An error names the file, the line and the cause."""

import io
import json
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from moveserver.errors import MoveserverError
from moveserver.game.grid import GridGame
from moveserver.game.notation.lines import PADDING
from moveserver.game.notation.source import LineError, check_position_length, split_lines
from moveserver.game.position import GameConfig, Position
from moveserver.game.position_list import Opening, parse_position_list

_MAX_FILE_MB = 4
_MOVES_COMMAND = re.compile(r"(position )?startpos\b|(\S*/.* |(position|board|fen) .* )?moves \S")


class BoardFile:
    """The text of a file, or of stdin if `path` is None or `-`."""

    def __init__(self, path: str | Path | None) -> None:
        is_stdin = path is None or str(path) == "-"
        self.name = "stdin" if is_stdin else str(path)
        with nullcontext(sys.stdin.buffer) if is_stdin else Path(self.name).open("rb") as stream:
            content = stream.read((_MAX_FILE_MB << 20) + 1)
        if len(content) > _MAX_FILE_MB << 20:
            raise self.create_error(f"the input is larger than {_MAX_FILE_MB} MB")
        try:
            self._text = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError:
            raise self.create_error("this is not UTF-8 or UTF-16 text; save it as UTF-8") from None
        if not self._text.strip(PADDING + "\r\n"):
            raise self.create_error("the input is empty")

    def create_error(self, cause: object, line_number: int | None = None) -> MoveserverError:
        location = f", line {line_number}" if line_number else ""
        return MoveserverError(f"{self.name}{location}: {cause}")

    def parse_position(
        self, config: GameConfig, side: str | None = None, *, is_size_fixed: bool = False
    ) -> Position:
        """Parse a file that contains one position. `side` overrides a side that it names."""
        with self._locate_errors():
            check_position_length(len(self._text))
            lines = split_lines(self._text)
            has_moves = any(_MOVES_COMMAND.match(line.text) for line in lines)
            if isinstance(config.game, GridGame) and not has_moves:
                return config.parse_board(lines, side, is_size_fixed=is_size_fixed)
        opening, *others = self.parse_openings(config)
        if others:
            cause = "this is a second position; expected one"
            raise self.create_error(cause, others[0].line_number)
        if side or (is_size_fixed and opening.start.game is not config.game):
            raise self.create_error("expected a board, without moves", opening.line_number)
        return opening.start.after(*opening.moves)

    def parse_openings(self, config: GameConfig) -> list[Opening]:
        """Parse one or more positions: diagrams, one-line positions and move lists."""
        with self._locate_errors():
            openings = list(parse_position_list(config, split_lines(self._text)))
        if not openings:
            raise self.create_error("the input has no positions")
        return openings

    @contextmanager
    def _locate_errors(self) -> Iterator[None]:
        try:
            yield
        except MoveserverError as error:
            line_number = error.line_number if isinstance(error, LineError) else None
            raise self.create_error(error, line_number) from None


def is_stdin_piped() -> bool:
    """Return whether stdin is a pipe or a file, and not a terminal or the null device."""
    try:
        return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except io.UnsupportedOperation:  # an in-memory stream has no file descriptor
        return True
