"""Render a board as plain or styled text."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from moveserver.console import pieces
from moveserver.console.squares import get_column_labels
from moveserver.game.diagram import Diagram, Span
from moveserver.game.grid import AnyGridGame, GridGame, Square
from moveserver.game.notation import format_state
from moveserver.game.position import Position

if TYPE_CHECKING:
    from rich.text import Text

_MAX_RESERVED_WIDTH = 4
"""A mark with more characters widens the cells only while it is on the board."""


def format_board(position: Position) -> str:
    """Return space-separated rows that `BoardFile` can parse, or a gridless state's text."""
    if not isinstance(position.game, GridGame):
        return format_state(position.game, position.state)
    rows = position.game.board(position.state)
    width = max(len(mark) for row in rows for mark in row)
    return "\n".join(" ".join(mark.rjust(width) for mark in row) for row in rows)


def render_board(position: Position, marked: Collection[Square] = ()) -> Text:
    """Return the board with coordinates as rich text, and highlight the `marked` squares."""
    from rich import get_console
    from rich.text import Text

    game, console = position.game, get_console()
    if not isinstance(game, GridGame):
        return Text(format_board(position))
    has_colors = console.color_system is not None and not console.no_color
    board = game.board(position.state)
    reserved_width = min(max(map(len, game.marks)), _MAX_RESERVED_WIDTH)
    width = 2 + max(reserved_width, *(len(mark) for marks in board for mark in marks))
    cells = [
        [_get_glyph(game, mark, (row, column)) for column, mark in enumerate(marks)]
        for row, marks in enumerate(board)
    ]
    diagram = Diagram(game, get_column_labels(game), width, str.center, "{:>3} ")
    lines = [
        Text.assemble(*[(span.text, _get_style(game, board, span, marked)) for span in line])
        for line in diagram.create_lines(cells if has_colors else board)
    ]
    return Text("\n", no_wrap=True).join(lines)


def _get_glyph(game: AnyGridGame, mark: str, square: Square) -> str:
    return pieces.create_cell(game, mark, *square)[0] or ("·" if game.square_name(square) else "")


def _get_style(
    game: AnyGridGame, board: Sequence[Sequence[str]], span: Span, marked: Collection[Square]
) -> str:
    if span.goal_side is not None:
        background = pieces.get_side_color(game, span.goal_side)
        foreground = pieces.get_text_color(background)
    elif span.square:
        row, column = span.square
        _, foreground, background = pieces.create_cell(game, board[row][column], row, column)
        if span.square in marked:
            background = pieces.blend_colors(background, pieces.HIGHLIGHT, 0.4)
    else:
        return "dim"
    return f"bold {pieces.format_color(foreground)} on {pieces.format_color(background)}"
