"""Format a board with its coordinates as an HTML-like label of Graphviz."""

import html
from collections.abc import Collection, Sequence

from moveserver.console import pieces
from moveserver.console.pieces import Cell, format_color
from moveserver.console.squares import get_column_labels
from moveserver.game.base import FIRST, SECOND
from moveserver.game.diagram import has_axis_labels, list_square_names
from moveserver.game.grid import AnyGridGame, GridGame, Square
from moveserver.game.notation import format_state
from moveserver.game.position import Position

MUTED_COLOR = "#4a5262"
CHARACTER_WIDTH = 7
"""The mean width of a character of a label, in points, as are all lengths here."""

_MAX_STATE_LENGTH = 40
_TABLE_STYLE = 'border="0" cellspacing="0" cellpadding="0"'
_GOAL_EDGE_WIDTH = 4
_RANK_LABEL_WIDTH = 14
_COORDINATE_FONT_SIZE = 10
_MIN_CELL_SIZE, _MAX_CELL_SIZE = 14, 18
_PREFERRED_BOARD_WIDTH = 72


def format_board_table(position: Position, marked: Collection[Square] = ()) -> str:
    """The `marked` squares are highlighted. A game without a grid has the text of its state."""
    if not isinstance(game := position.game, GridGame):
        return escape_label(_format_state(position)) or " "
    board = game.board(position.state)

    def create_cell(mark: str, square: Square) -> Cell:
        text, foreground, background = pieces.create_cell(game, mark, *square)
        if square in marked:
            background = pieces.blend_colors(background, pieces.HIGHLIGHT, 0.4)
        return text, foreground, background

    cells = [
        [create_cell(mark, (row, column)) for column, mark in enumerate(marks)]
        for row, marks in enumerate(board)
    ]
    return _format_grid(game, cells, _get_cell_size(game, board))


def format_square_names(game: AnyGridGame) -> str | None:
    """Return a board of the squares' names, or None if they have none or the axes give them."""
    names = list_square_names(game)
    if has_axis_labels(game) or not any(map(any, names)):
        return None

    def create_cell(name: str, row: int, column: int) -> Cell:
        background = pieces.get_square_color(game, row, column)
        return name, pieces.get_text_color(background), background

    cells = [
        [create_cell(name, row, column) for column, name in enumerate(row_names)]
        for row, row_names in enumerate(names)
    ]
    return _format_grid(game, cells, _get_cell_size(game, names))


def measure_board_width(position: Position) -> float:
    if not isinstance(game := position.game, GridGame):
        return CHARACTER_WIDTH * len(_format_state(position))
    column_count = game.columns + game.is_hexagonal * (game.rows - 1) / 2
    margins = 2 * _GOAL_EDGE_WIDTH * game.has_goal_edges + _RANK_LABEL_WIDTH * has_axis_labels(game)
    return column_count * _get_cell_size(game, game.board(position.state)) + margins


def escape_label(text: str) -> str:
    """Graphviz parses HTML markup in a label, and also expands escapes such as \\N."""
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;")


def _format_state(position: Position) -> str:
    return format_state(position.game, position.state)[:_MAX_STATE_LENGTH]


def _get_cell_size(game: AnyGridGame, texts: Sequence[Sequence[str]]) -> int:
    size = min(max(_PREFERRED_BOARD_WIDTH // game.columns, _MIN_CELL_SIZE), _MAX_CELL_SIZE)
    return max(size, 6 + CHARACTER_WIDTH * max(len(text) for row in texts for text in row))


def _format_grid(game: AnyGridGame, cells: list[list[Cell]], size: int) -> str:
    """Each row is a table of its own, so that a row of hexagons can be shifted by half a cell."""
    border_color, last_row = format_color(pieces.get_frame_color(game)), game.rows - 1
    first, second = (format_color(pieces.get_side_color(game, side)) for side in (FIRST, SECOND))
    edge_width, is_labeled = _GOAL_EDGE_WIDTH * game.has_goal_edges, has_axis_labels(game)

    def format_line(row: int, content: str, rank: str = "", edge_color: str = "") -> str:
        if game.has_goal_edges:
            edge = f'<td width="{edge_width}" bgcolor="{edge_color or "transparent"}"></td>'
            content = edge + content + edge
        if is_labeled:
            content = _format_coordinate(rank, _RANK_LABEL_WIDTH) + content
        if game.is_hexagonal:
            left, right = (1 + count * size // 2 for count in (row, last_row - row))
            content = f'<td width="{left}"></td>{content}<td width="{right}"></td>'
        return f"<tr><td><table {_TABLE_STYLE}><tr>{content}</tr></table></td></tr>"

    lines = []
    for row, row_cells in enumerate(cells):
        content = "".join(_format_cell(cell, size, border_color) for cell in row_cells)
        lines.append(format_line(row, content, game.get_rank_label(row), second))
    if game.has_goal_edges:
        edge = f'<td width="{game.columns * size}" height="{edge_width}" bgcolor="{first}"></td>'
        lines = [format_line(0, edge), *lines, format_line(last_row, edge)]
    if is_labeled:
        files = "".join(_format_coordinate(label, size) for label in get_column_labels(game))
        row, index = (0, 0) if game.ranks_from_top else (last_row, len(lines))
        lines.insert(index, format_line(row, files))
    return f"<table {_TABLE_STYLE}>{''.join(lines)}</table>"


def _format_coordinate(text: str, width: int) -> str:
    font = f'<font point-size="{_COORDINATE_FONT_SIZE}" color="{MUTED_COLOR}">'
    return f'<td width="{width}">{f"{font}{escape_label(text)}</font>" if text else ""}</td>'


def _format_cell(cell: Cell, size: int, border_color: str) -> str:
    text, foreground, background = cell
    font = f'<font point-size="{min(size - 4, 12)}" color="{format_color(foreground)}">'
    return (
        f'<td width="{size}" height="{size}" fixedsize="true" border="1" '
        f'color="{border_color}" bgcolor="{format_color(background)}">'
        f"{font}<b>{escape_label(text) or ' '}</b></font></td>"
    )
