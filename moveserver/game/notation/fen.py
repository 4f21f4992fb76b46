"""The one-line notation of a position: a FEN, an EPD record, or rows joined by `/`."""

import re
from typing import Any, NamedTuple

from moveserver.errors import MoveserverError, create_unknown_name_error, quote
from moveserver.game.base import CHANCE, FIRST, SECOND, AnyGame
from moveserver.game.errors import attribute_errors, create_return_value_error
from moveserver.game.grid import MAX_CELLS, MAX_COLUMNS, AnyGridGame, GridGame, Rows
from moveserver.game.notation.alphabet import EMPTY_SPELLINGS, get_alphabet, select_alphabet
from moveserver.game.notation.names import format_side, is_side_name, parse_side
from moveserver.game.validation import require_hashable

_FEN_PLACEMENT = re.compile(r"([Pp0-9/]+)(\[[Pp]*\]?)?")
_FEN_SIDES = {"w": FIRST, "b": SECOND, "": None}
_IGNORED_FEN_FIELD = re.compile(r"-|[KQkq]+|[0-9]+")
_NO_CASTLING_FIELDS = " - -"
_EPD_OPERATIONS = re.compile(
    r"""((?:\ [0-9]+)*+ (?:\ \w+=[^\s;]+)*+)  # the FEN's counters and variables
    (?:\ ?; | \ (?!moves\b)(?:[A-Za-z]{2,}|[cv][0-9])\b.*; | \ (?:am|bm|id)\b)""",
    re.VERBOSE,
)


class Setup(NamedTuple):
    """A parsed board, from which a game creates a state."""

    rows: Rows
    side: int | None = None
    fields: tuple[str, ...] = ()
    """The words for `apply_fen_fields`."""
    may_be_flat: bool = False
    """It is a list or is in numbers, so one row of the right length is the whole board."""
    custom_fen: str | None = None
    """The text for the game's `parse_position`, which has precedence over the other members."""


def has_custom_parser(game: AnyGame) -> bool:
    return game.defines_rule("parse_position")


def has_custom_formatter(game: AnyGame) -> bool:
    return game.defines_rule("format_position")


def has_fen(game: AnyGame) -> bool:
    """Whether `format_fen` supports the game."""
    return isinstance(game, GridGame) or has_custom_formatter(game)


def parse_custom_position(game: AnyGame, text: str) -> Any:
    """Call `parse_position`, whose `ValueError` reports invalid input and not a plugin's bug."""
    try:
        state = game.parse_position(" ".join(text.split()))
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise MoveserverError(f"invalid position {quote(text)}{cause and ': '}{cause}") from None
    require_hashable(game.parse_position, state)
    return state


def parse_fen(game: AnyGridGame, fen: str) -> tuple[Rows, int | None]:
    return parse_fen_setup(game, fen)[:2]


def parse_fen_setup(game: AnyGridGame, fen: str, *, prefers_marks: bool = False) -> Setup:
    """Parse Fairy-Stockfish's FEN, or a board in the game's marks with its side and variables.

    With `prefers_marks`, digits that are marks are not run lengths, unless the side is `w` or `b`.
    """
    board, *words = strip_epd_operations(fen).split() or [""]
    side_name = words.pop(0) if words and "=" not in words[0] else ""
    for word in words:
        if not ("=" in word or _IGNORED_FEN_FIELD.fullmatch(word)):
            hint = "join rows with /, and write `moves` before a move list"
            raise MoveserverError(f"unexpected {quote(word)} after the board and its side; {hint}")
    fields = tuple([word for word in words if "=" in word])
    board = board if "[" in game.marks else board.partition("[")[0]
    alphabet = select_alphabet(game, [board])
    is_in_marks = prefers_marks and side_name not in ("w", "b") and _is_in_marks(game, board)
    if not is_in_marks and _is_variant_fen(game, board, side_name):
        if side_name not in _FEN_SIDES:
            raise create_unknown_name_error("side in a FEN,", side_name, "wb")
        pieces = str.maketrans({"P": f"{game.marks[1]} ", "p": f"{game.marks[2]} "})
        rows = _parse_run_lengths(game, board, pieces)
        return Setup(rows, _FEN_SIDES[side_name], fields)
    is_fen_side = side_name in _FEN_SIDES and not is_side_name(game, side_name)
    if _has_run_lengths(game, board):
        side = _FEN_SIDES[side_name] if is_fen_side else parse_side(game, side_name)
        return Setup(_parse_run_lengths(game, board, {}), side, fields)
    side = _FEN_SIDES[side_name] if is_fen_side and words else parse_side(game, side_name)
    return Setup(alphabet.parse_rows(board.split("/")), side, fields, alphabet.is_numeric)


def strip_epd_operations(text: str) -> str:
    """Remove operations such as `bm a1; id "x";`, and keep any `moves ...` after them."""
    head, anchor, tail = text.partition(_NO_CASTLING_FIELDS)
    if not (match := _EPD_OPERATIONS.match(tail)):
        return text
    _, keyword, moves = tail[match.end() :].partition(" moves ")
    return head + anchor + match[1] + keyword + moves


def has_fen_syntax(text: str) -> bool:
    """Whether `text` can only be a FEN, even if its board has one row."""
    board, side, *_ = [*text.split(maxsplit=2), "", ""]
    if side in ("w", "b") and _FEN_PLACEMENT.fullmatch(board) and not board.isdecimal():
        return True
    return side.isalpha() and len(board) > 1 and f"{side}{_NO_CASTLING_FIELDS}" in text


def _is_in_marks(game: AnyGridGame, board: str) -> bool:
    """A run length never starts with 0, so such a digit is a mark, valid or not."""
    alphabet = select_alphabet(game, [board])
    words = alphabet.split_words(board.replace("/", " "))
    return bool(re.search("(?<![0-9])0", board) or alphabet.count_marks(words))


def _is_variant_fen(game: AnyGridGame, board: str, side: str) -> bool:
    """If `board` is valid in both notations, the one that `format_fen` writes has precedence."""
    if game.piece_types != 1 or len(game.marks) < 3 or not _FEN_PLACEMENT.fullmatch(board):
        return False
    if _writes_variant_fen(game) and side in _FEN_SIDES:
        return True
    if get_alphabet(game).has_long_marks or set(board) <= {*game.marks, "/"}:
        return False
    return "p" in board.lower() or not is_side_name(game, side)


def _has_run_lengths(game: AnyGridGame, board: str) -> bool:
    """Whether digits stand for the empty squares between the game's own marks."""
    if not re.search("[1-9]", board) or get_alphabet(game).has_long_marks:
        return False
    has_empty_marks = any(mark in board for mark in {*EMPTY_SPELLINGS} - {*game.marks[1:]})
    return not (has_empty_marks or any(map(str.isdecimal, game.marks)) or _is_in_marks(game, board))


def _parse_run_lengths(game: AnyGridGame, board: str, pieces: dict[int, str]) -> Rows:
    if re.search(r"[0-9]{3}", board) or len(board) > 2 * MAX_CELLS:
        raise MoveserverError(f"the limits are {MAX_COLUMNS} columns and {MAX_CELLS} cells")
    empty = f"{game.marks[0]} "
    text = re.sub(
        "([0-9]+)|.", lambda run: empty * int(run[1]) if run[1] else run[0].translate(pieces), board
    )
    return get_alphabet(game).parse_rows(text.split("/"))


def _writes_variant_fen(game: AnyGridGame) -> bool:
    return game.piece_types == 1 and len(game.marks) == 3


def format_rows(game: AnyGridGame, state: Any) -> str:
    """Return the board as `position board` takes it."""
    with attribute_errors(type(game)):
        return "/".join(
            ("," * get_alphabet(game).has_long_marks).join(row) for row in game.board(state)
        )


def format_board_fields(game: AnyGridGame, state: Any) -> list[str]:
    """Return the words after `position board`: the rows, the side and any variables."""
    with attribute_errors(type(game)):
        return [format_rows(game, state), format_side(game, state), *game.format_fen_fields(state)]


def format_fen(game: AnyGame, state: Any) -> str:
    """Return the text that `position fen` takes: the game's own, or else that of its board."""
    with attribute_errors(type(game)):
        if isinstance(game, GridGame) and not has_custom_formatter(game):
            return " ".join([_format_board_fen(game, state), *game.format_fen_fields(state)])
        text = game.format_position(state)
    if not isinstance(text, str) or text.splitlines() != [text]:
        raise create_return_value_error(game.format_position, text, "one line of text")
    return text


def format_state(game: AnyGame, state: Any) -> str:
    """Return the text that stands for the board of a game without a grid."""
    return format_fen(game, state) if has_custom_formatter(game) else str(state)


def has_drops(game: AnyGame) -> bool:
    """Whether the game's FEN has pieces in hand, so that a variant GUI writes moves as `P@a1`."""
    if (
        not isinstance(game, GridGame)
        or has_custom_formatter(game)
        or not _writes_variant_fen(game)
    ):
        return False
    start = game.start()
    return any(len(game.move_squares(start, move)) == 1 for move in game.moves(start))


def _format_board_fen(game: AnyGridGame, state: Any) -> str:
    """Return Fairy-Stockfish's FEN, with pieces in hand where moves are drops."""
    side = game.get_board_side(state)
    if not _writes_variant_fen(game) or side == CHANCE:
        return f"{format_rows(game, state)} {format_side(game, state)}"
    letters = dict(zip(game.marks, "_Pp", strict=True))
    text = "/".join("".join(letters[mark] for mark in row) for row in game.board(state))
    placement = re.sub("_+", lambda run: str(len(run[0])), text)
    is_second = side == SECOND
    if has_drops(game):
        first_count = (text.count("_") + (not is_second)) // 2
        placement += f"[{'P' * first_count}{'p' * (text.count('_') - first_count)}]"
    return f"{placement} {'b' if is_second else 'w'} - - 0 1"
