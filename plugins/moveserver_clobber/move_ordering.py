"""A graph neural network for move ordering. It never affects a result.

Each stone of a large component has a ReLU layer over its own 3×3 pattern and its neighbors'.
Their sum, with an embedding of each component, passes through a dense layer to three outputs:
the mover's log odds of a win, and the logarithm of the proof size given a win, and given a loss.

Every feature is a row of `LANES` weights.
"""

import math
from functools import cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moveserver.compiled import (
    LANES,
    Bits,
    Floats,
    Int32s,
    Stones,
    Vector,
    allocate_aligned,
    allocate_floats,
    allocate_int32s,
    load_vector,
    lowest_bit,
    maximum,
    native,
    popcount,
    store_vector,
    sum_lanes,
    word,
)
from moveserver_clobber import tables
from moveserver_clobber.components import Board, probe_table
from moveserver_clobber.rules import get_component
from moveserver_clobber.tables import CLASS_SHIFT, FIELD_MASK, MAX_STONES, VALUE_SHIFT

_PATTERN_COUNT: Final = 1909
"""The 3×3 patterns around a stone, up to symmetry, after pattern 0 for a square without one."""
PATTERN_ROWS: Final = 3
"""A pattern's rows are for the stone itself, a neighbor of the mover, and one of the opponent."""
_MAX_STONE_COUNT: Final = 63
_MAX_VALUE_ID: Final = 2047

# The first row of each kind of feature.
_STONE_COUNT_ROW: Final = PATTERN_ROWS * _PATTERN_COUNT
_VALUE_ROW: Final = _STONE_COUNT_ROW + _MAX_STONE_COUNT + 1
DENSE_ROW: Final = _VALUE_ROW + _MAX_VALUE_ID + 1
BIAS_ROW: Final = DENSE_ROW + LANES
OUTPUT_ROW: Final = BIAS_ROW + 1
"""Each output has a row for the dense layer's input, and one for its activations."""
OUTPUT_COUNT: Final = 3
CLASS_ROW: Final = OUTPUT_ROW + 2 * OUTPUT_COUNT
EMBEDDING_ROW: Final = _STONE_COUNT_ROW

STONE_SCALE: Final = 0.25
_ODDS_EXPONENT: Final = 1.4
_SCORE_SCALE: Final = 256

type Estimate = tuple[float, float, float]


@cache
def load_weights() -> NDArray[np.float32]:
    quantized = tables.load_arrays(tables.ORDERING_PATH)["weights"]
    return allocate_aligned((quantized * tables.WEIGHT_STEP).astype(np.float32))


def load_network(board: Board, weights: NDArray[np.float32]) -> None:
    board.update(
        weights=weights,
        pattern_rows=_create_pattern_rows(),
        ternary=[int(f"{number:b}", 3) for number in range(512)],
    )


@cache
def _create_pattern_rows() -> NDArray[np.int16]:
    powers = 3 ** np.arange(9).reshape(3, 3)
    digits = np.arange(3**9)[:, None] // powers.ravel() % 3
    images = [np.rot90(grid, turns).ravel() for grid in (powers, powers.T) for turns in range(4)]
    canonical = (digits @ np.transpose(images)).min(axis=1) * (digits[:, 4] > 0)
    patterns: NDArray[np.intp] = np.unique(canonical, return_inverse=True)[1]
    return (PATTERN_ROWS * patterns).astype(np.int16)


@native
def load_row(weights: Floats, row: int) -> Vector:
    return load_vector(weights + LANES * row)


@native
def count_padded_squares(board: Board) -> int:
    return (board.rows + 2) * board.stride


@native
def list_features(board: Board, state: Stones, patterns: Int32s, rows: Int32s) -> tuple[Bits, int]:
    """Return the stones of the large components, and the count of the embeddings in `rows`.

    `patterns` gets each square's first row, after a margin of `board.stride` items.
    """
    for index in range(count_padded_squares(board)):
        patterns[index] = 0
    large, count = state.mine & 0, 0
    remaining = state.mine | state.theirs
    while remaining:
        group = get_component(board, remaining, remaining)
        remaining ^= group
        rows[count] = _STONE_COUNT_ROW + min(popcount(group), _MAX_STONE_COUNT)
        count += 1
        if popcount(group) <= MAX_STONES:
            entry = probe_table(board, group, state.mine)[0]
            rows[count] = _VALUE_ROW + min(entry >> VALUE_SHIFT, _MAX_VALUE_ID)
            rows[count + 1] = CLASS_ROW + (entry >> CLASS_SHIFT & FIELD_MASK)
            count += 2
            continue
        large |= group
        mine, theirs = group & state.mine, group & state.theirs
        while group:
            bit = lowest_bit(group)
            group &= group - 1
            code = _encode_window(board, mine, bit) + 2 * _encode_window(board, theirs, bit)
            patterns[board.stride + bit] = board.pattern_rows[code]
    return large, count


@native
def _encode_window(board: Board, stones: Bits, bit: int) -> int:
    """Return the 3×3 window centered on `bit`, as ternary digits."""
    stride = board.stride & 31
    above = word(stones << stride + 1 >> bit, 0) & 7
    middle = word(stones << 1 >> bit, 0) & 7
    below = word(stones >> stride - 1 >> bit, 0) & 7
    return board.ternary[above | middle << 3 | below << 6]


@native
def get_stone_rows(
    board: Board, state: Stones, patterns: Int32s, stones: Bits
) -> tuple[int, int, int, int, int]:
    """Return the input rows of the lowest of `stones`."""
    above, stride = lowest_bit(stones), board.stride
    offset, center = 1 if state.mine & stones & -stones else 2, above + stride
    return (
        patterns[center],
        patterns[above] + offset,
        patterns[center - 1] + offset,
        patterns[center + 1] + offset,
        patterns[center + stride] + offset,
    )


@native
def sum_stone_rows(weights: Floats, rows: tuple[int, int, int, int, int]) -> Vector:
    vertical = load_row(weights, rows[1]) + load_row(weights, rows[4])
    horizontal = load_row(weights, rows[2]) + load_row(weights, rows[3])
    return vertical + horizontal + load_row(weights, rows[0])


@native
def run_network(board: Board, state: Stones, activations: Floats) -> Estimate:
    """`state` must be simplified. `activations` gets the dense layer's input, then its output."""
    weights, square_count = board.weights, count_padded_squares(board)
    patterns, rows = allocate_int32s(square_count), allocate_int32s(2 * square_count)
    stones, count = list_features(board, state, patterns, rows)
    pooled = load_row(weights, 0)  # zeros
    while stones:
        pooled += maximum(
            sum_stone_rows(weights, get_stone_rows(board, state, patterns, stones)), 0
        )
        stones &= stones - 1
    pooled *= STONE_SCALE
    for index in range(count):
        pooled += load_row(weights, rows[index])
    store_vector(activations, pooled)
    hidden = load_row(weights, BIAS_ROW)
    for lane in range(LANES):
        hidden += load_row(weights, DENSE_ROW + lane) * activations[lane]
    hidden = maximum(hidden, 0)
    store_vector(activations + LANES, hidden)
    return (
        _compute_output(weights, 0, pooled, hidden),
        _compute_output(weights, 1, pooled, hidden),
        _compute_output(weights, 2, pooled, hidden),
    )


@native
def _compute_output(weights: Floats, output: int, pooled: Vector, hidden: Vector) -> float:
    row = OUTPUT_ROW + 2 * output
    return sum_lanes(pooled * load_row(weights, row) + hidden * load_row(weights, row + 1))


@native
def compute_refutation_cost(estimate: Estimate) -> float:
    """Return the logarithm of a search's expected size, divided by its probability of a loss."""
    log_odds, win_size, loss_size = estimate
    wasted_size = win_size + _ODDS_EXPONENT * log_odds
    # log(exp(a) + exp(b)), with a quadratic for the correction to the maximum
    closeness = max(0.0, 1 - abs(wasted_size - loss_size) / 3.5)
    return max(wasted_size, loss_size) + math.log(2) * closeness * closeness


@native
def compute_ordering_score(board: Board, state: Stones) -> int:
    """Children with low scores, which are likely losses with small proofs, are searched first."""
    estimate = run_network(board, state, allocate_floats(2 * LANES))
    return int(_SCORE_SCALE * compute_refutation_cost(estimate))


@native
def estimate_log_proof_size(board: Board, state: Stones) -> float:
    log_odds, win_size, loss_size = run_network(board, state, allocate_floats(2 * LANES))
    return loss_size + (win_size - loss_size) / (1 + math.exp(-log_odds))
