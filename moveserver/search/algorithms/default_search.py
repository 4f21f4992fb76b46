"""The depth-first search that suits a game."""

from moveserver.game.binding.base import Binding
from moveserver.search.algorithms import expectimax, pvs
from moveserver.search.iterative_deepening import RootSearch


def load_default_search(binding: Binding) -> RootSearch:
    return expectimax.load_root_search() if binding.game.has_chance else pvs.load_root_search()
