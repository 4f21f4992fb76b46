"""Train a neural network: a batch is some self-play games, then updates from recent samples."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import repeat
from pathlib import Path
from typing import Final

import numpy as np

from moveserver.errors import MoveserverError, whole_number
from moveserver.evaluation.neural.architecture import QUANTIZATION_SCALE, Architecture
from moveserver.evaluation.neural.inference import Network
from moveserver.evaluation.neural.weights import read_architecture, save_network
from moveserver.evaluation.search_settings import SearchSettings
from moveserver.evaluation.storage import NEURAL_VERSION, Container, write_container
from moveserver.game.position import GameConfig
from moveserver.native import compile_entry_point
from moveserver.native.vectors import allocate_aligned
from moveserver.training.neural.design import (
    design_network,
    estimate_sample_count,
    get_default_search,
    initialize_parameters,
    measure_game,
)
from moveserver.training.neural.optimizer import BATCH_SIZE, create_optimizer, train_batches
from moveserver.training.neural.players import MAX_BATCH_SAMPLES, SelfPlayer
from moveserver.training.neural.samples import ReplayBuffer, validate_samples
from moveserver.training.trainer import Trainer, TrainingBudget, require_equal_fields, split_evenly

_MAX_OPTIMIZER_THREADS: Final = 4
"""More would make the shared parameters too stale."""
_LEARNING_RATE: Final = 0.004
_FULL_RATE_SAMPLES: Final = 4_000_000
"""A longer run starts at a lower rate, or noise would accumulate in the rare patterns."""
_FINAL_RATE_FRACTION: Final = 0.02
"""The learning rate falls linearly over the budget, to this fraction."""
_SEARCH_NODES_FACTOR: Final = 0.05
"""A search has this times sqrt(samples so far) nodes: quantity matters first, quality later."""
_COMPILED_BATCH: Final = 1000, 4
_PYTHON_BATCH: Final = 50, 16
"""The minimum number of new samples, and the updates for each."""
_BATCH_GROWTH: Final = 0.01
_MAX_OPENING_PLIES: Final = 10
_TRAINING_GAMES_PER_VALIDATION_PAIR: Final = 40
_MAX_VALIDATION_PAIRS: Final = 300


class NeuralTrainer(Trainer):
    version = NEURAL_VERSION
    default_search: SearchSettings

    def __init__(self, config: GameConfig, budget: TrainingBudget, seed: int, threads: int) -> None:
        super().__init__(config, budget, seed, threads)
        self.statistics = measure_game(config)
        self._train_batches = compile_entry_point(train_batches).call
        sample_count = estimate_sample_count(
            self.binding, self.statistics, budget, self.thread_count
        )
        self._initial_rate = _LEARNING_RATE * min(1, math.sqrt(_FULL_RATE_SAMPLES / sample_count))
        self._set_architecture(design_network(self.binding, self.statistics, sample_count))
        self._state[0] = initialize_parameters(self._architecture, self._create_seed("weights"))
        self._update_reference()
        self.binding.error_handler.on_error = self._stop_players

    def run_batches(self) -> Iterator[None]:
        with ThreadPoolExecutor(self.thread_count) as pool:
            while self.used_fraction < 1:
                self._run_batch(pool)
                yield

    def save_weights(self, path: Path, search: SearchSettings | None = None) -> None:
        header = self._create_header(search or self.default_search)
        save_network(path, header, self._quantize_network())

    def save_checkpoint(self, path: Path) -> None:
        fields = {"network": asdict(self._architecture), "samples": self._buffer.total_count}
        arrays = self._state.ravel(), self._buffer.get_window().view(np.uint8).ravel()
        write_container(
            path, ("checkpoint", self.version), self._create_header(), fields, arrays, 1
        )

    def _restore_model(self, container: Container) -> None:
        """The checkpoint's network replaces the one that suits the current budget."""
        stored, fields = (
            read_architecture(container),
            ("columns", "rows", "has_chance", "has_policy"),
        )
        require_equal_fields(
            {name: vars(self._architecture)[name] for name in fields}, vars(stored)
        )
        self._set_architecture(stored)
        state, buffer = self._state, self._buffer
        state.ravel()[:] = container.read_array(state.size, state.dtype)
        buffer.total_count = whole_number("samples", container.get_field("samples", int), 0, 10**18)
        data = container.read_array(buffer.window * buffer.rows[0].nbytes, np.dtype(np.uint8))
        container.require_end(len(state[0]))
        if not np.isfinite(state).all():
            raise MoveserverError("expected finite weights, found NaN or infinity")
        rows = data.view(np.int32).reshape(-1, buffer.rows.shape[1])
        validate_samples(rows, self._architecture)
        buffer.total_count -= len(rows)
        buffer.append(rows)

    def _set_architecture(self, architecture: Architecture) -> None:
        self._architecture, self._buffer = architecture, ReplayBuffer(architecture.cell_count)
        self._state = allocate_aligned(np.zeros((3, architecture.parameter_count), np.float32))
        self.default_search = get_default_search(architecture)
        max_opening_plies = min(_MAX_OPENING_PLIES, int(self.statistics.mean_plies / 3))
        network = self._quantize_network()
        self._players = [
            SelfPlayer(self.binding, network, self.default_search, max_opening_plies)
            for _ in range(self.thread_count)
        ]
        self._optimizers = [
            create_optimizer(architecture, self._state, self._buffer)
            for _ in range(min(self.thread_count, _MAX_OPTIMIZER_THREADS))
        ]

    def _quantize_network(self) -> Network:
        quantized = np.rint(self._state[0] * QUANTIZATION_SCALE).astype(np.int16)
        return Network.from_quantized(self._architecture, quantized)

    @property
    def _search_nodes(self) -> int:
        return int(_SEARCH_NODES_FACTOR * math.sqrt(self._buffer.total_count))

    def _run_batch(self, pool: ThreadPoolExecutor) -> None:
        players, buffer, network = self._players, self._buffer, self._quantize_network()
        min_samples, reuse = _COMPILED_BATCH if self.binding.is_compiled else _PYTHON_BATCH
        sample_count = min(MAX_BATCH_SAMPLES, min_samples + int(_BATCH_GROWTH * buffer.total_count))
        game_count = int(min(self.budget.games - self.progress.games, sample_count))
        with self._measure_batch() as counts:
            for index, player in enumerate(players):
                player.prepare_games([network], self._create_seed(index), self._search_nodes)
            limits = (
                split_evenly(game_count, len(players)),
                split_evenly(sample_count, len(players)),
            )
            batches = list(pool.map(SelfPlayer.play_games, players, *limits))
            if self.binding.error_handler.has_failed:  # discard the games, as they are incomplete
                return
            for rows in batches:
                buffer.append(rows)
            counts["games"] = sum(player.state.games for player in players)
            counts |= self._update_parameters(pool, reuse * sum(map(len, batches)))

    def _update_parameters(self, pool: ThreadPoolExecutor, update_count: int) -> dict[str, float]:
        optimizers, buffer = self._optimizers, self._buffer
        batch_count = math.ceil(update_count / BATCH_SIZE)
        for index, optimizer in enumerate(optimizers):
            optimizer.update(total_count=buffer.total_count, window=buffer.window, error_sum=0)
            optimizer.generator[0] = self._create_seed(f"samples {index} {buffer.total_count}")
        rate = self._initial_rate * (1 - (1 - _FINAL_RATE_FRACTION) * self.used_fraction)
        arguments = repeat(self.progress.updates // BATCH_SIZE), repeat(rate)
        batch_counts = split_evenly(batch_count, len(optimizers))
        list(pool.map(self._train_batches, optimizers, batch_counts, *arguments))
        error_sum = sum(optimizer.error_sum for optimizer in optimizers)
        return {"updates": batch_count * BATCH_SIZE, "error_sum": error_sum}

    def _play_validation_games(self) -> tuple[float, int]:
        players, network = self._players, self._quantize_network()
        last_games = self._history[-1].games if self._history else 0
        pair_count = min(
            _MAX_VALIDATION_PAIRS,
            1 + (self.progress.games - last_games) // _TRAINING_GAMES_PER_VALIDATION_PAIR,
        )
        for index, player in enumerate(players):
            seed = self._create_seed(f"validation {index}")
            player.prepare_games([network, self._reference], seed, self._search_nodes)

        def play_match(player: SelfPlayer, pairs: int) -> None:
            while player.state.games < 2 * pairs and not self.binding.error_handler.has_failed:
                player.play_games(2 * pairs, MAX_BATCH_SAMPLES)

        with self.binding.error_handler, ThreadPoolExecutor(len(players)) as pool:
            list(pool.map(play_match, players, split_evenly(pair_count, len(players))))
        return sum(player.state.result_sum for player in players), 2 * pair_count

    def _update_reference(self) -> None:
        self._reference = self._quantize_network()

    def _stop_players(self) -> None:
        for player in self._players:
            player.stop_workers()
