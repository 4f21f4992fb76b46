"""Set up the compiled self-play of one thread."""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moveserver.evaluation.neural.inference import (
    Network,
    create_network_evaluator,
    has_real_values,
    load_network,
)
from moveserver.evaluation.search_settings import SearchSettings
from moveserver.game import path
from moveserver.game.binding.base import Binding
from moveserver.native import compile_entry_point
from moveserver.search.algorithms.default_search import load_default_search
from moveserver.search.iterative_deepening import configure_selectivity
from moveserver.search.scale import get_initial_scale
from moveserver.search.thread_pool import SearchWorker
from moveserver.search.transposition_table import TranspositionTable
from moveserver.search.worker import STACK_SIZE
from moveserver.training.neural.samples import count_sample_words
from moveserver.training.neural.selfplay import SelfPlayState, play_games
from moveserver.training.trainer import MAX_DUEL_PLIES

MAX_BATCH_SAMPLES: Final = 1 << 14
_TABLE_BYTES: Final = 1 << 19
_EPSILON: Final = 0.05
_TRACE_DECAY: Final = 0.85


class SelfPlayer:
    def __init__(
        self, binding: Binding, network: Network, settings: SearchSettings, max_opening_plies: int
    ) -> None:
        game, rules, architecture = binding.game, binding.rules, network.architecture
        evaluator = replace(create_network_evaluator(network, binding), **vars(settings))
        self._binding, self._table = binding, TranspositionTable(_TABLE_BYTES)
        self._workers = [SearchWorker(evaluator, self._table) for _ in range(2)]
        root_search, stack_size = load_default_search(binding), MAX_DUEL_PLIES + STACK_SIZE
        tracking = root_search.get_tracking(game) if game.has_history_rules else path.UNTRACKED
        keys = np.zeros(stack_size, np.int64)
        for worker in self._workers:
            scale = get_initial_scale(game, future_points=False)
            worker.set_scale(scale.widen(0, has_real_values(architecture)))
            worker.state.tracker.update(mode=tracking, keys=keys)
            configure_selectivity(worker, binding, root_search, is_selective=True)
        shape = MAX_BATCH_SAMPLES + MAX_DUEL_PLIES, count_sample_words(architecture.cell_count)
        self._sample_rows = np.zeros(shape, np.int32)
        self._states = np.zeros((stack_size, rules.state_word_count + path.TRAILER_WORDS), np.int64)
        self._play_games = compile_entry_point(play_games).call
        self.state = SelfPlayState(
            worker=self._workers[0].state,
            context=self._workers[0].state.evaluator_context,
            search=root_search.search,
            tracking=tracking,
            margin_scale=architecture.margin_scale,
            max_opening_plies=max_opening_plies,
            trace_decay=_TRACE_DECAY,
            max_plies=MAX_DUEL_PLIES,
            states=self._states,
            sample_words=shape[1],
            sample_rows=self._sample_rows,
            sample_bytes=self._sample_rows.view(np.uint8),
            **{name: np.zeros(MAX_DUEL_PLIES) for name in ("values", "rewards", "traces")},
        )

    def prepare_games(self, networks: list[Network], seed: int, search_nodes: int) -> None:
        """With two networks the games are a match. Earlier games have no effect on them."""
        self._table.view.generation = 1
        self._table.clear()
        self._binding.clear_ids()
        self._binding.write_state(self._binding.game.start(), self._states.ctypes.data)
        for worker, network in zip(self._workers, networks, strict=False):
            load_network(worker.state.evaluator_context, network)  # type: ignore[arg-type]
            worker.clear_statistics()
            worker.state.update(salt=self._table.create_salt(), stopped=0)
        is_match = len(networks) > 1
        self.state.update(
            opponent=self._workers[is_match].state,
            is_match=is_match,
            epsilon=0 if is_match else _EPSILON,
            min_opening_plies=is_match * (self.state.max_opening_plies + 1) // 2,
            seed=seed,
            search_nodes=search_nodes,
            sample_count=0,
            games=0,
            result_sum=0,
        )

    def play_games(self, game_limit: int, sample_limit: int) -> NDArray[np.int32]:
        """Return the samples, which the next call overwrites."""
        self.state.sample_count = 0
        self._play_games(self.state, game_limit, min(sample_limit, MAX_BATCH_SAMPLES))
        return self._sample_rows[: self.state.sample_count]

    def stop_workers(self) -> None:
        for worker in self._workers:
            worker.state.stopped = 1
