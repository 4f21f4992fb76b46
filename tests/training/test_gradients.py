"""Backpropagation against finite differences, and the sharing of pattern slots."""

from itertools import product

import numpy as np
import pytest

from moveserver import Plugins
from moveserver.native import Bytes, Int32s, compile_entry_point
from moveserver.training.neural import samples
from moveserver.training.neural.gradients import POLICY_WEIGHT, add_gradient
from moveserver.training.neural.optimizer import Optimizer, create_optimizer
from tests.support.neural_reference import (
    BLOCK,
    LINES,
    compute_reference_outputs,
    create_architecture,
    create_random_parameters,
    list_slots,
)

GAME = Plugins().get_game("tictactoe").create({"size": "5x5"})


def run_backpropagation(work: Optimizer, row: Int32s, cells: Bytes, permutation: Int32s) -> float:
    return add_gradient(work, row, cells, permutation)


@pytest.mark.parametrize(
    "fields", [{"shapes": BLOCK}, {"shapes": LINES, "width": 0}, {"width": 128}]
)
def test_gradient_matches_finite_differences(fields):
    architecture, generator = create_architecture(GAME, **fields), np.random.default_rng(1)
    parameters = create_random_parameters(architecture)
    state = np.array([parameters] * 3, np.float32)
    optimizer = create_optimizer(architecture, state, samples.ReplayBuffer(25))
    cells, moves, target = generator.integers(0, 3, 25, np.uint8), [(3, 8), (7, 7), (20, 4)], 0.25
    permutation, row = np.array(architecture.permute_cells(5), np.int32), np.zeros(32, np.int32)
    row[: samples.FEATURES] = target * samples.TARGET_SCALE, 1, len(moves)
    for index, (source, target_cell) in enumerate(moves):
        row[samples.FEATURES + index] = source << 9 | target_cell
    addresses = (each.ctypes.data for each in (row, cells, permutation))
    compile_entry_point(run_backpropagation).call(optimizer, *addresses)

    def compute_loss(values):
        image = np.zeros(25, int)
        image[permutation] = cells
        output, logits = compute_reference_outputs(
            architecture, values, 1, image, permutation[moves]
        )
        policy_loss = np.logaddexp.reduce(logits) - logits[0]
        return np.logaddexp(output, -output) - target * output + POLICY_WEIGHT * policy_loss

    for name in architecture.tensor_shapes:
        direction = np.zeros_like(parameters)
        noise = create_random_parameters(architecture)  # 0 in the rows that are never trained
        architecture.get_tensor(direction, name)[:] = architecture.get_tensor(noise, name)
        step = 1e-6 * direction
        expected = (compute_loss(parameters + step) - compute_loss(parameters - step)) / 2e-6
        assert optimizer.gradients @ direction == pytest.approx(expected, rel=1e-3, abs=1e-5), name
        assert (expected != 0) == bool(direction.any()), name


@pytest.mark.parametrize("shapes", [BLOCK, LINES])
def test_slots_are_shared_exactly_by_reflections(shapes):
    architecture = create_architecture(GAME, shapes=shapes, symmetries=tuple(range(8)))
    cells = np.random.default_rng(2).integers(0, 3, 25)
    slots = np.sort(list_slots(architecture, cells))
    for transform in range(8):
        permutation, image = architecture.permute_cells(transform), np.zeros(25, int)
        image[permutation] = cells
        assert np.array_equal(np.sort(list_slots(architecture, image))[permutation], slots)
    for cell, step in product(range(25), (1, 2)):
        changed = cells.copy()
        changed[cell] = (cells[cell] + step) % 3
        is_changed = (np.sort(list_slots(architecture, changed)) != slots).any(axis=1).reshape(5, 5)
        rows, columns = np.abs(np.indices((5, 5)) - np.reshape(divmod(cell, 5), (2, 1, 1)))
        distances, is_on_line = np.maximum(rows, columns), (rows * columns == 0) | (rows == columns)
        assert np.array_equal(is_changed, is_on_line & (distances <= (1 if shapes == BLOCK else 2)))
