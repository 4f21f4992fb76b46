"""The result of a search."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from moveserver.game.base import Scoring
from moveserver.game.position import Position
from moveserver.game.scores import PROVEN, WIN

type Outcome = Literal["win", "draw", "loss"]


def get_outcome(score: float) -> Outcome:
    return "win" if score > 0 else "loss" if score < 0 else "draw"


def get_final_score(position: Position, fastest: bool) -> int:
    """Return the score of a finished game, on the scale of the solver's scores."""
    if position.game.scoring is Scoring.WIN_LOSS and not position.game.has_chance:
        return position.mover_margin * (WIN if fastest else PROVEN)
    return position.mover_margin


@dataclass(frozen=True, slots=True)
class Line:
    """A principal variation (PV) with its score."""

    score: int
    """For the player to move. See `plies` for a win or a loss."""
    moves: tuple[str, ...]
    value: float
    """The score before a heuristic's fractional or large value is rounded and clamped."""
    is_proven: bool = False
    """The score is a mate score: a win or a loss, and not a margin of the same size."""

    @property
    def plies(self) -> int | None:
        """The distance to a proven win or loss, if it is known."""
        return WIN - abs(self.score) if self.is_proven and abs(self.score) > PROVEN else None

    @property
    def mate(self) -> int | None:
        """The same distance in moves, and negative for a loss."""
        plies = self.plies
        return None if plies is None else (plies + 1) // 2 * (1 if self.score > 0 else -1)

    @property
    def score_text(self) -> str:
        """The score in UCI's notation: `cp 12` or `mate -3`."""
        return f"cp {self.score}" if self.mate is None else f"mate {self.mate}"

    def drop_distance(self) -> Self:
        """Return this proven line as a win or a loss at an unknown distance."""
        score = PROVEN if self.score > 0 else -PROVEN
        return replace(self, score=score, value=score)


@dataclass(frozen=True, slots=True)
class Result:
    lines: tuple[Line, ...]
    """In descending order of score. There are none when the game is over."""
    depth: int = 0
    nodes: int = 0
    seconds: float = 0.0
    outcome: Outcome | None = None
    """The game-theoretic result, if the solver has finished."""
    progress: str = ""
    """The solver's status, in the reports of a long solve, which have no lines."""
    expected: float | None = None
    """In a game with chance, if the solver has finished: the mean result or margin of best play."""

    @property
    def move(self) -> str | None:
        return self.lines[0].moves[0] if self.lines else None

    @property
    def score(self) -> int | None:
        return self.lines[0].score if self.lines else None
