"""The one parser of boards, FENs, sides and settings, and the formats that it reads back.

docs/notation.md is the reference of the accepted forms.
"""

from moveserver.game.notation.alphabet import parse_rows
from moveserver.game.notation.board import format_assignment_board, parse_board_text
from moveserver.game.notation.fen import (
    format_board_fields,
    format_fen,
    format_rows,
    format_state,
    has_custom_formatter,
    has_custom_parser,
    has_drops,
    has_fen,
    parse_fen,
)
from moveserver.game.notation.names import look_up_name, parse_settings, parse_side

__all__ = [
    "format_assignment_board",
    "format_board_fields",
    "format_fen",
    "format_rows",
    "format_state",
    "has_custom_formatter",
    "has_custom_parser",
    "has_drops",
    "has_fen",
    "look_up_name",
    "parse_board_text",
    "parse_fen",
    "parse_rows",
    "parse_settings",
    "parse_side",
]
