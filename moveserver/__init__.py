"""A game-search engine with games as plugins. Importing it is quick: Numba loads with `Engine`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from moveserver.errors import MoveserverError, whole_number
from moveserver.game.base import CHANCE, FIRST, SECOND, Game, GameSpec, Heuristic, Scoring
from moveserver.game.grid import GridGame, Rows, Square, parse_size
from moveserver.game.patterns import Patterns
from moveserver.game.position import Position
from moveserver.plugins import Plugins
from moveserver.plugins.hookspecs import Command, hookimpl
from moveserver.protocol import Session
from moveserver.search.algorithm import Algorithm
from moveserver.search.limits import Clock, Limits
from moveserver.search.result import Line, Result

if TYPE_CHECKING:
    from moveserver.engine import Engine
    from moveserver.game.array.game import ArrayGame
    from moveserver.game.array.layout import Board
    from moveserver.search.context import SearchContext
else:
    _LAZY_MODULES = {
        "ArrayGame": "moveserver.game.array.game",
        "Board": "moveserver.game.array.layout",
        "Engine": "moveserver.engine",
        "SearchContext": "moveserver.search.context",
    }

    def __getattr__(name):
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'moveserver' has no attribute {name!r}")
        return resolve_name(f"{_LAZY_MODULES[name]}:{name}")


__all__ = [
    "CHANCE",
    "FIRST",
    "SECOND",
    "Algorithm",
    "ArrayGame",
    "Board",
    "Clock",
    "Command",
    "Engine",
    "Game",
    "GameSpec",
    "GridGame",
    "Heuristic",
    "Limits",
    "Line",
    "MoveserverError",
    "Patterns",
    "Plugins",
    "Position",
    "Result",
    "Rows",
    "Scoring",
    "SearchContext",
    "Session",
    "Square",
    "hookimpl",
    "parse_size",
    "whole_number",
]
