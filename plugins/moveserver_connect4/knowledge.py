"""Connect Four's interior node recognizer, candidate moves and move ordering."""

from moveserver.compiled import WIN, Bits, Facts, Int32s, list_bits, native, popcount, single_bit
from moveserver_connect4 import threats
from moveserver_connect4.heuristics import count_open_groups, get_mover_rows, get_useful_threats
from moveserver_connect4.keys import compute_solver_key, find_group_squares
from moveserver_connect4.rules import Board, Discs, get_playable

# Move ordering weights. They are tuned to minimize the node count, so they favor forcing moves.
_MY_GROUP, _MY_PAIR, _MY_THREAT, _MY_PARITY_THREAT = 7, 4, 6, 26
_THEIR_PAIR, _THEIR_THREAT, _THEIR_PARITY_THREAT, _THEIR_LOW_THREAT = 13, 34, 20, 40
_NON_LOSING_MOVE, _FORCED_BLOCK = 16, 60
_THREAT_PRIORITY = 100


@native
def recognize_position(board: Board, state: Discs, facts: Facts) -> None:
    occupied = state.mine | state.theirs
    empty, playable = board.squares ^ occupied, get_playable(board, occupied)
    non_losing = threats.find_non_losing(playable, state.their_threats)
    if state.my_threats & playable or not non_losing:
        facts.lower = facts.upper = WIN - 1 if state.my_threats & playable else 2 - WIN
        return
    empty_count = popcount(empty)
    facts.lower = 4 - WIN if empty_count >= 4 else 0
    follow_up_bound = threats.compute_follow_up_bound(board, state, empty)
    facts.upper = min(WIN - 3 if empty_count >= 3 else 0, follow_up_bound)
    if WIN - 5 < facts.target <= facts.upper:
        if threats.has_win_in_three(board, state, non_losing):
            facts.lower = WIN - 3
        else:
            facts.upper = WIN - 5
    if not facts.lower < facts.target <= facts.upper:
        return

    # No square above a threat of both sides, or above two stacked threats, is ever played.
    mine, theirs = state.my_threats & empty, state.their_threats & empty
    stops = mine & theirs | mine & mine << 1 | theirs & theirs << 1
    reachable = empty & threats.fill_columns(board, stops)
    my_live = find_group_squares(board, state.mine | reachable)
    their_live = find_group_squares(board, state.theirs | reachable)
    if not my_live:
        facts.upper = min(facts.upper, 0)
    if not their_live:
        facts.lower = 0
    mine, theirs = state.mine & my_live, state.theirs & their_live
    facts.key = compute_solver_key(board, occupied, mine, theirs, facts.salt)
    facts.guess = _compute_ordering_score(board, state, reachable, non_losing)


@native
def _compute_ordering_score(board: Board, state: Discs, reachable: Bits, non_losing: Bits) -> int:
    my_groups, my_pairs = count_open_groups(board, state.mine, reachable)
    _, their_pairs = count_open_groups(board, state.theirs, reachable)
    mine = get_useful_threats(state.my_threats, state.their_threats, reachable)
    theirs = get_useful_threats(state.their_threats, state.my_threats, reachable)
    my_rows = get_mover_rows(board, state)
    playable = get_playable(board, state.mine | state.theirs)
    return (
        _MY_GROUP * my_groups
        + _MY_PAIR * my_pairs
        + _MY_THREAT * popcount(mine)
        + _MY_PARITY_THREAT * popcount(mine & my_rows)
        - _THEIR_PAIR * their_pairs
        - _THEIR_THREAT * popcount(theirs)
        - _THEIR_PARITY_THREAT * popcount(theirs & ~my_rows)
        - _THEIR_LOW_THREAT * popcount(theirs & (playable | playable << 1 | playable << 2))
        + _NON_LOSING_MOVE * popcount(non_losing)
        + (_FORCED_BLOCK if theirs & non_losing else 0)
    )


@native
def get_priority(board: Board, state: Discs, move: int) -> int:
    is_threat = single_bit(state.mine, move) & (state.my_threats | state.their_threats)
    return _THREAT_PRIORITY if is_threat else board.centrality[move]


@native
def generate_candidates(board: Board, state: Discs, out: Int32s, priorities: Int32s) -> int:
    playable = get_playable(board, state.mine | state.theirs)
    wins = playable & state.my_threats
    moves = wins or threats.find_non_losing(playable, state.their_threats) or playable
    count = list_bits(moves, out)
    for index in range(count):
        priorities[index] = board.centrality[out[index]]
    return count
