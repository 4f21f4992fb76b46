"""Print positions and messages in the terminal."""

from collections.abc import Sequence

from rich import get_console
from rich.text import Text

from moveserver.console import render_board
from moveserver.errors import escape_text
from moveserver.game.base import Scoring
from moveserver.game.position import Position
from moveserver.ui.history import Ply, get_last_move_squares
from moveserver.ui.winning_line import find_winning_line


def print_position(position: Position, plies: Sequence[Ply]) -> None:
    """Highlight the winning line, or else the last of `plies`."""
    marked = find_winning_line(position) or get_last_move_squares(plies)
    get_console().print("", render_board(position, marked), "", sep="\n")
    if position.game.scoring is Scoring.SOLO and not position.is_over:
        print_line(f"Points: {position.point_difference:,}")


def print_line(text: str, style: str = "") -> None:
    """Neither markup nor a terminal escape in `text` has any effect."""
    get_console().print(Text(escape_text(text), style), soft_wrap=True)
