"""Textbook minimax and alpha-beta (Knuth and Moore, 1975): natural move order, and no table.

Values are for the player at the root, and chance is that player's adversary.
"""

from collections.abc import Callable
from functools import cache
from typing import Final

from moveserver.game.base import OVER
from moveserver.game.binding.base import Binding
from moveserver.game.path import is_adjudicated
from moveserver.game.vtable import get_turn, is_same_side, is_terminal
from moveserver.native import Int64s, Struct, compile_entry_point, copy_words, native, subroutine
from moveserver.search.context import SearchContext
from moveserver.search.events import CUTOFF, ENTER, LEAVE
from moveserver.search.iterative_deepening import RootSearch, run_iterative_deepening
from moveserver.search.limits import Limits
from moveserver.search.result import Result
from moveserver.search.scale import INFINITY
from moveserver.search.worker import (
    WorkerState,
    clear_pv,
    evaluate_leaf,
    generate_moves,
    get_moves,
    get_state,
    get_terminal_score,
    make_move,
    poll_stop,
    update_pv,
    watch_node,
)

# A node is cut off when alpha - beta reaches its threshold.
CUTOFF_ON_EQUALITY: Final = 0
CUTOFF_PAST_BOUND: Final = 1
NO_CUTOFFS: Final = 4 * INFINITY

EVENT_FIELD_COUNT: Final = 7
"""A record is the fields of an `Event` before its state, then the state's words."""


class TraceState(Struct):
    cutoff_threshold: int
    event_mask: int
    events: Int64s
    event_count: int
    capacity: int
    flush: Callable[[], int]
    """Called when `events` is full."""


def search_alphabeta(context: SearchContext) -> Result:
    return run_iterative_deepening(context, load_root_search(CUTOFF_ON_EQUALITY))


def search_minimax(context: SearchContext) -> Result:
    return run_iterative_deepening(context, load_root_search(NO_CUTOFFS))


def prepare(_binding: Binding, _limits: Limits) -> None:
    load_root_search(CUTOFF_ON_EQUALITY)


@cache
def load_root_search(cutoff_threshold: int) -> RootSearch:
    return create_traced_search(TraceState(cutoff_threshold=cutoff_threshold))


def create_traced_search(trace: TraceState) -> RootSearch:
    search = compile_entry_point(_search_root).call
    return RootSearch("alphabeta", lambda worker, *rest: search(worker, trace, *rest), True)


def _search_root(worker: WorkerState, trace: TraceState, depth: int, alpha: int, beta: int) -> int:
    return _search_node(worker, trace, 0, depth, 0, 0, alpha, beta)


@subroutine
def _search_node(
    worker: WorkerState,
    trace: TraceState,
    ply: int,
    depth: int,
    last_move: int,
    points: int,
    alpha: int,
    beta: int,
) -> int:
    """`points` is the root player's net gain on the path to this node."""
    state, root = get_state(worker, ply), get_state(worker, 0)
    sign = 1 if is_same_side(state, root) else -1
    searched = 0
    clear_pv(worker, ply)
    _record_event(worker, trace, (ENTER, ply, last_move, searched, 0, alpha, beta))
    if is_terminal(state):
        value = points + sign * get_terminal_score(worker, state, ply)
    elif depth == 0:
        value = points + sign * evaluate_leaf(worker, state)
    elif poll_stop(worker):
        return 0
    else:
        watch_node(worker, ply, state)
        is_max_node = get_turn(state) == get_turn(root)
        value = -INFINITY if is_max_node else INFINITY
        move_count = generate_moves(worker, ply)
        while searched < move_count:
            move = get_moves(worker, ply)[searched]
            searched += 1
            total = points + sign * make_move(worker, state, move, get_state(worker, ply + 1))
            child_value = _search_node(worker, trace, ply + 1, depth - 1, move, total, alpha, beta)
            if worker.stopped:
                return 0
            if child_value > value if is_max_node else child_value < value:
                value = child_value
                update_pv(worker, ply, move, value)
            if is_max_node:
                alpha = max(alpha, value)
            else:
                beta = min(beta, value)
            if alpha - beta >= trace.cutoff_threshold and searched < move_count:
                _record_event(worker, trace, (CUTOFF, ply, last_move, searched, value, alpha, beta))
                break
    _record_event(worker, trace, (LEAVE, ply, last_move, searched, value, alpha, beta))
    return value


@native
def _record_event(worker: WorkerState, trace: TraceState, fields: tuple[int, ...]) -> None:
    kind, ply = fields[0], fields[1]
    if trace.event_mask & kind:
        word_count = worker.rules.state_word_count
        event = trace.events + trace.event_count * (EVENT_FIELD_COUNT + word_count)
        for index in range(EVENT_FIELD_COUNT):
            event[index] = fields[index]
        state = get_state(worker, ply)
        copy_words(state, event + EVENT_FIELD_COUNT, word_count)
        event[EVENT_FIELD_COUNT] -= OVER * is_adjudicated(worker.tracker, worker.rules, state)
        trace.event_count += 1
        if trace.event_count == trace.capacity:
            trace.flush()
            trace.event_count = 0
