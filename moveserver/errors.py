"""The exception for invalid input, and helpers for its messages."""

from collections.abc import Iterable
from contextlib import suppress

_MAX_QUOTE_LENGTH = 60


class MoveserverError(Exception):
    """An invalid or unsatisfiable request. The message is one line, and names the cause."""


def quote(text: object) -> str:
    """Escape and truncate a user's text for an error message."""
    text = str(text)
    return repr(text if len(text) <= _MAX_QUOTE_LENGTH else text[:_MAX_QUOTE_LENGTH] + "...")


def escape_text(text: str) -> str:
    """Replace each unprintable character, such as ESC or a newline, with its escape sequence."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def create_unknown_name_error(kind: str, name: str, valid: Iterable[str]) -> MoveserverError:
    hint = f"choose from: {choices}" if (choices := " ".join(valid)) else "there are none"
    return MoveserverError(f"unknown {kind} {quote(name)}; {hint}")


def whole_number(name: str, text: object, lowest: int, highest: int) -> int:
    """Parse `text` as an integer from `lowest` to `highest`, for the parameter `name`."""
    with suppress(ValueError):
        if lowest <= (number := int(str(text))) <= highest:
            return number
    raise MoveserverError(
        f"{name} must be a whole number from {lowest} to {highest}, not {quote(text)}"
    )
