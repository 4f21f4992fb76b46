"""Run any algorithm: load it, answer a request to solve, and validate its result."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from moveserver.game.base import CHANCE
from moveserver.game.errors import attribute_errors, create_return_value_error
from moveserver.options import DEFAULT_ALGORITHM
from moveserver.search.algorithm import Algorithm
from moveserver.search.context import SearchContext
from moveserver.search.limits import Limits
from moveserver.search.result import Result
from moveserver.search.solver_selection import prepare_solving, solve_position
from moveserver.search.thread_pool import ThreadPool

_SOLVER_BUDGET_FRACTION = 0.9
"""If the solver does not finish, the algorithm chooses a move with the rest of the budget."""
_COMPILED_NODES = 1_000_000
_PYTHON_NODES = 20_000
"""That rest, if the solver has no budget."""

_resolve_name_cached = cache(resolve_name)


def prepare_search(algorithm: Algorithm, pool: ThreadPool, limits: Limits) -> None:
    if pool.prepared_request == (algorithm, limits) and not pool.table.is_split:
        return
    binding, prepare_tree = pool.binding, _resolve_function(algorithm.prepare_tree)
    with attribute_errors(algorithm):
        _resolve_function(algorithm.search)
        if algorithm.prepare:
            _resolve_function(algorithm.prepare)(binding, limits)
    uses_tree = prepare_tree is not None and prepare_tree(pool, limits)
    if limits.solve or not uses_tree:
        pool.table.merge_memory()
    if binding.game.has_history_rules:
        binding.compute_identity(binding.game.start())
    if limits.solve:
        prepare_solving(binding)
    is_idempotent = algorithm.name == DEFAULT_ALGORITHM and not uses_tree  # a plugin's may not be
    pool.prepared_request = (algorithm, limits) if is_idempotent else None


def run_search(algorithm: Algorithm, context: SearchContext) -> Result:
    if not context.limits.solve:
        return _run_algorithm(algorithm, context)
    limits, time_manager = context.limits, context.time_manager
    with time_manager.limit_budget(_SOLVER_BUDGET_FRACTION):
        if solved := solve_position(context):
            return solved
    if context.position.turn == CHANCE:
        return context.create_result(context.root_moves[:1])
    if time_manager.has_budget or limits.fixed_depth or limits.infinite:
        return _run_algorithm(algorithm, context)
    with time_manager.limit_nodes(
        _COMPILED_NODES if context.pool.binding.is_compiled else _PYTHON_NODES
    ):
        return _run_algorithm(algorithm, context)


def _run_algorithm(algorithm: Algorithm, context: SearchContext) -> Result:
    search = _resolve_function(algorithm.search)
    result = context.pool.error_handler.call(search, context, source=algorithm)
    if not (isinstance(result, Result) and result.lines):
        raise create_return_value_error(search, result, "the Result of context.create_result")
    return result


def _resolve_function(reference: object) -> Any:
    return _resolve_name_cached(reference) if isinstance(reference, str) else reference
