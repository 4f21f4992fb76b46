"""The interface of a search algorithm, built in or from a plugin."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from moveserver.search.limits import Limits
from moveserver.search.result import Result

if TYPE_CHECKING:
    from moveserver.game.binding.base import Binding
    from moveserver.search.context import SearchContext

type SearchFunction = Callable[[SearchContext], Result]
type PrepareFunction = Callable[[Binding, Limits], object]


@dataclass(frozen=True)
class Algorithm:
    """Describes an algorithm without importing it."""

    name: str
    search: SearchFunction | str
    """Searches a nonterminal position with a player to move. It may be a "module:function"."""
    summary: str = ""
    _: KW_ONLY
    prepare: PrepareFunction | str | None = None
    """Compiles or loads what a search with these limits needs, before its clock starts."""
    prepare_tree: str | None = None
    """For built-in algorithms: a "module:function" of (pool, limits). It returns whether the search
    may run MCTS, whose tree takes most of the transposition table's memory, and prepares that."""
