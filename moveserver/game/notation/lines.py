"""The lexer of board texts: it classifies each line, and joins the lines of a list."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from moveserver.game.grid import AnyGridGame
from moveserver.game.notation.alphabet import get_alphabet, list_alphabets
from moveserver.game.notation.fen import has_fen_syntax
from moveserver.game.notation.labels import ends_with_square_names, is_file_header
from moveserver.game.notation.lists import count_open_brackets, extract_list, parse_list
from moveserver.game.notation.source import TextLine, attach_line_number, check_position_length

PADDING = ' \t,;"'
"""What a spreadsheet adds around a line."""

# A spreadsheet's error value, such as #REF!, is a cell.
_COMMENT = re.compile(r"(^[\s\"]*|\s)#(?![A-Z/0]+[!?]|N/A).*|^(```|\s*// ).*")
_RULE = re.compile(r"(?=.*[-=─━═])[-=+:|\\\s\u2500-\u257f]+")
_KEYWORDS = re.compile(r"(?:position\s+)?(?:(?:startpos|fen|moves)\b|board\s+(?P<rows>\S+))")
COLOR_NAMES = ("black", "white", "red", "gold", "green", "blue", "yellow", "orange")
_SIDE = rf"\b([^\W\d]|{'|'.join(COLOR_NAMES)})\b"
_SIDE_STATEMENT = re.compile(
    rf"""^(\w+)>$  # the prompt of `play`
    | \b(\w+)(?:\ is)?\ to\ (?:move|play)\b(?!\ *:)
    | \b(\w+)['\u2019]s\ (?:turn|move)\b
    | \b(?:side|turn|to\ move|to\ play)\ *[:=]\ *([^\W\d]\w*)
    | {_SIDE}\ (?:(?:moves|plays|goes|is)\ (?:first|next|now)|starts|begins|to\ (?:go|start))\b
    | (?:^player\ *[:=]|^turn|\b(?:next|current|starting)(?:\ \w+)?\ *[:=])\ *{_SIDE}\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
_SAMPLE_LENGTH = 200


class Kind(Enum):
    BLANK = auto()
    COMMENT = auto()
    RULE = auto()
    """A horizontal line, such as `---+---`."""
    TITLE = auto()
    """Prose above or below a board."""
    POSITION = auto()
    """A whole position."""
    GRID = auto()
    """A row, the file labels, or a size line."""


class Line(NamedTuple):
    number: int
    text: str
    kind: Kind


def scan_lines(
    game: AnyGridGame,
    lines: Iterable[TextLine],
    is_position: Callable[[str], bool] = lambda _: False,
) -> Iterator[Line]:
    """`is_position` recognizes further one-line positions."""
    remaining = iter(_replace_dashes(game, list(lines)))
    for number, raw_text in remaining:
        with attach_line_number(number):
            check_position_length(len(raw_text))
            text = strip_comment(game, raw_text := raw_text.rstrip())
            if not text.strip(PADDING):
                yield Line(number, "", Kind.BLANK if text == raw_text else Kind.COMMENT)
            elif is_position(text):
                yield Line(number, text, Kind.POSITION)
            elif starts_list(game, text):
                yield _scan_list(game, TextLine(number, text), remaining)
            else:
                yield Line(number, text.rstrip(" \t,;"), classify_line(game, text))


def _replace_dashes(game: AnyGridGame, lines: list[TextLine]) -> list[TextLine]:
    """If a row has both dashes and pieces, every dash in a row is an empty square."""
    if not (all(map(str.isalpha, game.marks[1:])) and any("-" in line.text for line in lines)):
        return lines
    pieces = re.escape("".join(game.marks[1:]))
    row_pattern = re.compile(rf"(\s*[0-9]+\s)?[-{pieces}\s,|]+", re.IGNORECASE)
    rows = {line for line in lines if "-" in line.text and row_pattern.fullmatch(line.text)}
    if not any(any(map(str.isalpha, line.text)) for line in rows):
        return lines
    return [
        line._replace(text=line.text.replace("-", game.marks[0])) if line in rows else line
        for line in lines
    ]


def strip_comment(game: AnyGridGame, text: str) -> str:
    """If `#` is a mark, only prose after it is a comment."""
    if not (match := _COMMENT.search(text)) or has_fen_syntax(text):
        return text
    if "#" in get_alphabet(game).characters and not is_prose(game, text):
        return text
    return text[: match.start()]


def starts_list(game: AnyGridGame, text: str) -> bool:
    body = extract_list(game, text)
    if body is None:
        return False
    return not is_prose(game, re.sub(r"None|null|\smoves\b.*", "", body))


def classify_line(game: AnyGridGame, text: str) -> Kind:
    """Classify a line that is not blank, a comment or a list."""
    alphabet, text = get_alphabet(game), text.strip(PADDING)
    words = alphabet.split_words(text)
    if keywords := _KEYWORDS.match(text):
        rows = keywords["rows"]
        is_title = rows and (re.fullmatch("[0-9]{1,3}:?", rows) or is_prose(game, rows))
        return Kind.TITLE if is_title and "/" not in rows else Kind.POSITION
    if _RULE.fullmatch(text) and not alphabet.count_marks(words):
        return Kind.RULE
    board = text.split()[0]
    if has_fen_syntax(text) or ("/" in board and not is_prose(game, re.sub(r"[Pp\d]", "", board))):
        return Kind.POSITION
    if is_file_header(game, words) or ends_with_square_names(game, words):
        return Kind.GRID
    if find_side_name(text) or is_prose(game, text):
        return Kind.TITLE
    return Kind.POSITION if "/" in text else Kind.GRID


def split_keyword(text: str) -> tuple[str, str]:
    """Split off the `board` or `fen` of a line of `d`. In `board = [...]` it is no keyword."""
    match = re.match(r"(board|fen) (?!=)", text)
    return (match[1], text[match.end() :]) if match else ("", text)


def find_side_name(text: str) -> str | None:
    """Return the side in a title such as `W to move`."""
    match = _SIDE_STATEMENT.search(text.strip(PADDING))
    return match[match.lastindex or 0] if match else None


def list_foreign_characters(game: AnyGridGame, text: str) -> list[str]:
    """Return the characters of `text` that are in no spelling of a mark."""
    known = frozenset("/").union(*[alphabet.characters for alphabet in list_alphabets(game)])
    return [character for character in text.lower() if character not in known]


def is_prose(game: AnyGridGame, text: str) -> bool:
    """Whether at most half of `text` is marks, and a word has two different other characters."""
    words = get_alphabet(game).split_words(text[:_SAMPLE_LENGTH])
    foreign = [list_foreign_characters(game, word) for word in words]
    has_word = any(len(set(each)) > 1 and any(map(str.isalpha, each)) for each in foreign)
    return has_word and 2 * sum(map(len, foreign)) >= sum(map(len, words))


def is_board_row(game: AnyGridGame, line: str) -> bool:
    """Whether `line` is meant as a row, and not as a command. Half of it may be typing errors."""
    sample = line.lstrip()[:_SAMPLE_LENGTH]
    may_be_command = line.islower() and re.match(r"[^\W\d_]{2,}([\s,]|$)", sample)
    for alphabet in list_alphabets(game):
        cells = alphabet.split_cells(alphabet.split_words(sample))
        mark_count = sum(map(alphabet.is_mark, cells))
        if mark_count and mark_count >= (len(cells) if may_be_command else len(cells) / 2):
            return not (alphabet.is_numeric and re.match(r"[^\W\d_]", sample))
    return False


def _scan_list(game: AnyGridGame, first: TextLine, remaining: Iterator[TextLine]) -> Line:
    """Read up to the closing bracket. A list of one row is a row, unless it fills the board."""
    texts, depth, length = [first.text], count_open_brackets(first.text), len(first.text)
    while depth > 0 and (line := next(remaining, None)):
        check_position_length(length := length + len(line.text) + 1)
        texts.append(strip_comment(game, line.text))
        depth += count_open_brackets(texts[-1])
    text = " ".join(texts).strip()
    rows, tail = parse_list(game, extract_list(game, text) or "")
    is_flat = game.rows > 1 and len(rows[0].split()) == game.rows * game.columns
    if len(rows) > 1 or tail or is_flat:
        return Line(first.number, text, Kind.POSITION)
    if len(texts) > 1:  # one pair of brackets around a row on each line
        return Line(first.number, ";".join(texts).strip(), Kind.POSITION)
    return Line(first.number, rows[0], Kind.GRID)
