"""A tablebase: the value of every state that one root can reach, kept for the following moves."""

import math
import weakref
from collections import Counter
from dataclasses import replace
from typing import Any, cast

import numpy as np

from moveserver.game.base import OVER, AnyGame, Scoring
from moveserver.game.position import Position
from moveserver.game.validation import get_validated_result
from moveserver.search.context import SearchContext
from moveserver.search.tablebase.graph_builder import GraphBuilder
from moveserver.search.tablebase.retrograde import RetrogradeSolver
from moveserver.search.tablebase.solution import ADJUDICATED, Solution
from moveserver.search.tablebase.tasks import run_tasks
from moveserver.search.tablebase.value_iteration import IterativeSolver

_REPORT_SECONDS = 1.0
_UNCHARGED_BYTES = 32 << 20
"""A larger tablebase takes the memory of the transposition table."""


def prepare_tablebase(game: AnyGame) -> None:
    GraphBuilder.compile_functions()
    _select_solver(game).compile_functions()


def _select_solver(game: AnyGame) -> type[RetrogradeSolver | IterativeSolver]:
    is_win_loss = game.scoring is Scoring.WIN_LOSS
    return RetrogradeSolver if is_win_loss and not game.has_chance else IterativeSolver


def find_tablebase(context: SearchContext) -> Tablebase | None:
    """Return the pool's tablebase if it has the root. One that has not is dropped."""
    tablebase: Tablebase | None = context.pool.tablebase
    if tablebase and tablebase.builder.find_node(context.position.state) is None:
        context.pool.drop_tablebase()
        return None
    return tablebase


def solve_tablebase(context: SearchContext, max_frontier: float = math.inf) -> Tablebase | None:
    """Return a solved tablebase for the root, or None. One that a limit interrupts is resumed.

    It gives up when more than `max_frontier` nodes wait to be expanded.
    """
    pool = context.pool
    try:
        tablebase = pool.tablebase = find_tablebase(context) or Tablebase(context)
        is_solved = tablebase.build_graph(context, max_frontier) and tablebase.solve(context)
        return tablebase if is_solved else None
    except MemoryError:
        pool.drop_tablebase()
        return None
    except BaseException:
        pool.drop_tablebase()
        raise


class Tablebase:
    solution: Solution

    def __init__(self, context: SearchContext) -> None:
        pool = context.pool
        self.builder = GraphBuilder(pool.binding, context.position.state, pool.table.size_bytes)
        self.is_solved = False
        self._solver: RetrogradeSolver | IterativeSolver | None = None
        self._adjudicated: dict[int, int] = {}
        """The result of each node whose next occurrence ends the game."""
        self._next_report_time = 0.0

    def build_graph(self, context: SearchContext, max_frontier: float) -> bool:
        builder, pool = self.builder, context.pool
        self._next_report_time = context.time_manager.elapsed_seconds + _REPORT_SECONDS

        def should_continue() -> bool:
            if builder.used_bytes > _UNCHARGED_BYTES:
                pool.table.shrink()
            return (
                self._should_continue(context, "listing") and builder.frontier_size <= max_frontier
            )

        while 0 < builder.frontier_size <= max_frontier:
            if not run_tasks(pool, builder.plan_tasks(pool), should_continue):
                break
        return not builder.frontier_size

    def solve(self, context: SearchContext) -> bool:
        """The history matters only through the states that it would adjudicate, as the shortest
        win repeats no state."""
        graph, adjudicated = self.builder.graph, self._find_adjudicated_nodes(context.position)
        if self.is_solved and adjudicated.keys() >= self._adjudicated.keys():
            new_nodes = adjudicated.keys() - self._adjudicated.keys()
            if all(graph.values[node] == adjudicated[node] == 0 for node in new_nodes):
                return True  # adjudicating a draw as a draw changes no value
        if not self._solver or adjudicated != self._adjudicated:
            self.builder.free_states()
            self._solver = self._solver or _select_solver(context.game)(graph)
            self.is_solved, self._adjudicated = False, adjudicated
            self._reset_solution(context)
            self._solver.restart(self.solution)
        # Value iteration polls through a ctypes callback, whose reference cycle would keep `self`.
        proxy, context_proxy = weakref.proxy(self), weakref.proxy(context)
        self.is_solved = self._solver.solve(
            context.pool, lambda: proxy._should_continue(context_proxy, "solving")
        )
        return self.is_solved

    def leaves_component(self, node: int, child: int) -> bool:
        """Only for a game with chance."""
        return cast(IterativeSolver, self._solver).leaves_component(node, child)

    def _find_adjudicated_nodes(self, position: Position) -> dict[int, int]:
        game, results = position.game, dict[int, int]()
        for state, count in Counter((*position.history, position.state)).items():
            is_final = count + 1 == game.repetition_limit
            if is_final and (node := self.builder.find_node(state)) is not None:
                results[node] = get_validated_result(game, state, is_repetition=True)
        return results

    def _reset_solution(self, context: SearchContext) -> None:
        graph, game = self.builder.graph, context.game
        arrays: Any = graph.turns, graph.values
        turns, values = (array[: graph.node_count] for array in arrays)
        turns &= ADJUDICATED - 1
        values[turns < OVER] = 0
        for node, result in self._adjudicated.items():
            turns[node] |= ADJUDICATED
            values[node] = result
        self.solution = Solution(
            graph=graph,
            no_progress_limit=game.no_progress_limit or 0,
            distances=np.zeros(graph.node_count, np.int32),
            clock_needs=np.zeros(graph.node_count, np.int32),
        )

    def _should_continue(self, context: SearchContext, activity: str) -> bool:
        seconds = context.time_manager.elapsed_seconds
        if context.has_listener and seconds >= self._next_report_time and context.limits.solve:
            self._next_report_time = seconds + _REPORT_SECONDS
            progress = f"{activity} {self.builder.graph.node_count:,} positions"
            context.report(replace(context.collect_result((), 0), progress=progress))
        return not context.should_stop(0)
