"""Parse the rows of a diagram, and remove its rank labels, file labels and square names."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from string import ascii_lowercase
from textwrap import dedent
from typing import NamedTuple

from moveserver.game.diagram import has_axis_labels, list_square_names
from moveserver.game.grid import AnyGridGame, Rows
from moveserver.game.notation.alphabet import BARS, Alphabet, get_alphabet, select_alphabet
from moveserver.game.notation.source import LineError, TextLine, attach_line_number

type Size = tuple[int, int]
"""Columns and rows."""


class _Row(NamedTuple):
    line: TextLine
    words: list[str]


class Reading(NamedTuple):
    """One interpretation of which words of a diagram are labels."""

    rows: list[_Row]
    headers: list[_Row]
    """The lines of file labels."""
    ranks: list[list[str]]
    """The columns of rank labels."""
    alphabet: Alphabet

    @property
    def size(self) -> Size:
        return len(self.alphabet.split_cells(self.rows[0].words)), len(self.rows)

    @property
    def is_ambiguous(self) -> bool:
        """Whether the labels could be marks with at most one typing error."""
        if bool(self.headers) == bool(self.ranks):
            return False
        labels = self.headers[0].words if self.headers else self.ranks[0]
        return sum(not self.alphabet.is_mark(label) for label in labels) < 2


def parse_diagram(
    game: AnyGridGame, lines: Sequence[TextLine], expected_size: Size
) -> tuple[Rows, Reading]:
    """If several readings are valid, `expected_size` selects one."""
    split_words = get_alphabet(game).split_words
    rows = _remove_square_names(game, [_Row(line, split_words(line.text)) for line in lines])
    valid, errors = [], []
    for reading in _generate_readings(game, rows):
        is_plausible = not reading.is_ambiguous or reading.size == expected_size
        try:
            marks = _parse_reading(reading)
        except LineError as error:
            errors += [error] * is_plausible
        else:
            valid.append((marks, reading, is_plausible))
    if not any(is_plausible for *_, is_plausible in valid):
        raise errors[-1]
    marks, reading, _ = next((each for each in valid if each[1].size == expected_size), valid[0])
    if len(valid) > 1 and reading.size != expected_size and reading.alphabet.is_numeric:
        sizes = " or ".join("{}x{}".format(*each[1].size) for each in valid[:2])
        hint = f"set size=, or write the marks as {' '.join(game.marks)}"
        cause = f"the outer numbers could be marks or labels, so the board is {sizes}"
        raise LineError(f"{cause}; {hint}", lines[0].number)
    _check_orientation(game, reading)
    return marks, reading


def is_file_header(game: AnyGridGame, words: Sequence[str]) -> bool:
    return _is_sequence(_split_header(words), game.get_file_label, game.columns)


def ends_with_square_names(game: AnyGridGame, words: list[str]) -> bool:
    return any(names and words[-len(names) :] == names for names in _get_name_grid(game))


@lru_cache(4)
def _get_name_grid(game: AnyGridGame) -> list[list[str]]:
    """Return the names that a diagram prints in place of labels, by row."""
    if has_axis_labels(game):
        return []
    split_words = get_alphabet(game).split_words
    return [split_words(" ".join(names)) for names in list_square_names(game)]


def _remove_square_names(game: AnyGridGame, rows: list[_Row]) -> list[_Row]:
    grid = _get_name_grid(game)
    if not any(grid) or len(rows) < len(grid):
        return rows
    if [row.words for row in rows[len(grid) :]] == [names for names in grid if names]:
        return rows[: len(grid)]
    if [row.words[game.columns :] for row in rows] == grid:
        return [_Row(row.line, row.words[: game.columns]) for row in rows]
    return rows


def _split_header(words: Sequence[str]) -> list[str]:
    """Labels may be joined, as `abc`, but `12` is one number."""
    is_joined = len(words) == 1 and (words[0].isalpha() or len(words[0]) > 2)
    return list(words[0] if is_joined else words)


def _is_sequence(labels: Sequence[str], get_label: Callable[[int], str], own_count: int) -> bool:
    """Whether `labels` count from 0, 1 or `a` in either direction, or are the game's own."""
    labels, indices = [label.lower().rstrip(".") for label in labels], range(len(labels))
    sequences = [[str(index + start) for index in indices] for start in (0, 1)]
    sequences.append(list(ascii_lowercase[: len(labels)]))
    if labels in sequences or (labels[::-1] in sequences and labels != ["1", "0"]):
        return bool(labels)
    return len(labels) == own_count and labels == [get_label(index).lower() for index in indices]


def _generate_readings(game: AnyGridGame, lines: list[_Row]) -> Iterator[Reading]:
    """Yield the reading without labels first, and those with the most labels last."""
    options = [range(1 + is_file_header(game, line.words)) for line in (lines[0], lines[-1])]
    for top, bottom in product(*options):
        end = len(lines) - bottom
        if not (rows := lines[top:end]):
            continue
        headers = [_Row(each.line, _split_header(each.words)) for each in lines[:top] + lines[end:]]
        may_have_ranks = len(rows) > 1 or headers
        first, last = (_get_rank_labels(game, rows, i) if may_have_ranks else [] for i in (0, -1))
        for left, right in product(range(1 + bool(first)), range(1 + bool(last))):
            inner = [_Row(row.line, row.words[left : len(row.words) - right]) for row in rows]
            alphabet = select_alphabet(game, ["".join(row.words) for row in inner])
            if not (left or right) or inner[0].words:
                yield Reading(inner, headers, [first] * left + [last] * right, alphabet)


def _get_rank_labels(game: AnyGridGame, rows: list[_Row], index: int) -> list[str]:
    """Return word `index` of each row if these are rank labels, and otherwise []."""
    labels = [row.words[index] for row in rows if len(row.words) > 1]
    is_valid = len(labels) == len(rows) and _is_sequence(labels, game.get_rank_label, game.rows)
    return labels if is_valid else []


def _parse_reading(reading: Reading) -> Rows:
    alphabet, rows = reading.alphabet, reading.rows
    _check_rank_numbers(reading)
    marks: Rows = ()
    texts = dedent("\n".join(row.line.text for row in rows)).split("\n")
    for row, text in zip(rows, texts, strict=True):
        with attach_line_number(row.line.number):
            alphabet.check_separators(text)
            marks = alphabet.append_row(marks, row.words, is_own_line=True)
            if not reading.ranks:
                _check_border(alphabet, row.line.text, len(marks[0]))
    for header in reading.headers:
        if len(header.words) != (width := len(marks[0])):
            cause = f"there are {len(header.words)} file labels, but a row has {width} cells"
            raise LineError(cause, header.line.number)
    return marks


def _check_rank_numbers(reading: Reading) -> None:
    """Report a missing or repeated row as such, and not as an unknown mark."""
    labels = [row.words[0] for row in reading.rows if len(row.words) > 1]
    if len(labels) > 1 and all(map(str.isdecimal, labels)):
        is_mark = reading.alphabet.is_mark
        if not any(map(is_mark, "012")) and not any(map(is_mark, labels)):
            cause = f"the rank labels {' '.join(labels[:26])} do not count the rows from 0 or 1"
            raise LineError(f"{cause}; check for a missing row", reading.rows[0].line.number)


def _check_border(alphabet: Alphabet, text: str, width: int) -> None:
    """In `X | O |` or `  | X |`, a bar at the edge is a border or else delimits a blank cell."""
    stripped = text.strip()
    if not alphabet.characters.isdisjoint(BARS):
        return
    has_left, has_right = stripped[0] in BARS, stripped[-1] in BARS
    if has_left != has_right or (has_left and width == 1 and text[0] not in BARS):
        raise alphabet.create_blank_cell_error("a bar at the row's edge may delimit a blank cell")


def _check_orientation(game: AnyGridGame, reading: Reading) -> None:
    """Reject labels that give squares other names than the game's. Matrix indices name none."""
    for header in reading.headers:
        labels = header.words
        if len(labels) > 1 and labels[0] != game.get_file_label(0) and labels[-1] in "01aA":
            cause = "the file labels run from right to left, so the board may be mirrored"
            hint = f"write it with {labels[-1]} on the left, or remove the labels"
            raise LineError(f"{cause}; {hint}", header.line.number)
    if not reading.ranks or len(reading.rows) < 2 or game.has_gravity:
        return
    top = reading.ranks[0][0].rstrip(".")
    if top == game.get_rank_label(0) or not top.isdecimal():
        return
    is_descending = int(top) > int(reading.ranks[0][1].rstrip("."))
    has_letters = any(header.words[0].isalpha() for header in reading.headers)
    if is_descending if game.ranks_from_top else top == "1" and has_letters:
        actual, expected = ("bottom", "top") if is_descending else ("top", "bottom")
        cause = f"the ranks count from the {actual}, but this game has a1 at the {expected} left"
        hint = f"number them from the {expected}, or remove the labels"
        raise LineError(f"{cause}; {hint}", reading.rows[0].line.number)
