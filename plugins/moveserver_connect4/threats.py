"""Threat analysis: non-losing moves, wins in three plies, and zugzwang."""

from moveserver.compiled import WIN, Bits, lowest_bit, native, popcount
from moveserver_connect4.rules import Board, Discs, find_threats, get_playable, has_four


@native
def find_non_losing(playable: Bits, threats: Bits) -> Bits:
    """Return the moves in `playable` after which none of the opponent's `threats` is playable."""
    forced = playable & threats
    if forced & forced - 1:
        return playable & 0
    return (forced or playable) & ~(threats >> 1)


@native
def has_win_in_three(board: Board, state: Discs, non_losing: Bits) -> bool:
    occupied = state.mine | state.theirs
    while non_losing:
        square = non_losing & -non_losing
        non_losing ^= square
        replies = get_playable(board, occupied | square)
        if not find_non_losing(replies, find_threats(board, state.mine | square)):
            return True
    return False


@native
def fill_columns(board: Board, stops: Bits) -> Bits:
    """Return each column's squares up to and including its lowest bit in `stops`, if any."""
    stops |= board.squares + board.bottom
    return (stops ^ stops - board.bottom) & board.squares


@native
def compute_follow_up_bound(board: Board, state: Discs, empty: Bits) -> int:
    """Return an upper bound on the mover's score if the opponent plays follow-up (claimeven).

    Follow-up gives the opponent the even rows. Playable squares on even rows are paired with each
    other (baseinverse), and the bound credits them all to the mover. An odd number of empty squares
    requires a column with an odd threat of the opponent, who takes the odd rows there instead: the
    squares above that threat, also odd in number, are never played.
    """
    playable = get_playable(board, state.mine | state.theirs)
    threats = state.their_threats & empty & ~playable
    their_rows = board.even_rows
    if popcount(empty) & 1:
        odd_threats = threats & ~their_rows
        if not odd_threats:
            return WIN
        their_rows ^= board.first_column << lowest_bit(odd_threats) // board.stride * board.stride
    claimed = empty & their_rows & ~playable
    claimed_threats = threats & claimed
    usable = empty & fill_columns(board, claimed_threats)
    if has_four(board, state.mine | usable & ~claimed):
        return WIN
    if claimed_threats:  # zugzwang once only these and the squares directly below them remain
        return popcount(usable) - 2 * popcount(claimed_threats & usable) + 2 - WIN
    return popcount(empty) - WIN if has_four(board, state.theirs | claimed) else 0
