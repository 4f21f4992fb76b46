"""The tables that number a board's lines, which are its runs of k squares."""

from collections.abc import Iterator
from itertools import batched

import numpy as np

from moveserver_tictactoe.rules import COUNTER_WORD, DIRECTION_COUNT, GROUP_SIZE, Board, get_step


def create_line_tables(board: Board, width: int) -> list[int]:
    """Fill the tables of `board`, and return the `Marks.groups` of an empty board."""
    groups = _group_lines(board)
    counter_bits = max(2, (board.k - 1).bit_length())
    initial_count = (1 << counter_bits) - board.k
    line_squares = np.zeros((len(groups), GROUP_SIZE, width), np.uint64)
    masks_by_square: list[dict[int, int]] = [{} for _ in range(board.stride * board.rows)]
    words = []
    for group, lines in enumerate(groups):
        for index, line in enumerate(lines):
            bits = sum(1 << square for square in line)
            line_squares[group, index] = np.frombuffer(bits.to_bytes(8 * width, "little"), "<u8")
            for square in line:
                masks_by_square[square][group] = masks_by_square[square].get(group, 0) | 1 << index
        all_lines = (1 << len(lines)) - 1
        words += [0] * COUNTER_WORD
        words += [all_lines * (initial_count >> bit & 1) for bit in range(counter_bits)]
    update_count = max(map(len, masks_by_square))
    updates = [
        ([*masks.items()] * update_count)[:update_count] or [(0, 0)] * update_count
        for masks in masks_by_square
    ]
    board.update(
        group_count=len(groups),
        group_words=COUNTER_WORD + counter_bits,
        update_count=update_count,
        updates=np.array(updates, np.uint64).view(np.int64),
        line_squares=line_squares.view(np.int64),
    )
    signed_words: list[int] = np.array(words, np.uint64).view(np.int64).tolist()
    return signed_words


def _group_lines(board: Board) -> list[list[range]]:
    """Keep the order of the lines. A row's lines share a group, so a move updates few groups."""
    groups: list[list[range]] = [[]]
    for row_lines in _generate_collinear_lines(board):
        for lines in batched(row_lines, GROUP_SIZE, strict=False):
            if len(groups[-1]) + len(lines) > GROUP_SIZE:
                groups.append([])
            groups[-1] += lines
    return groups


def _generate_collinear_lines(board: Board) -> Iterator[list[range]]:
    """Yield the lines of each row, column and diagonal, in order along it."""
    squares = {bit for bit in range(board.stride * board.rows) if board.squares >> bit & 1}
    for direction in range(DIRECTION_COUNT):
        step = get_step(board, direction)
        for first in sorted(square for square in squares if square - step not in squares):
            end = first
            while end in squares:
                end += step
            row = range(first, end, step)
            yield [row[start : start + board.k] for start in range(len(row) - board.k + 1)]
