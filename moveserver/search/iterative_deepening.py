"""Iterative deepening, with MultiPV and Lazy SMP, for any compiled fixed-depth search."""

from bisect import insort
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from moveserver.game import path
from moveserver.game.base import AnyGame, Scoring, get_side_sign
from moveserver.game.binding.base import Binding
from moveserver.game.scores import MAX_DEPTH
from moveserver.native import compile_entry_point
from moveserver.search.context import SearchContext
from moveserver.search.result import Result
from moveserver.search.scale import INFINITY, INTEGER_SCALE, MATE, MATE_BOUND, Scale
from moveserver.search.thread_pool import SearchWorker
from moveserver.search.worker import WorkerState


class RootSearch(NamedTuple):
    name: str
    search: Callable[[WorkerState, int, int, int], int]
    """(worker, depth, alpha, beta) -> score."""
    is_textbook: bool = False
    """It searches moves in natural order, on one thread, with no transposition table."""
    uses_windows: bool = False
    """It prunes by alpha and beta, and stores the bounds in the transposition table."""
    tracks_origins: bool = False
    """It stores no score that depends on the path, so it may draw a twofold repetition."""
    search_leaf: Callable[..., int] | None = None
    """The quiescence search of a selective search."""

    def get_tracking(self, game: AnyGame) -> int:
        """Return the path tracker's mode in a selective search."""
        is_exact = game.defines_rule("repetition_result") or not self.tracks_origins
        return path.EXACT if is_exact else path.TWOFOLD


class _RootMove(NamedTuple):
    score: int
    pv: list[int]
    scale: Scale


def run_iterative_deepening(
    context: SearchContext,
    root_search: RootSearch,
    scale: Scale | None = None,
    suppress_reports: bool = False,
) -> Result:
    """With `suppress_reports`, no iteration is reported."""
    limits, scale = context.limits, scale or context.pool.initial_scale
    is_selective = limits.fixed_depth is None and not root_search.is_textbook
    search = _IterativeDeepening(context, root_search, scale, is_selective, suppress_reports)
    result = search.run(limits.fixed_depth or MAX_DEPTH)
    if context.was_stopped:
        return result
    if search.needs_verification_search:
        # Reductions can hide a shorter win, a longer defense, or the refutation of a draw.
        scale = context.pool.main_worker.scale
        verification = _IterativeDeepening(
            context, root_search, scale, False, suppress_reports=True
        )
        exact = verification.run(max(line.plies or MAX_DEPTH for line in result.lines))
        is_deeper = verification.is_final or exact.depth >= result.depth
        is_better = exact.lines[0].plies or (is_deeper and not result.lines[0].plies)
        lines = (exact if is_better else result).lines
        return context.collect_result(lines, max(result.depth, exact.depth))
    # A repeated turn, or a move that loses for its player, ends a mate in N on ply 2N.
    if limits.mate and not search.is_final and result.depth == 2 * limits.mate - 1 != limits.depth:
        return search.find_mate(2 * limits.mate) or result
    return result


def run_exact_search(context: SearchContext, root_search: RootSearch) -> Result:
    """Deepen without pruning or reports, so that a mate score is the game-theoretic one."""
    scale = context.pool.initial_scale
    return _IterativeDeepening(context, root_search, scale, False, True).run(MAX_DEPTH)


def try_exact_search(
    context: SearchContext, root_search: RootSearch, codes: list[int]
) -> tuple[Result, bool]:
    """Like `run_exact_search`, with the root moves in the order of `codes`, which breaks ties.

    Also return whether no deeper search can change the result.
    """
    search = _IterativeDeepening(context, root_search, context.pool.initial_scale, False, True)
    search.set_move_order(codes)
    return search.run(MAX_DEPTH), search.is_final


def configure_selectivity(
    worker: SearchWorker, binding: Binding, root_search: RootSearch, is_selective: bool
) -> None:
    search_leaf = root_search.search_leaf if is_selective else None
    extends = search_leaf is not None and binding.has_tactical_moves
    worker.state.is_selective, worker.state.uses_quiescence = is_selective, extends
    if extends:
        worker.state.update(search_leaf=compile_entry_point(search_leaf))


class _IterativeDeepening:
    def __init__(
        self,
        context: SearchContext,
        root_search: RootSearch,
        scale: Scale,
        is_selective: bool,
        suppress_reports: bool,
    ) -> None:
        self._context, self._root_search = context, root_search
        self._pool, self._time_manager = context.pool, context.time_manager
        self._is_selective = is_selective
        self._reports = context.has_listener and not suppress_reports
        self._move_order = context.root_codes
        self._search_kind = f"{root_search.name} {is_selective}"
        self._last_score = 0
        has_slow_nodes = self._pool.main_worker.state.has_slow_nodes
        self._tests_last_score = has_slow_nodes and root_search.uses_windows and not is_selective
        self.needs_verification_search = False
        self.is_final = False
        """No deeper iteration can change the result."""
        is_exact = context.limits.fixed_depth
        self._tracking = path.EXACT if is_exact else root_search.get_tracking(context.game)
        for worker in self._pool.active_workers:
            self._pool.configure_worker(worker, self._search_kind, scale, self._tracking)
            configure_selectivity(worker, self._pool.binding, root_search, is_selective)

    def run(self, max_depth: int) -> Result:
        context, depths = self._context, self._list_depths(max_depth)
        best: list[_RootMove] = []
        completed_depth = 0
        time_manager = self._time_manager
        if depths[0] == 1 or time_manager.stop:
            is_limited = time_manager.has_budget or time_manager.stop
            with time_manager.relax_limits() if is_limited else nullcontext():
                best, is_final = self._run_iteration(1)
                is_complete = not context.was_stopped
            if not is_complete:
                return self._create_result(self._complete_first_iteration(best), 0)
            if depths[0] == 1:
                completed_depth, self.is_final = 1, is_final
            else:  # only a fallback, which the textbook node count leaves out
                self._pool.main_worker.state.nodes = 1
        if not self.is_final and depths[-1] > completed_depth and not context.was_stopped:
            with self._pool.run_helper_threads(lambda helper: self._run_lazy_smp(helper, depths)):
                for depth in depths[completed_depth:]:
                    if completed_depth and self._should_stop_iterating():
                        break
                    if completed_depth and self._reports:
                        context.report(self._create_result(best, completed_depth))
                    root_moves, self.is_final = self._run_iteration(depth)
                    if context.was_stopped:
                        best = self._use_partial_iteration(best)
                        break
                    best, completed_depth = root_moves, depth
                    self.needs_verification_search = self._reaches_terminal_states(best, depth)
                    if self.is_final or self.needs_verification_search:
                        break
        depth = (self.is_final and context.limits.fixed_depth) or completed_depth or 1
        return self._create_result(best, depth)

    def set_move_order(self, codes: list[int]) -> None:
        self._move_order = codes

    def find_mate(self, depth: int) -> Result | None:
        """Mate search: the window holds only wins."""
        worker = self._pool.main_worker
        if not self._pool.has_mate_scores:
            return None
        while True:
            score = self._search_moves(worker, self._move_order, depth, MATE_BOUND)
            if not self._reconfigure_worker(worker):
                break
        if self._context.was_stopped or score <= MATE_BOUND:
            return None
        return self._create_result([_RootMove(score, worker.get_pv(), worker.scale)], depth)

    def _list_depths(self, max_depth: int) -> Sequence[int]:
        if self._context.limits.fixed_depth and not self._time_manager.has_budget:
            if self._root_search.is_textbook:
                return [max_depth]  # one pass, so that the node count is the textbook's
            # Step 2 orders the moves as well as step 1, and takes a third less time.
            return sorted({1, *range(max_depth, 0, -2)})
        # In a solo game, step by 2, so that each iteration ends on the player's move.
        step = 2 if self._context.game.scoring is Scoring.SOLO else 1
        return [*range(1, max_depth, step), max_depth]

    def _should_stop_iterating(self) -> bool:
        context, time_manager = self._context, self._time_manager
        is_forced = len(context.root_codes) == 1 and context.limits.clock is not None
        return is_forced or time_manager.elapsed_seconds >= time_manager.soft_deadline

    def _reaches_terminal_states(self, root_moves: list[_RootMove], depth: int) -> bool:
        """Whether each PV of a pruned search ends the game, so only an exact one can add more."""
        if not self._is_selective or self._context.game.has_chance:
            return False
        depth *= not self._pool.history.is_tracked  # a PV may also end in a repetition
        return all(abs(score) > MATE_BOUND or 2 * len(pv) < depth for score, pv, _ in root_moves)

    def _run_iteration(self, depth: int) -> tuple[list[_RootMove], bool]:
        """Return the root moves that the limits ask for, and whether the result is final."""
        worker = self._pool.main_worker
        initial_nodes = worker.state.nodes
        while True:
            horizon_count = worker.state.horizon_count
            root_moves = self._search_multipv(depth)
            if not self._reconfigure_worker(worker):
                break
            worker.state.nodes = initial_nodes
        if self._context.was_stopped:
            return root_moves, False
        self._last_score = root_moves[0].score
        best_codes = [move.pv[0] for move in root_moves]
        if not self._root_search.is_textbook and best_codes != self._move_order[: len(best_codes)]:
            self._move_order = list(dict.fromkeys(best_codes + self._move_order))
        is_decided = all([abs(move.score) >= MATE_BOUND for move in root_moves])  # noqa: C419
        return root_moves, is_decided or worker.state.horizon_count == horizon_count

    def _search_multipv(self, depth: int) -> list[_RootMove]:
        """MultiPV: search each root move once, with alpha at the score that it must beat."""
        context, limits, worker = self._context, self._context.limits, self._pool.main_worker
        is_single_pv = limits.lines == 1 and not limits.ties
        if self._tests_last_score and is_single_pv and depth > 2:
            found = self._search_from_last_score(depth)
            if found or context.was_stopped:  # another search would clear the partial PV
                return found
        root_moves: list[_RootMove] = []
        alpha = -INFINITY
        for codes in [self._move_order] if is_single_pv else [[c] for c in self._move_order]:
            score = self._search_moves(worker, codes, depth, alpha)
            if context.was_stopped:
                break
            if score <= alpha:
                continue
            move = _RootMove(score, worker.get_pv(), worker.scale)
            if is_single_pv:
                return [move]
            if not limits.ties:
                insort(root_moves, move, key=lambda other: -other.score)
                del root_moves[limits.lines :]
                alpha = root_moves[-1].score if len(root_moves) == limits.lines else -INFINITY
            elif score > alpha + 1 or not root_moves:
                root_moves, alpha = [move], score - 1
            else:
                root_moves.append(move)
        if limits.ties:
            indexes = {code: index for index, code in enumerate(context.root_codes)}
            root_moves.sort(key=lambda move: indexes[move.pv[0]])
        return root_moves

    def _search_from_last_score(self, depth: int) -> list[_RootMove]:
        """Bound the score by a null window at the last one, as MTD(f) does, and then search up to
        that bound. A random heuristic can contradict it, and then no move is returned."""
        worker, codes, beta = self._pool.main_worker, self._move_order, self._last_score
        bound = self._search_moves(worker, codes, depth, beta - 1, beta)
        alpha, beta = (-INFINITY, bound + 1) if bound < beta else (bound - 1, INFINITY)
        score = self._search_moves(worker, codes, depth, alpha, beta)
        if self._context.was_stopped or not alpha < score < beta:
            return []
        return [_RootMove(score, worker.get_pv(), worker.scale)]

    def _search_moves(
        self, worker: SearchWorker, codes: list[int], depth: int, alpha: int, beta: int = INFINITY
    ) -> int:
        worker.set_root(self._context.position.state, codes)
        return self._root_search.search(worker.state, depth, alpha, beta)

    def _reconfigure_worker(self, worker: SearchWorker) -> bool:
        """Return whether `worker` must search again: on a scale that holds the heuristic value
        that has stopped it, or with the history rules after a cycle has been found."""
        state, history, scale = worker.state, self._pool.history, worker.scale
        history.is_tracked |= bool(state.has_found_cycle)
        if state.is_out_of_scale:
            state.is_out_of_scale = 0
            scale = scale.widen(state.outlier, bool(state.needs_real_scale))
        elif not (state.is_watching and history.is_tracked):
            return False
        self._pool.configure_worker(worker, self._search_kind, scale, self._tracking)
        if worker is self._pool.main_worker:
            self._time_manager.resume()
        else:
            self._pool.resume_helper(worker)
        return True

    def _use_partial_iteration(self, best: list[_RootMove]) -> list[_RootMove]:
        """An aborted iteration has searched the best move first, so its choice is no worse."""
        limits, worker = self._context.limits, self._pool.main_worker
        is_unordered = self._root_search.is_textbook and best
        if is_unordered or limits.lines > 1 or limits.ties or not (pv := worker.get_pv()):
            return best
        # A loss is proven only when every move has been searched.
        if (score := worker.state.root_score) > -MATE_BOUND:
            return [_RootMove(score, pv, worker.scale)]
        return [best[0]._replace(pv=pv)] if best else []

    def _complete_first_iteration(self, partial: list[_RootMove]) -> list[_RootMove]:
        """With no time left for the heuristic, still take a win, and avoid a loss, in one ply."""
        context, game, state = self._context, self._context.game, self._context.position.state
        best = [move for move in self._use_partial_iteration(partial) if move.score > -MATE_BOUND]
        safe_codes = []
        with self._time_manager.relax_limits():
            for code, move in zip(context.root_codes, context.root_moves, strict=True):
                if not self._pool.has_mate_scores or self._time_manager.is_exhausted():
                    break
                child = game.play(state, move)
                result = game.result(child) if game.is_over(child) else 0
                result *= get_side_sign(game.turn(child)) * get_side_sign(game.turn(state))
                if result > 0:
                    return [_RootMove(MATE - 1, [code], INTEGER_SCALE)]
                safe_codes += [code] if result == 0 else []
        return best or [_RootMove(0, (safe_codes or context.root_codes)[:1], INTEGER_SCALE)]

    def _run_lazy_smp(self, helper: SearchWorker, depths: Sequence[int]) -> None:
        """Lazy SMP: search the same root, at staggered depths, to fill the transposition table."""
        if not self._root_search.is_textbook:
            for depth in depths[1 + self._pool.active_workers.index(helper) % 2 :]:
                self._search_moves(helper, self._move_order, depth, -INFINITY)
                self._reconfigure_worker(helper)
                if helper.state.stopped:
                    break

    def _create_result(self, root_moves: Sequence[_RootMove], depth: int) -> Result:
        lines = [self._context.decode_line(*move) for move in root_moves]
        return self._context.collect_result(lines, depth)
