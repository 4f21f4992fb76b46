"""Train an n-tuple network: its weights, worker threads and files."""

import math
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from moveserver.errors import MoveserverError
from moveserver.evaluation.ntuple.accumulator import BoardLayout
from moveserver.evaluation.ntuple.inference import create_ntuple_evaluator
from moveserver.evaluation.ntuple.network import NTupleNetwork
from moveserver.evaluation.ntuple.storage import SparseTable, read_patterns, read_table, write_table
from moveserver.evaluation.ntuple.weights import expand_weights, quantize_weights, save_weights
from moveserver.evaluation.search_settings import SearchSettings
from moveserver.evaluation.storage import NTUPLE_VERSION, Container
from moveserver.game.base import Scoring
from moveserver.game.grid import GridGame
from moveserver.game.path import EXACT, TRAILER_WORDS, UNTRACKED, track_move
from moveserver.game.patterns import Patterns, get_layout, validate_patterns
from moveserver.game.position import GameConfig
from moveserver.native import compile_entry_point
from moveserver.training.ntuple import weight_updates
from moveserver.training.ntuple.default_patterns import fill_defaults
from moveserver.training.ntuple.selfplay import Worker, play_games
from moveserver.training.ntuple.weight_updates import RECORD_SIZE, UPDATE_COUNT
from moveserver.training.trainer import (
    MAX_DUEL_PLIES,
    Trainer,
    TrainingBudget,
    require_equal_fields,
    split_evenly,
)

MAX_SOLO_PLIES: Final = 1 << 18
_ROW_DTYPE: Final = np.dtype(("<f4", 1 + RECORD_SIZE))
"""A row of a checkpoint: a weight, and its record."""
_MOVE_DTYPE: Final = np.dtype("<i4")
_COMPILED_BATCH_NODES: Final = 1_000_000
_PYTHON_BATCH_NODES: Final = 5_000
"""Each thread's nodes between two checks of the budget."""
_PYTHON_VALIDATION_NODES: Final = 20_000
_VALIDATION_GAMES: Final = 1000
_VALIDATION_EPSILON: Final = 0.05
"""Random moves by both sides, without which the validation games would repeat."""
_PRIOR_UPDATE_COUNT: Final = 10
"""The updates of a weight that halve its penalty, `Patterns.pessimism`."""
_COUNTERS: Final = ("games", "whole_games", "result_sum", "updates", "error_sum")


class NTupleTrainer(Trainer):
    version = NTUPLE_VERSION

    def __init__(
        self,
        config: GameConfig,
        budget: TrainingBudget,
        seed: int,
        threads: int,
        patterns: Patterns,
    ) -> None:
        game = config.game
        assert isinstance(game, GridGame)
        self.patterns = fill_defaults(validate_patterns(patterns), game)
        network = NTupleNetwork(self.patterns)
        super().__init__(config, budget, seed, threads)
        self._layout = BoardLayout(network, self.binding)
        if not self._layout.links.size:
            raise MoveserverError(f"no shape fits a {game.columns}x{game.rows} board")
        self._weights = np.zeros(network.side_count * network.slot_count, np.float32)
        self._records = np.zeros((len(self._weights), RECORD_SIZE), np.float32)
        self._play_games = compile_entry_point(play_games).call
        self._workers = [self._create_worker() for _ in range(self.thread_count)]
        self._validator = self._create_worker()
        self._validator.update(epsilon=_VALIDATION_EPSILON, restart_probability=0)
        self._update_reference()
        self.binding.error_handler.on_error = self._stop_workers

    def run_batches(self) -> Iterator[None]:
        """With one thread and a budget of games, the weights depend only on the seed, however
        often the run is interrupted and resumed."""
        warmup, (seconds, games) = self.patterns.warmup, self.budget
        warmup_games = math.ceil(warmup * games) if games < math.inf else games
        with ThreadPoolExecutor(len(self._workers)) as pool:
            while self.used_fraction < 1:
                progress = self.progress
                is_warmup = progress.games < warmup_games and progress.seconds / seconds < warmup
                remaining_games = (warmup_games if is_warmup else games) - progress.games
                self._run_batch(pool, remaining_games, is_warmup)
                yield

    def save_weights(self, path: Path, search: SearchSettings | None = None) -> None:
        save_weights(path, self._create_header(search), self.patterns, self._list_weights())

    def save_checkpoint(self, path: Path) -> None:
        slots = np.flatnonzero(self._records[:, UPDATE_COUNT] > 0)
        rows = np.column_stack((self._weights[slots], self._records[slots]))
        rows = rows.astype(_ROW_DTYPE.base, copy=False)
        header, worker = self._create_header(), self._workers[0]
        if self.patterns.replay:
            moves = np.asarray(worker.saved_move_indexes, _MOVE_DTYPE)[: worker.saved_ply_count]
            header.training["last_game"] = b64encode(zlib.compress(moves.tobytes())).decode()
        write_table(path, "checkpoint", header, self.patterns, SparseTable(slots, rows), level=1)

    def _restore_model(self, container: Container) -> None:
        """The layout must match, but for appended fixed shapes. Hyperparameters need not."""
        stored, fixed = read_patterns(container), self.patterns.fixed
        is_prefix = fixed[: len(stored.fixed)] == stored.fixed
        extended = replace(stored, fixed=fixed) if is_prefix else stored
        require_equal_fields(get_layout(self.patterns), get_layout(extended))
        network = NTupleNetwork(stored)
        capacity = network.side_count * network.slot_count
        added_count = self._layout.network.slot_count - network.slot_count
        for stored_slots, rows in read_table(container, capacity, _ROW_DTYPE):
            if not np.isfinite(rows).all():
                raise MoveserverError("expected finite weights, found NaN or infinity")
            slots = stored_slots + stored_slots // network.slot_count * added_count
            self._weights[slots], self._records[slots] = rows[:, 0], rows[:, 1:]
        if encoded := container.header.training.get("last_game"):
            self._restore_game(np.frombuffer(zlib.decompress(b64decode(encoded)), _MOVE_DTYPE))

    def _list_weights(self) -> SparseTable:
        """Loading subtracts `pessimism` from each weight, and its updates refund a part of that."""
        slots = np.flatnonzero(self._records[:, UPDATE_COUNT] >= self.patterns.rarest)
        counts = self._records[slots, UPDATE_COUNT]
        refunds = self.patterns.pessimism * counts / (counts + _PRIOR_UPDATE_COUNT)
        weights = self._weights[slots] + refunds
        if threshold := self.patterns.coarsen_below:  # noise is proportional to 1 / √count
            steps = self.patterns.step * 2 ** (np.log2(np.maximum(threshold / counts, 1)) // 2)
            weights = steps * np.rint(weights / steps)
        return SparseTable(slots, weights)

    def _play_validation_games(self) -> tuple[float, int]:
        if self.binding.game.scoring is Scoring.SOLO:
            return 0, 0
        self._reset_worker(validator := self._validator, thread_index=-1)
        nodes = _COMPILED_BATCH_NODES if self.binding.is_compiled else _PYTHON_VALIDATION_NODES
        with self.binding.error_handler:
            self._play_games(validator, _VALIDATION_GAMES, nodes)
        return validator.result_sum, validator.games

    def _update_reference(self) -> None:
        if self.binding.game.scoring is not Scoring.SOLO:
            patterns, table = quantize_weights(self.patterns, self._list_weights())
            weights = expand_weights(NTupleNetwork(patterns), [table])
            baseline = create_ntuple_evaluator(weights, self.binding)
            context = baseline.create_context()
            self._validator.update(baseline=baseline.function, baseline_context=context)

    def _restore_game(self, move_indexes: NDArray[Any]) -> None:
        """Replay the first worker's last game, from which its next game may restart."""
        game, worker = self.binding.game, self._workers[0]
        states, state = np.asarray(worker.states), game.start()
        for ply, move_index in enumerate(move_indexes[: worker.max_plies].tolist()):
            moves = [] if game.is_over(state) else list(game.moves(state))
            if not 0 <= move_index < len(moves):  # the rules have changed
                break
            state = game.play(state, moves[move_index])
            self.binding.write_state(state, states[ply + 1].ctypes.data)
            worker.saved_move_indexes[ply] = move_index
            worker.ply_count = worker.saved_ply_count = ply + 1

    def _create_worker(self) -> Worker:
        rules, game, patterns = self.binding.rules, self.binding.game, self.patterns
        max_plies = MAX_SOLO_PLIES if game.scoring is Scoring.SOLO else MAX_DUEL_PLIES
        states = np.zeros((max_plies + 1, rules.state_word_count + TRAILER_WORDS), np.int64)
        self.binding.write_state(game.start(), states.ctypes.data)
        tracker = self.binding.create_path_tracker()
        mode = EXACT if game.has_history_rules else UNTRACKED
        tracker.update(mode=mode, keys=np.zeros(max_plies, np.int64))
        return Worker(
            rules=rules,
            tracker=tracker,
            track_move=compile_entry_point(track_move) if mode else None,
            context=weight_updates.create_training_context(
                self._layout, self._weights, self._records
            ),
            evaluate=compile_entry_point(weight_updates.create_value_function(self._layout)),
            is_solo=game.scoring is Scoring.SOLO,
            is_win_loss=game.scoring is Scoring.WIN_LOSS or patterns.horizon > 0,
            discount_rate=1 / patterns.horizon if patterns.horizon else 0,
            learning_rate=patterns.rate,
            trace_decay=patterns.trace,
            epsilon=patterns.exploration,
            restart_probability=patterns.replay,
            mean_rewind=patterns.rewind,
            random=np.zeros(1, np.int64),
            max_plies=max_plies,
            states=states,
            rewards=np.zeros(max_plies, np.float32),
            is_exploratory=np.zeros(max_plies, np.uint8),
            moves=np.zeros(rules.max_moves, np.int32),
            move_indexes=np.zeros(max_plies, np.int32),
            saved_move_indexes=np.zeros(max_plies, np.int32),
        )

    def _reset_worker(self, worker: Worker, thread_index: int) -> None:
        seed = self._create_seed(thread_index)
        worker.update(seed=seed, nodes=0, stopped=0, **dict.fromkeys(_COUNTERS, 0))

    def _run_batch(self, pool: ThreadPoolExecutor, max_games: float, is_warmup: bool) -> None:
        workers = self._workers
        node_limit = _COMPILED_BATCH_NODES if self.binding.is_compiled else _PYTHON_BATCH_NODES
        game_count = int(min(max_games, node_limit * len(workers)))
        game_limits = split_evenly(game_count, len(workers))
        for index, worker in enumerate(workers):
            self._reset_worker(worker, index)
            worker.context.is_warmup = is_warmup
        with self._measure_batch() as counts:
            list(pool.map(self._play_games, workers, game_limits, repeat(node_limit)))
            counts |= {name: sum(getattr(each, name) for each in workers) for name in _COUNTERS}

    def _stop_workers(self) -> None:
        for worker in (*self._workers, self._validator):
            worker.stopped = 1
