"""Tic-tac-toe's boards and notation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated

from moveserver import FIRST, SECOND, MoveserverError, Rows, parse_size, whole_number
from moveserver.compiled import OVER, CompiledRules, Int64s, StonesGame, stone_cells, stone_key
from moveserver_tictactoe import rules, threats
from moveserver_tictactoe.lines import create_line_tables

_LEARNED_DEFAULT_SIZES = {(9, 9, 5), (15, 15, 5)}  # (columns, rows, k) where it beats `lines`

RULES = CompiledRules(
    state=rules.Marks,
    moves=rules.generate_moves,
    play=rules.make_move,
    result=rules.get_result,
    key=stone_key,
    cells=stone_cells,
    forced_moves=threats.generate_forced_moves,
    tactical_moves=threats.generate_tactical_moves,
)


@cache
def _create_state_type(group_word_count: int) -> type[rules.Marks]:
    annotations = {"groups": Annotated[Int64s, group_word_count]}
    return type("Marks", (rules.Marks,), {"__annotations__": annotations})


class TicTacToe(StonesGame):
    repetition_limit = None
    numeric_marks = (0, 1, -1)
    setup: rules.Board

    def __init__(self, size: str, k: str) -> None:
        columns, rows = parse_size(size)
        super().__init__(RULES, columns, rows, max_moves=columns * rows, setup=rules.Board)
        default_k = min(max(min(columns, rows), 3), 5)
        self.setup.k = default_k if k == "auto" else whole_number("k", k, 1, max(columns, rows))
        self._initial_groups = create_line_tables(self.setup, self.width)
        self.compiled = replace(RULES, state=_create_state_type(len(self._initial_groups)))
        if (columns, rows, self.setup.k) in _LEARNED_DEFAULT_SIZES:
            self.default_heuristic = "learned"

    def start(self) -> bytes:
        # With k of 1 or 2, every line of the empty board lacks at most two marks.
        active_groups = (1 << self.setup.group_count) - 1 if self.setup.k <= 2 else 0
        return self.pack(turn=FIRST, active_groups=active_groups, groups=self._initial_groups)

    def from_board(self, rows: Rows, side: int | None) -> bytes:
        if side is None:
            x_count, o_count = (stones.bit_count() for stones in self.stones(rows, FIRST))
            if abs(x_count - o_count) > 1:
                raise MoveserverError(f"impossible counts: {x_count} of X and {o_count} of O")
            side = SECOND if x_count > o_count else FIRST
        mine, theirs = self.stones(rows, side)
        won, lost = (rules.has_line(self.setup, marks) for marks in (mine, theirs))
        if won and lost:
            raise MoveserverError("impossible board: both X and O have a line")
        is_over = won or lost or mine | theirs == self.setup.squares
        state = self.unpack(self.start())
        for owner, marks in ((side, mine), (1 - side, theirs)):
            for square in range(marks.bit_length()):
                if marks >> square & 1:
                    state.turn = owner
                    state = self.unpack(self.play(bytes(state), square))
        state.update(turn=side + OVER * is_over, mine=mine, theirs=theirs, result=won - lost)
        return bytes(state)

    def format_assignment_row(self, row: Sequence[str]) -> str:
        return "".join(f"{self.numeric_marks[self.marks.index(mark)]:5}" for mark in row)

    def move_name(self, move: int) -> str:
        return self.square_name(self.square(move))
