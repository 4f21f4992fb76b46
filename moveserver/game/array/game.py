"""The base class of array rules. Through the `Game` interface, they run interpreted."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np

from moveserver.errors import MoveserverError
from moveserver.game.array.definition import RENAMED_RULES, check_names
from moveserver.game.array.driver import MAX_MOVES, Driver, iterate_moves
from moveserver.game.array.fen_fields import format_variables, parse_variables
from moveserver.game.array.layout import MAX_CELL_VALUE, Board, StateLayout, unpack_header
from moveserver.game.base import CHANCE, OVER, SECOND, get_side_sign
from moveserver.game.errors import ContractError, create_return_value_error
from moveserver.game.grid import GridGame, Rows, check_size, parse_size
from moveserver.options import INTERPRET_VARIABLE

PASS = ()

_MAX_CACHED_NAMES = 1 << 14
_INTEGER_TYPES = frozenset({int, np.int64})
_RULE_NAMES = {"play": "make_move", "points": "get_points", **RENAMED_RULES}


class ArrayGame(GridGame[bytes, Any]):
    """Rules that are loops over a NumPy board, which the engine compiles with bounds checks.

    A cell is 0 if it is empty, a piece type from 1 for the first player, or from -1 for the second.
    `player` is the side to move: 1 or -1. A move is an integer or a tuple of integers.
    """

    variables: Mapping[str, Any] = {}
    """The initial values of the board's attributes: integers, or arrays of integers."""
    has_forced_pass: bool = False
    """A player with no move passes, unless the opponent has none either."""
    is_interpreted: bool = False
    """Run the rules in Python in searches too."""

    def __init__(self, size: str | None = None) -> None:
        if size is not None:
            self.columns, self.rows = parse_size(size)

    def create_board(self) -> Board:
        """Return the initial cells, from the top row to the bottom. It is never compiled."""
        return np.zeros((self.rows, self.columns), int)

    @abstractmethod
    def generate_moves(self, board: Board, player: int) -> Iterable[Any]: ...

    @abstractmethod
    def make_move(self, board: Board, player: int, move: Any) -> int | None:
        """Mutate `board`. Return the next player, or None for the opponent."""

    def is_win_at(self, board: Board, row: int, column: int) -> bool:
        """Whether the piece on this square, which the last move put there, wins for its owner."""
        return False

    def get_result(self, board: Board, player: int) -> int | None:
        """The terminal score for `player`, or None while the game goes on."""
        return None

    def get_stalemate_result(self, board: Board, player: int) -> int:
        """The terminal score for `player`, who has no move. By default it is a loss."""
        return -1

    def get_repetition_result(self, board: Board, player: int) -> int:
        """The terminal score for `player` at the `repetition_limit`. It is never compiled."""
        return 0

    def is_progress_move(self, board: Board, player: int, move: Any) -> bool:
        """Whether a move that is about to be made resets the count of `no_progress_limit`."""
        return False

    def is_tactical_move(self, board: Board, player: int, move: Any) -> bool:
        """Define it to replace the default: a move that captures, or that ends the game."""
        raise NotImplementedError

    def is_chance(self, board: Board, player: int) -> bool:
        """Whether chance selects the next move, in place of `player`."""
        return False

    def get_weight(self, board: Board, player: int, move: Any) -> int:
        """The relative probability of a chance move."""
        return 1

    def get_points(self, board: Board, player: int, move: Any) -> int:
        """The reward of a move that is about to be made."""
        return 0

    def get_priority(self, board: Board, player: int, move: Any) -> int:
        """The move ordering score of a move that is about to be made: higher is first."""
        return 0

    def set_up_variables(self, board: Board, player: int) -> None:
        """Set the variables of a board that was given as text. It is never compiled."""

    def move_name(self, move: Any) -> str:
        """By default, `pass` for (), and the names of the squares for rows and columns."""
        if (name := self._move_names.get(move)) is None:
            if len(self._move_names) >= _MAX_CACHED_NAMES:
                self._move_names.clear()
            name = self._move_names[move] = self._format_move(move)
        return name

    # What follows implements `GridGame`.

    @cached_property
    def rows(self) -> int:  # type: ignore[override]
        return len(np.atleast_2d(self._initial_cells))

    @cached_property
    def columns(self) -> int:  # type: ignore[override]
        return int(self._initial_cells.shape[-1])

    @cached_property
    def piece_types(self) -> int:  # type: ignore[override]
        return (len(self.marks) - 1) // 2

    @cached_property
    def has_chance(self) -> bool:  # type: ignore[override]
        return "is_chance" in self.defined_methods

    @cached_property
    def defined_methods(self) -> set[str]:
        """The names that a subclass defines."""
        return {
            name for cls in type(self).mro() if cls not in ArrayGame.mro() for name in vars(cls)
        }

    @property
    def requires_interpreter(self) -> bool:
        return self.is_interpreted or os.environ.get(INTERPRET_VARIABLE, "") not in ("", "0")

    @cached_property
    def layout(self) -> StateLayout:
        shape = self._initial_cells.shape
        if len(shape) == 1 and "is_win_at" in self.defined_methods:
            raise ContractError("is_win_at needs a board of two dimensions", self.create_board)
        if (1, *shape)[-2:] != (self.rows, self.columns) or len(shape) > 2:
            expected = f"{self.rows} rows of {self.columns} columns"
            raise create_return_value_error(self.create_board, f"the shape {shape}", expected)
        check_size(self.columns, self.rows)
        if len(self.marks) > MAX_CELL_VALUE + 1:
            raise ContractError(f"the maximum is {MAX_CELL_VALUE + 1} marks", type(self))
        try:
            return StateLayout(shape, self.variables)
        except ValueError as error:
            raise ContractError(str(error), type(self)) from None

    @cached_property
    def driver(self) -> Driver:
        return Driver(self, self.defined_methods)

    @classmethod
    def get_own_heuristic(cls) -> Any:
        return getattr(cls, "evaluate", None)

    def defines_rule(self, name: str) -> bool:
        if name in RENAMED_RULES:
            return RENAMED_RULES[name] in self.defined_methods
        return super().defines_rule(name)

    def get_rule(self, name: str) -> Any:
        is_defined = _RULE_NAMES.get(name) in self.defined_methods
        return super().get_rule(_RULE_NAMES[name] if is_defined else name)

    def check_definition(self) -> None:
        super().check_definition()
        check_names(self, ArrayGame)

    def start(self) -> bytes:
        return self._initial_state

    def from_board(self, rows: Rows, side: int | None) -> bytes:
        """By default the first player moves, unless that would give it two more placed pieces."""
        if side == CHANCE:
            sides = " or ".join(self.sides)
            raise MoveserverError(f"give the side for which chance moves: {sides}")
        values = dict(zip(self.marks, self.cell_values(), strict=True))
        cells = np.array([[values[mark] for mark in row] for row in rows])
        if side is None and not self._initial_cells.any():
            side = int(np.sign(cells[abs(cells) <= self.piece_types]).sum() > 0)
        board, player = self.layout.create_board(cells), -1 if side == SECOND else 1
        self.set_up_variables(board, player)
        return self._create_state(board, np.zeros_like(board), player)

    def get_board_side(self, state: bytes) -> int:
        """At a chance node, the player on whose behalf chance moves."""
        return int(self.unpack(state)[1] < 0)

    def format_fen_fields(self, state: bytes) -> list[str]:
        """`name=1,2,3` for each variable that the board and the side do not imply."""
        if not self.variables:
            return []
        (board, player), rows = self.unpack(state), tuple(map(tuple, self.board(state)))
        implied, _ = self.unpack(self.from_board(rows, int(player < 0)))
        return format_variables(self.variables, board, implied)

    def apply_fen_fields(self, state: bytes, fields: Sequence[str]) -> bytes:
        if not fields:
            return state
        board, player = self.unpack(state)
        parse_variables(self.variables, fields, board)
        return self._create_state(board, np.zeros_like(board), player)

    def turn(self, state: bytes) -> int:
        return unpack_header(state)[0] & ~OVER

    def is_over(self, state: bytes) -> bool:
        return bool(unpack_header(state)[0] & OVER)

    def result(self, state: bytes) -> int:
        return unpack_header(state)[1]

    def unpack(self, state: bytes) -> tuple[Board, int]:
        """Return a new board, and the player."""
        turn, status = unpack_header(state)
        player = status if turn == CHANCE else get_side_sign(turn & ~OVER)
        return self.layout.unpack_board(state), player

    def moves(self, state: bytes) -> list[Any]:
        return list(self._list_moves(state)) or [PASS] * (not self.is_over(state))

    def play(self, state: bytes, move: Any) -> bytes:
        board, player = self.unpack(state)
        previous = board.copy()
        if self._is_forced_pass(state, move):
            return self._create_state(board, previous, -player)
        return self._create_state(board, previous, self.driver.make_move(board, player, move))

    def points(self, state: bytes, move: Any) -> int:
        has_points = "get_points" in self.defined_methods and not self._is_forced_pass(state, move)
        return self.get_points(*self.unpack(state), move) if has_points else 0

    def weight(self, state: bytes, move: Any) -> int:
        return self.get_weight(*self.unpack(state), move)

    def repetition_result(self, state: bytes) -> int:
        board, player = self.unpack(state)
        result = self.get_repetition_result(board, player)
        return player * result if self.turn(state) == CHANCE else result

    def is_progress(self, state: bytes, move: Any) -> bool:
        may_progress = self.defines_rule("is_progress") and not self._is_forced_pass(state, move)
        return may_progress and bool(self.is_progress_move(*self.unpack(state), move))

    def is_tactical(self, state: bytes, move: Any) -> bool:
        is_pass, (board, player) = self._is_forced_pass(state, move), self.unpack(state)
        if self.defines_rule("is_tactical"):
            return not is_pass and bool(self.is_tactical_move(board, player, move))
        previous = board.copy()
        next_player = -player if is_pass else self.driver.make_move(board, player, move)
        return self.driver.is_capture_or_end(board, previous, player, next_player)

    def board(self, state: bytes) -> Sequence[Sequence[str]]:
        marks = dict(zip(self.cell_values(), self.marks, strict=True))
        cells = map(marks.__getitem__, self.layout.read_cells(state).tolist())
        return list(batched(cells, self.columns, strict=True))

    @cached_property
    def _initial_cells(self) -> Any:
        try:
            cells = np.asarray(returned := self.create_board())
        except RecursionError:
            message = "set `rows` and `columns`, or have create_board not use them"
            raise ContractError(message, type(self)) from None
        if not cells.ndim or cells.dtype.kind not in "biuf" or (cells != cells.astype(int)).any():
            raise create_return_value_error(self.create_board, returned, "an array of integers")
        return cells.astype(int)

    @cached_property
    def _initial_state(self) -> bytes:
        board = self.layout.create_board(self._initial_cells)
        return self._create_state(board, np.zeros_like(board), 1)

    @cached_property
    def _move_names(self) -> dict[Any, str]:
        return {}

    def _format_move(self, move: Any) -> str:
        if not isinstance(move, tuple):
            return str(move)
        items = flatten_move(move)
        squares: list[Any] = list(batched(items, 2, strict=False))
        if len(items) % 2 or not all(
            0 <= r < self.rows and 0 <= c < self.columns for r, c in squares
        ):
            return ",".join(map(str, items))
        return "".join(map(self.square_name, squares)) or "pass"

    def _create_state(self, board: Board, previous: Board, player: int) -> bytes:
        return self.layout.pack(*self.driver.classify(board, previous, player), board)

    def _is_forced_pass(self, state: bytes, move: Any) -> bool:
        return move == PASS and not self._list_moves(state)

    def _list_moves(self, state: bytes) -> list[Any]:
        """The last list is cached, as parsing a move and then searching both need it."""
        listed_state, moves = vars(self).get("_last_move_list", (None, []))
        if state != listed_state:
            moves = []
            generated = () if self.is_over(state) else self.generate_moves(*self.unpack(state))
            for move in iterate_moves(generated, self.generate_moves):
                if len(moves) == MAX_MOVES:
                    expected = f"at most {MAX_MOVES}"
                    raise create_return_value_error(self.generate_moves, "too many moves", expected)
                moves.append(self._normalize_move(move))
            self._last_move_list = state, moves
        return moves  # type: ignore[no-any-return]

    def _normalize_move(self, move: Any) -> Any:
        if type(move) is tuple and _INTEGER_TYPES.issuperset(map(type, move)):
            return tuple(map(int, move))
        if isinstance(move, (int, np.integer, np.bool_)):
            return int(move)
        if isinstance(move, (tuple, list, np.ndarray)):
            return getattr(move, "_make", tuple)(map(self._normalize_move, move))
        expected = "moves that are integers or tuples of integers, or () for a pass"
        raise create_return_value_error(self.generate_moves, move, expected)


def flatten_move(move: Any) -> list[int]:
    return (
        [item for part in move for item in flatten_move(part)]
        if isinstance(move, tuple)
        else [move]
    )
