"""2048's rules. A cell is one byte holding a rank: log2 of its tile, or 0 if it is empty."""

from typing import Final

from moveserver import CHANCE, FIRST
from moveserver.compiled import OVER, Bytes, Int32s, Int64s, State, Struct, lowest_bit, mix, native

RANK_COUNT: Final = 18
ROW_COUNT: Final = RANK_COUNT**4

# A move is a slide, or FIRST_TILE + 2 * cell, plus 1 if the new tile is a 4.
UP, DOWN, LEFT, RIGHT, FIRST_TILE = range(5)

_ROW_MASK: Final = 0xFFFFFFFF
_EVEN_CELLS: Final = 0x00FF00FF00FF00FF
_LEFT_HALVES: Final = 0x0000FFFF0000FFFF
# SWAR: a set of cells has one flag in each byte, in the bit above the rank.
_RANK_BITS: Final = 0x1F1F1F1F1F1F1F1F
_FLAGS: Final = 0x2020202020202020
_LEFT_FLAGS: Final = 0x0020202000202020  # the left three columns


class Board(State):
    top: int
    bottom: int
    """Two rows each, in reading order from the lowest byte."""


class SlideTable(Struct):
    rows: Int64s
    """Lookup table: each row slid left, then each slid right. The high 32 bits are the points."""
    new_tile_count: int
    """2 if a new tile is a 2 or a 4, and 1 if it is always a 2."""


@native
def _reverse_row(row: int) -> int:
    return (row & 0xFF) << 24 | (row & 0xFF00) << 8 | row >> 8 & 0xFF00 | row >> 24 & 0xFF


@native
def _slide_left(row: int) -> int:
    result = points = shift = mergeable = 0
    for column in range(4):
        rank = row >> 8 * column & 0xFF
        if rank and rank == mergeable:
            result += 1 << shift - 8
            points += 2 << rank
            mergeable = 0
        elif rank:
            result |= rank << shift
            shift += 8
            mergeable = rank
    return points << 32 | result


def fill_slide_table(setup: SlideTable) -> None:
    for index in range(ROW_COUNT):
        row, digits = 0, index
        for column in range(4):
            row |= digits % RANK_COUNT << 8 * column
            digits //= RANK_COUNT
        mirrored = _slide_left(_reverse_row(row))
        setup.rows[index] = _slide_left(row)
        setup.rows[ROW_COUNT + index] = mirrored & ~_ROW_MASK | _reverse_row(mirrored)


@native
def _slide_two_rows(table: Int64s, rows: int) -> tuple[int, int]:
    pairs = (rows & _EVEN_CELLS) + RANK_COUNT * (rows >> 8 & _EVEN_CELLS)
    indexes = (pairs & _LEFT_HALVES) + RANK_COUNT * RANK_COUNT * (pairs >> 16 & _LEFT_HALVES)
    upper, lower = table[indexes & _ROW_MASK], table[indexes >> 32]
    return upper & _ROW_MASK | lower << 32, (upper >> 32) + (lower >> 32)


@native
def _transpose_quadrants(rows: int) -> int:
    swapped = (rows ^ rows >> 24) & 0xFF00FF00
    return rows ^ swapped ^ swapped << 24


@native
def transpose_board(top: int, bottom: int) -> tuple[int, int]:
    """Swap the two off-diagonal 2×2 quadrants, then transpose each quadrant."""
    swapped = (top >> 16 ^ bottom) & _LEFT_HALVES
    return _transpose_quadrants(top ^ swapped << 16), _transpose_quadrants(bottom ^ swapped)


@native
def flag_occupied(rows: int) -> int:
    return rows + _RANK_BITS & _FLAGS


@native
def _flag_enterable(cells: int, neighbors: int) -> int:
    """Flag each cell that its neighbor can move into, or merge with."""
    return flag_occupied(neighbors) & ~(flag_occupied(cells) & flag_occupied(cells ^ neighbors))


@native
def _get_legal_slides(top: int, bottom: int) -> tuple[bool, bool, bool, bool]:
    middle = top >> 32 | bottom << 32
    up = _flag_enterable(top, middle) | _flag_enterable(middle, bottom)
    down = _flag_enterable(middle, top) | _flag_enterable(bottom, middle)
    left = (_flag_enterable(top, top >> 8) | _flag_enterable(bottom, bottom >> 8)) & _LEFT_FLAGS
    right = (_flag_enterable(top >> 8, top) | _flag_enterable(bottom >> 8, bottom)) & _LEFT_FLAGS
    return up != 0, down != 0, left != 0, right != 0


@native
def is_terminal(top: int, bottom: int) -> bool:
    if flag_occupied(top) & flag_occupied(bottom) != _FLAGS:
        return False
    up, _, left, _ = _get_legal_slides(top, bottom)
    return not (up or left)


@native
def _generate_tile_moves(setup: SlideTable, rows: int, first_move: int, out: Int32s) -> int:
    count, empty = 0, flag_occupied(rows) ^ _FLAGS
    while empty:
        move = first_move + 2 * (lowest_bit(empty) >> 3)
        out[count], out[count + 1] = move, move + 1
        count += setup.new_tile_count
        empty &= empty - 1
    return count


@native
def generate_moves(setup: SlideTable, board: Board, out: Int32s) -> int:
    if board.turn == CHANCE:
        count = _generate_tile_moves(setup, board.top, FIRST_TILE, out)
        return count + _generate_tile_moves(setup, board.bottom, FIRST_TILE + 16, out + count)
    legal = _get_legal_slides(board.top, board.bottom)
    count = 0
    for slide in range(FIRST_TILE):
        # Branchless: write every slide, and advance `count` only if it is legal.
        out[count] = slide
        count += legal[slide]
    return count


@native
def decode_tile_move(move: int) -> tuple[int, int]:
    """Return the new tile's cell and rank."""
    return move - FIRST_TILE >> 1, 1 + (move & 1)


@native
def make_move(setup: SlideTable, board: Board, move: int, child: Board) -> int:
    top, bottom = board.top, board.bottom
    if move >= FIRST_TILE:
        cell, rank = decode_tile_move(move)
        tile = rank << 8 * (cell & 7)
        top, bottom = (top | tile, bottom) if cell < 8 else (top, bottom | tile)
        child.turn = FIRST + OVER if is_terminal(top, bottom) else FIRST
        child.top, child.bottom = top, bottom
        return 0
    if move <= DOWN:
        top, bottom = transpose_board(top, bottom)
    table = setup.rows + ROW_COUNT * (move & 1)
    top, top_points = _slide_two_rows(table, top)
    bottom, bottom_points = _slide_two_rows(table, bottom)
    if move <= DOWN:
        top, bottom = transpose_board(top, bottom)
    child.turn, child.top, child.bottom = CHANCE, top, bottom
    return top_points + bottom_points


@native
def get_weight(setup: SlideTable, board: Board, move: int) -> int:
    return 1 if move & 1 else 9


@native
def get_result(setup: SlideTable, board: Board) -> int:
    return 0


@native
def compute_key(setup: SlideTable, board: Board) -> int:
    return mix(board.top) ^ board.bottom


@native
def write_cells(setup: SlideTable, board: Board, out: Bytes) -> None:
    top, bottom = board.top, board.bottom
    for cell in range(8):
        out[cell] = top >> 8 * cell
    for cell in range(8):
        out[8 + cell] = bottom >> 8 * cell
