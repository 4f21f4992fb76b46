"""Forced and tactical moves, from the lines that lack one or two marks.

As in five in a row, a four is a move after which its player threatens to win next move. A double
four, such as an open four, threatens to win on two squares.
"""

from typing import Final

from moveserver.compiled import (
    SINGLE_REPLY,
    Bits,
    Int32s,
    list_bits,
    lowest_bit,
    native,
    popcount,
    single_bit,
    word_count,
)
from moveserver_tictactoe.rules import (
    COUNTER_WORD,
    GROUP_SIZE,
    Board,
    Marks,
    get_empty_squares,
)

_NO_SQUARE: Final = -1


@native
def generate_forced_moves(board: Board, state: Marks, out: Int32s) -> int:
    """An omitted move never wins sooner, or loses later, than the best of the listed ones."""
    side = state.turn & 1
    square = _find_winning_square(board, state, side)
    if square == _NO_SQUARE:
        square = _find_winning_square(board, state, side ^ 1)
    if square != _NO_SQUARE:
        out[0] = square
        return 1

    # The opponent has no winning square, so it can only block one of a double four's two.
    empty = get_empty_squares(board, state)
    fours, double_fours = _find_fours(board, state, side, empty)
    if double_fours:
        out[0] = lowest_bit(double_fours)
        return 1
    _, threats = _find_fours(board, state, side ^ 1, empty)
    if not threats:
        return 0
    moves = fours | _find_defenses(board, state, threats)
    if moves:
        return list_bits(moves, out)
    out[0] = lowest_bit(threats)  # every move loses in four plies
    return 1


@native
def generate_tactical_moves(board: Board, state: Marks, out: Int32s) -> int:
    """The moves that bring a line to one mark short of a win."""
    empty = get_empty_squares(board, state)
    if not empty & empty - 1:
        out[0] = lowest_bit(empty)
        return SINGLE_REPLY
    fours, _ = _find_fours(board, state, state.turn & 1, empty)
    return list_bits(fours, out) if fours else 0


@native
def _find_winning_square(board: Board, state: Marks, side: int) -> int:
    groups = state.active_groups
    while groups:
        group = lowest_bit(groups)
        groups &= groups - 1
        lines = _select_lines(board, state, group, side, 1)
        if lines:
            squares = _get_line_squares(board, group, lowest_bit(lines))
            return lowest_bit(squares & get_empty_squares(board, state))
    return _NO_SQUARE


@native
def _find_fours(board: Board, state: Marks, side: int, squares: Bits) -> tuple[Bits, Bits]:
    """Return the fours and the double fours of `side`, in the lines through any of `squares`."""
    empty = get_empty_squares(board, state)
    fours = double_fours = previous_pair = empty & 0
    groups = state.active_groups
    while groups:
        group = lowest_bit(groups)
        groups &= groups - 1
        lines = _select_lines(board, state, group, side, 2)
        while lines:
            pair = _get_line_squares(board, group, lowest_bit(lines)) & empty
            lines &= lines - 1
            # Lines with the same two empty squares are one threat, and are consecutive.
            if pair != previous_pair and pair & squares:
                double_fours |= fours & pair
                fours |= pair
                previous_pair = pair
    return fours, double_fours


@native
def _find_defenses(board: Board, state: Marks, threats: Bits) -> Bits:
    """Return the moves that prevent each of `threats`, which are the opponent's double fours."""
    defenses = board.squares
    while threats and defenses:
        threat = single_bit(threats, lowest_bit(threats))
        threats ^= threat
        # These are the threat and its winning squares. If it has only two, either is a defense.
        squares, _ = _find_fours(board, state, state.turn & 1 ^ 1, threat)
        defenses &= squares if popcount(squares) == 3 else threat
    return defenses


@native
def _select_lines(board: Board, state: Marks, group: int, side: int, missing_count: int) -> int:
    """Return the lines of `group` that `side` completes with `missing_count` marks: 1 or 2."""
    words = state.groups + group * board.group_words
    lines = ~words[side ^ 1] & (words[COUNTER_WORD] if missing_count == 1 else ~words[COUNTER_WORD])
    for index in range(COUNTER_WORD + 1, board.group_words):
        lines &= words[index]
    return lines


@native
def _get_line_squares(board: Board, group: int, index: int) -> Bits:
    zero = squares = board.squares & 0
    width = word_count(squares)
    words = board.line_squares + (group * GROUP_SIZE + index) * width
    for word_index in range(width):
        # The left shift discards the word's sign extension.
        squares |= (zero | words[word_index]) << 64 * (width - 1) >> 64 * (width - 1 - word_index)
    return squares
