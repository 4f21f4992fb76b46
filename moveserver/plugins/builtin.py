"""The built-in algorithms, which register through the same hook as a plugin's."""

from moveserver.options import DEFAULT_ALGORITHM, NO_SOLVER_ALGORITHM
from moveserver.plugins.hookspecs import hookimpl
from moveserver.search.algorithm import Algorithm


@hookimpl
def moveserver_algorithms() -> list[Algorithm]:
    return [
        _create_algorithm(DEFAULT_ALGORITHM, "auto", "search", "prepare", "prepare_tree"),
        _create_algorithm("alphabeta", "alphabeta", "search_alphabeta", "prepare"),
        _create_algorithm("minimax", "alphabeta", "search_minimax", "prepare"),
        _create_algorithm("expectimax", "expectimax", "search", "prepare"),
        _create_algorithm("mcts", "mcts.search", "search", "prepare_tree"),
        _create_algorithm(NO_SOLVER_ALGORITHM, "nosolver", "search", "prepare", "prepare_tree"),
    ]


def _create_algorithm(name: str, module: str, search: str, *hooks: str) -> Algorithm:
    """Each of `hooks` names a field of `Algorithm`, and its function in `module`."""
    prefix = f"moveserver.search.algorithms.{module}:"
    return Algorithm(name, prefix + search, **{hook: prefix + hook for hook in hooks})
