"""The order of a round robin's games, which keeps few submissions' processes running."""

from collections.abc import Iterator
from itertools import combinations

from moveserver.referee.results import Pairing

_PROCESS_BUDGET = 12
"""The submissions' processes of all local jobs. Each takes about 120 MB."""
_RESERVED_PROCESSES = 2
"""For a block's current opponent and its last, so that eviction never picks one of the block."""


def get_process_capacity(job_count: int) -> int:
    """Return how many isolated players each job keeps running."""
    return max(_RESERVED_PROCESSES + 1, _PROCESS_BUDGET // job_count)


def generate_schedule(
    player_count: int, round_count: int, process_capacity: int
) -> Iterator[Pairing]:
    """Yield the two games of a pair consecutively.

    With a `process_capacity` of 0, go round by round. Otherwise a block of players finishes its
    games against one opponent at a time, so that restarts do not grow with `round_count`.
    """
    block_size = process_capacity - _RESERVED_PROCESSES if process_capacity else player_count
    for start in range(0, player_count, block_size):
        block = range(start, min(player_count, start + block_size))
        groups = [list(combinations(block, 2))]
        groups += [[(i, other) for i in block] for other in range(block.stop, player_count)]
        for matchups in filter(None, groups):
            for round_index in range(round_count):
                for first, second in matchups:
                    yield Pairing(round_index, first, second)
                    yield Pairing(round_index, second, first)
