"""AdamW on minibatches from the replay buffer. Threads share the parameters without locks."""

import math
from typing import Annotated, Final

import numpy as np
from numpy.typing import NDArray

from moveserver.evaluation.neural.architecture import Architecture
from moveserver.game.sampling import sample_uniform
from moveserver.native import Bytes, Floats, Int32s, Int64s, native, prefetch
from moveserver.native.vectors import (
    LANES,
    allocate_aligned,
    load_vector,
    maximum,
    minimum,
    square_root,
    store_vector,
    sum_lanes,
)
from moveserver.training.neural import samples
from moveserver.training.neural.gradients import Backpropagation, add_gradient

BATCH_SIZE: Final = 256
MAX_PARAMETER: Final = 6.0
"""Keeps the quantized accumulators far from overflow."""
_MOMENTUM_DECAY: Final = 0.9
_VARIANCE_DECAY: Final = 0.998
_WEIGHT_DECAY: Final = 0.005
_RATE_FACTORS: Final = {"squares": 0.15, "patterns": 3.0, "hidden": 0.5}
"""A row that is in every sample needs smaller steps than one that is in few."""
_EPSILON: Final = 1e-3
_MIN_GRADIENT: Final = 1e-12
"""Added to each gradient, as moments that decayed to subnormal numbers would be slow."""


class Optimizer(Backpropagation):
    parameter_count: int
    momenta: Floats
    variances: Floats
    rate_factors: Floats
    """For each vector of parameters."""
    permutations: Int32s
    permutation_count: int
    sample_rows: Int32s
    sample_bytes: Bytes
    sample_words: int
    capacity: int
    total_count: int
    window: int
    """See `ReplayBuffer`."""
    generator: Annotated[Int64s, 1]
    error_sum: float


def create_optimizer(
    architecture: Architecture, state: NDArray[np.float32], buffer: samples.ReplayBuffer
) -> Optimizer:
    """The rows of `state` are the parameters, their momenta and their variances."""
    cell_count, input_count = architecture.cell_count, architecture.input_count
    sizes = {
        "gradients": architecture.parameter_count,
        "board_units": architecture.width,
        "cell_units": cell_count * LANES,
        "cell_gradients": cell_count * LANES,
        "inputs": input_count,
        "input_gradients": input_count,
    }
    permutations = list(map(architecture.permute_cells, architecture.symmetries))
    rate_factors = np.ones(architecture.parameter_count, np.float32)
    for name, factor in _RATE_FACTORS.items():
        architecture.get_tensor(rate_factors, name)[:] = factor
    return Optimizer(
        rate_factors=rate_factors[::LANES].copy(),
        layout=architecture.layout,
        parameter_count=architecture.parameter_count,
        parameters=state[0],
        momenta=state[1],
        variances=state[2],
        square_rows=np.zeros(cell_count, np.int32),
        slots=np.zeros(cell_count * len(architecture.shapes), np.int32),
        permutations=np.array(permutations, np.int32),
        permutation_count=len(permutations),
        sample_rows=buffer.rows,
        sample_bytes=buffer.rows.view(np.uint8),
        sample_words=buffer.rows.shape[1],
        capacity=buffer.capacity,
        **{name: allocate_aligned(np.zeros(size, np.float32)) for name, size in sizes.items()},
    )


def train_batches(optimizer: Optimizer, batch_count: int, first_step: int, rate: float) -> None:
    """`first_step` counts the earlier batches, for the bias correction."""
    next_start, cell_count = _sample_row_start(optimizer), optimizer.layout.cell_count
    for step in range(first_step + 1, first_step + batch_count + 1):
        for _ in range(BATCH_SIZE):
            start, next_start = next_start, _sample_row_start(optimizer)
            for offset in range(0, optimizer.sample_words, 16):
                prefetch(optimizer.sample_rows + (next_start + offset))
            symmetry = int(sample_uniform(optimizer.generator) * optimizer.permutation_count)
            error = add_gradient(
                optimizer,
                optimizer.sample_rows + start,
                optimizer.sample_bytes + 4 * (start + samples.CELLS),
                optimizer.permutations + symmetry * cell_count,
            )
            optimizer.error_sum += abs(error)
        correction = math.sqrt(1 - _VARIANCE_DECAY ** float(step))
        _apply_gradients(optimizer, rate * correction)


@native
def _sample_row_start(optimizer: Optimizer) -> int:
    age = int(sample_uniform(optimizer.generator) * optimizer.window)
    return (optimizer.total_count - 1 - age) % optimizer.capacity * optimizer.sample_words


@native
def _apply_gradients(optimizer: Optimizer, rate: float) -> None:
    """Lazy: a vector without a gradient keeps its moments, as most patterns are in few batches."""
    parameters, gradients = optimizer.parameters, optimizer.gradients
    momenta, variances = optimizer.momenta, optimizer.variances
    for start in range(0, optimizer.parameter_count, LANES):
        gradient = load_vector(gradients + start)
        if sum_lanes(gradient * gradient):
            store_vector(gradients + start, gradient * 0)
            gradient += _MIN_GRADIENT
            momentum = (load_vector(momenta + start) - gradient) * _MOMENTUM_DECAY + gradient
            square = gradient * gradient
            variance = (load_vector(variances + start) - square) * _VARIANCE_DECAY + square
            store_vector(momenta + start, momentum)
            store_vector(variances + start, variance)
            values = load_vector(parameters + start) * (1 - rate * _WEIGHT_DECAY)
            values -= (
                momentum
                * (rate * optimizer.rate_factors[start // LANES])
                / (square_root(variance) + _EPSILON)
            )
            store_vector(
                parameters + start, minimum(maximum(values, -MAX_PARAMETER), MAX_PARAMETER)
            )
