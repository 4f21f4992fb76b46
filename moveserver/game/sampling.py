"""Random numbers and chance moves in compiled code. A generator is a pointer to one word."""

from typing import Final

from moveserver.game.vtable import RulesVTable
from moveserver.native import Int32s, Int64s, mix, native

_MANTISSA_BITS: Final = 53


@native
def sample_uniform(generator: Int64s) -> float:
    """Return a number in [0, 1) from a counter-based generator."""
    generator[0] += 1
    return (mix(generator[0]) & ((1 << _MANTISSA_BITS) - 1)) / (1 << _MANTISSA_BITS)


@native
def sample_chance_move(
    rules: RulesVTable, state: Int64s, moves: Int32s, count: int, generator: Int64s
) -> int:
    """Return an index of `moves`, by weighted reservoir sampling with jumps."""
    if not bool(rules.weight):
        return int(sample_uniform(generator) * count)
    sampled_index, weight_sum, threshold = 0, 0, 0.0
    for index in range(count):
        weight_sum += rules.weight(rules.setup, state, moves[index])
        if weight_sum > threshold:
            sampled_index, threshold = index, weight_sum / (1 - sample_uniform(generator))
    return sampled_index
