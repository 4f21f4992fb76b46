"""Options, input and output for subcommands, built in or from a plugin."""

from moveserver.console.board_file import BoardFile, is_stdin_piped
from moveserver.console.board_rendering import format_board, render_board
from moveserver.console.options import (
    add_depth_options,
    create_limits,
    game_arguments,
    limit_options,
    open_engine,
)
from moveserver.console.outputs import OutputFile, check_outputs, print_progress
from moveserver.console.positions import PositionArguments, position_options
from moveserver.console.progress import require_extra, show_progress_bar
from moveserver.files import replace_file
from moveserver.game.notation import format_assignment_board, parse_board_text
from moveserver.game.notation.source import TextLine
from moveserver.game.position_list import Opening
from moveserver.search.events import Event

__all__ = [
    "BoardFile",
    "Event",
    "Opening",
    "OutputFile",
    "PositionArguments",
    "TextLine",
    "add_depth_options",
    "check_outputs",
    "create_limits",
    "format_assignment_board",
    "format_board",
    "game_arguments",
    "is_stdin_piped",
    "limit_options",
    "open_engine",
    "parse_board_text",
    "position_options",
    "print_progress",
    "render_board",
    "replace_file",
    "require_extra",
    "show_progress_bar",
]
