"""The events of a traced alpha-beta search."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

# The kinds of event, as bit flags.
ENTER: Final = 1
CUTOFF: Final = 2
LEAVE: Final = 4


class Event(NamedTuple):
    """Values and bounds are for the player at the root.

    An int of magnitude `PROVEN` or more is a mate score or an infinite bound, and outranks a float.
    """

    kind: int
    ply: int
    move: Any
    """The move that led to the node. It is undefined at the root."""
    searched: int
    """The number of the node's moves that have been searched."""
    value: float
    alpha: float
    beta: float
    state: Any


type Listener = Callable[[list[Event]], None]
