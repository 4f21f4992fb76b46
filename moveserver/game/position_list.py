"""The parser of a text with many positions: one-line positions, move lists and diagrams."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from moveserver.errors import MoveserverError
from moveserver.game.grid import AnyGridGame, GridGame
from moveserver.game.notation.alphabet import get_alphabet
from moveserver.game.notation.board import parse_board, parse_size_line
from moveserver.game.notation.fen import has_custom_parser, parse_custom_position
from moveserver.game.notation.labels import is_file_header
from moveserver.game.notation.lines import (
    PADDING,
    Kind,
    Line,
    find_side_name,
    scan_lines,
    split_keyword,
)
from moveserver.game.notation.moves import parse_move_list
from moveserver.game.notation.source import (
    LineError,
    TextLine,
    attach_line_number,
    check_position_length,
)
from moveserver.game.position import GameConfig, Position
from moveserver.game.position_lines import is_move_list, is_row_with_side, parse_position_line

_DIAGRAM_KINDS = (Kind.GRID, Kind.RULE, Kind.BLANK)
_TITLE_START = re.compile(r"[\W\d]*[^\W\d]{3,}(?![\w@-])")
_TITLE_TAIL = re.compile(r"(?<=[:=,;\t])[^:=,;\t]+$|(?<= )[^\s\d]\S*$|(?<= )[0-9 ]{3,}$")


class Opening(NamedTuple):
    line_number: int
    start: Position
    moves: list[str]
    """Canonical move names, which lead on from `start`."""


def parse_position_list(config: GameConfig, text_lines: Sequence[TextLine]) -> Iterator[Opening]:
    """Yield the positions in order. An error is a `LineError`."""
    if not isinstance(game := config.game, GridGame):
        for line in text_lines:
            if line.text.strip(PADDING)[:1] not in ("", "#"):
                yield _parse_line(config, line)
        return
    scanned = scan_lines(game, text_lines, partial(_is_position, config))
    lines = _reclassify_file_headers(game, list(_limit_diagram_length(game, scanned)))
    for entry in _attach_titles(lines, list(_find_entries(game, lines))):
        yield from _parse_entry(config, game, entry)


def _is_position(config: GameConfig, text: str) -> bool:
    _, keyword, moves = text.partition(" moves ")
    if is_move_list(config, moves if keyword else text) or is_row_with_side(config, text):
        return True
    if not has_custom_parser(config.game):
        return False
    try:
        parse_custom_position(config.game, text.strip(PADDING))
    except MoveserverError:
        return False
    return True


def _limit_diagram_length(game: AnyGridGame, lines: Iterable[Line]) -> Iterator[Line]:
    """Reject an overlong diagram before the rest of the text is scanned."""
    length = 0
    for line in lines:
        is_row = line.kind is Kind.GRID and parse_size_line(game, line) is None
        length = length + len(line.text) + 1 if is_row else 0
        with attach_line_number(line.number):
            check_position_length(length)
        yield line


def _reclassify_file_headers(game: AnyGridGame, lines: list[Line]) -> list[Line]:
    """`1 2 3 4` is also a move list, if moves are columns. It is labels if it touches a row."""
    result = list(lines)
    for index, line in enumerate(lines):
        words = get_alphabet(game).split_words(line.text)
        if line.kind is Kind.POSITION and len(words) > 2 and is_file_header(game, words):
            neighbors = lines[max(index - 1, 0) : index + 2]
            if any(each.kind in (Kind.GRID, Kind.RULE) for each in neighbors):
                result[index] = line._replace(kind=Kind.GRID)
    return result


def _find_entries(game: AnyGridGame, lines: Sequence[Line]) -> Iterator[range]:
    """Yield the indices of each position's lines. A diagram includes the last lines of `d`."""
    diagram = None
    for is_diagram, group in groupby(range(len(lines)), lambda i: lines[i].kind in _DIAGRAM_KINDS):
        indices = list(group)
        if is_diagram:
            entries = [diagram] if diagram else []
            entries += _split_diagrams(game, lines, indices)
            is_open = entries and lines[indices[-1]].kind is not Kind.BLANK
            diagram = entries.pop() if is_open else None
            yield from entries
            continue
        for index in (index for index in indices if lines[index].kind is Kind.POSITION):
            keyword, _ = split_keyword(lines[index].text)
            if diagram and keyword:
                diagram = range(diagram.start, index + 1)
            if diagram and keyword != "fen":
                yield diagram
            if not (diagram and keyword):
                yield range(index, index + 1)
            diagram = diagram if keyword == "fen" else None
    if diagram:
        yield diagram


def _split_diagrams(game: AnyGridGame, lines: Sequence[Line], indices: list[int]) -> list[range]:
    """Split at each size line, or else where there are more blank lines than between rows."""
    indices = [index for index in indices if lines[index].kind is not Kind.BLANK]
    spacing = min((below - above for above, below in pairwise(indices)), default=1)
    groups: list[list[int]] = []
    size = None
    for index in indices:
        next_size = parse_size_line(game, lines[index])
        if size is None:
            is_start = not groups or index - groups[-1][-1] > spacing
        else:  # `12` is a row of a 2 × 2 board that still lacks rows
            is_row = len(str(next_size)) == size and len(groups[-1]) <= size
            is_start = next_size is not None and not is_row
        if is_start:
            groups.append([])
            size = next_size
        groups[-1].append(index)
    groups = [group for group in groups if any(lines[i].kind is Kind.GRID for i in group)]
    return [range(group[0], group[-1] + 1) for group in groups]


def _attach_titles(lines: Sequence[Line], entries: list[range]) -> list[list[Line]]:
    """Give each title to the position that it touches, and otherwise to the next one."""
    groups = [list(lines[entry.start : entry.stop]) for entry in entries]
    if not groups:
        return [[line] for line in lines if line.kind is Kind.TITLE]
    starts, stops = [each.start for each in entries], [each.stop for each in entries]
    for following, (start, stop) in enumerate(zip([0, *stops], [*starts, len(lines)], strict=True)):
        blanks = [index for index in range(start, stop) if lines[index].kind is Kind.BLANK]
        titles = []
        for index in (index for index in range(start, stop) if lines[index].kind is Kind.TITLE):
            line, is_last = lines[index], following == len(groups)
            is_caption = bool(blanks and index < blanks[0]) or line.text.endswith(">")
            if is_last or (following and is_caption):
                groups[following - 1].append(line)
                continue
            if following and find_side_name(line.text) and not (blanks and index > blanks[-1]):
                cause = "this side could belong to the board above or to the one below"
                raise LineError(f"{cause}; put a blank line on one side of it only", line.number)
            titles.append(line)
        if titles:
            groups[following][:0] = titles
    return groups


def _parse_entry(config: GameConfig, game: AnyGridGame, lines: list[Line]) -> Iterator[Opening]:
    grid = [line for line in lines if line.kind is Kind.GRID]
    has_size_line = bool(grid) and parse_size_line(game, grid[0]) is not None
    if len(grid) > 1 or has_size_line or (grid and any(x.kind is Kind.POSITION for x in lines)):
        with attach_line_number(grid[0].number):
            setup = parse_board(game, lines, config.spec.side_display_names)
            is_double_spaced = any(line.kind is Kind.BLANK for line in lines)
            if is_double_spaced and not has_size_line and len(setup.rows) != game.rows:
                cause = f"these {len(setup.rows)} double-spaced rows could be several boards"
                raise MoveserverError(f"{cause}; remove the blank lines inside a board")
            start = config.create_from_setup(setup)
        yield Opening(grid[0].number, start, [])
        return
    for number, text, kind in lines:
        if kind is Kind.TITLE and find_side_name(text):
            raise LineError("write the side of a one-line position after its rows", number)
        # Without a diagram, a title must start with a word, which a mistyped move does not.
        is_title = kind is Kind.TITLE and len(lines) > 1 and _TITLE_START.match(text)
        if is_title and (tail := _TITLE_TAIL.search(text)) and _is_position_tail(config, tail[0]):
            raise LineError(
                "this could be a title or a named position; put the name after #", number
            )
        if kind is not Kind.RULE and not is_title:
            yield _parse_line(config, TextLine(number, text))


def _is_position_tail(config: GameConfig, text: str) -> bool:
    try:
        return bool(_parse_line(config, TextLine(0, text.strip()))) and bool(text.strip(PADDING))
    except MoveserverError:
        return False


def _parse_line(config: GameConfig, line: TextLine) -> Opening:
    with attach_line_number(line.number):
        check_position_length(len(line.text))
        start, words = parse_position_line(config, line.text)
        return Opening(line.number, start, parse_move_list(start, words))
