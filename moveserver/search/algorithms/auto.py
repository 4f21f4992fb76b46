"""The default algorithm: `nosolver`, after the solver where a proof is near."""

from dataclasses import replace

from moveserver.game.binding.base import Binding
from moveserver.search.algorithms import nosolver
from moveserver.search.context import SearchContext
from moveserver.search.limits import Limits
from moveserver.search.result import Result
from moveserver.search.solver import mtd
from moveserver.search.tablebase.probe import probe_tablebase
from moveserver.search.tablebase.tablebase import find_tablebase, prepare_tablebase, solve_tablebase

_SOLVER_BUDGET_FRACTION = 0.5
_NOMINAL_NODES_PER_SECOND = 1e7
_TABLEBASE_BUDGET_FRACTION = 0.75
_TABLEBASE_FRONTIER_PER_SECOND = 50_000
"""A graph with a wider frontier is too large for the time, which this shows early."""
_TABLEBASE_PERIOD_PLIES = 8


def prepare(binding: Binding, limits: Limits) -> None:
    nosolver.prepare(binding, limits)
    if _may_use_solver(binding, limits):
        mtd.prepare_solver(binding)
    if _may_build_tablebase(binding, limits):
        prepare_tablebase(binding.game)


prepare_tree = nosolver.prepare_tree


def may_solve(binding: Binding, limits: Limits) -> bool:
    """Whether a search with these limits may use the solver or a tablebase."""
    return _may_use_solver(binding, limits) or _may_build_tablebase(binding, limits)


def search(context: SearchContext) -> Result:
    binding = context.pool.binding
    solved = _search_tablebase(context) if context.limits.is_timed_play else None
    if not solved and _may_use_solver(binding, context.limits) and _is_proof_expected(context):
        with context.time_manager.limit_budget(_SOLVER_BUDGET_FRACTION):
            solved = mtd.try_to_solve(context, fastest=binding.preserves_distances)
    if solved is None:
        return nosolver.search(context)
    best = solved.lines[0]
    if solved.outcome == "loss" and best.is_proven and not best.plies:
        # Swindle mode: every move loses, so the heuristic picks the hardest one to refute.
        result = nosolver.search(context, suppress_reports=True)
        lines = [line if line.plies else replace(best, moves=line.moves) for line in result.lines]
        return context.collect_result(lines, result.depth, solved.outcome)
    return solved


def _search_tablebase(context: SearchContext) -> Result | None:
    """Use a solved tablebase, or try to build a small one while the no-progress count runs."""
    pool, tablebase = context.pool, find_tablebase(context)
    if not (tablebase.is_solved if tablebase else _is_tablebase_due(context)):
        return None
    max_frontier = _TABLEBASE_FRONTIER_PER_SECOND * _estimate_seconds(context)
    with context.time_manager.limit_budget(_TABLEBASE_BUDGET_FRACTION):
        solved = solve_tablebase(context, max_frontier)
    if not (solved or tablebase):
        pool.drop_tablebase()
    return probe_tablebase(context, solved, fastest=True) if solved else None


def _may_build_tablebase(binding: Binding, limits: Limits) -> bool:
    has_clock = binding.game.no_progress_limit is not None and not binding.game.has_chance
    return limits.is_timed_play and has_clock and binding.is_compiled


def _is_tablebase_due(context: SearchContext) -> bool:
    """Each side tries once in a period, from the middle of the first."""
    phase = (len(context.position.history) - _TABLEBASE_PERIOD_PLIES // 2) % _TABLEBASE_PERIOD_PLIES
    may_build = _may_build_tablebase(context.pool.binding, context.limits)
    return may_build and phase < 2 and context.time_manager.has_budget


def _may_use_solver(binding: Binding, limits: Limits) -> bool:
    return limits.is_timed_play and binding.has_knowledge and not binding.game.has_chance


def _estimate_seconds(context: SearchContext) -> float:
    manager = context.time_manager
    return min(manager.soft_deadline, manager.node_limit / _NOMINAL_NODES_PER_SECOND)


def _is_proof_expected(context: SearchContext) -> bool:
    seconds, state = _estimate_seconds(context), context.position.state
    has_time = context.time_manager.has_budget and seconds > 0
    return has_time and context.pool.binding.is_worth_solving(state, seconds)
