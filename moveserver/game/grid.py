"""Games on a rectangular board: their marks, their squares and their view as an array."""

import re
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import chain, product
from typing import Any, Literal, cast

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import CHANCE, SECOND, Game, Scoring
from moveserver.game.errors import ContractError
from moveserver.game.patterns import Patterns
from moveserver.game.square_names import SquareNameIndex

MAX_COLUMNS = 26
MAX_CELLS = 400

type Rows = tuple[tuple[str, ...], ...]
"""A board's marks, from the top row to the bottom."""
type Square = tuple[int, int]
"""A row and a column, from 0 at the top left."""

_DROP_PREFIX = "P@"


class _DefaultSides:
    """A non-data descriptor, so that a subclass or an instance can assign `sides`."""

    def __get__(self, instance: Any, owner: Any) -> tuple[str, str]:
        game = owner if instance is None else instance
        has_side_marks = game.piece_types and len(game.marks) > 2
        return (game.marks[1], game.marks[2]) if has_side_marks else Game.sides


class GridGame[State: Hashable, Move: Hashable](Game[State, Move]):
    """A game that can be drawn, clicked, set up from a board, and learned by patterns."""

    columns: int
    rows: int
    marks: tuple[str, ...] = ("_", "X", "O")
    """The empty mark; the first player's and the second's of each piece type; neutral marks."""
    piece_types: int = 1
    """The number of piece types that each side has. With 0, no cell has an owner."""
    sides = cast("tuple[str, str]", _DefaultSides())
    """By default the marks of the first piece type or, with no piece types, first and second."""
    colors: tuple[str, ...] = ("#2f3a4c", "#5cc8ff", "#ffb454")
    """As #rrggbb: the board, the first player, the second, then each neutral mark."""
    shape: Literal["mark", "disc", "square"] = "mark"
    """How a piece is drawn. Numbers other than the sides' marks are always tiles."""
    has_gravity: bool = False
    """Pieces fall, so a click anywhere in a column plays there, and its move is its label."""
    ranks_from_top: bool = False
    """Rank 1 is the top row, and not the bottom row."""
    is_hexagonal: bool = False
    """A rhombus of hexagons, in which each row is half a cell to the right of the row above."""
    has_goal_edges: bool = False
    """The top and bottom edges have the first player's color, and left and right the second's."""
    is_checkered: bool = False
    """Squares are dark where row + column is odd, and light elsewhere."""
    numeric_marks: tuple[int, ...] = ()
    """An integer for each of `marks`, in which a board may be written instead."""
    has_size_line: bool = False
    """A line with the number n may precede the rows of an n × n board."""

    @abstractmethod
    def board(self, state: State) -> Sequence[Sequence[str]]:
        """The marks, from the top row to the bottom."""

    def from_board(self, rows: Rows, side: int | None) -> State:
        """Build a state from validated marks. If `side` is `None`, infer the side to move."""
        raise MoveserverError("this game cannot be set up from a board; use startpos and moves")

    def get_board_side(self, state: State) -> int:
        """The `side` with which `from_board` recreates `state`. It is CHANCE only if not solo."""
        turn = self.turn(state)
        return SECOND if turn == CHANCE and self.scoring is Scoring.SOLO else turn

    def format_assignment_row(self, row: Sequence[str]) -> str:
        """A row of marks as the game's assignment writes it, in a form that can be read back."""
        return " ".join(row)

    def format_fen_fields(self, state: State) -> list[str]:
        """The words that end the default FEN, for what its board and side do not determine."""
        return []

    def apply_fen_fields(self, state: State, fields: Sequence[str]) -> State:
        """`state` is from `from_board`, and `fields` are the FEN's words that contain `=`."""
        return state

    def move_squares(self, state: State, move: Move) -> tuple[Square, ...]:
        """The squares to click for a move, in order. By default, those in its name."""
        return self._square_name_index.find_squares(self.move_name(move))

    @cached_property
    def _square_name_index(self) -> SquareNameIndex[Square]:
        squares = product(range(self.rows), range(self.columns))
        return SquareNameIndex({self.square_name(square): square for square in squares})

    def cell_values(self) -> Sequence[int]:
        """Return the value in the view of each code of `cells`."""
        owned = [sign * piece for piece in range(1, self.piece_types + 1) for sign in (1, -1)]
        return (0, *owned, *range(len(owned) + 1, len(self.marks)))

    def cells(self, state: State) -> bytes:
        """Each cell's index in `marks`, in reading order, as if the mover were the first player."""
        marks = self._list_marks_by_code(state)
        return bytes(map(marks.index, chain.from_iterable(self.board(state))))

    def _list_marks_by_code(self, state: State) -> list[str]:
        marks = list(self.marks)
        if self.turn(state) == SECOND:
            first, second = (slice(start, 2 * self.piece_types + 1, 2) for start in (1, 2))
            marks[first], marks[second] = marks[second], marks[first]
        return marks

    def view(self, state: State) -> Any:
        """A NumPy array of rows × columns: piece types, positive for the mover's pieces."""
        import numpy as np

        codes = np.frombuffer(self.cells(state), np.uint8).reshape(self.rows, self.columns)
        return np.array(self.cell_values()).take(codes)

    def patterns(self) -> Mapping[str, Patterns]:
        """The n-tuple presets of `moveserver train`, default first. Empty means automatic."""
        return {}

    def square_name(self, square: Square) -> str:
        """By default the file and the rank. An override returns "" for an unused square."""
        return self.get_file_label(square[1]) + self.get_rank_label(square[0])

    def get_file_label(self, column: int) -> str:
        return chr(ord("a") + column)

    def get_rank_label(self, row: int) -> str:
        return str(row + 1 if self.ranks_from_top else self.rows - row)

    def drop_name(self, state: State, move: Move) -> str:
        """Return a move in the notation of variant GUIs: `P@a1` if it has one square."""
        is_drop = len(squares := self.move_squares(state, move)) == 1
        return _DROP_PREFIX + self.square_name(squares[0]) if is_drop else self.move_name(move)

    def check_definition(self) -> None:
        super().check_definition()
        is_inherited = "numeric_marks" not in {*vars(self), *vars(type(self))}
        if is_inherited and len(self.numeric_marks) != len(self.marks):
            self.numeric_marks = ()  # they spell the marks of a base class
        numbers = self.numeric_marks
        if numbers and not len(numbers) == len(set(numbers)) == len(self.marks):
            expected = f"a different integer for each of the {len(self.marks)} marks"
            raise ContractError(f"numeric_marks must have {expected}, not {numbers!r}", type(self))

    def parse_move(self, state: State, name: str) -> Move:
        if name.upper().startswith(_DROP_PREFIX):
            drop = name.upper()
            moves = [
                each for each in self.moves(state) if self.drop_name(state, each).upper() == drop
            ]
            if moves:  # if several piece types can be placed on the square, the name selects one
                return next(
                    (each for each in moves if self.move_name(each).upper() == drop), moves[0]
                )
        return super().parse_move(state, name)


type AnyGridGame = GridGame[Any, Any]


def get_side_marks(game: AnyGridGame, side: int) -> tuple[str, ...]:
    """Return the marks of the side's piece types."""
    return game.marks[1 + side : 1 + 2 * game.piece_types : 2]


def check_size(columns: int, rows: int) -> None:
    if not (1 <= columns <= MAX_COLUMNS and 1 <= columns * rows <= MAX_CELLS):
        raise MoveserverError(
            f"a board must have 1 to {MAX_COLUMNS} columns and at most {MAX_CELLS} cells, "
            f"not {columns}x{rows}"
        )


def parse_size(text: str) -> tuple[int, int]:
    """Parse `COLUMNSxROWS`, or one number for a square board."""
    if not (match := re.fullmatch(r"([0-9]{1,9})(?:[xX×]([0-9]{1,9}))?", text)):
        raise MoveserverError(f"size must be COLUMNSxROWS, such as 5x6, not {quote(text)}")
    columns, rows = int(match[1]), int(match[2] or match[1])
    check_size(columns, rows)
    return columns, rows
