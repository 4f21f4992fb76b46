"""The learning curve: statistics for each interval of a training run."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from moveserver.game.patterns import validate_range

CURVE_HEADER = f"{'seconds':>8} {'CPU':>8} {'games':>12} {'mean error':>11}"
_MAX_COUNTER = 1e18


class Progress(NamedTuple):
    """Cumulative counters. The field names are keys of the file format."""

    seconds: float = 0
    cpu_seconds: float = 0
    games: int = 0
    whole_games: int = 0
    result_sum: float = 0
    updates: int = 0
    error_sum: float = 0
    score: float | None = None
    """In a two-player game, the score from 0 to 1 of the latest validation games."""
    elo: float | None = None
    """Over the untrained model, from the validation games against earlier models."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        progress = cls(**stored)
        for name, value in stored.items():
            minimum = -_MAX_COUNTER if name in ("result_sum", "elo") else 0
            if value is not None or name not in ("score", "elo"):
                validate_range(name, value, minimum, _MAX_COUNTER)
        return progress

    def to_json(self) -> dict[str, Any]:
        return {
            name: value for name, value in self._asdict().items() if (name, value) != ("elo", None)
        }

    def add_counts(self, **counts: Any) -> Self:
        return self._replace(**{name: getattr(self, name) + n for name, n in counts.items()})


class CurvePoint(NamedTuple):
    seconds: float
    cpu_seconds: float
    games: int
    mean_absolute_td_error: float
    strength: float
    """The Elo, or in a solo game the mean score."""

    @classmethod
    def from_interval(cls, start: Progress, end: Progress) -> Self:
        error = (end.error_sum - start.error_sum) / max(1, end.updates - start.updates)
        mean = (end.result_sum - start.result_sum) / max(1, end.whole_games - start.whole_games)
        strength = mean if end.score is None else end.elo or 0
        return cls(end.seconds, end.cpu_seconds, end.games, error, strength)

    def __str__(self) -> str:
        return "{:8.1f} {:8.1f} {:12,} {:11,.3f} {:12,.1f}".format(*self)


def render_curve(curve: Sequence[CurvePoint], metric: str, file_format: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), dpi=150, layout="constrained")
    axes = figure.add_subplot(xlabel="games")
    axes.plot([point.games for point in curve], [point.strength for point in curve], marker="o")
    axes.set_ylabel(metric, parse_math=False)
    axes.grid(alpha=0.3)
    figure.savefig(buffer := io.BytesIO(), format=file_format)
    return buffer.getvalue()
