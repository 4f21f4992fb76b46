"""Detect names in an array game's class that would silently have no effect, or the wrong one."""

from difflib import get_close_matches
from types import FunctionType
from typing import Any

from moveserver.game.errors import ContractError

RENAMED_RULES = {
    "repetition_result": "get_repetition_result",
    "is_progress": "is_progress_move",
    "is_tactical": "is_tactical_move",
}
"""Methods of `Game`, and those of a board and a player that an array game defines instead."""

_MISSPELLING_RATIO = 0.9
_RESERVED_NAMES = "start turn moves play result is_over points weight board cells view".split()  # noqa: SIM905


def check_names(game: Any, base: type) -> None:
    """`base` is the class whose methods, and `evaluate`, the game may define."""
    cls, defined = type(game), game.defined_methods
    for name in (*_RESERVED_NAMES, *RENAMED_RULES):
        if name in defined or name in vars(game):
            suffix = f" to {RENAMED_RULES[name]}" if name in RENAMED_RULES else ""
            message = f"ArrayGame uses the name `{name}` itself; rename it{suffix}"
            raise ContractError(message, vars(cls).get(name, cls))
    members = {name: getattr(cls, name) for name in defined}
    methods = {name: each for name, each in members.items() if isinstance(each, FunctionType)}
    called = {name for method in methods.values() for name in method.__code__.co_names}
    missing = {*vars(base), "evaluate"} - defined
    for name in sorted(methods.keys() - called - {*dir(base), "evaluate"}):
        if matches := get_close_matches(name, missing, 1, _MISSPELLING_RATIO):
            raise ContractError(f"nothing calls {name}; did you mean {matches[0]}?", methods[name])
