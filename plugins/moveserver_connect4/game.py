"""Connect Four's boards and notation."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from moveserver import FIRST, SECOND, MoveserverError, Patterns, Rows, Square, parse_size
from moveserver.compiled import OVER, CompiledGridGame, CompiledRules
from moveserver_connect4 import knowledge, rules
from moveserver_connect4.presets import PRESETS, STANDARD_SIZE

MAX_SIDE = 15

_CENTER_BONUS = 16
# base * growth ** empty_count is about twice the expected solving time.
_SOLVE_BASE_SECONDS, _SOLVE_GROWTH = 1e-10, 1.85

RULES = CompiledRules(
    state=rules.Discs,
    moves=rules.generate_moves,
    play=rules.make_move,
    result=rules.get_result,
    key=rules.compute_key,
    cells=rules.write_cells,
    priority=knowledge.get_priority,
    study=knowledge.recognize_position,
    candidates=knowledge.generate_candidates,
)


class ConnectFour(CompiledGridGame):
    repetition_limit = None
    setup: rules.Board
    numeric_marks = (0, 1, 2)
    colors = ("#2457c5", "#e5484d", "#ffd23f")
    shape = "disc"
    has_gravity = True

    def __init__(self, size: str) -> None:
        self.columns, self.rows = columns, rows = parse_size(size)
        if max(columns, rows) > MAX_SIDE:
            raise MoveserverError(f"size must be at most {MAX_SIDE}x{MAX_SIDE}, not {size}")
        self.default_heuristic = "learned" if (columns, rows) == STANDARD_SIZE else "threats"
        self.stride = stride = rows + 1
        width = next(words for words in (1, 2, 4) if 64 * words >= columns * stride)
        bottom = sum(1 << column * stride for column in range(columns))
        offsets = np.arange(1 - columns, columns, 2)  # from the center, in half columns
        board = rules.Board(
            width,
            columns=columns,
            rows=rows,
            stride=stride,
            squares=bottom * (2**rows - 1),
            bottom=bottom,
            first_column=2**rows - 1,
            even_rows=sum(bottom << row for row in range(rows - 1, -1, -2)),
            centrality=np.repeat(_CENTER_BONUS >> abs(offsets), stride).astype(np.int32),
        )
        super().__init__(RULES, board, max_moves=columns, width=width)
        # The rules also run interpreted, where attributes are faster than a struct's fields.
        self._board: Any = SimpleNamespace(stride=stride, squares=board.squares, bottom=bottom)

    def start(self) -> bytes:
        return self.pack(turn=FIRST)

    def from_board(self, rows: Rows, side: int | None) -> bytes:
        board = self._board
        x_stones, o_stones = self._parse_stones(rows)
        occupied = x_stones | o_stones
        if floating := occupied & ~(occupied << 1 | board.bottom):
            name = self.square_name(self._get_square(floating.bit_length() - 1))
            raise MoveserverError(f"impossible board: the stone on {name} has nothing under it")
        if side is None:
            counts = x_stones.bit_count(), o_stones.bit_count()
            if abs(counts[0] - counts[1]) > 1:
                raise MoveserverError(f"impossible counts: {counts[0]} of X and {counts[1]} of O")
            side = SECOND if counts[0] > counts[1] else FIRST
        mine, theirs = (o_stones, x_stones) if side == SECOND else (x_stones, o_stones)
        won, lost = rules.has_four(board, mine), rules.has_four(board, theirs)
        if won and lost:
            raise MoveserverError("impossible board: both X and O have four in a row")
        return self.pack(
            turn=side + OVER * (won or lost or occupied == board.squares),
            mine=mine,
            theirs=theirs,
            my_threats=rules.find_threats(board, mine),
            their_threats=rules.find_threats(board, theirs),
        )

    def patterns(self) -> Mapping[str, Patterns]:
        return PRESETS if (self.columns, self.rows) == STANDARD_SIZE else {}

    def move_name(self, move: int) -> str:
        return str(move // self.stride + 1)

    def move_squares(self, state: bytes, move: int) -> tuple[Square, ...]:
        return (self._get_square(move),)

    def worth_solving(self, state: bytes, seconds: float) -> bool:
        return _SOLVE_BASE_SECONDS * _SOLVE_GROWTH ** self.cells(state).count(0) <= seconds

    def _get_square(self, bit: int) -> Square:
        column, height = divmod(bit, self.stride)
        return self.rows - 1 - height, column

    def _parse_stones(self, rows: Rows) -> list[int]:
        """Return each side's bitboard, from the cells in descending order of their bits."""
        columns = list(zip([self.marks[0]] * self.columns, *rows, strict=True))  # with sentinels
        cells = [cell for column in reversed(columns) for cell in column]
        return [int("".join(["1" if c == mark else "0" for c in cells]), 2) for mark in self.sides]
