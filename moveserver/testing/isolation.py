"""Keep a game that mutates its states from corrupting the nodes that other checks share."""

from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from typing import Any

from moveserver.game.base import AnyGame

_STATE_METHODS = (
    "turn", "moves", "play", "result", "is_over", "points", "weight", "board",
    "repetition_result", "is_progress", "is_tactical",
)  # fmt: skip


def isolate_states(game: AnyGame) -> None:
    """Make the methods of this instance work on a copy of their `state` argument. Idempotent."""
    for name in _STATE_METHODS:
        if hasattr(game, name) and name not in vars(game):
            vars(game)[name] = _wrap_with_copy(getattr(game, name))


def _wrap_with_copy(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call_with_copy(state: Any, *arguments: Any) -> Any:
        return method(deepcopy(state), *arguments)

    return call_with_copy
