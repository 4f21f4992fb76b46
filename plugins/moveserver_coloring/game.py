"""Coloring's boards and notation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from moveserver import FIRST, SECOND, MoveserverError, Rows, Scoring, parse_size
from moveserver.compiled import OVER, CompiledRules, Stones, StonesGame, stone_cells, stone_key
from moveserver_coloring import knowledge, rules

MAX_SIDE = 11

# base * growth ** empty_count is about twice the expected solving time.
_SOLVE_BASE_SECONDS, _SOLVE_GROWTH = 1.5e-7, 2.2

RULES = CompiledRules(
    state=Stones,
    moves=rules.generate_moves,
    play=rules.make_move,
    result=rules.get_result,
    key=stone_key,
    cells=stone_cells,
    study=knowledge.recognize_position,
    candidates=knowledge.generate_candidates,
    priority=knowledge.get_priority,
)


class Coloring(StonesGame):
    repetition_limit = None
    marks = (".", "r", "g")
    numeric_marks = (0, 1, 2)
    has_size_line = True
    colors = ("#2f3a4c", "#d9453d", "#e8b230")
    shape = "square"
    scoring = Scoring.MARGIN

    def __init__(self, size: str) -> None:
        columns, rows = parse_size(size)
        if max(columns, rows) > MAX_SIDE:
            raise MoveserverError(f"size must be at most {MAX_SIDE}x{MAX_SIDE}, not {size}")
        super().__init__(RULES, columns, rows, max_moves=columns * rows, setup=knowledge.Board)
        images = self._compute_symmetries()
        self.setup.update(symmetry_count=images.shape[1], images=images)

    def start(self) -> bytes:
        return self.pack(turn=FIRST)

    def from_board(self, rows: Rows, side: int | None) -> bytes:
        if side is None:
            red, gold = (squares.bit_count() for squares in self.stones(rows, FIRST))
            side = SECOND if red > gold else FIRST
        mine, theirs = self.stones(rows, side)
        is_full = (mine | theirs).bit_count() == self.columns * self.rows
        return self.pack(turn=side + OVER * is_full, mine=mine, theirs=theirs)

    def format_assignment_row(self, row: Sequence[str]) -> str:
        return "".join(row)

    def move_name(self, move: int) -> str:
        return self.square_name(self.square(move))

    def worth_solving(self, state: bytes, seconds: float) -> bool:
        return _SOLVE_BASE_SECONDS * _SOLVE_GROWTH ** len(self.moves(state)) <= seconds

    def _compute_symmetries(self) -> NDArray[np.int16]:
        """Return a row for each bit: its image under each reflection and rotation."""
        bits = np.arange(self.rows * self.stride).reshape(self.rows, -1)[:, : self.columns]
        variants = [bits, bits[::-1], bits[:, ::-1], bits[::-1, ::-1]]
        if self.rows == self.columns:
            variants += [variant.T for variant in variants]
        images = np.zeros((self.rows * self.stride, len(variants)), np.int16)
        images[bits] = np.stack(variants, axis=-1)
        return images
