"""The test oracle: memoized minimax and expectimax in Python, without pruning."""

from collections.abc import Callable, Sequence
from math import sumprod
from typing import Any

from moveserver.evaluation.evaluator import compress_value
from moveserver.game.base import CHANCE, SECOND, get_side_sign
from moveserver.game.scores import WIN, get_sign
from moveserver.search.scale import AS_LOSS, BY_DISTANCE, BY_MARGIN, BY_SIGN, Scale
from moveserver.testing.cycles import CycleDetector
from moveserver.testing.playouts import Node

_MAX_NEW_STATES = 1500
_PREDICTION_MARGIN = 4
_MAX_PLIES = 100
_PROOF_DEPTHS = (1, 2, 3, 4, 6, 10, 20, _MAX_PLIES)
_WIN_ABOVE_ANY_FLOAT = 1 << 1100


class TreeTooLargeError(Exception):
    """One call of `Minimax` exceeded `_MAX_NEW_STATES` or `_MAX_PLIES`."""


def is_next_depth_too_large(node_counts: Sequence[int], move_count: int) -> bool:
    """Extrapolate from `node_counts`, the `searched_count` of each shallower depth."""
    previous, last = [1, 1, *node_counts][-2:]
    return last * min(last / max(previous, 1), move_count) > _PREDICTION_MARGIN * _MAX_NEW_STATES


def _is_mate_score(score: float) -> bool:
    return abs(score) > _WIN_ABOVE_ANY_FLOAT // 2


def convert_mate_score(score: float) -> float:
    """Convert a score of a `Minimax` with a heuristic to the public scale."""
    offset = _WIN_ABOVE_ANY_FLOAT - WIN
    return score - get_sign(score) * offset if _is_mate_score(score) else score


class Minimax:
    """Scores are those of the engine: for the mover, and for the first player on chance's turn.

    The history rules are ignored. An exact score is still valid under `repetition_limit`, as the
    search finishes only if it can reach no cycle.
    """

    def __init__(
        self, scale: Scale, evaluate: Callable[[Any], float] | None, adversary: int | None = None
    ) -> None:
        """Chance plays for the side `adversary`. With None, its moves are averaged."""
        self._scale, self._evaluate, self._adversary = scale, evaluate, adversary
        self._win = _WIN_ABOVE_ANY_FLOAT if evaluate else WIN
        self.cache: dict[tuple[Any, int | None], tuple[Any, Node]] = {}
        """By state and depth: the score, and a node with that state."""
        self.searched_count = 0
        """The nodes that the last call did not find in `cache`."""

    def compute_score(self, node: Node, depth: int | None = None) -> Any:
        """Without `depth`, return the exact score."""
        self._reset_limits(node)
        return self._search_cached(node, depth)

    def compute_move_scores(self, node: Node, depth: int | None = None) -> dict[str, Any]:
        """The keys are move names, as distinct moves may compare equal."""
        self._reset_limits(node)
        name = node.game.move_name
        return {name(move): self._search_move(node, move, depth) for move in node.generate_moves()}

    def compute_move_score(self, node: Node, move: Any) -> Any:
        """Return the exact score of `move`, whatever its name."""
        self._reset_limits(node)
        return self._search_move(node, move, None)

    def copy_without_cache(self) -> Minimax:
        return Minimax(self._scale, self._evaluate, self._adversary)

    def _reset_limits(self, node: Node) -> None:
        self.searched_count = 0
        self._max_size, self._max_depth = len(self.cache) + _MAX_NEW_STATES, node.depth + _MAX_PLIES

    def _search_cached(self, node: Node, depth: int | None) -> Any:
        if (node.state, depth) not in self.cache:
            if len(self.cache) > self._max_size or node.depth > self._max_depth:
                raise TreeTooLargeError
            self.cache[node.state, depth] = self._search_node(node, depth), node
        return self.cache[node.state, depth][0]

    def _search_node(self, node: Node, depth: int | None) -> Any:
        game, state = node.game, node.state
        self.searched_count += 1
        if node.is_over:
            return self._get_terminal_score(game.result(state))
        if depth == 0 and self._evaluate:
            value = self._evaluate(state)
            return compress_value(value) if self._scale.is_real else value
        moves = node.generate_moves()
        scores = [self._search_move(node, move, depth) for move in moves]
        if game.turn(state) != CHANCE:
            return max(scores)
        if self._adversary is not None:
            return (min if self._adversary == SECOND else max)(scores)
        weights = [game.weight(state, move) for move in moves]
        if self._scale.is_real:
            return sumprod([weight / sum(weights) for weight in weights], scores)
        return sumprod(weights, scores) // sum(weights)

    def _search_move(self, node: Node, move: Any, depth: int | None) -> Any:
        game, child, scoring = node.game, node.make_move(move), self._scale.terminal_scoring
        score = self._search_cached(child, depth and depth - 1)
        if scoring == BY_DISTANCE and abs(score) > self._win // 2:
            score -= get_sign(score)
        score *= get_side_sign(game.turn(node.state)) * get_side_sign(game.turn(child.state))
        return score + game.points(node.state, move) if scoring == BY_MARGIN else score

    def _get_terminal_score(self, result: int) -> int:
        sign, value = get_sign(result), int(self._scale.terminal_value)
        scores = {BY_DISTANCE: sign * self._win, BY_SIGN: sign * value, AS_LOSS: -value}
        return scores.get(self._scale.terminal_scoring, result)


class HistoryMinimax(Minimax):
    """Minimax under the history rules. It memoizes scores only while no limit can be reached."""

    def __init__(
        self,
        scale: Scale,
        evaluate: Callable[[Any], float],
        adversary: int | None,
        cycles: CycleDetector,
    ) -> None:
        """`cycles` receives every move on which a memoized score depends."""
        super().__init__(scale, evaluate, adversary)
        self._cycles = cycles

    def compute_score(self, node: Node, depth: int | None = None) -> Any:
        return self._run_search(super().compute_score, node, depth)

    def compute_move_scores(self, node: Node, depth: int | None = None) -> dict[str, Any]:
        return self._run_search(super().compute_move_scores, node, depth)

    def _run_search[T](
        self, search: Callable[[Node, int | None], T], node: Node, depth: int | None
    ) -> T:
        if node.game.repetition_limit:
            self._cycles.add_path(node)
        self._uses_history, self._node_count = self._may_reach_limit(node, depth), 0
        result = search(node, depth)
        if not self._uses_history and self._may_reach_limit(node, depth):  # it found a cycle
            return self._run_search(search, node, depth)
        return result

    def _may_reach_limit(self, node: Node, depth: int | None) -> bool:
        game, ply_count = node.game, len(node.position.history)
        if game.repetition_limit and self._cycles.has_cycle:
            return True
        limit = game.no_progress_limit
        return limit is not None and (depth is None or ply_count + depth >= limit)

    def _search_cached(self, node: Node, depth: int | None) -> Any:
        if not self._uses_history:
            if node.parent and node.game.repetition_limit:
                self._cycles.add_transition(node.parent.state, node.state)
            return super()._search_cached(node, depth)
        self._node_count += 1
        if self._node_count > _MAX_NEW_STATES or node.depth > self._max_depth:
            raise TreeTooLargeError
        if node.adjudication:
            return self._get_terminal_score(node.position.mover_margin)
        return self._search_node(node, depth)


def prove_move_scores(
    scale: Scale, cycles: CycleDetector, node: Node
) -> tuple[dict[str, Any], bool]:
    """Solve `node` under the history rules by iterative deepening, or raise `TreeTooLargeError`.

    Return the score of each move, and whether all of them are exact. If not, the maximum is an
    exact mate score, and a move with an unknown score has 0.
    """
    is_complete = True

    def evaluate_horizon(_state: Any) -> int:
        nonlocal is_complete
        is_complete = False
        return 0

    for depth in _PROOF_DEPTHS:
        is_complete, oracle = True, HistoryMinimax(scale, evaluate_horizon, None, cycles)
        scores = oracle.compute_move_scores(node, depth)
        if is_complete or _is_mate_score(max(scores.values())):
            return scores, is_complete
    raise TreeTooLargeError
