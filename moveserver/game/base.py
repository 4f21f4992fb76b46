"""The game interface that a plugin implements, and the specifications that it registers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType
from typing import Any, Final

from moveserver.errors import MoveserverError, create_unknown_name_error, quote
from moveserver.game.errors import ContractError, attribute_errors, calls_plugin

FIRST: Final = 0
SECOND: Final = 1
CHANCE: Final = 2
OVER: Final = 4
"""Added to the `turn` of a compiled state when the game has ended."""

CHANCE_NAME: Final = "chance"
MOVE_PREDICATES: Final = ("is_progress", "is_tactical")
DEFAULT_REPETITION_LIMIT: Final = 3
_MAX_LIMIT: Final = 1_000_000
_HYPHEN_BETWEEN_SQUARES = re.compile("(?<=[0-9])-(?=[a-z][0-9])")


def get_side_sign(turn: int) -> int:
    """Return the factor that converts a score between the mover and the first player."""
    return -1 if turn == SECOND else 1


class Scoring(Enum):
    WIN_LOSS = auto()
    """Only the sign of the result counts, and a shorter win is better."""
    MARGIN = auto()
    """The score is the result plus the points earned along the path."""
    SOLO = auto()
    """One player accumulates points against chance until the game ends."""


class Game[State: Hashable, Move: Hashable](ABC):
    """The rules of a game. States and moves are hashable, immutable values.

    The constructor gets the game's settings as keyword arguments, each a string.
    Every score is for the side to move (negamax), and for the first player at a chance node.
    """

    sides: tuple[str, str] = ("first", "second")
    scoring: Scoring = Scoring.WIN_LOSS
    has_chance: bool = False
    seed: int = 0
    """The seed of the engine's random sampling at chance nodes."""
    default_heuristic: str | None = None
    """For these settings. `None` selects the game's first heuristic that fits the board."""
    no_progress_limit: int | None = None
    """The game ends with the result 0 after this many consecutive plies without `is_progress`."""

    @cached_property
    def repetition_limit(self) -> int | None:
        """The occurrence of a state that ends the game. Set it to None if no state can repeat."""
        return None if self.has_chance else DEFAULT_REPETITION_LIMIT

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for member in vars(cls).values():
            if isinstance(member, FunctionType):
                calls_plugin(member)

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def turn(self, state: State) -> int:
        """FIRST, SECOND or CHANCE. A terminal state has a side too, which `result` is for."""

    @abstractmethod
    def moves(self, state: State) -> Iterable[Move]:
        """Move generation: the legal moves in their natural order, and none if terminal."""

    @abstractmethod
    def play(self, state: State, move: Move) -> State: ...

    @abstractmethod
    def result(self, state: State) -> int:
        """The terminal score: positive for a win, negative for a loss, 0 for a draw."""

    def is_over(self, state: State) -> bool:
        """The terminal test. Override it if it can be faster than generating a move."""
        for _ in self.moves(state):
            return False
        return True

    def points(self, state: State, move: Move) -> int:
        """The reward of a move for its player. `Scoring.WIN_LOSS` has no rewards."""
        return 0

    def weight(self, state: State, move: Move) -> int:
        """The relative probability of a chance move, as a positive integer."""
        return 1

    def repetition_result(self, state: State) -> int:
        """The terminal score of a state that has reached `repetition_limit`."""
        return 0

    def is_progress(self, state: State, move: Move) -> bool:
        """Whether a move resets the count of `no_progress_limit`. It must be irreversible."""
        return False

    def is_tactical(self, state: State, move: Move) -> bool:
        """Whether a timed search extends a move past its horizon, as it should a capture."""
        return False

    def move_name(self, move: Move) -> str:
        """The move's notation in the protocol, without whitespace."""
        return "-".join(map(str, move)) if isinstance(move, tuple) else str(move)

    def parse_move(self, state: State, name: str) -> Move:
        """Return the legal move with this name. Failing that, ignore case and `b1-a1`'s hyphen."""
        legal = index_moves_by_name(self, state, self.moves(state))
        if name in legal:
            return legal[name]
        for normalize in (str.lower, normalize_move_name):
            normalized = normalize(name)
            for legal_name, move in legal.items():
                if normalize(legal_name) == normalized:
                    return move
        hint = f"legal moves: {' '.join(legal)}" if legal else "the game is over"
        raise MoveserverError(f"illegal move {quote(name)}; {hint}")

    def _play_move_list(self, state: State, text: str) -> tuple[State, int] | None:
        """A fast path: return the last state and the change in the point difference, or None."""
        return None

    def parse_position(self, text: str) -> State:
        """Parse the text after `position fen`. Raise `ValueError` if it is invalid."""
        raise MoveserverError("this game has no board or parse_position; use startpos and moves")

    def format_position(self, state: State) -> str:
        """Return one line that `parse_position` takes. The pair replaces a grid game's FEN."""
        raise MoveserverError("this game has no board or format_position, so it has no FEN")

    def side_name(self, state: State) -> str:
        """Return the name of the side to move. In a solo game, chance is the second side."""
        turn = self.turn(state)
        if turn == CHANCE:
            return self.sides[SECOND] if self.scoring is Scoring.SOLO else CHANCE_NAME
        return self.sides[turn]

    def view(self, state: State) -> Any:
        """The observation that is passed to a plain-Python heuristic."""
        return state

    @classmethod
    def get_own_heuristic(cls) -> Callable[..., float] | None:
        """Return the method that is this game's heuristic `evaluate`, if it has one."""
        return None

    def defines_rule(self, name: str) -> bool:
        """Whether the game replaces the default of the `Game` method `name`."""
        return getattr(type(self), name) is not getattr(Game, name)

    def get_rule(self, name: str) -> Any:
        """Return the plugin's function that implements the `Game` method `name`."""
        return getattr(self, name)

    @property
    def has_history_rules(self) -> bool:
        """Whether earlier states can end the game."""
        return self.repetition_limit is not None or self.no_progress_limit is not None

    def check_definition(self) -> None:
        """Raise `ContractError` if the class is malformed. It is called once, after `__init__`."""
        for name, minimum in (("repetition_limit", 2), ("no_progress_limit", 1)):
            limit = getattr(self, name)
            if limit is not None and not (type(limit) is int and minimum <= limit <= _MAX_LIMIT):
                expected = f"None or an integer from {minimum} to {_MAX_LIMIT}"
                raise ContractError(f"{name} must be {expected}, not {limit!r}", type(self))


type AnyGame = Game[Any, Any]


def normalize_move_name(name: str) -> str:
    return _HYPHEN_BETWEEN_SQUARES.sub("", name.lower())


def index_moves_by_name[Move: Hashable](
    game: Game[Any, Move], state: Any, moves: Iterable[Move]
) -> dict[str, Move]:
    """Raise `ContractError` if two different moves share a name, as `Take(1)` and `Halve(1)` do."""
    named: dict[str, Move] = {}
    for move in moves:
        first = named.setdefault(name := game.move_name(move), move)
        is_other_move = first is not move and repr(first) != repr(move)
        if is_other_move and game.play(state, first) != game.play(state, move):
            message = f"the moves {first!r} and {move!r} are both named {quote(name)}"
            raise ContractError(f"{message}; move_name must return unique names", type(game))
    return named


@dataclass(frozen=True)
class GameSpec:
    """Describes a game without importing its rules."""

    name: str
    rules: Callable[..., AnyGame] | str
    """The `Game` class, or "module:Class" to import it on first use."""
    summary: str = ""
    _: KW_ONLY
    settings: Mapping[str, str] = field(default_factory=dict)
    """Each setting's default. With a `size` setting, a given board chooses the size."""
    variants: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The settings that each value of `UCI_Variant` stands for."""
    display_name: str = ""
    """The game's name in the window. By default it is `name` in title case."""
    side_display_names: tuple[str, str] | None = None
    """The names of the sides in the window, such as ("Black", "White"). By default, `sides`."""

    @calls_plugin
    def create(self, settings: Mapping[str, object] | None = None) -> AnyGame:
        """Instantiate the game with `settings` over the defaults."""
        overrides = {name: str(value) for name, value in (settings or {}).items()}
        self.check_settings(overrides)
        with attribute_errors(self), attribute_errors(rules := self.import_rules()):
            game = rules(**{**self.settings, **overrides})
        if not isinstance(game, Game):
            raise ContractError(f"{type(game).__name__} must be a subclass of Game", type(game))
        game.check_definition()
        return game

    def import_rules(self) -> Any:
        return resolve_name(self.rules) if isinstance(self.rules, str) else self.rules

    def check_settings(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.settings:
                raise create_unknown_name_error(f"setting of {self.name},", name, self.settings)


@dataclass(frozen=True)
class Heuristic:
    """A static evaluation function: it scores a nonterminal position for the side to move."""

    name: str
    game: str
    evaluate: Callable[..., float] | str | Path | None
    """A function of the game's view, a `native` function of (setup, state), "module:function"
    to import either on first use, the path of a weights file, or None for always 0."""
    summary: str = ""
    _: KW_ONLY
    compiled: bool = False
    """Compile this function of a grid game's view with Numba."""
    is_oriented: bool = False
    """Reflect the second side's array view, so that every mover has the first side's direction."""
    future_points: bool = False
    """For a solo game: it estimates future rewards, so the search adds the path's rewards."""
    priors: Callable[[Any, list[str]], Iterable[float]] | None = None
    """For algorithms that use move priors: (view, move names) -> a weight for each move."""
