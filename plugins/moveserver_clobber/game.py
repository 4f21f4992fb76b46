"""Clobber's boards and notation."""

import math
from collections.abc import Callable, Mapping

from moveserver import FIRST, Patterns, Rows, parse_size
from moveserver.compiled import OVER, CompiledRules, Stones, StonesGame, stone_cells, stone_key
from moveserver_clobber import knowledge, move_ordering, rules
from moveserver_clobber.components import Board, load_tables
from moveserver_clobber.presets import get_presets

RULES = CompiledRules(
    state=Stones,
    moves=rules.generate_moves,
    play=rules.make_move,
    result=rules.get_result,
    key=stone_key,
    cells=stone_cells,
    study=knowledge.recognize_position,
    candidates=knowledge.generate_candidates,
    estimate=move_ordering.compute_ordering_score,
    simplifies=True,
)

# The solver's node rate on a one-word bitboard, times its share of the time, times 3: an attempt
# pays off even when its probability of finishing is well below 1/2.
_PROOF_NODES_PER_SECOND = 3.5e6 / 2 * 3


class Clobber(StonesGame):
    repetition_limit = None
    marks = ("_", "B", "W")
    numeric_marks = (0, 1, -1)
    colors = ("#c9a064", "#1f2229", "#f5f1e8")
    shape = "disc"
    setup: Board
    _estimate_proof_size: Callable[[Board, object], float] | None = None

    def __init__(self, size: str) -> None:
        columns, rows = parse_size(size)
        super().__init__(RULES, columns, rows, max_moves=2 * columns * rows, setup=Board)

    def load_knowledge(self) -> None:
        if self._estimate_proof_size is None:
            load_tables(self.setup)
            move_ordering.load_network(self.setup, move_ordering.load_weights())
            super().load_knowledge()
            self._estimate_proof_size = self.compile_entry_point(knowledge.estimate_proof_size).call

    def worth_solving(self, state: bytes, seconds: float) -> bool:
        assert self._estimate_proof_size, "the knowledge is not loaded"
        size = self._estimate_proof_size(self.setup, self.unpack(state))
        return size <= math.log(seconds * _PROOF_NODES_PER_SECOND / self.width)

    def start(self) -> bytes:
        rows = tuple(
            tuple(self.sides[(row + column) % 2] for column in range(self.columns))
            for row in range(self.rows)
        )
        return self.from_board(rows, FIRST)

    def from_board(self, rows: Rows, side: int | None) -> bytes:
        side = side or FIRST
        mine, theirs = self.stones(rows, side)
        state = self.pack(turn=side, mine=mine, theirs=theirs)
        return state if self.moves(state) else self.pack(turn=side + OVER, mine=mine, theirs=theirs)

    def patterns(self) -> Mapping[str, Patterns]:
        return get_presets(self.columns * self.rows)

    def move_name(self, move: int) -> str:
        bits = (move >> 2, rules.get_destination(self.stride, move))
        return "".join([self.square_name(self.square(bit)) for bit in bits])
