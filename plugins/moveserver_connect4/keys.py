"""The solver's transposition key, which ignores the color of dead stones, and reflection."""

from moveserver.compiled import Bits, mix_pair, native, popcount, subroutine
from moveserver_connect4.rules import Board, find_group_starts

_MAX_SYMMETRY_STONES = 12
"""With more stones, transpositions to a mirror image are too rare to repay the hashing."""


@native
def _find_groups_along(squares: Bits, step: int) -> Bits:
    starts = find_group_starts(squares, step)
    pairs = starts | starts << (step & 63)
    return pairs | pairs << (2 * step & 63)


@native
def find_group_squares(board: Board, squares: Bits) -> Bits:
    """Return the union of the groups that are subsets of `squares`."""
    return (
        _find_groups_along(squares, 1)
        | _find_groups_along(squares, board.stride - 1)
        | _find_groups_along(squares, board.stride)
        | _find_groups_along(squares, board.stride + 1)
    )


@subroutine
def _mirror_columns(board: Board, squares: Bits) -> Bits:
    image = squares & 0
    for _ in range(board.columns):
        image = image << (board.stride & 63) | squares & board.first_column
        squares >>= board.stride & 63
    return image


@native
def _hash_stones(occupied: Bits, mine: Bits, theirs: Bits, salt: int) -> int:
    return mix_pair(occupied + mine ^ salt, theirs)  # the sum still encodes each column's height


@native
def compute_solver_key(board: Board, occupied: Bits, mine: Bits, theirs: Bits, salt: int) -> int:
    """`mine` and `theirs` are the live stones: those that can still complete a group."""
    key = _hash_stones(occupied, mine, theirs, salt)
    if popcount(occupied) <= _MAX_SYMMETRY_STONES:
        mine, theirs = _mirror_columns(board, mine), _mirror_columns(board, theirs)
        key += _hash_stones(_mirror_columns(board, occupied), mine, theirs, salt)
    return key
