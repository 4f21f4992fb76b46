"""The `mcts` algorithm: its limits, threads, reports and results."""

import math
from dataclasses import replace
from typing import Final

import numpy as np

from moveserver.game.base import Scoring
from moveserver.game.scores import CHANCE_WIN, LOGIT_SCALE, PROVEN
from moveserver.native import compile_entry_point
from moveserver.search.algorithms.default_search import load_default_search
from moveserver.search.algorithms.mcts.ranking import rank_root_moves, write_line
from moveserver.search.algorithms.mcts.simulation import run_simulations
from moveserver.search.algorithms.mcts.storage import load_storage
from moveserver.search.algorithms.mcts.tree import UNPROVEN
from moveserver.search.context import SearchContext
from moveserver.search.iterative_deepening import run_iterative_deepening
from moveserver.search.limits import Limits
from moveserver.search.result import Line, Result
from moveserver.search.scale import MATE_BOUND, MATE_OFFSET, Scale
from moveserver.search.thread_pool import SearchWorker, ThreadPool

_MAX_DEPTH: Final = 62
"""Depth N is complete after 2^N simulations of the main thread."""
_MIN_REPORTING_SECONDS: Final = 0.05
"""A search with less time reports only its result, as reports would take much of that time."""
_MAX_MEAN: Final = 0.999
_REAL_SCALE: Final = Scale(is_real=True)


def prepare_tree(pool: ThreadPool, limits: Limits) -> bool:
    if limits.mate:
        load_default_search(pool.binding)
    else:
        load_storage(pool)
    return not limits.mate


def search(context: SearchContext) -> Result:
    if context.limits.mate:  # only an exhaustive search can show that there is no mate in N
        return run_iterative_deepening(context, load_default_search(context.pool.binding))
    return run_tree_search(context)


def run_tree_search(context: SearchContext, suppress_reports: bool = False) -> Result:
    tree_search = TreeSearch(context, suppress_reports)
    tree_search.run()
    return tree_search.create_result()


class TreeSearch:
    """One search. It can be resumed after another algorithm has used the workers."""

    def __init__(self, context: SearchContext, suppress_reports: bool = False) -> None:
        self._context, self._storage = context, load_storage(context.pool)
        self._run_simulations = compile_entry_point(run_simulations).call
        self.searcher = self._storage.searchers[context.pool.main_worker]
        self._indexes = np.empty(len(context.root_codes), np.int32)
        self._may_prune = True
        self._max_depth = min(context.limits.depth or _MAX_DEPTH, _MAX_DEPTH)
        has_time = context.time_manager.soft_deadline >= _MIN_REPORTING_SECONDS
        self._reports = context.has_listener and has_time and not suppress_reports
        with context.time_manager.relax_limits(), self._storage.discard_on_error(context):
            self._storage.load_root(context)
            self._run_simulations(self.searcher, 1 << 1, False)  # depth 1

    @property
    def depth(self) -> int:
        return max(self.searcher.simulation_count.bit_length() - 1, int(self.is_solved))

    @property
    def is_solved(self) -> bool:
        return bool(self._storage.tree.is_solved)

    def run(self, budget_fraction: float = 1.0) -> None:
        """Search until `budget_fraction` of the time or the nodes has been spent."""
        context, storage = self._context, self._storage
        if len(context.root_codes) == 1 and context.limits.clock:
            return
        storage.configure_workers(context)
        self._may_prune = True
        with context.time_manager.limit_budget(budget_fraction), storage.discard_on_error(context):
            while not self._is_finished():
                if self._may_prune and storage.tree.is_full:
                    self._may_prune = storage.prune_tree(context)
                with context.pool.run_helper_threads(self._run_helper):
                    self._run_main_thread()

    def rank_moves(self, count: int) -> list[int]:
        """Return the indexes of all the root moves. The first `count` are the best, in order."""
        count, address = min(count, len(self._indexes)), self._indexes.ctypes.data
        compile_entry_point(rank_root_moves).call(self.searcher, address, count)
        indexes: list[int] = self._indexes.tolist()
        return indexes

    def create_result(self, indexes: list[int] | None = None) -> Result:
        """The lines are those of the root moves at `indexes`, by default the best."""
        limits = self._context.limits
        if limits.ties:
            return self._context.collect_result(self._list_ties(), self.depth)
        lines: list[Line] = []
        for index in indexes or self.rank_moves(limits.lines)[: limits.lines]:
            line, is_exact = self._create_line(index)
            if lines and not is_exact and line.value > lines[-1].value:  # it has fewer visits
                line = replace(line, score=lines[-1].score, value=lines[-1].value)
            lines.append(line)
        lines.sort(key=lambda line: -line.value)
        return self._context.collect_result(lines, self.depth)

    def _is_finished(self) -> bool:
        return self._context.was_stopped or self.is_solved or self.depth >= self._max_depth

    def _run_main_thread(self) -> None:
        """Return when the search is finished, or the tree must be pruned."""
        while True:
            count = 1 << (self.depth + 1 if self._reports else self._max_depth)
            self._run_simulations(self.searcher, count, self._may_prune)
            if self._is_finished() or self.searcher.simulation_count < count:
                return
            self._context.report(self.create_result())

    def _run_helper(self, helper: SearchWorker) -> None:
        self._run_simulations(self._storage.searchers[helper], 1 << _MAX_DEPTH, False)

    def _list_ties(self) -> list[Line]:
        """Only exact scores can be tied."""
        best_index = self.rank_moves(1)[0]
        best, is_exact = self._create_line(best_index)
        if not is_exact:
            return [best]
        lines = map(self._create_line, range(len(self._indexes)))
        return [line for line, is_exact in lines if is_exact and line.value == best.value]

    def _create_line(self, index: int) -> tuple[Line, bool]:
        """Return the line of a root move, and whether its score is exact."""
        context, statistics = self._context, np.empty(2)
        compile_entry_point(write_line).call(self.searcher, index, statistics.ctypes.data)
        mean, proof = statistics.tolist()
        pv, is_exact = context.pool.main_worker.get_pv(), proof != UNPROVEN
        value = proof if is_exact else mean
        if context.game.scoring is not Scoring.WIN_LOSS:
            return context.decode_line(_REAL_SCALE.encode(value), pv, _REAL_SCALE), is_exact
        if context.game.has_chance:
            score = CHANCE_WIN * value if is_exact else CHANCE_WIN * _MAX_MEAN * value
        elif is_exact and proof:
            magnitude = abs(proof) + MATE_OFFSET if abs(proof) > PROVEN else MATE_BOUND
            score = math.copysign(magnitude, proof)
        else:
            score = LOGIT_SCALE * math.atanh(min(max(value, -_MAX_MEAN), _MAX_MEAN))
        return context.decode_line(round(score), pv), is_exact
