"""The limits and options of one search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from moveserver.errors import MoveserverError, whole_number
from moveserver.game.scores import MAX_DEPTH
from moveserver.options import MAX_MULTIPV

NO_NODE_LIMIT = 1 << 62


@dataclass(frozen=True)
class Clock:
    """The mover's clock, in seconds."""

    remaining: float
    increment: float = 0.0
    moves_to_go: int | None = None
    overhead: float = 0.01
    """The move overhead: the time that each move loses outside the search."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The search limits. The first that is reached ends the search; with none, it takes 1 s."""

    depth: int | None = None
    """Plies. With a depth, the score is exactly that of plain minimax, except in MCTS."""
    mate: int | None = None
    """Find a win that `Line.mate` would count as at most this many moves."""
    nodes: int | None = None
    movetime: float | None = None
    """Seconds."""
    clock: Clock | None = None
    infinite: bool = False
    """Search until stopped, or until the result is exact."""
    solve: bool = False
    """Find the game-theoretic result."""
    fastest: bool = False
    """When solving, also find the distance to a win or a loss."""
    lines: int = 1
    """MultiPV: the number of best moves that get an exact score and a principal variation."""
    ties: bool = False
    """Return a line for every best move instead, in natural order."""
    searchmoves: Sequence[str] = ()
    """Search only these root moves. Illegal ones are skipped."""

    def __post_init__(self) -> None:
        if self.depth is not None:
            whole_number("depth", self.depth, 1, MAX_DEPTH)
        if self.mate is not None:
            whole_number("mate", self.mate, 1, MAX_DEPTH // 2)
        if self.nodes is not None:
            whole_number("nodes", self.nodes, 0, NO_NODE_LIMIT)
        if self.lines != 1:
            whole_number("lines", self.lines, 1, MAX_MULTIPV)
        if self.movetime is not None and math.isnan(self.movetime):
            raise MoveserverError("movetime must be a number, not nan")

    @cached_property
    def fixed_depth(self) -> int | None:
        """The depth that `depth` and `mate` ask for."""
        return min(self.depth or MAX_DEPTH, 2 * self.mate - 1) if self.mate else self.depth

    @cached_property
    def is_timed_play(self) -> bool:
        """Whether only time or nodes end the search, so that it need not be exact."""
        return not (self.fixed_depth or self.solve)
