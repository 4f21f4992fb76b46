"""The tokenizer of rows: it splits text into cells, and maps their spellings to a game's marks."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from moveserver.errors import MoveserverError, create_unknown_name_error
from moveserver.game.grid import MAX_CELLS, MAX_COLUMNS, AnyGridGame, Rows, check_size
from moveserver.game.notation.names import add_lowercase_keys

BARS = "|│┃║"
EMPTY_SPELLINGS = "._·"

_SEPARATORS = ",;:\"'[])\\" + BARS  # `)` ends a label, but `(1)` may be a negative number
_BLANK_CELL = re.compile(rf"(^|[,;\t]) *[,;]|(^|\t)\t|[{BARS}]\s*[{BARS}]")
_DIGIT = re.compile("[0-9]")
_FLOAT = re.compile(r"-?[0-9]{1,9}(?=[.eE])(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")


class Alphabet:
    """The spellings of marks: their own, or else `integers`. An exact case matches first."""

    def __init__(self, marks: tuple[str, ...], integers: tuple[int, ...] = ()) -> None:
        numbers = tuple(map(str, integers))
        self.marks, self.spellings = marks, numbers or marks
        self.is_numeric = bool(numbers)
        self.has_long_marks = not numbers and max(map(len, marks)) > 1
        empty = dict.fromkeys([*EMPTY_SPELLINGS, marks[0]], marks[0])
        self._marks = add_lowercase_keys(empty | dict(zip(self.spellings, marks, strict=True)))
        self.characters = frozenset("".join(self._marks).lower())
        separators = set(_SEPARATORS).difference(*marks)
        self._translation = str.maketrans(dict.fromkeys(separators, " "))
        self._has_bar_marks = not separators.issuperset(BARS)
        is_plain = not (numbers or self.has_long_marks)
        self._plain_marks = {
            mark for mark in marks if is_plain and (mark.isalnum() or mark in "._")
        }
        longest_first = map(re.escape, sorted(numbers, key=len, reverse=True))
        self._number_pattern = re.compile("|".join([*longest_first, r"\S"]))

    def split_words(self, text: str) -> list[str]:
        return text.translate(self._translation).split()

    def split_cells(self, words: Sequence[str]) -> Sequence[str]:
        if not (self.has_long_marks or self.is_numeric):
            return "".join(words)
        if len(words) > 1:
            words = [word if word in self._marks else normalize_number(word) for word in words]
        if self.has_long_marks:
            return words
        return self._number_pattern.findall(" ".join(words).replace("−", "-").replace("+", ""))

    def is_mark(self, cell: str) -> bool:
        return cell in self._marks or cell.lower() in self._marks

    def count_marks(self, words: Sequence[str]) -> int:
        """Return the number of cells in `words` if all are marks, and otherwise 0."""
        if len(words) == 1 and words[0].isdecimal() and not self.characters.issuperset(words[0]):
            return 0  # a fast path for joined moves
        cells = self.split_cells(words)
        return len(cells) if all(map(self.is_mark, set(cells))) else 0

    def check_separators(self, text: str) -> None:
        if not self._has_bar_marks and _BLANK_CELL.search(text):
            raise self.create_blank_cell_error("two separators with no mark between")

    def create_blank_cell_error(self, cause: str) -> MoveserverError:
        return MoveserverError(f"{cause}; write {self.spellings[0]} for an empty square")

    def append_row(self, rows: Rows, words: Sequence[str], is_own_line: bool = False) -> Rows:
        """If the row `is_own_line`, an error omits its number, as the line's number locates it."""
        cells, number, marks = self.split_cells(words), len(rows) + 1, self._marks
        name = "this row" if is_own_line else f"row {number}"
        if len(cells) > (MAX_COLUMNS if rows else MAX_CELLS):  # a first row may be a flat list
            raise MoveserverError(f"{name} has {len(cells)} cells; the maximum is {MAX_COLUMNS}")
        try:
            row = tuple([marks.get(cell) or marks[cell.lower()] for cell in cells])
        except KeyError as error:
            kind = "mark" if is_own_line else f"mark in {name},"
            raise create_unknown_name_error(kind, error.args[0], self.spellings) from None
        if rows and len(row) != (width := len(rows[0])):
            raise MoveserverError(f"{name} has {len(row)} cells, but the first has {width}")
        if rows or not row:
            check_size(len(row), number)
        return (*rows, row)

    def parse_rows(self, texts: Sequence[str]) -> Rows:
        if not 1 <= len(texts) <= MAX_CELLS:
            raise MoveserverError(f"a board must have 1 to {MAX_CELLS} rows, not {len(texts)}")
        rows: Rows = ()
        cells, width = "".join(texts), len(texts[0])
        is_valid_size = 0 < width <= MAX_COLUMNS and len(cells) <= MAX_CELLS
        if is_valid_size and set(map(len, texts)) == {width} and self._plain_marks >= set(cells):
            return tuple(map(tuple, texts))  # a fast path
        for text in texts:
            self.check_separators(text.strip())
            rows = self.append_row(rows, self.split_words(text))
        return rows


_create_alphabet = lru_cache(32)(Alphabet)


def normalize_number(word: str) -> str:
    """Return an integral float, such as NumPy's `1.`, as an integer, and any other word as is."""
    is_integer = _FLOAT.fullmatch(word) and float(word).is_integer()
    return str(int(float(word))) if is_integer else word


def get_alphabet(game: AnyGridGame) -> Alphabet:
    return _create_alphabet(tuple(game.marks))


def list_alphabets(game: AnyGridGame) -> list[Alphabet]:
    """Return the alphabet of the game's marks, then that of its `numeric_marks` if it has any."""
    return [get_alphabet(game), *([_get_numeric_alphabet(game)] if game.numeric_marks else [])]


def _get_numeric_alphabet(game: AnyGridGame) -> Alphabet:
    return _create_alphabet(tuple(game.marks), tuple(game.numeric_marks))


def select_alphabet(game: AnyGridGame, texts: Iterable[str]) -> Alphabet:
    """A board uses one alphabet, since a 0 among letters could be an O or an empty square."""
    if game.numeric_marks:
        text = "".join(texts).lower()
        if _DIGIT.search(text) and not any(map(text.__contains__, map(str.lower, game.marks[1:]))):
            return _get_numeric_alphabet(game)
    return get_alphabet(game)


def parse_rows(game: AnyGridGame, texts: Sequence[str]) -> Rows:
    """Parse rows that contain only marks and separators."""
    return select_alphabet(game, texts).parse_rows(texts)
