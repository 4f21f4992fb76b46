"""The layout of a board as lines of text, with its labels, goal edges and square names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from moveserver.game.base import FIRST, SECOND
from moveserver.game.grid import AnyGridGame, Square

_MAX_LINE_WIDTH = 80
_NAME_GRID_GAP = 3


class Span(NamedTuple):
    """A square's text, a part of a side's goal edge, or else a label."""

    text: str
    square: Square | None = None
    goal_side: int | None = None


type Line = list[Span]


def list_square_names(game: AnyGridGame) -> list[list[str]]:
    columns = range(game.columns)
    return [[game.square_name((row, column)) for column in columns] for row in range(game.rows)]


def has_axis_labels(game: AnyGridGame) -> bool:
    """Whether file and rank labels identify a move. Otherwise each square's name is shown."""
    matches = [
        name == game.get_file_label(column) + game.get_rank_label(row)
        for row, names in enumerate(list_square_names(game))
        for column, name in enumerate(names)
        if name
    ]
    return game.has_gravity or (bool(matches) and all(matches))


@dataclass(frozen=True)
class Diagram:
    game: AnyGridGame
    column_labels: Sequence[str]
    cell_width: int
    align: Callable[[str, int], str]
    """Pads a cell's text to a width."""
    rank_template: str
    """Formats a rank label, at a constant width."""

    def create_lines(self, cells: Sequence[Sequence[str]]) -> list[Line]:
        """Lay out `cells`, the text of each square."""
        game, is_labeled = self.game, has_axis_labels(self.game)
        width = self._round_width(self.cell_width)
        last_row = game.rows - 1

        def create_line(row: int, spans: Line, rank: str = "") -> Line:
            return [Span(self._get_indent(row, width) + self.rank_template.format(rank)), *spans]

        lines = [
            create_line(
                row, self._create_row(row, texts, width), game.get_rank_label(row) * is_labeled
            )
            for row, texts in enumerate(cells)
        ]
        if game.has_goal_edges:
            edge = self._pad_line(Span("-" * width * game.columns, goal_side=FIRST))
            lines = [create_line(0, edge), *lines, create_line(last_row, edge)]
        if is_labeled:
            text = "".join(self.align(label, width) for label in self.column_labels)
            row, index = (0, 0) if game.ranks_from_top else (last_row, len(lines))
            lines.insert(index, create_line(row, self._pad_line(Span(text))))
        else:
            self._append_square_names(lines, width)
        if game.has_goal_edges:
            first, second = game.sides
            lines.append([Span(f"Goals: {first} top and bottom, {second} left and right")])
        return lines

    def _create_row(self, row: int, texts: Sequence[str], width: int) -> Line:
        spans = [Span(self.align(text, width), (row, column)) for column, text in enumerate(texts)]
        if not self.game.has_goal_edges:
            return spans
        edge = Span(" \\" if self.game.is_hexagonal else " |", goal_side=SECOND)
        return [edge, *spans, edge]

    def _pad_line(self, span: Span) -> Line:
        """Align `span` with the squares, which follow the left goal edge."""
        return [Span("  " * self.game.has_goal_edges), span]

    def _append_square_names(self, lines: list[Line], cell_width: int) -> None:
        """Add a grid of the names beside the board or, if it has one row or is wide, below it."""
        names = list_square_names(self.game)
        if not (length := max(len(name) for row in names for name in row)):
            return
        width = max(cell_width, self._round_width(length + 1))
        texts = [
            self._get_indent(index, width) + "".join(self.align(name, width) for name in row)
            for index, row in enumerate(names)
        ]
        first_row_index = int(self.game.has_goal_edges)
        board_width = sum(len(span.text) for span in lines[first_row_index])
        if len(texts) > 1 and board_width + _NAME_GRID_GAP + len(texts[-1]) <= _MAX_LINE_WIDTH:
            for index, (line, text) in enumerate(zip(lines[first_row_index:], texts, strict=False)):
                indent = len(self._get_indent(index, cell_width))
                line.append(Span(" " * _NAME_GRID_GAP + text[indent:]))
        else:
            margin = Span(self.rank_template.format(""))
            lines += [[margin, *self._pad_line(Span(text))] for text in texts]

    def _round_width(self, width: int) -> int:
        """Each row of hexagons is shifted by half a cell, which requires an even width."""
        return width + width % 2 * self.game.is_hexagonal

    def _get_indent(self, row: int, cell_width: int) -> str:
        return " " * (row * cell_width // 2 * self.game.is_hexagonal)
