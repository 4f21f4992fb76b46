"""Choose how to solve a position: by null-window search, or by a tablebase if play can cycle."""

from contextlib import suppress
from dataclasses import replace

from moveserver.game.binding.base import Binding
from moveserver.search.algorithms import pvs
from moveserver.search.context import SearchContext
from moveserver.search.iterative_deepening import run_exact_search
from moveserver.search.result import Result, get_outcome
from moveserver.search.solver import mtd
from moveserver.search.solver.easy import prepare_easy_solver
from moveserver.search.tablebase.probe import probe_tablebase
from moveserver.search.tablebase.tablebase import find_tablebase, prepare_tablebase, solve_tablebase

_MATE_SEARCH_NODES = 20_000
_COMPILED_BYTES_PER_NODE = 8
_PYTHON_BYTES_PER_NODE = 512
"""A search whose keys hold the path may never end, so Hash also limits its nodes."""


def prepare_solving(binding: Binding) -> None:
    if not binding.game.has_chance:
        mtd.prepare_solver(binding)
        prepare_easy_solver(binding)
    if binding.game.has_chance or binding.game.no_progress_limit:
        prepare_tablebase(binding.game)


def solve_position(context: SearchContext) -> Result | None:
    """Return None if a limit, or the memory, does not suffice."""
    game, pool, fastest = context.game, context.pool, context.limits.fastest
    if game.has_chance and game.has_history_rules:
        return None
    if not (find_tablebase(context) or game.has_chance):
        if not pool.history.is_tracked:
            with suppress(mtd.CycleError):
                return mtd.solve(context, fastest=fastest)
        if result := _find_short_mate(context):
            return result
    if context.should_stop(0) and not pool.tablebase:
        return None
    tablebase = solve_tablebase(context)
    if tablebase and (result := probe_tablebase(context, tablebase, fastest)):
        return result
    if game.has_chance or not pool.history.is_tracked:
        return None
    node_bytes = _COMPILED_BYTES_PER_NODE if pool.binding.is_compiled else _PYTHON_BYTES_PER_NODE
    with context.time_manager.limit_nodes(pool.table.size_bytes // node_bytes):
        return mtd.try_to_solve(context, fastest=fastest)


def _find_short_mate(context: SearchContext) -> Result | None:
    """A position with a short mate may reach too many others for a tablebase."""
    limits = context.limits
    if limits.ties or limits.lines > 1 or not context.pool.has_mate_scores:
        return None
    with context.time_manager.limit_nodes(_MATE_SEARCH_NODES):
        result = run_exact_search(context, pvs.load_root_search())
        [line] = result.lines
        if context.was_stopped or not line.is_proven:
            return None
    return replace(
        result,
        lines=(line if limits.fastest else line.drop_distance(),),
        outcome=get_outcome(line.score),
    )
