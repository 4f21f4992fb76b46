"""A board that arrives as bare lines among the commands."""

import re
from functools import partial

from moveserver.errors import MoveserverError
from moveserver.game.grid import AnyGridGame, GridGame
from moveserver.game.notation import (
    format_board_fields,
    format_fen,
    has_custom_formatter,
    has_custom_parser,
)
from moveserver.game.notation.fen import has_fen_syntax
from moveserver.game.notation.labels import is_file_header
from moveserver.game.notation.lines import (
    PADDING,
    Kind,
    classify_line,
    is_board_row,
    split_keyword,
    starts_list,
)
from moveserver.game.notation.lists import count_open_brackets
from moveserver.game.notation.source import check_position_length
from moveserver.game.position import GameConfig
from moveserver.protocol.command_queue import CommandQueue, Request
from moveserver.protocol.commands import BUILT_IN_COMMANDS

_SAMPLE_LENGTH = 1000


class BareBoard:
    """The lines up to the next command. An error is deferred, so that a board reports one."""

    def __init__(self, game: AnyGridGame) -> None:
        self._game = game
        self._lines: list[str] = []
        self._length = self._open_bracket_count = 0
        self._error: MoveserverError | None = None

    def accepts_line(self, text: str) -> bool:
        keyword, _ = split_keyword(text)
        is_in_list = self._open_bracket_count > 0
        return bool(keyword) or is_in_list or not _is_command(self._game, text)

    def add_line(self, request: Request) -> None:
        if self._error:
            return
        self._length += len(request.text)
        self._open_bracket_count += count_open_brackets(request.text)
        try:
            request.validate_length()
            check_position_length(self._length)
            self._lines.append(request.text.rstrip())
        except MoveserverError as error:
            self._error = error

    def parse_arguments(self, config: GameConfig) -> list[str]:
        """Return the arguments of the equivalent `position` command."""
        if self._error:
            raise self._error
        position = config.create_position("\n".join(self._lines))
        game, state = position.game, position.state
        assert isinstance(game, GridGame)
        if has_custom_parser(game) and has_custom_formatter(game):
            return ["fen", *format_fen(game, state).split()]
        return ["board", *format_board_fields(game, state)]


def starts_board(game: AnyGridGame, text: str, queue: CommandQueue) -> bool:
    """A title or labels start a board only if rows follow at once, so no error is withheld."""
    if not text or _is_command(game, text):
        return False
    if _has_marks(game, text):
        return True
    if text.startswith("#"):
        return False
    following = queue.find_next_line(partial(_has_marks_or_command, game))
    return following is not None and not _is_command(game, following.strip())


def _has_marks(game: AnyGridGame, text: str) -> bool:
    """Whether `text` is a row, or starts a list or a one-line position."""
    sample = text.strip()[:_SAMPLE_LENGTH]
    if not sample.strip(PADDING) or (sample.startswith("#") and "#" not in game.marks):
        return False
    if starts_list(game, sample):
        return True
    kind = classify_line(game, sample)
    return kind is Kind.POSITION or (kind is Kind.GRID and is_board_row(game, sample))


def _has_marks_or_command(game: AnyGridGame, text: str) -> bool:
    return _is_command(game, text.strip()) or _has_marks(game, text)


def _is_command(game: AnyGridGame, text: str) -> bool:
    """A command starts in lower case. A capitalized built-in one is an error, and not a title."""
    sample = text[:_SAMPLE_LENGTH]
    words = sample.split()
    if not words or words[0] in BUILT_IN_COMMANDS:
        return bool(words)
    if words[0].lower() in BUILT_IN_COMMANDS.keys() - {"position", "d"}:
        return True
    if not re.match("[a-z]", sample) or "/" in words[0] or sample.endswith(">"):
        return False
    is_board_line = is_board_row(game, sample) or is_file_header(game, words)
    return not (is_board_line or starts_list(game, sample) or has_fen_syntax(sample))
