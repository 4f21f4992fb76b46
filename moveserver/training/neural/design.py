"""Choose a network for a game and a budget, from the statistics of random playouts."""

import math
import random
from statistics import fmean, quantiles
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moveserver.evaluation.neural.architecture import MAX_CODES, PAIR_WIDTH, Architecture
from moveserver.evaluation.neural.inference import has_real_values
from moveserver.evaluation.neural.patterns import EMPTY_SLOT, MAX_TABLE_SIZE
from moveserver.evaluation.search_settings import SearchSettings
from moveserver.evaluation.symmetry import list_symmetries
from moveserver.game.base import Scoring
from moveserver.game.binding.base import Binding
from moveserver.game.grid import AnyGridGame
from moveserver.game.position import GameConfig
from moveserver.game.scores import LOGIT_SCALE
from moveserver.training.trainer import TrainingBudget

_PLAYOUT_COUNT: Final = 10
_MAX_PLAYOUT_PLIES: Final = 300
_COMPILED_SAMPLES_PER_SECOND: Final = 15_000
_PYTHON_SAMPLES_PER_SECOND: Final = 1_000
"""For one thread. They only need to be of the right magnitude."""

_BLOCK: Final = "###/#@#/###"
_MAX_LINE_RADIUS: Final = 4
_MAX_PLACEMENT_CHANGES: Final = 1.25
"""If a move changes no more cells than this on average, long lines are cheap to update."""
_MAX_DENSE_CELLS: Final = 128
"""On a larger board, lines replace the board accumulator."""
_SAMPLES_PER_BUCKET: Final = 500_000
_MAX_BUCKETS: Final = 4
_SAMPLES_PER_PAIR_BLOCK: Final = 1_000_000
_MAX_PAIR_BLOCKS: Final = 4
_FUTILITY_MARGIN: Final = 0.22
"""In units of the network's output."""
_POLICY_REDUCTION: Final = 190


class GameStatistics(NamedTuple):
    mean_plies: float
    mean_changed_cells: float
    piece_counts: list[int]
    margin: float
    """The root mean square of the final margin."""


def measure_game(config: GameConfig) -> GameStatistics:
    game: AnyGridGame = config.game  # type: ignore[assignment]
    generator, start = random.Random(0), config.create_position()
    changed_counts, piece_counts, margins = [], [], []
    for _ in range(_PLAYOUT_COUNT):
        position, board = start, np.array(game.board(start.state))
        for _ in range(_MAX_PLAYOUT_PLIES):
            if position.is_over:
                break
            position = position.after(generator.choice(position.legal_moves()))
            previous, board = board, np.array(game.board(position.state))
            changed_counts.append(int(np.sum(board != previous)))
            piece_counts.append(int(np.sum(board != game.marks[0])))
        margins.append(position.margin if position.is_over else position.point_difference)
    return GameStatistics(
        len(changed_counts) / _PLAYOUT_COUNT,
        fmean(changed_counts),
        piece_counts,
        math.sqrt(fmean(margin**2 for margin in margins)),
    )


def estimate_sample_count(
    binding: Binding, statistics: GameStatistics, budget: TrainingBudget, thread_count: int
) -> float:
    rate = _COMPILED_SAMPLES_PER_SECOND if binding.is_compiled else _PYTHON_SAMPLES_PER_SECOND
    return min(rate * thread_count * budget.seconds, budget.games * (statistics.mean_plies + 1))


def design_network(
    binding: Binding, statistics: GameStatistics, sample_count: float
) -> Architecture:
    game: AnyGridGame = binding.game  # type: ignore[assignment]
    codes = min(len(game.marks), MAX_CODES)
    shapes = _select_shapes(game, codes, statistics)
    pair_blocks = int(len(shapes) == 1 or game.rows * game.columns <= _MAX_DENSE_CELLS)
    if not shapes:
        pair_blocks = min(2 + int(sample_count / _SAMPLES_PER_PAIR_BLOCK), _MAX_PAIR_BLOCKS)
    bucket_count = min(math.ceil(sample_count / _SAMPLES_PER_BUCKET), _MAX_BUCKETS)
    starts = quantiles(statistics.piece_counts, n=bucket_count, method="inclusive")
    return Architecture(
        columns=game.columns,
        rows=game.rows,
        codes=codes,
        width=PAIR_WIDTH * pair_blocks,
        shapes=shapes,
        bucket_starts=tuple(sorted(set(map(math.ceil, starts)))),
        symmetries=tuple(list_symmetries(binding)),
        color_swap=min(list_symmetries(binding, swap_colors=True), default=None),
        has_chance=game.has_chance,
        has_policy=binding.is_compiled,
        margin_scale=0 if game.scoring is Scoring.WIN_LOSS else max(1, statistics.margin),
    )


def _select_shapes(game: AnyGridGame, codes: int, statistics: GameStatistics) -> tuple[str, ...]:
    """The 3×3 block, or four lines as long as the table size allows, or none."""
    is_placement_game = statistics.mean_changed_cells <= _MAX_PLACEMENT_CHANGES
    if codes**9 <= MAX_TABLE_SIZE and (game.is_hexagonal or not is_placement_game):
        return (_BLOCK,)
    for radius in range(_MAX_LINE_RADIUS, 0, -1):
        if codes ** (2 * radius + 1) <= MAX_TABLE_SIZE:
            line = [*"#" * radius, "@", *"#" * radius]
            diagonal = ["." * index + cell for index, cell in enumerate(line)]
            return "".join(line), "/".join(line), "/".join(diagonal), "/".join(diagonal[::-1])
    return ()


def get_default_search(architecture: Architecture) -> SearchSettings:
    """Real scores cannot be compared with a futility margin."""
    scale = 0 if has_real_values(architecture) else architecture.margin_scale or LOGIT_SCALE
    return SearchSettings(
        timed_algorithm="pvs",
        futility_margin=round(_FUTILITY_MARGIN * scale),
        policy_reduction=_POLICY_REDUCTION * architecture.has_policy,
    )


def initialize_parameters(architecture: Architecture, seed: int) -> NDArray[np.float32]:
    generator = np.random.default_rng(seed)
    parameters = np.zeros(architecture.parameter_count, np.float32)
    deviations = {
        "squares": 0.5 / math.sqrt(architecture.cell_count),
        "patterns": 0.01,
        "hidden": 1 / math.sqrt(architecture.input_count),
        "output": 0.1,
        "target_rows": 0.1,
    }
    for name, deviation in deviations.items():
        tensor = architecture.get_tensor(parameters, name)
        is_bucketed = name in ("hidden", "output")  # the buckets start equal
        tensor[:] = generator.normal(0, deviation, tensor.shape[2 if is_bucketed else 0 :])
    architecture.get_tensor(parameters, "squares")[:, :, 0] = 0
    architecture.get_tensor(parameters, "patterns")[:, EMPTY_SLOT] = 0
    architecture.get_tensor(parameters, "board_biases")[:] = 0.25
    return parameters
