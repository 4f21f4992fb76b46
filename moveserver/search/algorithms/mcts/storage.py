"""What MCTS keeps between searches: the tree, its memory and each thread's `Searcher`."""

import copy
import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final, NamedTuple

import numpy as np

from moveserver.game import path
from moveserver.game.base import Scoring
from moveserver.native import compile_entry_point, mix
from moveserver.search.algorithms.mcts import ranking, root
from moveserver.search.algorithms.mcts.compaction import compact_tree
from moveserver.search.algorithms.mcts.searcher import Searcher
from moveserver.search.algorithms.mcts.simulation import run_simulations
from moveserver.search.algorithms.mcts.tree import (
    NO_RECORD,
    RECORD_BYTES,
    ROOT,
    Tree,
    assign_memory,
)
from moveserver.search.context import SearchContext
from moveserver.search.history import GameHistory
from moveserver.search.scale import BY_MARGIN, INTEGER_SCALE, Scale
from moveserver.search.thread_pool import SearchWorker, ThreadPool

_COMPACTED_RECORDS_PER_SECOND: Final = 2e7
"""Compaction cannot be interrupted, so it runs only if it would end in time at this low rate."""
_PRUNING_GROWTH: Final = 4
"""Each pass multiplies the visits that a subtree needs by this."""
_MAX_PRUNING_VISITS: Final = 1 << 31
_MIN_RECORDS: Final = 8192
_CACHE_LINE_ITEMS: Final = 16

_ENTRY_POINTS: Final = (
    run_simulations,
    compact_tree,
    root.find_node,
    root.create_root,
    ranking.rank_root_moves,
    ranking.write_line,
)


class _RootPosition(NamedTuple):
    state: Any
    history: GameHistory
    codes: list[int]


def load_storage(pool: ThreadPool) -> TreeStorage:
    if pool.tree_storage is None:
        for function in _ENTRY_POINTS:
            compile_entry_point(function)
        pool.tree_storage = TreeStorage(pool)
    storage: TreeStorage = pool.tree_storage
    return storage


class TreeStorage:
    """It does not refer to its pool, as a reference cycle would delay freeing the table."""

    def __init__(self, pool: ThreadPool) -> None:
        self._size = np.zeros(_CACHE_LINE_ITEMS, np.int32)
        self.tree = Tree(size=self._size, first_node=pool.binding.rules.max_moves + 1)
        self.searchers: dict[SearchWorker, Searcher] = {}
        self._root: _RootPosition | None = None
        self._own_memory: Any = None
        self._target = np.zeros(pool.binding.rules.state_word_count + path.TRAILER_WORDS, np.int64)
        self._add_searcher(pool, pool.main_worker)

    def load_root(self, context: SearchContext) -> None:
        """Move the root to the context's position, and keep its subtree if it has one."""
        pool, tree, limits = context.pool, self.tree, context.limits
        if not pool.table.is_split or self._root is None:
            self._root = None
            self._acquire_memory(pool)
        for worker in pool.active_workers:
            if worker not in self.searchers:
                self._add_searcher(pool, worker)
            self.searchers[worker].update(
                simulation_count=0,
                ply_sum=0,
                tracks_playouts=pool.history.is_tracked,
                line_count=len(context.root_codes) if limits.ties else limits.lines,
            )
        source = self._find_source(context)
        self.configure_workers(context)
        compile_entry_point(root.create_root).call(self.searchers[pool.main_worker], source)
        if source == NO_RECORD:
            self._size[0], tree.is_full = tree.first_node, 0
        elif source != ROOT and self._has_time_to_compact(context):
            compile_entry_point(compact_tree).call(tree, 0)
        if pool.evaluator.priors:
            priors = context.compute_priors(context.position.state, context.root_moves)
            address: Any = tree.priors
            (ctypes.c_float * (1 + len(priors))).from_address(address)[1:] = [*priors]
        self._root = _RootPosition(
            context.position.state, copy.copy(pool.history), context.root_codes
        )

    def configure_workers(self, context: SearchContext) -> None:
        pool = context.pool
        scale = INTEGER_SCALE if context.game.scoring is Scoring.WIN_LOSS else Scale(BY_MARGIN)
        for worker in pool.active_workers:
            _write_root(
                worker, _RootPosition(context.position.state, pool.history, context.root_codes)
            )
            worker.set_scale(scale)

    @contextmanager
    def discard_on_error(self, context: SearchContext) -> Iterator[None]:
        """The tree may depend on the arbitrary value that a failed rule has returned."""
        try:
            yield
            context.pool.error_handler.raise_error()
        except BaseException:
            self._root = None
            raise

    def prune_tree(self, context: SearchContext) -> bool:
        """Free the least visited subtrees, and return whether half of the memory is then free."""
        min_visits = 1
        while min_visits < _MAX_PRUNING_VISITS and self._has_time_to_compact(context):
            min_visits *= _PRUNING_GROWTH
            compile_entry_point(compact_tree).call(self.tree, min_visits)
            if not self._is_half_full():
                return True
        return False

    def _find_source(self, context: SearchContext) -> int:
        """Return the node whose statistics the new root inherits, or NO_RECORD."""
        previous, self._root = self._root, None
        if previous is None or (self._is_half_full() and not self._has_time_to_compact(context)):
            return NO_RECORD
        pool, target = context.pool, self._target
        pool.binding.write_state(context.position.state, target.ctypes.data)
        if pool.history.keys:
            pool.history.write_root_record(target[1 - path.TRAILER_WORDS :], path.EXACT)
        _write_root(pool.main_worker, previous)
        find_node = compile_entry_point(root.find_node).call
        node: int = find_node(self.searchers[pool.main_worker], target.ctypes.data)
        return NO_RECORD if node == ROOT and previous.codes != context.root_codes else node

    def _is_half_full(self) -> bool:
        return 2 * int(self._size[0]) > self.tree.capacity + self.tree.first_node

    def _has_time_to_compact(self, context: SearchContext) -> bool:
        manager, record_count = context.time_manager, int(self._size[0]) - self.tree.first_node
        remaining_seconds = manager.hard_deadline - manager.elapsed_seconds
        return record_count < _COMPACTED_RECORDS_PER_SECOND * remaining_seconds

    def _acquire_memory(self, pool: ThreadPool) -> None:
        """Use the transposition table's memory, unless a tablebase has left too little of it."""
        memory = pool.table.split_memory()
        min_bytes = (self.tree.first_node + _MIN_RECORDS) * RECORD_BYTES
        self._own_memory = np.empty(min_bytes, np.uint8) if memory.nbytes < min_bytes else None
        assign_memory(self.tree, memory if self._own_memory is None else self._own_memory)

    def _add_searcher(self, pool: ThreadPool, worker: SearchWorker) -> None:
        evaluator, game = pool.evaluator, pool.binding.game
        self.searchers[worker] = Searcher(
            worker=worker.state,
            tree=self.tree,
            policy=evaluator.policy,
            uses_playouts=not evaluator.is_learned or evaluator.timed_algorithm == "playouts",
            has_root_priors=evaluator.priors is not None,
            is_win_loss=game.scoring is Scoring.WIN_LOSS,
            has_points=game.scoring is not Scoring.WIN_LOSS and game.defines_rule("points"),
            has_mate_scores=pool.has_mate_scores,
            value_scale=1.0,
            generator=[mix(len(self.searchers))],
        )


def _write_root(worker: SearchWorker, position: _RootPosition) -> None:
    """The tree has no transpositions, so it always applies the history rules exactly."""
    worker.set_root(position.state, position.codes)
    if position.history.keys:
        worker.set_history(position.history, path.EXACT, is_watching=False)
