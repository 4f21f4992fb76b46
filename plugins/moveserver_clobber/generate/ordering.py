"""Train move ordering by TD(0) self-play: `python -m moveserver_clobber.generate.ordering`.

The targets are backed up from the children, as the expected work of a solver that uses the
network's order. Self-play picks each child in proportion to its share of that work.
"""

import math
from typing import Annotated, Final

import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from moveserver.compiled import (
    LANES,
    Float64s,
    Floats,
    Int32s,
    Int64s,
    Stones,
    Vector,
    load_vector,
    mask_by_sign,
    mix,
    native,
    popcount,
    store_vector,
    subroutine,
    sum_lanes,
)
from moveserver_clobber import move_ordering as network
from moveserver_clobber import tables
from moveserver_clobber.components import Board, load_tables
from moveserver_clobber.game import Clobber
from moveserver_clobber.knowledge import generate_candidates, simplify_sum
from moveserver_clobber.move_ordering import Estimate, load_row
from moveserver_clobber.rules import make_move

_SIZES: Final = ("5x6", "6x6", "7x4", "6x6", "7x7", "12x3", "8x5", "18x2", "9x4", "10x10")
_LEARNING_RATE: Final = 0.008
_WARMUP_STEPS: Final = 100
_WEIGHT_DECAY: Final = 0.003
_EPSILON: Final = 0.35
_MAX_START_STONES: Final = 48
_WIN_DISCOUNT: Final = 0.4
"""Each further move adds this much of the last one's share to the probability of a win."""
_TRANSPOSITION_DISCOUNT: Final = 0.75
_SIZE_LOSS_WEIGHT: Final = 0.3
_MAX_SIZE_ERROR: Final = 2.0
_MAX_LOG_SIZE: Final = 60.0

_CHILD_FIELDS: Final = 5
_MOVE, _COST, _LOSS_PROBABILITY, _WIN_SIZE, _LOSS_SIZE = range(_CHILD_FIELDS)


class _Trainer(Board):
    seed: int
    start: Stones
    state: Stones
    child: Stones
    moves: Int32s
    priorities: Int32s
    child_keys: Int64s
    children: Float64s
    """The records of the undecided children, in the solver's order."""
    patterns: Int32s
    embedding_rows: Int32s
    gradients: Floats
    activations: Annotated[Floats, 3 * LANES]


@native
def _sample_uniform(trainer: _Trainer) -> float:
    trainer.seed += 1
    return (mix(trainer.seed) & 0xFFFFFFFF) / (1 << 32)


@native
def _get_child(trainer: _Trainer, index: int) -> Float64s:
    return trainer.children + _CHILD_FIELDS * index


@subroutine
def _run_network(trainer: _Trainer, state: Stones) -> Estimate:
    return network.run_network(trainer, state, trainer.activations)


@subroutine
def _play_move(trainer: _Trainer, move: int) -> tuple[int, int]:
    """Fill `trainer.child`, and return its outcome and key."""
    make_move(trainer, trainer.state, move, trainer.child)
    outcome, key, _ = simplify_sum(trainer, trainer.child, 0)
    return outcome, key


@subroutine
def _expand_state(trainer: _Trainer, move_count: int) -> int:
    """Return the number of distinct undecided children, or -1 if a move wins at once."""
    count = 0
    for index in range(move_count):
        outcome, key = _play_move(trainer, trainer.moves[index])
        if outcome < 0:
            return -1
        for other in range(count):
            outcome |= trainer.child_keys[other] == key
        if outcome:
            continue
        trainer.child_keys[count] = key
        estimate = _run_network(trainer, trainer.child)
        cost, slot = network.compute_refutation_cost(estimate), count
        while slot and _get_child(trainer, slot - 1)[_COST] > cost:  # insertion sort
            for field in range(_CHILD_FIELDS):
                _get_child(trainer, slot)[field] = _get_child(trainer, slot - 1)[field]
            slot -= 1
        child, count = _get_child(trainer, slot), count + 1
        child[_MOVE], child[_COST] = trainer.moves[index], cost
        child[_LOSS_PROBABILITY] = 1 / (1 + math.exp(max(-15.0, min(estimate[0], 15.0))))
        child[_WIN_SIZE] = _TRANSPOSITION_DISCOUNT * math.exp(min(estimate[1], _MAX_LOG_SIZE))
        child[_LOSS_SIZE] = math.exp(min(estimate[2], _MAX_LOG_SIZE))
    return count


@native
def _back_up_probability(trainer: _Trainer, count: int) -> float:
    """The children's results are correlated, so this lies between the maximum and a noisy-or."""
    log_probability = 0.0
    for index in range(count):
        probability, rank = _get_child(trainer, index)[_LOSS_PROBABILITY], 0
        for other in range(count):
            other_probability = _get_child(trainer, other)[_LOSS_PROBABILITY]
            rank += (other_probability, index) > (probability, other)
        log_probability += _WIN_DISCOUNT**rank * math.log1p(-probability)
    return 1 - math.exp(log_probability)


@native
def _back_up_sizes(trainer: _Trainer, count: int, move_count: int) -> tuple[float, float, int]:
    """Return the proof sizes given a win and given a loss, and a move sampled by its work."""
    reach, refuted_size, win_size, total_work, move = 1.0, float(move_count), 0.0, 0.0, 0
    is_uniform = _sample_uniform(trainer) < _EPSILON
    for index in range(count):
        child = _get_child(trainer, index)
        success = reach * child[_LOSS_PROBABILITY]
        win_size += success * (refuted_size + child[_LOSS_SIZE])
        refuted_size += child[_WIN_SIZE]
        reach -= success
        work = 1.0 if is_uniform else success * child[_LOSS_SIZE] + reach * child[_WIN_SIZE]
        total_work += work
        if _sample_uniform(trainer) * total_work < work:  # reservoir sampling
            move = int(child[_MOVE])
    return win_size / (1 - reach) if count else refuted_size, refuted_size, move


@native
def _add_gradient(trainer: _Trainer, row: int, gradient: Vector) -> None:
    store_vector(trainer.gradients + LANES * row, load_row(trainer.gradients, row) + gradient)


@native
def _backpropagate(trainer: _Trainer, errors: Estimate) -> None:
    weights, state, activations = trainer.weights, trainer.state, trainer.activations
    pooled, hidden = load_row(activations, 0), load_row(activations, 1)
    pooled_error = hidden_error = load_row(weights, 0)
    for output in range(network.OUTPUT_COUNT):
        row = network.OUTPUT_ROW + 2 * output
        _add_gradient(trainer, row, pooled * errors[output])
        _add_gradient(trainer, row + 1, hidden * errors[output])
        pooled_error += load_row(weights, row) * errors[output]
        hidden_error += load_row(weights, row + 1) * errors[output]
    hidden_error = mask_by_sign(hidden_error, hidden)
    _add_gradient(trainer, network.BIAS_ROW, hidden_error)
    for lane in range(LANES):
        row = network.DENSE_ROW + lane
        _add_gradient(trainer, row, hidden_error * activations[lane])
        activations[2 * LANES + lane] = sum_lanes(load_row(weights, row) * hidden_error)
    pooled_error += load_vector(activations + 2 * LANES)
    stones, count = network.list_features(trainer, state, trainer.patterns, trainer.embedding_rows)
    for index in range(count):
        _add_gradient(trainer, trainer.embedding_rows[index], pooled_error)
    while stones:
        rows = network.get_stone_rows(trainer, state, trainer.patterns, stones)
        error = mask_by_sign(pooled_error, network.sum_stone_rows(weights, rows))
        for row in rows:
            _add_gradient(trainer, row, error * network.STONE_SCALE)
        stones &= stones - 1


@native
def _get_size_error(log_size: float, target: float, probability: float) -> float:
    error = max(-_MAX_SIZE_ERROR, min(log_size - math.log(target), _MAX_SIZE_ERROR))
    return _SIZE_LOSS_WEIGHT * (0.05 + probability) * error


@subroutine
def _train_state(trainer: _Trainer, move_count: int) -> int:
    """Add the gradient of `trainer.state`. Return the next move, or -1 if the state is decided."""
    count = _expand_state(trainer, move_count)
    win_size, loss_size, move = _back_up_sizes(trainer, max(count, 0), move_count)
    probability = _back_up_probability(trainer, count)
    if count < 0:
        probability, win_size = 1.0, move_count / 2 + 1
    log_odds, log_win_size, log_loss_size = _run_network(trainer, trainer.state)
    errors = (
        1 / (1 + math.exp(-log_odds)) - probability,
        (count != 0) * _get_size_error(log_win_size, win_size, probability),
        (count >= 0) * _get_size_error(log_loss_size, loss_size, 1 - probability),
    )
    _backpropagate(trainer, errors)
    return move if count > 0 else -1


def _play_games(trainer: _Trainer, sample_count: int) -> None:
    state, child = trainer.state, trainer.child
    while sample_count > 0:
        state.mine, state.theirs = trainer.start.mine, trainer.start.theirs
        stone_count = min(popcount(state.mine | state.theirs), _MAX_START_STONES)
        stone_count = round(stone_count * (1 - _sample_uniform(trainer) / 3))
        while True:
            count = generate_candidates(trainer, state, trainer.moves, trainer.priorities)
            if popcount(state.mine | state.theirs) > stone_count:
                move = trainer.moves[int(_sample_uniform(trainer) * count)]
            else:
                move, sample_count = _train_state(trainer, count), sample_count - 1
            if move < 0 or _play_move(trainer, move)[0]:
                break
            state.mine, state.theirs = child.mine, child.theirs


def _create_trainer(game: Clobber, seed: int, **arrays: NDArray[np.float32]) -> _Trainer:
    moves, priorities, patterns, rows = np.zeros((4, 2 * game.max_moves), np.int32)
    trainer = _Trainer(
        game.width,
        **{name: getattr(game.setup, name) for name in ("columns", "rows", "stride")},
        start=game.unpack(game.start()),
        state=Stones(game.width),
        child=Stones(game.width),
        moves=moves,
        priorities=priorities,
        child_keys=np.zeros(game.max_moves, np.int64),
        children=np.zeros((game.max_moves, _CHILD_FIELDS)),
        patterns=patterns,
        embedding_rows=rows,
        seed=seed << 40,
    )
    load_tables(trainer)
    network.load_network(trainer, arrays["weights"])
    trainer.update(gradients=arrays["gradients"])
    return trainer


def _create_weights() -> NDArray[np.float32]:
    """The value classes start from their atomic weights. Rare classes keep this prior."""
    classes = tables.load_arrays(tables.COMPONENTS_PATH)["kinds"]
    shape = network.CLASS_ROW + len(classes), LANES
    weights = np.random.default_rng(0).uniform(-0.15, 0.15, shape).astype(np.float32)
    weights[: network.PATTERN_ROWS] = weights[network.EMBEDDING_ROW : network.DENSE_ROW] = 0
    weights[network.CLASS_ROW :] = 0
    weights[network.CLASS_ROW :, 0] = 0.3 * classes[:, :2].sum(axis=1)
    weights[network.OUTPUT_ROW, 0] = 1
    return weights


def train_weights(step_count: int = 24_000, batch_size: int = 1000) -> NDArray[np.float32]:
    """Run AdamW. A batch has games on every board size."""
    weights = _create_weights()
    gradients, momentum, variance = np.zeros((3, *weights.shape), np.float32)
    games = list(map(Clobber, _SIZES))
    trainers = [
        _create_trainer(game, seed, weights=weights, gradients=gradients)
        for seed, game in enumerate(games)
    ]
    for step in track(range(1, step_count + 1), "Steps"):
        for game, trainer in zip(games, trainers, strict=True):
            game.compile_entry_point(_play_games).call(trainer, batch_size // len(games))
        gradients[: network.PATTERN_ROWS] = 0
        momentum += 0.1 * (gradients - momentum)
        variance += 0.002 * (gradients * gradients - variance)
        direction = momentum / (np.sqrt(variance / (1 - 0.998**step)) + 0.01)
        rate = _LEARNING_RATE * min(step / _WARMUP_STEPS, 1) * (1.01 - step / step_count)
        weights -= rate * (direction + _WEIGHT_DECAY * weights)
        gradients.fill(0)
    return weights


if __name__ == "__main__":
    quantized = np.round(train_weights() / tables.WEIGHT_STEP).astype(np.int16)
    tables.save_arrays(tables.ORDERING_PATH, {"weights": quantized})
