"""Parse one board in any accepted layout, and format a board as its assignment does."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import batched, chain, pairwise

from moveserver.errors import MoveserverError, quote
from moveserver.game.errors import attribute_errors
from moveserver.game.grid import AnyGridGame, Rows, check_size
from moveserver.game.notation.alphabet import get_alphabet, select_alphabet
from moveserver.game.notation.fen import (
    Setup,
    has_custom_parser,
    parse_fen_setup,
    strip_epd_operations,
)
from moveserver.game.notation.labels import Reading, parse_diagram
from moveserver.game.notation.lines import (
    COLOR_NAMES,
    PADDING,
    Kind,
    Line,
    find_side_name,
    list_foreign_characters,
    scan_lines,
    split_keyword,
)
from moveserver.game.notation.lists import extract_list, parse_list
from moveserver.game.notation.names import is_side_name, parse_side
from moveserver.game.notation.source import (
    LineError,
    TextLine,
    attach_line_number,
    read_position_text,
)

_TITLE_HINT = "if the line is a title, start it with #"


def parse_board_text(game: AnyGridGame, text: str) -> Rows:
    """Return the marks of the one board in `text`. A flat list takes the size of `game`."""
    with read_position_text(text) as lines:
        rows = reshape_rows(game, parse_board(game, list(scan_lines(game, lines))).rows)
    if not rows:
        raise MoveserverError("expected a board, not the game's own position text")
    check_size(len(rows[0]), len(rows))
    return rows


def format_assignment_board(game: AnyGridGame, rows: Sequence[Sequence[str]]) -> str:
    """Return the board as the game's assignment writes it, with a newline after each line."""
    with attribute_errors(type(game)):
        lines = [game.format_assignment_row(row) for row in rows]
    size_line = [str(len(rows))] * (game.has_size_line and len(rows) == len(rows[0]))
    return "".join(f"{line}\n" for line in size_line + lines)


def reshape_rows(game: AnyGridGame, rows: Rows) -> Rows:
    """Give one row or one column the size of `game`, if it has exactly that many cells."""
    if rows and sorted([len(rows), len(rows[0])]) == [1, game.rows * game.columns]:
        return tuple(batched(chain(*rows), game.columns, strict=True))
    return rows


def parse_plain_board(game: AnyGridGame, text: str) -> Setup | None:
    """The fast path of `parse_board`: the game's marks alone, in rows joined by `/` or newline."""
    alphabet, separator = get_alphabet(game), "/" if "/" in text else "\n"
    if set(text) <= {*game.marks, separator} and not alphabet.has_long_marks:
        with suppress(MoveserverError):
            return Setup(alphabet.parse_rows(text.strip().split(separator)))
    return None


def parse_one_line_board(game: AnyGridGame, text: str) -> Setup:
    """Parse a list, a FEN, or rows joined by `/`, with a side and variables after them."""
    if (body := extract_list(game, text)) is not None:
        texts, side_name = parse_list(game, body)
        rows = select_alphabet(game, texts).parse_rows(texts)
        return Setup(rows, parse_side(game, side_name), may_be_flat=True)
    text = strip_epd_operations(text)
    board, _, tail = text.partition(" ")
    if "/" not in tail and not board.endswith("/"):
        return parse_fen_setup(game, text.replace('"', " ").rstrip(" ,;"), prefers_marks=True)
    alphabet = select_alphabet(game, [text])
    return Setup(alphabet.parse_rows(text.split("/")), may_be_flat=alphabet.is_numeric)


def check_blank_edges(game: AnyGridGame, lines: Sequence[TextLine], rows: Rows) -> None:
    """Reject a full board that blank cells around it would extend to the size of `game`."""
    if not rows or game.marks[0] in chain(*rows) or len(rows) > game.rows:
        return
    texts = [line.text for line in lines if line.text]
    blank_count = sum(not text.strip(PADDING) and len(text) >= game.columns - 1 for text in texts)
    wide_count = sum(len(re.split("[,;\t]", text)) == game.columns for text in texts)
    lacks_rows = len(rows[0]) == game.columns and len(rows) < game.rows <= len(rows) + blank_count
    if lacks_rows or (len(rows[0]) < game.columns and wide_count >= game.rows):
        size = f"{game.columns}x{game.rows}"
        cause = f"blank cells at the edge could be padding, or part of a {size} board"
        raise get_alphabet(game).create_blank_cell_error(cause)


def parse_board(
    game: AnyGridGame, lines: Sequence[Line], side_names: Sequence[str] | None = None
) -> Setup:
    """Parse lines that contain one board. A diagram may be followed by its one-line form.

    A title may name a side by one of `side_names`.
    """
    has_diagram = any(line.kind is Kind.GRID for line in lines)
    setup, custom_fen = _parse_diagram_lines(game, lines) if has_diagram else None, None
    has_one_line_board = False
    for line in (line for line in lines if line.kind is Kind.POSITION):
        keyword, text = split_keyword(
            " ".join(line.text.split()).strip('"').removeprefix("position ")
        )
        is_fen = keyword == "fen"
        with attach_line_number(line.number):
            if has_one_line_board or (has_diagram and not keyword) or (is_fen and custom_fen):
                raise MoveserverError("this is a second position; expected one board")
            if is_fen and has_custom_parser(game):
                custom_fen = text
                continue
            parsed = parse_fen_setup(game, text) if is_fen else parse_one_line_board(game, text)
            if setup and setup.rows != parsed.rows:
                raise MoveserverError("this line differs from the diagram; remove one of the two")
            setup, has_one_line_board = parsed, True
    if not (setup or custom_fen):
        titles = [line for line in lines if line.kind is Kind.TITLE]
        found = f", not {quote(titles[0].text)}" if titles else ""
        marks = " ".join(game.marks)
        raise LineError(f"expected rows of {marks}{found}", titles[0].number if titles else 1)
    setup = setup or Setup(())
    side = _find_side(game, lines, setup.side, side_names or ())
    return setup._replace(side=side, custom_fen=custom_fen)


def parse_size_line(game: AnyGridGame, line: Line) -> int | None:
    """Return n if `line` can be the size line of an n × n board."""
    if not game.has_size_line or line.kind is not Kind.GRID:
        return None
    text = " ".join(get_alphabet(game).split_words(line.text))
    return int(text) if re.fullmatch("0|[1-9][0-9]?", text) else None


def _parse_diagram_lines(game: AnyGridGame, lines: Sequence[Line]) -> Setup:
    grid = [line for line in lines if line.kind is Kind.GRID]
    size = parse_size_line(game, grid[0])
    texts = [TextLine(line.number, line.text) for line in grid[size is not None :]]
    if not texts:
        raise LineError(f"the size is {size}, but 0 rows follow", grid[0].number)
    expected_size = (game.columns, game.rows) if size is None else (size, size)
    try:
        rows, reading = parse_diagram(game, texts, expected_size)
    except LineError as error:
        _check_separation(lines, [text.number for text in texts], is_spacing_uniform=False)
        if error.line_number == grid[0].number and str(error).startswith("unknown mark"):
            raise LineError(f"{error}; {_TITLE_HINT}", error.line_number) from None
        raise
    numbers = [row.line.number for row in reading.rows]
    _check_separation(lines, numbers, is_spacing_uniform=size is None)
    for line in lines:
        _check_is_no_row(game, line, reading)
    if size is not None and len(rows) != size:
        raise LineError(f"the size is {size}, but {len(rows)} rows follow", grid[0].number)
    if size is not None and len(rows[0]) != size:
        raise LineError(f"the size is {size}, but this row has {len(rows[0])} cells", numbers[0])
    return Setup(rows, may_be_flat=reading.alphabet.is_numeric)


def _check_separation(
    lines: Sequence[Line], row_numbers: Sequence[int], is_spacing_uniform: bool
) -> None:
    """One board has no prose between its rows, and the same lines between each pair of them."""
    indices = {line.number: index for index, line in enumerate(lines)}
    gaps = {
        below: [line.kind for line in lines[indices[above] + 1 : indices[below]]]
        for above, below in pairwise(row_numbers)
    }
    shortest = min(gaps.values(), key=len, default=[])
    for number, gap in gaps.items():
        if not set(gap) <= {Kind.BLANK, Kind.RULE}:
            cause = "more rows follow a title or a comment"
            raise LineError(f"{cause}; expected one board, with text only around it", number)
        if is_spacing_uniform and gap != shortest:
            cause = f"more text follows a {'blank' if Kind.BLANK in gap else 'rule'} line"
            raise LineError(f"{cause}; expected one board, with evenly spaced rows", number)


def _check_is_no_row(game: AnyGridGame, line: Line, reading: Reading) -> None:
    """Reject a title or a rule line that has the shape of a row, as skipping it may lose one."""
    if line.kind not in (Kind.TITLE, Kind.RULE):
        return
    alphabet, width, word_count = reading.alphabet, reading.size[0], len(reading.rows[0].words)
    words = alphabet.split_words(line.text)
    has_row_shape = len(words) == word_count and len(alphabet.split_cells(words)) == width
    if line.kind is Kind.RULE:
        if has_row_shape and set(words) <= {"-", "-" * width}:
            cause = "these dashes could be a rule line or a row"
            raise LineError(alphabet.create_blank_cell_error(cause), line.number)
        return
    foreign_count = len(set(list_foreign_characters(game, "".join(words))))
    has_row_words = len(words) == word_count > 1
    is_mistyped = (has_row_shape or has_row_words) and foreign_count < 3
    is_mistyped |= has_row_words and 2 * sum(map(alphabet.is_mark, words)) > word_count
    ends = words[:word_count], words[-word_count:]
    if is_mistyped or (width > 1 and width in map(alphabet.count_marks, ends)):
        cause = f"{quote(line.text.strip())} could be a title or a mistyped row"
        hint = f"write a row with {' '.join(alphabet.spellings)} only, or start a title with #"
        raise LineError(f"{cause}; {hint}", line.number)


def _find_side(
    game: AnyGridGame, lines: Sequence[Line], side: int | None, side_names: Sequence[str]
) -> int | None:
    """Return the side that `side` and all titles agree on. `white` stands for a side named W."""
    aliases = dict(zip(map(str.lower, side_names), game.sides, strict=False))
    for line in lines:
        if line.kind is Kind.TITLE and (name := find_side_name(line.text)):
            if not is_side_name(game, name):
                is_color = name.lower() in COLOR_NAMES and is_side_name(game, name[0])
                name = aliases.get(name.lower(), name[0] if is_color else name)
            try:
                stated = parse_side(game, name)
            except MoveserverError as error:
                raise LineError(f"{error}; {_TITLE_HINT}", line.number) from None
            if side not in (None, stated):
                raise LineError("the text names two different sides to move", line.number)
            side = stated
    return side
