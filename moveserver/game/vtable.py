"""The function table (vtable) through which compiled code calls a game's rules."""

from collections.abc import Callable
from typing import Final

from moveserver.game.base import OVER
from moveserver.native import Bytes, Int32s, Int64s, Struct, native

CELLS_PADDING: Final = 7
"""The `cells` rule may write this many bytes past the last cell."""

MAX_PRIORITY: Final = 1 << 19
"""The maximum magnitude of a value of the `priority` rule."""

SINGLE_REPLY: Final = -1
"""The `tactical_moves` rule returns this after writing the only legal move, tactical or not."""


class State(Struct):
    """The base of every compiled state."""

    turn: int
    """FIRST, SECOND or CHANCE, plus OVER. `turn & 1` is the side that scores are for."""


class Facts(Struct):
    """The result of `study`, an interior node recognizer. It starts with no bounds, and no key."""

    lower: int
    upper: int
    """Bounds on the result of best play, for the mover, on the scale of `scores`."""
    key: int
    """A hash that equivalent positions share. Left at 0, it keeps the position out of the table."""
    target: int
    """Input: the beta of the null-window test. Bounds that decide the test are sufficient."""
    guess: int
    """The position's move ordering score for its mover, in units of `priority`."""
    salt: int
    """Input: a seed for the hashes, so that a verification does not repeat a collision."""
    check: int
    """A second hash, independent of `key`. Its low 16 bits extend the key in the table."""


class RulesVTable(Struct):
    """Each function takes the setup and a state first. `CompiledRules` describes them."""

    setup: Int64s
    state_word_count: int
    max_moves: int
    moves: Callable[[Int64s, Int64s, Int32s], int]
    play: Callable[[Int64s, Int64s, int, Int64s], int]
    result: Callable[[Int64s, Int64s], int]
    key: Callable[[Int64s, Int64s], int]
    weight: Callable[[Int64s, Int64s, int], int]
    cells: Callable[[Int64s, Int64s, Bytes], None]
    priority: Callable[[Int64s, Int64s, int], int]
    is_progress: Callable[[Int64s, Int64s, int], int]
    is_tactical: Callable[[Int64s, Int64s, int], int]
    tactical_moves: Callable[[Int64s, Int64s, Int32s], int]
    forced_moves: Callable[[Int64s, Int64s, Int32s], int]
    study: Callable[[Int64s, Int64s, Facts], None]
    candidates: Callable[[Int64s, Int64s, Int32s, Int32s], int]
    estimate: Callable[[Int64s, Int64s], int]
    deferral_flag: int
    pass_code: int
    """If the flag is not 0, `play` skips its test for a legal move when a move has that flag.
    `moves` then lists only `pass_code` for a child that has none."""
    has_identity_key: int
    """`key` tells all states of one turn apart. Otherwise equivalent states may share a key."""


@native
def get_turn(state: Int64s) -> int:
    """Return `State.turn`: for a nonterminal state, FIRST, SECOND or CHANCE."""
    return state[0]


@native
def get_side(state: Int64s) -> int:
    """Return the player that the state's scores are for."""
    return get_turn(state) & 1


@native
def is_terminal(state: Int64s) -> bool:
    return get_turn(state) & OVER != 0


@native
def is_same_side(state: Int64s, other: Int64s) -> bool:
    return get_side(state) == get_side(other)


@native
def list_tactical_moves(rules: RulesVTable, state: Int64s, out: Int32s) -> int:
    """Call `tactical_moves`, or derive it from `is_tactical`. With neither, no move is tactical."""
    if bool(rules.tactical_moves):
        return rules.tactical_moves(rules.setup, state, out)
    move_count = rules.moves(rules.setup, state, out)
    if move_count == 1:
        return SINGLE_REPLY
    count = 0
    for index in range(move_count if bool(rules.is_tactical) else 0):
        out[count] = move = out[index]
        count += rules.is_tactical(rules.setup, state, move) != 0
    return count


@native
def list_forced_moves(rules: RulesVTable, state: Int64s, out: Int32s) -> int:
    """Write the game's `forced_moves`, and return their count, or 0 for no restriction."""
    return rules.forced_moves(rules.setup, state, out) if bool(rules.forced_moves) else 0


@native
def list_viable_moves(rules: RulesVTable, state: Int64s, out: Int32s) -> int:
    """Write the game's `forced_moves` if it has any, or else all moves, and return their count."""
    return list_forced_moves(rules, state, out) or rules.moves(rules.setup, state, out)


@native
def expand_move(rules: RulesVTable, state: Int64s, move: int, child: Int64s, out: Int32s) -> int:
    """Write `child` and its moves, and return their count, which is 0 if it is terminal."""
    rules.play(rules.setup, state, move | rules.deferral_flag, child)
    if is_terminal(child):
        return 0
    count = rules.moves(rules.setup, child, out)
    if rules.deferral_flag and out[0] == rules.pass_code:
        rules.play(rules.setup, state, move, child)
        return 0 if is_terminal(child) else count
    return count
