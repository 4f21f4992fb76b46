"""The heuristic search that suits the game and the heuristic: PVS, expectimax or MCTS."""

from moveserver.evaluation.evaluator import Evaluator
from moveserver.game.binding.base import Binding
from moveserver.native import compile_entry_point
from moveserver.search.algorithms.default_search import load_default_search
from moveserver.search.algorithms.mcts.hybrid import (
    has_only_reversible_moves,
    is_hybrid_search_suitable,
    run_hybrid_search,
)
from moveserver.search.algorithms.mcts.search import run_tree_search
from moveserver.search.algorithms.mcts.storage import load_storage
from moveserver.search.context import SearchContext
from moveserver.search.iterative_deepening import run_iterative_deepening
from moveserver.search.limits import Limits
from moveserver.search.result import Result
from moveserver.search.thread_pool import ThreadPool


def prepare(binding: Binding, limits: Limits) -> None:
    search_leaf = load_default_search(binding).search_leaf
    if search_leaf and not limits.fixed_depth and binding.has_tactical_moves:
        compile_entry_point(search_leaf)


def prepare_tree(pool: ThreadPool, limits: Limits) -> bool:
    if uses_tree := _uses_tree(pool.evaluator, limits):
        load_storage(pool)
    return uses_tree


def search(context: SearchContext, suppress_reports: bool = False) -> Result:
    pool = context.pool
    uses_tree = _uses_tree(pool.evaluator, context.limits)
    if not uses_tree or (pool.evaluator.is_zero and has_only_reversible_moves(context)):
        root_search = load_default_search(pool.binding)
        return run_iterative_deepening(context, root_search, suppress_reports=suppress_reports)
    run_search = run_hybrid_search if pool.evaluator.is_zero else run_tree_search
    return run_search(context, suppress_reports)


def _uses_tree(evaluator: Evaluator, limits: Limits) -> bool:
    is_chosen = evaluator.timed_algorithm in ("mcts", "playouts")
    return limits.is_timed_play and (is_chosen or is_hybrid_search_suitable(evaluator))
