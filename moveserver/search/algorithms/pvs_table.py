"""When PVS may cut off by a transposition table entry, and what it stores while it tracks paths.

A score goes under a key that holds all that it depends on: the state's key xor its context. The
contexts of a state share the entry under `~key`. That has a hash move, and may have a bound that
rests on no ancestor. Another path can only add draws, so such a bound holds on it as far as 0.
"""

from typing import Final

from moveserver.game import path
from moveserver.native import native, subroutine
from moveserver.search import transposition_table as tt
from moveserver.search.scale import BY_DISTANCE, INFINITY, MATE, MATE_BOUND, adjust_mate_score
from moveserver.search.worker import WorkerState, get_state

NO_CUTOFF: Final = 2 * INFINITY


@native
def get_cutoff_score(worker: WorkerState, ply: int, depth: int, beta: int, entry: int) -> int:
    """Return the score of `entry` if it decides a null-window search, or else NO_CUTOFF."""
    score = adjust_mate_score(tt.get_entry_score(entry), ply)
    has_bound = entry & (tt.BOUND_LOWER if score >= beta else tt.BOUND_UPPER)
    if not has_bound or not _allows_cutoff(worker, ply, depth, entry):
        return NO_CUTOFF
    worker.horizon_count += 0 if entry & tt.FLAG_EXHAUSTIVE else 1
    return score


@native
def get_shared_score(worker: WorkerState, ply: int, depth: int, beta: int, entry: int) -> int:
    """The same for the entry under `~key`."""
    if beta <= 0:
        score = get_cutoff_score(worker, ply, depth, beta, entry & ~tt.BOUND_UPPER)
        return score if score == NO_CUTOFF else min(score, 0)
    return max(get_cutoff_score(worker, ply, depth, beta, entry & ~tt.BOUND_LOWER), 0)


@subroutine
def store_tracked_result(
    worker: WorkerState, key: int, context: int, is_path_dependent: bool, fields: tuple[int, ...]
) -> None:
    """`fields` are the score, the move, the depth and the flags."""
    table, (score, move, depth, flags) = worker.transposition_table, fields
    is_exact = worker.tracker.mode == path.EXACT
    flags &= ~tt.FLAG_EXHAUSTIVE if _has_clock(worker) else -1
    if is_exact or not is_path_dependent:
        tt.store_entry(table, key ^ context, score, move, depth, flags)
    elif not context:
        tt.store_move(table, key, move)
    if context:
        has_other_result = bool(worker.tracker.get_repetition_result)
        adds_only_draws = worker.terminal_scoring == BY_DISTANCE and not has_other_result
        if is_exact and adds_only_draws and not is_path_dependent:
            tt.store_entry(table, ~key, score, move, depth, flags)
        else:
            tt.store_move(table, ~key, move)


@native
def _has_clock(worker: WorkerState) -> bool:
    """Whether the game has a no-progress limit whose count is not a part of the keys."""
    return worker.tracker.mode == path.TWOFOLD and worker.tracker.no_progress_limit != 0


@native
def _allows_cutoff(worker: WorkerState, ply: int, depth: int, entry: int) -> bool:
    """A deeper entry would change a fixed-depth score, so only a pruning search may use one."""
    entry_depth, is_exhaustive = tt.get_entry_depth(entry), entry & tt.FLAG_EXHAUSTIVE != 0
    score = tt.get_entry_score(entry)
    if _has_clock(worker):
        plies = MATE - abs(score) if abs(score) >= MATE_BOUND else max(depth, entry_depth) + 1
        clock = path.get_record(worker.rules, get_state(worker, ply))[path.CLOCK]
        if clock + plies > worker.tracker.no_progress_limit:
            return False
    if worker.is_selective:
        is_proven_win = score >= MATE_BOUND and entry & tt.BOUND_LOWER != 0
        is_proven_loss = score <= -MATE_BOUND and entry & tt.BOUND_UPPER != 0
        return entry_depth >= depth or is_exhaustive or is_proven_win or is_proven_loss
    return entry_depth == depth or (entry_depth < depth and is_exhaustive)
