"""An array game's variables as the last words of a FEN: `name=1,2,3`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from moveserver.errors import MoveserverError, create_unknown_name_error, quote
from moveserver.game.array.layout import Board


def format_variables(names: Iterable[str], board: Board, implied: Board) -> list[str]:
    """Return a field for each variable of `board` that differs from that of `implied`."""
    values = {name: np.ravel(getattr(board, name)).astype(int) for name in names}
    changed = [name for name in values if (values[name] != np.ravel(getattr(implied, name))).any()]
    return [f"{name}={','.join(map(str, values[name]))}" for name in changed]


def parse_variables(variables: Mapping[str, Any], fields: Iterable[str], board: Board) -> None:
    """Set attributes of `board`. The initial values in `variables` give their shapes and dtypes."""
    for name, _, text in (field.partition("=") for field in fields):
        if name not in variables:
            raise create_unknown_name_error("variable", name, variables)
        initial = np.asarray(variables[name])
        try:
            values = np.array([*map(int, text.split(","))], initial.dtype).reshape(initial.shape)
        except ValueError, OverflowError:
            expected = f"{initial.size} values of type {initial.dtype}, joined by commas"
            raise MoveserverError(f"{name} takes {expected}, not {quote(text)}") from None
        setattr(board, name, values if initial.shape else int(values))
