"""Decide the outcome of a disjunctive sum from its components' outcomes and atomic weights.

Each component's data is packed into one word of counters, so one addition updates them all.
"""

from typing import Final

from moveserver.compiled import native

_BITS: Final = 10
_MASK: Final = (1 << _BITS) - 1
_BIAS: Final = 1 << _BITS - 1

# Each counter's shift. The first two bound the atomic weight, and may be negative.
_LOWER, _UPPER, _INEXACT, _MOVER_WINS, _OPPONENT_WINS, _UNKNOWN = range(0, 6 * _BITS, _BITS)

UNKNOWN: Final = 1 << _UNKNOWN
"""The counters of a component that is too large for the table."""


def pack_counters(lower: int, upper: int, mover_wins: bool, opponent_wins: bool) -> int:
    """`lower` and `upper` bound the atomic weight. The flags say who wins by moving first."""
    weight_counters = (lower << _LOWER) + (upper << _UPPER) + ((lower < upper) << _INEXACT)
    opponent_count = (1 if mover_wins else 2) * opponent_wins
    return weight_counters + (mover_wins << _MOVER_WINS) + (opponent_count << _OPPONENT_WINS)


@native
def get_outcome(counters: int) -> int:
    """Return 1 if the mover wins the sum, -1 if the mover loses it, and 0 if that is undecided."""
    counters += (_BIAS << _LOWER) + (_BIAS << _UPPER)
    if counters >= UNKNOWN:
        return 0
    lower, upper = (counters >> _LOWER & _MASK) - _BIAS, (counters >> _UPPER & _MASK) - _BIAS
    if upper <= -2 or counters >> _MOVER_WINS & _MASK == 0:  # the first is the two-ahead rule
        return -1
    # The mover gets the upper bound of one inexact weight, whose range is at least the mean range.
    inexact_count = max(1, counters >> _INEXACT & _MASK)
    return int(lower * inexact_count + upper - lower > 0 or counters >> _OPPONENT_WINS & _MASK <= 1)
