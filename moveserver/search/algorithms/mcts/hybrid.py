"""Timed play with no heuristic: MCTS chooses the move, and an exact search finds forced results.

With every leaf at 0, the exact search keeps its first root move unless that is proven to lose, or
another to win. So it runs last, in the order of MCTS, and briefly first, to solve a small game.
"""

import random
from contextlib import suppress
from typing import Final
from weakref import WeakKeyDictionary

from moveserver.evaluation.evaluator import Evaluator
from moveserver.game.base import AnyGame, Scoring
from moveserver.game.binding.base import Binding
from moveserver.search.algorithms.default_search import load_default_search
from moveserver.search.algorithms.mcts.search import TreeSearch
from moveserver.search.context import SearchContext
from moveserver.search.iterative_deepening import try_exact_search
from moveserver.search.result import Result

# The fractions of the budget at which each phase ends.
_FIRST_PASS_END: Final = 0.03
_SHORT_MCTS_END: Final = 0.25
_LONG_MCTS_END: Final = 0.9

_SOLVABLE_DEPTH_RATIO: Final = 0.5
"""If the first pass reaches this fraction of a playout's mean length, MCTS is short."""
_RANKED_MOVE_COUNT: Final = 16
_FIRST_ROUND_NODES: Final = 10_000
_SAMPLED_PLIES: Final = 100

_is_suitable = WeakKeyDictionary[Binding, bool]()


def is_hybrid_search_suitable(evaluator: Evaluator) -> bool:
    """In a two-player game, the points along a path are a better heuristic than playouts are."""
    binding = evaluator.binding
    if evaluator.is_zero and binding not in _is_suitable:
        game = binding.game
        _is_suitable[binding] = not (game.scoring is Scoring.MARGIN and _earns_points(game))
    return evaluator.is_zero and _is_suitable[binding]


def _earns_points(game: AnyGame) -> bool:
    """Sample a random game, as compiled rules do not declare whether they have points."""
    generator = random.Random(0)
    with suppress(Exception):  # a search reports an error of the rules, if it reaches it
        state = game.start()
        for _ in range(_SAMPLED_PLIES if game.defines_rule("points") else 0):
            if game.is_over(state):
                break
            moves = list(game.moves(state))
            if any(game.points(state, move) for move in moves):
                return True
            state = game.play(state, generator.choice(moves))
    return False


def has_only_reversible_moves(context: SearchContext) -> bool:
    """Playouts are then mostly noise, while PVS finds long mates among the transpositions."""
    game, state = context.game, context.position.state
    return game.defines_rule("is_progress") and not any(
        game.is_progress(state, move) for move in context.root_moves
    )


def run_hybrid_search(context: SearchContext, suppress_reports: bool = False) -> Result:
    manager, root_search = context.time_manager, load_default_search(context.pool.binding)
    if not manager.has_budget:
        return _alternate_searches(context, suppress_reports)
    with manager.limit_budget(_FIRST_PASS_END):
        exact, is_final = try_exact_search(context, root_search, context.root_codes)
    if is_final:
        return exact
    tree_search = TreeSearch(context, suppress_reports)
    tree_search.run(_SHORT_MCTS_END)
    searcher, limits = tree_search.searcher, context.limits
    mean_length = searcher.ply_sum / max(1, searcher.simulation_count)
    can_override = context.pool.has_mate_scores and limits.lines == 1 and not limits.ties
    if exact.depth < _SOLVABLE_DEPTH_RATIO * mean_length:
        tree_search.run(_LONG_MCTS_END if can_override else 1.0)
    # The exact search may shorten a mate that MCTS has proven.
    if context.should_stop(0) or (tree_search.is_solved and not context.pool.has_mate_scores):
        return tree_search.create_result()

    codes = [context.root_codes[index] for index in tree_search.rank_moves(_RANKED_MOVE_COUNT)]
    with manager.limit_budget(1.0):
        manager.soft_deadline = manager.hard_deadline  # an unfinished iteration is still useful
        exact, is_final = try_exact_search(context, root_search, codes)
    if is_final:
        return exact
    if tree_search.is_solved or not (can_override and exact.depth):
        return tree_search.create_result()
    names = [*map(context.game.move_name, context.root_moves)]
    return tree_search.create_result([names.index(exact.lines[0].moves[0])])


def _alternate_searches(context: SearchContext, suppress_reports: bool) -> Result:
    """With no budget to divide, both searches get equal node counts, which double each round."""
    manager, root_search = context.time_manager, load_default_search(context.pool.binding)
    tree_search, node_count = TreeSearch(context, suppress_reports), _FIRST_ROUND_NODES
    while True:
        with manager.limit_nodes(node_count):
            exact, is_final = try_exact_search(context, root_search, context.root_codes)
        if is_final:
            return exact
        with manager.limit_nodes(node_count):
            tree_search.run()
        if tree_search.is_solved or context.should_stop(0):
            return tree_search.create_result()
        node_count *= 2
