"""2048's boards and notation."""

import random
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from moveserver import CHANCE, FIRST, SECOND, MoveserverError, Patterns, Rows, Scoring, whole_number
from moveserver.compiled import OVER, CompiledGridGame, CompiledRules, compile_entry_point
from moveserver_2048 import MAX_SEED, rules
from moveserver_2048.presets import PRESETS

RULES = CompiledRules(
    state=rules.Board,
    moves=rules.generate_moves,
    play=rules.make_move,
    result=rules.get_result,
    key=rules.compute_key,
    weight=rules.get_weight,
    cells=rules.write_cells,
)

_TILES = (0, *(1 << rank for rank in range(1, rules.RANK_COUNT)))
_SLIDE_NAMES = ("up", "down", "left", "right")
_FOUR_PROBABILITY = 0.1
_MAX_TILE_SUM = sum(_TILES[2:])
"""The sum of 16 distinct tiles. No game exceeds it, so no tile exceeds 131072."""


@cache
def _create_slide_table(new_tile_count: int) -> rules.SlideTable:
    setup = rules.SlideTable(
        rows=np.empty(2 * rules.ROW_COUNT, np.int64), new_tile_count=new_tile_count
    )
    compile_entry_point(rules.fill_slide_table).call(setup)
    return setup


class Game2048(CompiledGridGame):
    columns = rows = 4
    marks = tuple(map(str, _TILES))
    piece_types = 0
    sides = ("player", "tile")
    scoring = Scoring.SOLO
    has_chance = True

    def __init__(self, seed: str, tiles: str = "2,4") -> None:
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        if tiles not in ("2,4", "2"):
            raise MoveserverError(f"tiles must be 2,4 or 2, not {tiles!r}")
        self._four_probability = _FOUR_PROBABILITY if "4" in tiles else 0
        super().__init__(RULES, _create_slide_table(len(tiles.split(","))), max_moves=32)

    def start(self) -> bytes:
        rng = random.Random(f"start {self.seed}")  # independent of the later chance moves
        ranks = bytearray(16)
        for cell in rng.sample(range(16), 2):
            ranks[cell] = 2 if rng.random() < self._four_probability else 1
        return self._pack_state(FIRST, ranks)

    def from_board(self, rows: Rows, side: int | None) -> bytes:
        ranks = [self.marks.index(mark) for row in rows for mark in row]
        if (total := sum([_TILES[rank] for rank in ranks])) > _MAX_TILE_SUM:
            raise MoveserverError(f"the tile sum must be at most {_MAX_TILE_SUM}, not {total}")
        if side == SECOND and all(ranks):
            raise MoveserverError("the side to move cannot be tile, as the board is full")
        if side != SECOND and not total:
            raise MoveserverError("the board has no tile to slide")
        return self._pack_state(CHANCE if side == SECOND else FIRST, ranks)

    def _pack_state(self, turn: int, ranks: Sequence[int]) -> bytes:
        top, bottom = int.from_bytes(ranks[:8], "little"), int.from_bytes(ranks[8:], "little")
        over = OVER if rules.is_terminal(top, bottom) else 0
        return self.pack(turn=turn + over, top=top, bottom=bottom)

    def patterns(self) -> Mapping[str, Patterns]:
        return PRESETS

    def cell_values(self) -> Sequence[int]:
        return _TILES

    def move_name(self, move: int) -> str:
        if move < rules.FIRST_TILE:
            return _SLIDE_NAMES[move]
        cell, rank = rules.decode_tile_move(move)
        return f"{_TILES[rank]}@{self.square_name(divmod(cell, self.columns))}"
