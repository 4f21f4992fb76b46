"""The history rules in compiled code: repetition and lack of progress, along a path of states.

Each state of a path is followed in memory by a word of its owner's, and then by a path record.
"""

from collections.abc import Callable
from typing import Final

from moveserver.game.base import OVER
from moveserver.game.vtable import RulesVTable, get_turn, is_terminal
from moveserver.native import Int64s, Struct, mix, native, subroutine

UNTRACKED, EXACT, TWOFOLD = range(3)
"""The modes. TWOFOLD also draws a state that recurs after the root, as that cycle can repeat."""

KEY, INDEX, CLOCK, CONTEXT, ORIGIN, RESULT = range(6)
"""The words of a path record.

KEY identifies the state, and INDEX is its index in `PathTracker.keys`. CLOCK counts the plies
since the last progress move. CONTEXT hashes the earlier states on which the state's scores may
depend: all since that move, or in TWOFOLD mode only those that the root's CONTEXT stands for.
ORIGIN is the lowest INDEX on which the adjudicated RESULT depends, or -1 for the clock. In TWOFOLD
mode it is NO_ORIGIN if the CONTEXT alone decides the result.
"""
TRAILER_WORDS: Final = 7

NO_ORIGIN: Final = 1 << 40
_NOT_ADJUDICATED: Final = NO_ORIGIN + 1
_TURN_SALT: Final = 0x2545_F491_4F6C_DD1D


class PathTracker(Struct):
    mode: int
    repetition_limit: int
    no_progress_limit: int
    """A limit of 0 is none."""
    get_repetition_result: Callable[[Int64s], int]
    """If it is not set, the result is 0."""
    keys: Int64s
    """The game's history, the root at `root_index`, and the ancestors of the last state made."""
    root_index: int


TrackMove = Callable[[PathTracker, RulesVTable, Int64s, int, Int64s], None]
"""`track_move` is called by pointer, so that only a game with history rules waits for its code."""


@native
def write_root_record(record: Int64s, key: int, index: int, context: int) -> None:
    """`index` states precede the root, all of them after the last progress move."""
    record[KEY], record[INDEX], record[CLOCK], record[CONTEXT] = key, index, index, context
    record[ORIGIN] = _NOT_ADJUDICATED


@native
def get_record(rules: RulesVTable, state: Int64s) -> Int64s:
    return state + (rules.state_word_count + 1)


@native
def compute_identity(rules: RulesVTable, state: Int64s) -> int:
    """Return a hash that, unlike a game's `key`, only equal states share."""
    key = _TURN_SALT * (2 * get_turn(state) + 1)
    if rules.has_identity_key:
        return mix(key ^ rules.key(rules.setup, state))
    for index in range(1, rules.state_word_count):
        key = mix(key ^ state[index])
    return key


@subroutine
def track_move(
    tracker: PathTracker, rules: RulesVTable, state: Int64s, move: int, child: Int64s
) -> None:
    """Write the record of `child`, and make it terminal if a history rule ends the game.

    The last move that was tracked at each lower index must be that of an ancestor.
    """
    parent, record = get_record(rules, state), get_record(rules, child)
    record[ORIGIN] = _NOT_ADJUDICATED
    if is_terminal(child):
        return
    index, keys, key = parent[INDEX] + 1, tracker.keys, compute_identity(rules, child)
    keys[index - 1], record[KEY], record[INDEX] = parent[KEY], key, index
    if bool(rules.is_progress) and rules.is_progress(rules.setup, state, move):
        record[CLOCK] = record[CONTEXT] = 0
        return
    is_exact = tracker.mode == EXACT
    record[CLOCK] = clock = parent[CLOCK] + 1
    term = parent[KEY] if tracker.repetition_limit else _TURN_SALT
    record[CONTEXT] = parent[CONTEXT] + (term if is_exact else 0)

    count, first_index, last_index = 1, index - clock, -1
    for earlier in range(first_index, index if tracker.repetition_limit else 0):
        count += keys[earlier] == key
    if count > 1:
        last_index = index - 1
        while keys[last_index] != key:
            last_index -= 1
        while keys[first_index] != key:
            first_index += 1
    if count == tracker.repetition_limit and (is_exact or last_index <= tracker.root_index):
        result = tracker.get_repetition_result(child) if bool(tracker.get_repetition_result) else 0
        record[ORIGIN], record[RESULT] = first_index if is_exact else NO_ORIGIN, result
    elif not is_exact and last_index >= tracker.root_index:
        record[ORIGIN], record[RESULT] = last_index, 0
    elif clock == tracker.no_progress_limit:
        record[ORIGIN], record[RESULT] = -1, 0
    else:
        return
    child[0] += OVER


@native
def is_adjudicated(tracker: PathTracker, rules: RulesVTable, state: Int64s) -> bool:
    return tracker.mode != UNTRACKED and get_record(rules, state)[ORIGIN] != _NOT_ADJUDICATED


@native
def get_result(tracker: PathTracker, rules: RulesVTable, state: Int64s) -> int:
    """Return the result of a terminal state, whichever rule has ended the game."""
    if is_adjudicated(tracker, rules, state):
        return get_record(rules, state)[RESULT]
    return rules.result(rules.setup, state)
