"""Solve an easy position in one compiled call, as a `SearchContext` takes longer to set up.

The call ends after a few thousand nodes, so it needs no polling. A harder position is then solved
as usual, which reuses the table's entries.
"""

from time import perf_counter
from typing import Final

import numpy as np

from moveserver.game.binding.base import Binding
from moveserver.game.binding.compiled import CompiledBinding
from moveserver.game.position import Position
from moveserver.game.scores import MAX_DEPTH
from moveserver.game.vtable import is_terminal
from moveserver.native import Int64s, Struct, compile_entry_point
from moveserver.search.context import get_point_offset
from moveserver.search.limits import NO_NODE_LIMIT, Limits
from moveserver.search.result import Line, Result, get_outcome
from moveserver.search.scale import INFINITY, decode_mate_score
from moveserver.search.solver.mtd import configure_mtd, prepare_solver
from moveserver.search.solver.mtd_loop import (
    MtdState,
    compute_pv_node_limit,
    narrow_bounds,
    reset_bounds,
)
from moveserver.search.thread_pool import ThreadPool

_MAX_NODES = 4096
_UNSOLVED: Final = INFINITY + 1
_NO_ATTEMPT: Final = Result(())


class _EasyState(Struct):
    mtd: MtdState
    max_nodes: int
    no_poll: Int64s
    """Replaces the worker's `next_poll`, which the poll timer may reset."""


def prepare_easy_solver(binding: Binding) -> None:
    if _is_supported(binding):
        compile_entry_point(_solve_root)


def solve_easy_position(pool: ThreadPool, position: Position, limits: Limits) -> Result:
    """Return the solution, or a result with no lines, which has the nodes and the time spent."""
    has_budget = limits.nodes is not None or limits.movetime is not None or limits.clock
    if has_budget or limits.lines > 1 or limits.ties or limits.searchmoves:
        return _NO_ATTEMPT
    if not _configure_pool(pool, bool(limits.fastest)):
        return _NO_ATTEMPT
    start_time, worker = perf_counter(), pool.main_worker
    score = find_easy_score(pool, position, bool(limits.fastest), finds_pv=True)
    nodes, seconds = worker.state.nodes, perf_counter() - start_time
    if score is None:
        return Result((), 0, nodes, seconds)
    names = tuple(map(pool.name_move, worker.get_pv()))
    line = Line(score, names, score, pool.has_mate_scores and score != 0)
    return Result((line,), line.plies or len(names), nodes, seconds, get_outcome(score))


def find_easy_score(
    pool: ThreadPool, position: Position, fastest: bool, finds_pv: bool = False
) -> int | None:
    """Return the exact score on the public scale, or None if the position is hard or terminal."""
    if pool.easy_solver_mode is not fastest and not _configure_pool(pool, fastest):
        return None
    solve_root, address, _ = pool.easy_solver
    score: int = solve_root(address, position.state, finds_pv)
    if pool.error_handler.has_failed:
        pool.end_search()
        pool.error_handler.raise_error()
        return None
    if score == _UNSOLVED:
        return None
    return score if pool.has_mate_scores else score + get_point_offset(position)


def _is_supported(binding: Binding) -> bool:
    game = binding.game
    return isinstance(binding, CompiledBinding) and not (game.has_chance or game.has_history_rules)


def _configure_pool(pool: ThreadPool, fastest: bool) -> bool:
    """Return whether the pool can solve in this way."""
    if pool.easy_solver_mode is fastest:
        return True
    if pool.tablebase or not _is_supported(pool.binding):
        return False
    pool.table.merge_memory()
    pool.activate_workers(1)
    pool.error_handler.has_failed = False
    if not pool.easy_solver:
        prepare_solver(pool.binding)
        state = _EasyState(max_nodes=_MAX_NODES, no_poll=np.array([NO_NODE_LIMIT]))
        state.mtd = configure_mtd(pool, fastest)
        pool.easy_solver = compile_entry_point(_solve_root).call, state._as_parameter_, state
    else:
        configure_mtd(pool, fastest)
    pool.easy_solver_mode = fastest
    return True


def _solve_root(easy: _EasyState, root: Int64s, finds_pv: int) -> int:
    """Return the exact score and write the PV, or return _UNSOLVED."""
    if is_terminal(root):
        return _UNSOLVED
    mtd = easy.mtd
    solver, worker = mtd.solver, mtd.worker
    rules, next_poll = worker.rules, worker.next_poll
    for index in range(rules.state_word_count):
        worker.states[index] = root[index]
    worker.transposition_table.generation += 1
    worker.nodes, worker.stopped, worker.next_poll = 1, 0, easy.no_poll
    solver.node_limit, solver.is_parallel = easy.max_nodes, 0
    mtd.code_count = rules.moves(rules.setup, root, mtd.codes)
    reset_bounds(mtd, INFINITY)
    is_solved = 0 < mtd.code_count <= rules.max_moves and narrow_bounds(mtd) != 0
    worker.pv_table[0] = 0
    if is_solved and finds_pv:
        worker.moves[0], worker.root_move_count = mtd.best_move, 1
        solver.node_limit = worker.nodes + compute_pv_node_limit(worker.nodes)
        mtd.search_root(solver, worker, mtd.lower, MAX_DEPTH)
    worker.pv_table[0], worker.pv_table[1] = max(1, worker.pv_table[0]), mtd.best_move
    worker.next_poll = next_poll
    return decode_mate_score(mtd.lower) if is_solved else _UNSOLVED
