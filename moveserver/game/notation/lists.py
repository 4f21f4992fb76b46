"""Boards as Python lists and tuples, JSON arrays and NumPy prints."""

import re
from typing import NamedTuple

from moveserver.errors import MoveserverError
from moveserver.game.grid import AnyGridGame
from moveserver.game.notation.alphabet import (
    Alphabet,
    get_alphabet,
    normalize_number,
    select_alphabet,
)

_START = re.compile(r"\s*(?:\w+\s*=\s*)?(?:(?:np\.|numpy\.)?array(?=\())?(?=[\[(])")
_WRAPPER = re.compile(r"\bnp\.(?!array)\w+\(([^()]*)\)|\b(?:np\.)?array\b|\bdtype=[^)]*")
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[\[\](),;]|[^\s\[\](),;]+""")
_OPENING, _CLOSING = frozenset("[("), frozenset("])")


class ListText(NamedTuple):
    rows: list[str]
    """The items of each row, joined by spaces."""
    tail: str
    """The text after the last bracket."""


def extract_list(game: AnyGridGame, text: str) -> str | None:
    """Return `text` from its opening bracket, without NumPy's names, or None if it has none."""
    match = _START.match(text)
    if not match or _OPENING & get_alphabet(game).characters:
        return None
    return _WRAPPER.sub(lambda found: found[1] or "", text[match.end() :])


def count_open_brackets(text: str) -> int:
    return sum(map(text.count, _OPENING)) - sum(map(text.count, _CLOSING))


def parse_list(game: AnyGridGame, text: str) -> ListText:
    """Parse a result of `extract_list`. Each innermost list is a row, or a list of row strings."""
    if count_open_brackets(text):
        raise MoveserverError("the brackets of the list are unbalanced")
    end = max(map(text.rfind, _CLOSING)) + 1
    rows: list[list[str]] = [[]]
    depth, top_level_count, previous = 0, 0, ""
    for token in _TOKEN.findall(text[:end]):
        if token in _OPENING:
            top_level_count += not depth
        depth += (token in _OPENING) - (token in _CLOSING)
        if token == "," and (previous == "," or previous in _OPENING):
            raise get_alphabet(game).create_blank_cell_error("a comma has no item before it")
        if token in _CLOSING and previous in _OPENING:
            rows[-1].append(game.marks[0])
        if token in _OPENING or token in _CLOSING or token == ";":
            rows.append([])
        elif token != ",":
            item = "" if token in ("None", "null") else token.strip("'\"")
            rows[-1].append(item if item.strip() else game.marks[0])
        previous = token
    if not (rows := [row for row in rows if row]):
        raise MoveserverError("the list has no items")
    alphabet, tail = select_alphabet(game, map("".join, rows)), text[end:].strip(" ,;")
    if top_level_count > 1 and all(len(row) == 1 for row in rows):  # [X][O][ ]
        return ListText([" ".join(row[0] for row in rows)], tail)
    items = rows[0] if len(rows) == 1 else []
    if items and all(_is_row_string(alphabet, item) for item in items):
        return ListText(items, tail)
    return ListText([" ".join(row) for row in rows], tail)


def _is_row_string(alphabet: Alphabet, item: str) -> bool:
    return len(alphabet.split_cells(alphabet.split_words(normalize_number(item)))) > 1
