"""The 48-bit scores that compiled code compares, and their conversion to the public scale.

Below the mate range, a score is on one of two scales. On the integer scale it is the value itself.
On the real scale it is a float64 without its low 16 bits, in sign-magnitude form: negation and
ordering are then those of integers, so null windows and the transposition table work unchanged.
"""

import math
from typing import Final, NamedTuple, Self

from moveserver.evaluation.evaluator import decompress_value
from moveserver.game.base import AnyGame, Scoring
from moveserver.game.scores import CHANCE_WIN, MAX_EVAL, PROVEN, SOLO_TERMINAL_SCORE, WIN
from moveserver.native import bits_to_float, float_to_bits, native

MATE_OFFSET: Final = (1 << 47) - (1 << 31)
"""The difference between an internal mate score and the public one."""
MATE: Final = WIN + MATE_OFFSET
"""A win in n plies scores `MATE - n`."""
MATE_BOUND: Final = PROVEN + MATE_OFFSET
"""A win at an unknown distance, and the start of the mate range."""
INFINITY: Final = MATE + 1

# Terminal scoring: a mate score, ±`terminal_value`, the margin with its points, or a solo loss.
BY_DISTANCE, BY_SIGN, BY_MARGIN, AS_LOSS = range(4)

_DROPPED_BITS: Final = 16
_TERMINAL_GROWTH: Final = 16


@native
def encode_real(value: float) -> int:
    magnitude = float_to_bits(abs(value)) >> _DROPPED_BITS
    return -magnitude if value < 0 else magnitude


@native
def decode_real(score: int) -> float:
    magnitude = bits_to_float(abs(score) << _DROPPED_BITS)
    return -magnitude if score < 0 else magnitude


@native
def adjust_mate_score(score: int, plies: int) -> int:
    """Add `plies` to the distance of a mate score, and return any other score unchanged."""
    if score > MATE_BOUND:
        return score - plies
    return score + plies if score < -MATE_BOUND else score


@native
def decode_mate_score(score: int) -> int:
    """Return a mate score on the public scale, and any other score unchanged."""
    if abs(score) < MATE_BOUND:
        return score
    return score - MATE_OFFSET if score > 0 else score + MATE_OFFSET


class Scale(NamedTuple):
    """A search starts on the integer scale, and widens it when a heuristic value does not fit."""

    terminal_scoring: int = BY_DISTANCE
    terminal_value: float = 0
    """With BY_SIGN or AS_LOSS: the magnitude of a finished game's value."""
    is_real: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        """The open interval of heuristic values that rank between a loss and a win."""
        limit = self.terminal_value or math.inf
        return -limit, limit if self.terminal_scoring == BY_SIGN else math.inf

    @property
    def accumulates_points(self) -> bool:
        """Real scores cannot be added as integers, so points are summed from the root instead.
        The sum is added at the leaves, and is part of the hash key."""
        return self.is_real and self.terminal_scoring == BY_MARGIN

    def widen(self, value: float, is_real: bool) -> Self:
        """Return the narrowest scale that holds `value` and all that this one holds."""
        scale = self._replace(is_real=self.is_real or is_real)
        while not scale.bounds[0] < value < scale.bounds[1]:
            scale = scale._replace(terminal_value=float(_TERMINAL_GROWTH * scale.terminal_value))
        return scale

    def encode(self, value: float) -> int:
        return encode_real(value) if self.is_real else int(value)

    def decode(self, score: int) -> float:
        """Return a public mate score as an int. No other value is an int of that magnitude."""
        if abs(score) >= MATE_BOUND:
            return decode_mate_score(score)
        value = decompress_value(decode_real(score)) if self.is_real else float(score)
        return int(value) if abs(value) < PROVEN and value.is_integer() else value


INTEGER_SCALE: Final = Scale()


def get_initial_scale(game: AnyGame, future_points: bool) -> Scale:
    if game.scoring is Scoring.WIN_LOSS:
        return Scale(BY_SIGN, CHANCE_WIN) if game.has_chance else Scale(BY_DISTANCE)
    is_loss = game.scoring is Scoring.SOLO and not future_points
    return Scale(AS_LOSS, -SOLO_TERMINAL_SCORE) if is_loss else Scale(BY_MARGIN)


def round_score(value: float) -> int:
    """Round and clamp a real value to the public range of heuristic scores."""
    return round(min(max(value, -MAX_EVAL), MAX_EVAL))
