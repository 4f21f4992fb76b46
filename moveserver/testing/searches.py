"""Check heuristics, hash keys and the search algorithms against minimax."""

import math
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from typing import Any

from moveserver.engine import Engine
from moveserver.evaluation.evaluator import compress_value, decompress_value
from moveserver.evaluation.loading import load_evaluator
from moveserver.game.base import CHANCE, SECOND, Scoring
from moveserver.game.binding.factory import create_binding
from moveserver.game.compiled import CompiledGame
from moveserver.game.position import Position
from moveserver.game.scores import get_sign
from moveserver.search.limits import Limits
from moveserver.search.result import Line, Result
from moveserver.search.scale import get_initial_scale
from moveserver.testing.buffers import call_rule
from moveserver.testing.cycles import CycleDetector
from moveserver.testing.minimax import (
    HistoryMinimax,
    Minimax,
    TreeTooLargeError,
    convert_mate_score,
    is_next_depth_too_large,
    prove_move_scores,
)
from moveserver.testing.playouts import Node
from moveserver.testing.rules import assert_contract

_STATE_CACHE_BYTES = 1 << 20
_MAX_SEARCH_DEPTH = 6
_MAX_KEY_DEPTH = 2
_MAX_SOLVER_NODES = 20_000
_RELATIVE_TOLERANCE = 2.0**-24  # single precision


def _have_same_score(minimax: Minimax, node: Node, other: Node, depth: int | None) -> bool:
    return bool(minimax.compute_score(node, depth) == minimax.compute_score(other, depth))


class SearchChecker:
    """Checks `engine` with its current heuristic. `solver` computes exact scores."""

    def __init__(self, engine: Engine, solver: Minimax, cycles: CycleDetector) -> None:
        self._engine, self._game, self._solver = engine, engine.game, solver
        self._cycles = cycles
        self._nodes_by_key: dict[tuple[int, int], Node] = {}
        binding = create_binding(self._game, _STATE_CACHE_BYTES)
        self._evaluate = cache(load_evaluator(engine.heuristic, binding).evaluate)
        self._get_key_oracle = cache(lambda scale: Minimax(scale, self._evaluate))
        self._get_oracle = cache(
            lambda scale, adversary: HistoryMinimax(scale, self._evaluate, adversary, cycles)
        )
        scale = get_initial_scale(self._game, future_points=True)
        self.prove_move_scores = cache(partial(prove_move_scores, scale, cycles))

    @property
    def depends_on_history(self) -> bool:
        """Whether the game has a known cycle or a `no_progress_limit`."""
        return self._cycles.has_cycle or self._game.no_progress_limit is not None

    def check_heuristic(self, node: Node) -> None:
        if not node.is_over:
            state = deepcopy(node.state)  # other checks share `node`
            self._engine.position = Position(self._game, state)
            heuristic, value = self._engine.heuristic, self._engine.evaluate()
            message = f"heuristic {heuristic.name} is not deterministic"
            assert_contract(value == self._evaluate(state), heuristic.evaluate, message)

    def check_key(self, game: CompiledGame, node: Node, is_pure: bool) -> None:
        """States with one key share transposition table entries, so their scores must be equal.

        Unless the game `is_pure`, a difference between cached scores is computed again.
        """
        if node.is_over:
            return
        key = game.turn(node.state), call_rule(game, "key", node.state)
        if (other := self._nodes_by_key.setdefault(key, node)).state != node.state:
            oracle = self._get_key_oracle(self._engine.pool.initial_scale._replace(is_real=True))
            searches: list[tuple[Minimax, Any]] = [(oracle, n) for n in range(_MAX_KEY_DEPTH + 1)]
            if all((each.state, None) in self._solver.cache for each in (node, other)):
                searches.append((self._solver, None))
            message = f"key collides with that of `{other}`, whose score differs"
            for minimax, depth in searches:
                is_same = _have_same_score(minimax, node, other, depth)
                if not (is_same or is_pure):
                    is_same = _have_same_score(minimax.copy_without_cache(), node, other, depth)
                assert_contract(is_same, game.compiled.key, message)

    def check_fixed_depths(self, node: Node) -> None:
        turn = self._game.turn(node.state)
        if node.is_over or node.adjudication or turn == CHANCE:
            return
        opponent = SECOND - turn if self._game.has_chance else None
        move_count, node_counts = len(node.generate_moves()), [0] * _MAX_SEARCH_DEPTH
        for algorithm, adversary in (("alphabeta", opponent), ("auto", None)):
            with suppress(TreeTooLargeError):
                for depth in range(1, _MAX_SEARCH_DEPTH + 1):
                    line = self._search(node, algorithm, Limits(depth=depth)).lines[0]
                    if is_next_depth_too_large(node_counts[: depth - 1], move_count):
                        break
                    oracle = self._get_oracle(self._engine.pool.main_worker.scale, adversary)
                    try:
                        scores = oracle.compute_move_scores(node, depth)
                    finally:
                        node_counts[depth - 1] = max(node_counts[depth - 1], oracle.searched_count)
                    self._check_line(f"{algorithm} at depth {depth}", line, scores)

    def check_solver(self, node: Node) -> None:
        """If the game `depends_on_history`, the solver has a node limit, and may not decide."""
        if node.is_over or node.adjudication:
            return
        if may_be_unknown := self.depends_on_history:
            scores, is_complete = self.prove_move_scores(node)
        else:
            scores, is_complete = self._solver.compute_move_scores(node), True
        node_limit = _MAX_SOLVER_NODES if may_be_unknown else None
        for fastest in (True, False):
            limits = Limits(solve=True, fastest=fastest, nodes=node_limit)
            if (result := self._search(node, "auto", limits)).outcome is None:
                message = "solving gives no outcome, without a cycle or a no_progress_limit"
                assert_contract(may_be_unknown, type(self._game), message)
                continue
            is_outcome_only = not fastest and self._game.scoring is Scoring.WIN_LOSS
            if is_outcome_only and not is_complete:  # a move with an unknown score may win too
                scores = {name: score or max(scores.values()) for name, score in scores.items()}
            self._check_line("solving", result.lines[0], scores, is_outcome_only)

    def _search(self, node: Node, algorithm: str, limits: Limits) -> Result:
        self._engine.position = replace(node.position, game=self._game)
        self._engine.set_algorithm(algorithm)
        return self._engine.search(limits)

    def _check_line(
        self, label: str, line: Line, scores: dict[str, Any], is_outcome_only: bool = False
    ) -> None:
        """Both the line's value and its first move's entry in `scores` must equal the maximum."""
        best, chosen = map(convert_mate_score, (max(scores.values()), scores[line.moves[0]]))
        magnitudes = [abs(score) for score in scores.values() if isinstance(score, float)]
        tolerance = _RELATIVE_TOLERANCE * max(magnitudes, default=0)

        def assert_equal(actual: float, expected: float, message: str) -> None:
            is_close = math.isclose(actual, expected, rel_tol=0, abs_tol=tolerance)
            is_equal = get_sign(actual) == get_sign(expected) if is_outcome_only else is_close
            assert_contract(is_equal, type(self._game), f"{message}, but minimax scores {best}")

        saturated = compress_value(decompress_value(best))  # `line.value` overflows to infinity
        assert_equal(compress_value(line.value), saturated, f"{label} scores {line.value}")
        assert_equal(chosen, best, f"{label} chooses {line.moves[0]}, which scores {chosen}")
