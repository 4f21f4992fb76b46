"""The thread pool: the workers that search one game with one evaluator, and their threads.

The helpers run Lazy SMP (iterative_deepening.py), ABDADA (solver/) or MCTS on a shared tree.
"""

import math
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from threading import Thread
from typing import Any

import numpy as np

from moveserver.evaluation.evaluator import Evaluator
from moveserver.game import path
from moveserver.game.base import Scoring
from moveserver.game.errors import ContractError
from moveserver.game.scores import MAX_EVAL
from moveserver.game.vtable import Facts
from moveserver.native import compile_entry_point
from moveserver.search.cycle_detector import CycleDetector, add_path_node, clear_detector
from moveserver.search.history import GameHistory
from moveserver.search.limits import NO_NODE_LIMIT
from moveserver.search.poll_timer import get_poll_timer
from moveserver.search.scale import INTEGER_SCALE, Scale, get_initial_scale
from moveserver.search.transposition_table import TranspositionTable
from moveserver.search.worker import MAX_PATH_PLIES, STACK_SIZE, WorkerState

type _Task = Callable[[SearchWorker], object]

_MAX_CACHED_NAMES = 4096
_EMPTY_PATH = np.zeros(MAX_PATH_PLIES, np.int64)


class SearchWorker:
    """The Python side of one thread's `WorkerState`."""

    def __init__(self, evaluator: Evaluator, table: TranspositionTable) -> None:
        self._binding = binding = evaluator.binding
        rules, create_callback = binding.rules, binding.error_handler.create_callback
        self._states = np.zeros((STACK_SIZE, rules.state_word_count + path.TRAILER_WORDS), np.int64)
        self._root_address: int = self._states.ctypes.data
        self._moves = np.empty((STACK_SIZE, rules.max_moves), np.int32)
        self._pv_table = np.empty((STACK_SIZE, STACK_SIZE), np.int32)
        self._root_moves, self._root_pv = memoryview(self._moves[0]), memoryview(self._pv_table[0])
        self._root_bytes = memoryview(self._states[0]).cast("B")
        self.on_poll: Callable[[], None] | None = None
        self.poll_interval = 1
        self.scale = INTEGER_SCALE
        proxy = weakref.proxy(self)  # a reference cycle would delay freeing a discarded table

        def reject_points(points: int) -> int:
            message = f"points and margins must be within ±{MAX_EVAL}, not {points}"
            raise ContractError(message, type(binding.game))

        self.state = WorkerState(
            rules=rules,
            evaluate=evaluator.function,
            evaluator_context=evaluator.create_context(),
            futility_margin=evaluator.futility_margin,
            policy=evaluator.policy,
            policy_reduction=evaluator.policy_reduction if evaluator.policy else 0,
            logits=np.empty(rules.max_moves, np.float32),
            reject_points=create_callback(reject_points),
            poll=create_callback(lambda: proxy.on_poll() or 0),
            next_poll=np.array([NO_NODE_LIMIT]),
            transposition_table=table.view,
            min_probe_depth=2 if binding.is_compiled else 1,
            has_slow_nodes=not binding.is_compiled,
            holds_gil=not binding.is_compiled and evaluator.python_function is not None,
            states=self._states,
            moves=self._moves,
            move_scores=np.empty_like(self._moves),
            shallow_scores=np.empty(self._moves.shape, np.int64),
            pv_table=self._pv_table,
            facts=Facts(),
            tracker=binding.create_path_tracker(),
        )
        self.state.address = self.state._as_parameter_
        tables: Any = self.state.history, self.state.killers, self.state.eval_cache
        self._statistics = [table.view(np.uint8) for table in tables]  # bytes are filled by memset
        if binding.game.has_history_rules:
            self.state.update(
                track_move=compile_entry_point(path.track_move),
                cycle_detector=CycleDetector(),
                add_path_node=compile_entry_point(add_path_node),
            )
        self._write_scale(INTEGER_SCALE)

    def set_root(self, state: Any, codes: Sequence[int]) -> None:
        """Write the root state, and the codes of the moves to search in that order."""
        if self._binding.is_compiled:  # its states are bytes, and this is faster than `write_state`
            self._root_bytes[: len(state)] = state
        else:
            self._binding.write_state(state, self._root_address)
        self._root_moves[: len(codes)] = array("i", codes)
        self.state.root_move_count = len(codes)
        self._root_pv[0] = 0

    def set_history(self, history: GameHistory, mode: int, is_watching: bool) -> None:
        state, keys = self.state, history.keys
        state.is_watching, state.has_found_cycle = is_watching, 0
        state.tracker.update(
            mode=mode, keys=np.concatenate([keys, _EMPTY_PATH]), root_index=len(keys) - 1
        )
        if mode:
            history.write_root_record(self._states[0, 1 - path.TRAILER_WORDS :], mode)

    def set_scale(self, scale: Scale) -> None:
        if scale != self.scale:
            self._write_scale(scale)

    def clear_statistics(self) -> None:
        for statistics in self._statistics:
            statistics.fill(0)
        if self._binding.game.has_history_rules:
            clear_detector(self.state.cycle_detector)

    def get_state_address(self, ply: int) -> int:
        return self._root_address + ply * self._states.strides[0]

    def get_pv(self) -> list[int]:
        return self._root_pv[1 : 1 + self._root_pv[0]].tolist()

    def _write_scale(self, scale: Scale) -> None:
        lower, upper = scale.bounds
        max_integer = math.ceil(min(upper - 1, MAX_EVAL))
        self.scale = scale
        self.state.update(
            terminal_scoring=scale.terminal_scoring,
            is_real=scale.is_real,
            min_integer=max_integer + 1 if scale.is_real else math.floor(max(lower + 1, -MAX_EVAL)),
            max_integer=max_integer,
            lower_limit=lower,
            upper_limit=upper,
            terminal_score=scale.encode(scale.terminal_value),
            accumulates_points=scale.accumulates_points,
        )


class ThreadPool:
    """The main worker runs in the caller's thread, and each helper in a thread of its own."""

    def __init__(self, evaluator: Evaluator, table: TranspositionTable) -> None:
        self.evaluator, self.table = evaluator, table
        self.binding = binding = evaluator.binding
        self.error_handler = binding.error_handler
        game = binding.game
        self.has_mate_scores = game.scoring is Scoring.WIN_LOSS and not game.has_chance
        self.initial_scale = get_initial_scale(game, evaluator.future_points)
        self.main_worker = SearchWorker(evaluator, table)
        self.main_worker.state.next_poll = get_poll_timer().allocate_cell(self.main_worker)
        self.active_workers, self._workers = [self.main_worker], [self.main_worker]
        self._salts: dict[tuple[str, Scale], int] = {}
        self._are_helpers_stopped = True
        self.history = GameHistory(binding)
        self.tablebase: Any = None
        """What tablebase/ keeps between searches."""
        self.tree_storage: Any = None
        """What algorithms/mcts/storage.py keeps between searches."""
        self.easy_solver: Any = None
        """What solver/easy.py keeps between searches."""
        self.easy_solver_mode: bool | None = None
        """The value of `fastest` for which it has configured the main worker, if that holds."""
        self.prepared_request: object = None
        """The algorithm and the limits that runner.py need not prepare again."""
        self.name_move: Callable[[Any], str] = game.move_name
        if binding.moves_are_codes:
            self.name_move = lru_cache(_MAX_CACHED_NAMES)(game.move_name)
        table.restore_size()

    def activate_workers(self, count: int) -> None:
        """Code that calls Python holds the GIL, so it gets one worker whatever `count` is."""
        if not self.binding.is_compiled or self.evaluator.python_function:
            count = 1
        while len(self._workers) < count:
            self._workers.append(SearchWorker(self.evaluator, self.table))
        self.active_workers = self._workers[:count]

    def configure_worker(
        self, worker: SearchWorker, search_kind: str, scale: Scale, tracking: int
    ) -> None:
        """Each kind of search and each scale has its own salt, and so its own table entries.

        `tracking` is the mode of the path tracker, if the history is tracked.
        """
        self.easy_solver_mode = None
        if self.history.keys:
            mode = tracking if self.history.is_tracked else path.UNTRACKED
            worker.set_history(self.history, mode, self.history.is_watched)
            search_kind += f" {mode}"
        if (search_kind, scale) not in self._salts:
            self._salts[search_kind, scale] = self.table.create_salt()
        worker.state.salt = self._salts[search_kind, scale]
        worker.set_scale(scale)

    def begin_search(self, on_poll: Callable[[], None]) -> None:
        self.table.view.generation += 1
        self.error_handler.on_error, self.main_worker.on_poll = self._stop_workers, on_poll
        for worker in self.active_workers:
            worker.state.nodes = worker.state.stopped = worker.state.is_out_of_scale = 0
        self.main_worker.state.nodes = 1  # the root

    def end_search(self) -> None:
        if self.error_handler.has_failed:
            self._salts.clear()  # entries may depend on the 0 that the failed callback returned
        self.easy_solver_mode = None
        self.error_handler.on_error = self.main_worker.on_poll = None  # break the reference cycles

    def count_nodes(self) -> int:
        node_count = 0
        for worker in self.active_workers:
            node_count += worker.state.nodes
        return node_count

    def drop_tablebase(self) -> None:
        self.tablebase = None
        self.table.restore_size()

    def clear_search_state(self) -> None:
        """Reset all that earlier searches have stored, but for the transposition table."""
        self.drop_tablebase()
        self.tree_storage = self.easy_solver_mode = None
        self._salts.clear()
        self.binding.clear_ids()
        self.history.clear()
        for worker in self._workers:
            worker.clear_statistics()

    def run_helper_threads(self, task: _Task) -> AbstractContextManager[None]:
        """Run `task` on each helper whose thread can start, and stop them all after the block."""
        return self._start_helpers(task) if len(self.active_workers) > 1 else nullcontext()

    @contextmanager
    def _start_helpers(self, task: _Task) -> Iterator[None]:
        helpers, threads = self.active_workers[1:], list[Thread]()
        self._are_helpers_stopped = False
        try:
            for helper in helpers:
                with suppress(RuntimeError, MemoryError):  # the result does not depend on helpers
                    thread = Thread(target=self._run_helper, args=[helper, task], daemon=True)
                    thread.start()
                    threads.append(thread)
            yield
        finally:
            self._are_helpers_stopped = True
            for helper in helpers:
                helper.state.stopped = 1
            for thread in threads:
                thread.join()

    def resume_helper(self, helper: SearchWorker) -> None:
        helper.state.stopped = 0
        if self._are_helpers_stopped or self.error_handler.has_failed:  # last, so no stop is lost
            helper.state.stopped = 1

    def _run_helper(self, helper: SearchWorker, task: _Task) -> None:
        try:
            self.resume_helper(helper)
            task(helper)
        except Exception as error:
            self.error_handler.record_error(error)

    def _stop_workers(self) -> None:
        for worker in self.active_workers:
            worker.state.stopped = 1
