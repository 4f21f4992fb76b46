"""Stream the events of a textbook alpha-beta search to a listener."""

from functools import lru_cache

import numpy as np

from moveserver.game.errors import calls_client
from moveserver.search.algorithms import alphabeta
from moveserver.search.algorithms.alphabeta import EVENT_FIELD_COUNT
from moveserver.search.context import SearchContext
from moveserver.search.events import CUTOFF, ENTER, LEAVE, Event, Listener
from moveserver.search.iterative_deepening import run_iterative_deepening
from moveserver.search.result import Result

_BATCH_SIZE = 4096


def run_trace(
    context: SearchContext, listener: Listener, keep_ties: bool, cutoffs_only: bool, prunes: bool
) -> Result:
    binding, worker = context.pool.binding, context.pool.main_worker
    word_count = binding.rules.state_word_count
    # A move that is not its own code must be read before the search overwrites its parent.
    capacity = _BATCH_SIZE if binding.moves_are_codes else 1
    records = np.empty((capacity, EVENT_FIELD_COUNT + word_count), np.int64)

    # Events cannot be withdrawn, so the search must need no wider scale, and no change of tracking.
    scale = context.pool.initial_scale._replace(is_real=True)
    context.pool.history.is_tracked = context.game.has_history_rules
    threshold = alphabeta.CUTOFF_PAST_BOUND if keep_ties else alphabeta.CUTOFF_ON_EQUALITY
    threshold = threshold if prunes else alphabeta.NO_CUTOFFS
    if scale.terminal_value:
        run_iterative_deepening(context, alphabeta.load_root_search(threshold), scale)
        scale, worker.state.nodes = worker.scale, 1
    decode_score = lru_cache(_BATCH_SIZE)(scale.decode)

    @calls_client
    def flush_events() -> int:
        filled = records[: trace.event_count]
        kinds, plies, moves, counts, *scores = filled[:, :EVENT_FIELD_COUNT].T.tolist()
        if binding.moves_are_codes:
            words = filled[:, EVENT_FIELD_COUNT:].copy()
            states = words.view(f"V{8 * word_count}").ravel().tolist()
        else:
            [ply], [code] = plies, moves
            states = [binding.read_state(worker.get_state_address(ply))]
            moves = [ply and binding.get_listed_move(worker.get_state_address(ply - 1), code)]
        values = [map(decode_score, column) for column in scores]
        fields = zip(kinds, plies, moves, counts, *values, states, strict=True)
        listener(list(map(Event._make, fields)))
        return 0

    trace = alphabeta.TraceState(
        cutoff_threshold=threshold,
        event_mask=CUTOFF if cutoffs_only else ENTER | CUTOFF | LEAVE,
        events=records,
        capacity=capacity,
        flush=binding.error_handler.create_callback(flush_events),
    )
    result = run_iterative_deepening(context, alphabeta.create_traced_search(trace), scale)
    if trace.event_count:
        flush_events()
    return result
