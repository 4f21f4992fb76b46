"""The loop of MTD(f). Its steps also run interpreted, for tests that need Python in between."""

from collections.abc import Callable
from typing import Final

from moveserver.game.scores import MAX_DEPTH
from moveserver.native import Int32s, Struct, native
from moveserver.search.scale import INFINITY, MATE, MATE_BOUND
from moveserver.search.solver.state import SolverState
from moveserver.search.worker import WorkerState

_SHORT_MATE_PLIES: Final = 7
_MEDIUM_MATE_PLIES: Final = 13
"""A short mate is cheap to test for, and slow to reach by shortening a long one."""
_MAX_CHEAP_NODES: Final = 1000
"""If the tests for short mates take fewer, those for medium ones also precede the draw test."""
_MIN_PV_NODES: Final = 1000
_MAX_PV_NODES: Final = 200_000
_PROOF_NODES_PER_PV_NODE: Final = 64


class MtdState(Struct):
    search_root: Callable[[SolverState, WorkerState, int, int], int]
    solver: SolverState
    worker: WorkerState
    counts_plies: int
    is_sign_only: int

    codes: Int32s
    code_count: int
    """The root moves. Each test gets a copy, which it overwrites."""
    lower: int
    upper: int
    beta: int
    best_move: int
    has_failed_high: int
    short_mate_nodes: int
    """The worker's node count after the tests for short mates, or 0 before."""


@native
def reset_bounds(mtd: MtdState, upper: int) -> None:
    """The score is known to be at most `upper`."""
    mtd.lower = -MATE_BOUND if mtd.is_sign_only else -INFINITY
    mtd.upper = min(upper, MATE_BOUND if mtd.is_sign_only else MATE - 1)
    mtd.best_move, mtd.has_failed_high, mtd.short_mate_nodes = mtd.codes[0], 0, 0


@native
def choose_beta(mtd: MtdState) -> int:
    """Start at a draw, and move outwards just past each bound that is found."""
    lower, upper = mtd.lower, mtd.upper
    if mtd.counts_plies:
        beta = _find_mate_beta(lower, upper, _SHORT_MATE_PLIES)
        if beta:
            return beta
        if mtd.short_mate_nodes == 0:
            mtd.short_mate_nodes = mtd.worker.nodes
        beta = _find_mate_beta(lower, upper, _MEDIUM_MATE_PLIES)
        if beta and (mtd.short_mate_nodes < _MAX_CHEAP_NODES or not lower < 1 <= upper):
            return beta
    if lower >= 0:
        return lower + 1
    return 1 if upper > 0 else upper


@native
def _find_mate_beta(lower: int, upper: int, plies: int) -> int:
    """Return the beta of a win or a loss in `plies` that the bounds leave open, or 0."""
    if lower < MATE - plies <= upper:
        return MATE - plies
    return plies - MATE if lower < plies - MATE <= upper else 0


@native
def normalize_score(mtd: MtdState, score: int) -> int:
    """Drop the distance of a win or a loss if it is not asked for, and otherwise bound it."""
    if mtd.is_sign_only and score:
        return MATE_BOUND if score > 0 else -MATE_BOUND
    if abs(score) == MATE_BOUND:
        return MATE - MAX_DEPTH if score > 0 else MAX_DEPTH - MATE
    return score


@native
def update_bounds(mtd: MtdState, score: int, move: int) -> None:
    """Apply the fail-soft result of the test of `mtd.beta`."""
    score = normalize_score(mtd, score)
    if score >= mtd.beta:
        mtd.lower, mtd.best_move, mtd.has_failed_high = score, move, 1
    else:
        mtd.upper = score
        if not mtd.has_failed_high:
            mtd.best_move = move


@native
def narrow_bounds(mtd: MtdState) -> int:
    """Test the worker's root until the bounds meet, and return 1, or 0 if a test is aborted."""
    worker = mtd.worker
    while mtd.lower < mtd.upper:
        mtd.beta = choose_beta(mtd)
        worker.root_move_count = mtd.code_count
        for index in range(mtd.code_count):
            worker.moves[index] = mtd.codes[index]
        score = mtd.search_root(mtd.solver, worker, mtd.beta, 1)
        if worker.stopped or worker.pv_table[0] == 0:
            return 0
        update_bounds(mtd, score, worker.pv_table[1])
    return 1


@native
def compute_pv_node_limit(proof_node_count: int) -> int:
    return min(_MIN_PV_NODES + proof_node_count // _PROOF_NODES_PER_PV_NODE, _MAX_PV_NODES)
