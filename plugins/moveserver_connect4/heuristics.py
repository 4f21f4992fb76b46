"""A static evaluation for Connect Four, from open groups and odd and even threats."""

from moveserver.compiled import Bits, native, popcount
from moveserver_connect4.rules import Board, Discs, find_group_starts, get_playable

_OPEN_GROUP, _OPEN_PAIR = 3, 4
_THREAT, _PARITY_THREAT, _STACKED_THREATS = 12, 50, 150
_IMMEDIATE_WIN = 1000


@native
def _count_groups_along(stones: Bits, empty: Bits, step: int) -> tuple[int, int]:
    step &= 63
    either, both = stones | stones >> step, stones & stones >> step
    pairs = both | both >> step >> step | either & either >> step >> step
    starts = find_group_starts(stones | empty, step)
    return popcount(starts), popcount(starts & pairs)


@native
def count_open_groups(board: Board, stones: Bits, empty: Bits) -> tuple[int, int]:
    """Count the groups with no opposing stone, and those of them with at least two `stones`.

    Vertical groups are excluded, as they are trivially blocked.
    """
    falling, falling_pairs = _count_groups_along(stones, empty, board.stride - 1)
    horizontal, horizontal_pairs = _count_groups_along(stones, empty, board.stride)
    rising, rising_pairs = _count_groups_along(stones, empty, board.stride + 1)
    return falling + horizontal + rising, falling_pairs + horizontal_pairs + rising_pairs


@native
def get_useful_threats(threats: Bits, opposing: Bits, empty: Bits) -> Bits:
    """Exclude the threats that are undercut: directly above an `opposing` threat."""
    return threats & empty & ~((opposing & empty) << 1)


@native
def get_mover_rows(board: Board, state: Discs) -> Bits:
    """Under zugzwang, the side that moves last gets the even rows, and the other the odd rows."""
    moves_last = popcount(board.squares ^ state.mine ^ state.theirs) & 1
    return board.even_rows if moves_last else ~board.even_rows


@native
def _score_side(board: Board, stones: Bits, empty: Bits, threats: Bits, rows: Bits) -> int:
    groups, pairs = count_open_groups(board, stones, empty)
    return (
        _OPEN_GROUP * groups
        + _OPEN_PAIR * pairs
        + _THREAT * popcount(threats)
        + _PARITY_THREAT * popcount(threats & rows)
        + _STACKED_THREATS * popcount(threats & threats >> 1)
    )


@native
def evaluate_threats(board: Board, state: Discs) -> int:
    if state.my_threats & get_playable(board, state.mine | state.theirs):
        return _IMMEDIATE_WIN
    empty = board.squares ^ state.mine ^ state.theirs
    mine = get_useful_threats(state.my_threats, state.their_threats, empty)
    theirs = get_useful_threats(state.their_threats, state.my_threats, empty)
    rows = get_mover_rows(board, state)
    my_score = _score_side(board, state.mine, empty, mine, rows)
    return my_score - _score_side(board, state.theirs, empty, theirs, ~rows)
