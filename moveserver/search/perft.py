"""Perft: count the leaves at a depth, to test a game's move generator and measure its speed."""

from moveserver.game.vtable import expand_move
from moveserver.native import compile_entry_point, subroutine
from moveserver.search.context import SearchContext
from moveserver.search.scale import INTEGER_SCALE
from moveserver.search.worker import (
    WorkerState,
    get_moves,
    get_state,
    poll_stop,
)


def run_perft(context: SearchContext, depth: int) -> dict[str, int]:
    """Return the leaf count of each root move ("divide") that is finished before a stop."""
    worker, counts = context.pool.main_worker, dict[str, int]()
    worker.set_scale(INTEGER_SCALE)
    for code in context.root_codes:
        worker.set_root(context.position.state, [code])
        count = compile_entry_point(_count_root_leaves).call(worker.state, depth)
        if context.was_stopped:
            break
        counts[context.decode_line(0, [code]).moves[0]] = count
    return counts


def _count_root_leaves(worker: WorkerState, depth: int) -> int:
    return _count_leaves(worker, 0, depth, worker.root_move_count) if depth > 1 else 1


@subroutine
def _count_leaves(worker: WorkerState, ply: int, depth: int, move_count: int) -> int:
    """Bulk counting: the moves of the last ply are counted, and not made."""
    if poll_stop(worker):
        return 0
    state, child = get_state(worker, ply), get_state(worker, ply + 1)
    moves, replies = get_moves(worker, ply), get_moves(worker, ply + 1)
    leaf_count = 0
    for index in range(move_count):
        worker.nodes += 1
        count = expand_move(worker.rules, state, moves[index], child, replies)
        leaf_count += _count_leaves(worker, ply + 1, depth - 1, count) if depth > 2 else count
        if worker.stopped:
            break
    return leaf_count
