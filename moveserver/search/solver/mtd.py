"""MTD(f) (Plaat, 1996): find the exact score by null-window tests, from a first guess of 0."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from moveserver.game import path
from moveserver.game.binding.base import Binding
from moveserver.game.scores import MAX_DEPTH
from moveserver.native import compile_entry_point
from moveserver.search.context import SearchContext
from moveserver.search.limits import NO_NODE_LIMIT
from moveserver.search.result import Line, Result, get_outcome
from moveserver.search.scale import (
    BY_MARGIN,
    INFINITY,
    INTEGER_SCALE,
    MATE,
    MATE_BOUND,
    MATE_OFFSET,
    Scale,
)
from moveserver.search.solver import null_window
from moveserver.search.solver.mtd_loop import (
    MtdState,
    choose_beta,
    compute_pv_node_limit,
    narrow_bounds,
    normalize_score,
    reset_bounds,
    update_bounds,
)
from moveserver.search.solver.null_window import get_beta_for_score
from moveserver.search.solver.parallel import share_search
from moveserver.search.solver.state import CHILD_HEADER_WORDS, SolverState
from moveserver.search.thread_pool import SearchWorker, ThreadPool
from moveserver.search.worker import STACK_SIZE

_REPORT_SECONDS = 1.0
_MARGIN_SCALE = Scale(BY_MARGIN)
_HELPER_START_DELAY = 0.002
"""Starting threads would slow a test that finishes sooner."""

_solver_states = WeakKeyDictionary[SearchWorker, SolverState]()
_mtd_states = WeakKeyDictionary[ThreadPool, MtdState]()


def prepare_solver(binding: Binding) -> None:
    compile_entry_point(null_window.search_root)
    if binding.is_compiled:
        compile_entry_point(narrow_bounds)
    binding.load_knowledge()


def configure_mtd(pool: ThreadPool, fastest: bool) -> MtdState:
    """Configure the active workers for a solve, and return the state of the pool's MTD(f) loop."""
    _configure_workers(pool, pool.binding.preserves_distances or not fastest)
    if (mtd := _mtd_states.get(pool)) is None:
        mtd = _mtd_states[pool] = MtdState(
            search_root=compile_entry_point(null_window.search_root),
            solver=_solver_states[pool.main_worker],
            worker=pool.main_worker.state,
            codes=np.zeros(pool.binding.rules.max_moves, np.int32),
        )
    mtd.counts_plies = pool.has_mate_scores and fastest
    mtd.is_sign_only = pool.has_mate_scores and not fastest
    return mtd


def _configure_workers(pool: ThreadPool, allows_knowledge: bool = True) -> None:
    binding = pool.binding
    uses_knowledge = allows_knowledge and binding.has_knowledge and not pool.history.is_tracked
    scale = INTEGER_SCALE if pool.has_mate_scores else _MARGIN_SCALE
    for worker in pool.active_workers:
        pool.configure_worker(worker, f"solve {uses_knowledge}", scale, path.EXACT)
        if (solver := _solver_states.get(worker)) is None:
            words = CHILD_HEADER_WORDS + binding.rules.state_word_count
            words += path.TRAILER_WORDS * binding.game.has_history_rules
            solver = _solver_states[worker] = SolverState(
                children=np.empty(STACK_SIZE * binding.rules.max_moves * words, np.int64),
                child_word_count=words,
                orders_by_mobility=binding.orders_by_mobility,
                mate_offset=MATE_OFFSET * pool.has_mate_scores,
            )
        solver.uses_knowledge = uses_knowledge


class CycleError(Exception):
    """The search has found a cycle that it does not track, or a line of MAX_DEPTH plies."""


def try_to_solve(context: SearchContext, *, fastest: bool) -> Result | None:
    """Like `solve`, but return None in place of raising `CycleError`."""
    with suppress(CycleError):
        return solve(context, fastest=fastest)
    return None


def solve(context: SearchContext, *, fastest: bool) -> Result | None:
    """Return the lines that the limits ask for, with their outcome, or None if it is stopped.

    A proof that ends without tracking holds under the default repetition rule, as it has no cycle.
    """
    driver = _MtdDriver(context, fastest)
    try:
        with context.time_manager.use_poll_listener(driver.report_progress):
            lines = driver.find_best_lines()
    except _StoppedError:
        return None
    depth = lines[0].plies or len(lines[0].moves)
    return context.collect_result(lines, depth, get_outcome(lines[0].score))


class Bound(NamedTuple):
    is_complete: bool
    score: int
    """The fail-soft score. If the test was stopped, it is that of the moves that have failed."""
    moves: tuple[str, ...]
    """The move with that score, or if the test was stopped, the others in search order."""


def search_bound(context: SearchContext, beta: int) -> Bound:
    """Run one null-window test. It may raise `CycleError`, as `solve` does."""
    pool, codes = context.pool, context.root_codes
    mtd = configure_mtd(pool, context.limits.fastest)
    try:
        score, code = _NullWindowSearcher(context).test_bound(codes, beta)
        is_complete, codes = True, [code]
    except _StoppedError:
        is_complete, score = False, mtd.solver.refuted_score
        codes = null_window.list_pending_moves(mtd.solver, mtd.worker) or codes
    return Bound(is_complete, score, tuple(context.decode_line(0, [c]).moves[0] for c in codes))


class _StoppedError(Exception):
    """A limit was reached before a test finished."""


class _BoundResult(NamedTuple):
    score: int
    """A lower bound on the best of the moves if it reaches beta, and otherwise an upper bound."""
    move: int


class _NullWindowSearcher:
    """MTD's memory-enhanced test, on one thread at first and on all of them if it takes long."""

    def __init__(self, context: SearchContext) -> None:
        self._context, self._pool = context, context.pool
        self._search_root = compile_entry_point(null_window.search_root).call
        self.main_solver = _solver_states[self._pool.main_worker]

    def test_bound(self, codes: Sequence[int], beta: int) -> _BoundResult:
        context, pool, time_manager = self._context, self._pool, self._context.time_manager
        results: list[_BoundResult] = []
        helper_start_time = time_manager.elapsed_seconds + _HELPER_START_DELAY

        def run_test(worker: SearchWorker) -> None:
            worker.set_root(context.position.state, codes)
            score = self._search_root(_solver_states[worker], worker.state, beta, 1)
            if pv := worker.get_pv():
                results.append(_BoundResult(score, pv[0]))
                self.main_solver.node_limit = 0

        def start_helpers_when_due() -> None:
            is_due = time_manager.elapsed_seconds >= helper_start_time
            if is_due and not self.main_solver.is_parallel:
                share_search([_solver_states[worker] for worker in pool.active_workers])
                stack.enter_context(pool.run_helper_threads(run_test))

        self.main_solver.update(node_limit=NO_NODE_LIMIT, is_parallel=False)
        with ExitStack() as stack:
            if len(pool.active_workers) > 1:
                stack.enter_context(time_manager.use_poll_listener(start_helpers_when_due))
            run_test(pool.main_worker)
        self._require_completion(bool(results))
        return results[0]

    def run_compiled_loop(self, mtd: MtdState) -> None:
        """Run all of MTD(f)'s tests in one call, on one thread."""
        self._pool.main_worker.set_root(self._context.position.state, ())
        self.main_solver.node_limit, self.main_solver.is_parallel = NO_NODE_LIMIT, False
        self._require_completion(compile_entry_point(narrow_bounds).call(mtd))

    def extract_pv(self, code: int, score: int, max_nodes: int) -> list[int]:
        """Return a move that has exactly `score`, and as much of its PV as `max_nodes` can find."""
        worker = self._pool.main_worker
        worker.set_root(self._context.position.state, [code])
        self.main_solver.update(node_limit=worker.state.nodes + max_nodes, is_parallel=False)
        self._search_root(self.main_solver, worker.state, score, MAX_DEPTH)
        self._resume_after_cycle()
        return worker.get_pv() or [code]

    def _require_completion(self, is_complete: bool) -> None:
        if self._resume_after_cycle():
            raise CycleError
        if self._context.was_stopped or not is_complete:
            raise _StoppedError

    def _resume_after_cycle(self) -> bool:
        state = self._pool.main_worker.state
        has_cycle = state.stopped == null_window.TOO_DEEP or bool(state.has_found_cycle)
        if has_cycle:
            self._pool.history.is_tracked |= bool(state.has_found_cycle)
            state.has_found_cycle = 0
            self._context.time_manager.resume()
        return has_cycle


class _MtdDriver:
    def __init__(self, context: SearchContext, fastest: bool) -> None:
        self._context, self._mtd = context, configure_mtd(context.pool, fastest)
        self._searcher = _NullWindowSearcher(context)
        self._tested_codes: Sequence[int] = ()
        self._next_report_time = context.time_manager.elapsed_seconds + _REPORT_SECONDS

    def find_best_lines(self) -> list[Line]:
        context, remaining = self._context, list(self._context.root_codes)
        found: list[_BoundResult] = []
        upper = INFINITY
        for _ in range(1 if context.limits.ties else min(context.limits.lines, len(remaining))):
            found.append(self._run_mtdf(remaining, upper))
            remaining.remove(found[-1].move)
            upper = found[-1].score
        if context.limits.ties:
            [(score, best)] = found
            ties = [c for c in context.root_codes if c == best or self._is_tie(c, score)]
            found = [_BoundResult(score, code) for code in ties]
        nodes = compute_pv_node_limit(context.pool.count_nodes())
        extract_pv = self._searcher.extract_pv
        return [context.decode_line(score, extract_pv(code, score, nodes)) for score, code in found]

    def report_progress(self) -> None:
        context = self._context
        if context.has_listener and context.time_manager.elapsed_seconds >= self._next_report_time:
            self._next_report_time = context.time_manager.elapsed_seconds + _REPORT_SECONDS
            context.report(replace(context.collect_result((), 0), progress=self._format_progress()))

    def _run_mtdf(self, codes: Sequence[int], upper: int) -> _BoundResult:
        """Return the best of these moves with its exact score, which is at most `upper`."""
        mtd, pool, self._tested_codes = self._mtd, self._context.pool, codes
        mtd.codes[: len(codes)], mtd.code_count = codes, len(codes)  # type: ignore[index, assignment]
        reset_bounds(mtd, upper)
        if pool.binding.is_compiled and len(pool.active_workers) == 1:
            self._searcher.run_compiled_loop(mtd)
        while mtd.lower < mtd.upper:
            mtd.beta = choose_beta(mtd)
            update_bounds(mtd, *self._searcher.test_bound(codes, mtd.beta))
        return _BoundResult(mtd.lower, int(mtd.best_move))

    def _is_tie(self, code: int, score: int) -> bool:
        self._tested_codes, self._mtd.beta = [code], get_beta_for_score(score)
        bound = self._searcher.test_bound([code], self._mtd.beta).score
        return normalize_score(self._mtd, bound) >= score

    def _format_progress(self) -> str:
        codes, refuted_count = self._tested_codes, self._searcher.main_solver.refuted_count
        parts = [f"trying for {self._format_score(self._mtd.beta)}"]
        if len(codes) == 1:
            parts.append(f"move {self._context.decode_line(0, codes).moves[0]}")
        else:
            parts.append(f"{refuted_count} of {len(codes)} moves refuted")
        if self._mtd.lower not in (-MATE_BOUND, -INFINITY):
            parts.append(f"at least {self._format_score(self._mtd.lower)}")
        if self._mtd.upper not in (MATE_BOUND, MATE - 1):
            parts.append(f"at most {self._format_score(self._mtd.upper)}")
        return ", ".join(parts)

    def _format_score(self, score: int) -> str:
        line = self._context.decode_line(score, self._tested_codes[:1])
        if not self._context.pool.has_mate_scores:
            return f"margin {line.score}"
        return f"a {get_outcome(score)}" + (f" in {line.plies} plies" if line.plies else "")
