"""Kalah's rules. Stored seeds are points, so positions that differ only in them are one state."""

from typing import NamedTuple

from moveserver import FIRST, Game, Scoring, whole_number


class Board(NamedTuple):
    mine: tuple[int, ...]
    """The seeds in the mover's pits, in the order of sowing."""
    theirs: tuple[int, ...]
    turn: int


class Kalah(Game[Board, int]):
    sides = ("south", "north")
    scoring = Scoring.MARGIN
    repetition_limit = None

    def __init__(self, pits: str, seeds: str) -> None:
        self.row = (whole_number("seeds", seeds, 1, 12),) * whole_number("pits", pits, 1, 12)

    def start(self) -> Board:
        return Board(self.row, self.row, FIRST)

    def turn(self, state: Board) -> int:
        return state.turn

    def moves(self, state: Board) -> list[int]:
        return [pit for pit, seeds in enumerate(state.mine, 1) if seeds and any(state.theirs)]

    def play(self, state: Board, move: int) -> Board:
        return sow_seeds(state, move)[0]

    def points(self, state: Board, move: int) -> int:
        return sow_seeds(state, move)[1]

    def result(self, state: Board) -> int:
        return sum(state.mine) - sum(state.theirs)


def sow_seeds(board: Board, pit: int) -> tuple[Board, int]:
    """Return the next board, and the number of seeds that the mover stores."""
    store = len(board.mine)
    ring = [*board.mine, 0, *board.theirs]
    index = pit - 1
    seeds, ring[index] = ring[index], 0
    for _ in range(seeds):
        index = (index + 1) % len(ring)
        ring[index] += 1
    opposite = 2 * store - index
    if index < store and ring[index] == 1 and ring[opposite]:
        ring[store] += 1 + ring[opposite]
        ring[index] = ring[opposite] = 0
    mine, theirs = tuple(ring[:store]), tuple(ring[store + 1 :])
    if index == store:
        return Board(mine, theirs, board.turn), ring[store]
    return Board(theirs, mine, 1 - board.turn), ring[store]


def evaluate_seeds(board: Board) -> int:
    """The search adds the points along the path, so this estimates only the remaining margin."""
    return round((sum(board.mine) - sum(board.theirs)) / 3)
