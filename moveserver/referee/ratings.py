"""Elo and SPRT on the pentanomial model: two games from one opening are correlated."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist, fmean
from typing import NamedTuple

_PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
_TAIL_PROBABILITY = 0.025
_BISECTION_STEPS = 40
INTERVAL_QUANTILE = NormalDist().inv_cdf(1 - _TAIL_PROBABILITY)


def compute_expected_score(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


def compute_elo(score: float) -> float:
    if not 0 < score < 1:
        return math.inf if score >= 1 else -math.inf
    return 400 * math.log10(score / (1 - score))


class Elo(NamedTuple):
    """An estimate, with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:+z.0f} [{self.low:+z.0f}, {self.high:+z.0f}]"


@dataclass
class MatchStats:
    """One player's results in complete game pairs."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    pair_counts: list[int] = field(default_factory=lambda: [0] * len(_PAIR_SCORES))
    """The pentanomial counts: the pairs that scored 0, ½, 1, 1½ and 2 points."""
    repeat_count: int = 0
    """The pairs with a game that repeats an earlier one move for move. They are no new samples."""

    def add_pair(self, *scores: float, is_repeat: bool = False) -> None:
        self.repeat_count += is_repeat
        self.wins += scores.count(1)
        self.draws += scores.count(0.5)
        self.losses += scores.count(0)
        self.pair_counts[int(2 * sum(scores))] += 1

    @property
    def games(self) -> int:
        return 2 * sum(self.pair_counts)

    @property
    def score(self) -> float:
        """The mean score, from 0 to 1."""
        return fmean(_PAIR_SCORES, self.pair_counts) if self.games else 0.5

    @property
    def sample_count(self) -> int:
        return sum(self.pair_counts) - self.repeat_count

    @property
    def pair_variance(self) -> float:
        mean = self.score
        return fmean([(score - mean) ** 2 for score in _PAIR_SCORES], self.pair_counts)

    @property
    def elo(self) -> Elo:
        if not (pair_count := self.sample_count):
            return Elo(0.0, -math.inf, math.inf)
        mean = self.score
        error = INTERVAL_QUANTILE * math.sqrt(self.pair_variance / pair_count)
        # Few or identical pairs understate the variance, so widen the interval by the
        # Clopper-Pearson bound on the probability of an unobserved outcome.
        bound = 1 - _TAIL_PROBABILITY ** (1 / pair_count)
        low, high = mean - max(error, bound * mean), mean + max(error, bound * (1 - mean))
        return Elo(compute_elo(mean), compute_elo(low), compute_elo(high))

    def __str__(self) -> str:
        return f"+{self.wins} ={self.draws} -{self.losses}, {self.score:.1%}, Elo {self.elo}"


@dataclass(frozen=True)
class Sprt:
    """A generalized sequential probability ratio test (GSPRT) of two logistic Elo differences."""

    elo0: float
    elo1: float
    error_rate: float = 0.05

    @property
    def bound(self) -> float:
        return math.log((1 - self.error_rate) / self.error_rate)

    def compute_llr(self, stats: MatchStats) -> float:
        llr = _compute_log_likelihood(stats, self.elo1) - _compute_log_likelihood(stats, self.elo0)
        return llr * stats.sample_count / max(1, sum(stats.pair_counts))

    def get_accepted_elo(self, stats: MatchStats) -> float | None:
        """Return `elo0` or `elo1`, or None while the log-likelihood ratio is within its bounds."""
        if abs(llr := self.compute_llr(stats)) < self.bound:
            return None
        return self.elo1 if llr > 0 else self.elo0


def _compute_log_likelihood(stats: MatchStats, elo: float) -> float:
    """Maximize, up to a constant, over the pentanomial distributions whose mean `elo` predicts.

    The maximum is at frequency / (1 + λ × (score − mean)). Bisection finds the Lagrange multiplier.
    """
    mean = compute_expected_score(elo)
    samples = [(n, score - mean) for n, score in zip(stats.pair_counts, _PAIR_SCORES, strict=True)]
    low, high = -1 / (1 - mean), 1 / mean
    for _ in range(_BISECTION_STEPS):
        multiplier = (low + high) / 2
        derivative = sum([n * delta / (1 + multiplier * delta) for n, delta in samples if n])
        low, high = (multiplier, high) if derivative > 0 else (low, multiplier)
    return -sum([n * math.log1p(multiplier * delta) for n, delta in samples if n])
