"""Clobber's interior node recognizer, which treats a position as a disjunctive sum."""

from moveserver.compiled import PROVEN, Bits, Facts, Int32s, Stones, native, popcount
from moveserver_clobber import move_ordering
from moveserver_clobber.components import Board, get_stones, hash_large_component, probe_table
from moveserver_clobber.rules import get_component, get_movable, list_moves
from moveserver_clobber.sums import UNKNOWN, get_outcome
from moveserver_clobber.tables import CLASS_SHIFT, CORE_SHIFT, FIELD_MASK, MAX_STONES, VALUE_SHIFT


@native
def recognize_position(board: Board, state: Stones, facts: Facts) -> None:
    outcome, key, check = simplify_sum(board, state, facts.salt)
    if outcome:
        facts.lower = facts.upper = outcome * PROVEN
    else:
        facts.key, facts.check = key + 1, check


@native
def simplify_sum(board: Board, state: Stones, salt: int) -> tuple[int, int, int]:
    """Rewrite `state` as a simpler sum of equal value. Return its outcome, key and check."""
    mine, stones = state.mine, state.mine | state.theirs
    movable = get_movable(board, mine, state.theirs)
    small = large = movable ^ movable
    counters = small_key = small_check = key = check = seen = 0
    while movable:
        group = get_component(board, movable, stones)
        movable &= ~group
        if popcount(group) > MAX_STONES:
            large |= group
            large_key, large_check = hash_large_component(board, group, mine, salt)
            key, check, counters = key + large_key, check + large_check, counters + UNKNOWN
            continue
        entry, vertices = probe_table(board, group, mine)
        # `seen` is a Bloom filter in which G and -G share a bit. A miss skips the search for -G.
        filter_bit = 1 << (abs(board.keys[entry >> VALUE_SHIFT]) >> 8 & 63)
        toggled, sign = get_stones(group, vertices, entry >> CORE_SHIFT), 1
        if seen & filter_bit and toggled:
            negative, other = _find_equal(board, small, mine, probe_table(board, group, ~mine)[0])
            if other:
                toggled, sign, entry = other, -1, negative
        seen |= filter_bit
        small ^= toggled
        small_key += sign * board.keys[entry >> VALUE_SHIFT]
        small_check += sign * board.checks[entry >> VALUE_SHIFT]
        counters += sign * board.counters[entry >> CLASS_SHIFT & FIELD_MASK]

    if small_key == 0 and small_check & 0xFFFF == 0:
        small, counters = small ^ small, UNKNOWN if large else 0
    state.mine, state.theirs = mine & (small | large), ~mine & (small | large)
    return get_outcome(counters), key + small_key, check + small_check


@native
def _find_equal(board: Board, stones: Bits, mine: Bits, target: int) -> tuple[int, Bits]:
    """Return the entry and the stones of a small component with the value of the entry `target`."""
    while stones:
        group = get_component(board, stones, stones)
        entry = probe_table(board, group, mine)[0]
        if entry >> VALUE_SHIFT == target >> VALUE_SHIFT:
            return entry, group
        stones ^= group
    return 0, stones


@native
def generate_candidates(board: Board, state: Stones, out: Int32s, priorities: Int32s) -> int:
    """Generate all moves in large components, and prune the dominated options of small ones."""
    mine, theirs = state.mine, state.theirs
    required = remaining = mine | theirs
    while remaining:
        group = get_component(board, remaining, remaining)
        remaining ^= group
        if popcount(group) <= MAX_STONES:
            entry, vertices = probe_table(board, group, theirs)
            required ^= group ^ get_stones(group, vertices, entry)
    count = list_moves(board, mine & required, theirs & required, out)
    for index in range(count):
        priorities[index] = 0
    return count


@native
def estimate_proof_size(board: Board, state: Stones) -> float:
    """Estimate the logarithm of the solver's node count. This rewrites `state`."""
    outcome = simplify_sum(board, state, 0)[0]
    return 0.0 if outcome else move_ordering.estimate_log_proof_size(board, state)
