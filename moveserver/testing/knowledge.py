"""Check a game's exact knowledge against minimax, in positions that it can solve."""

from dataclasses import replace

from moveserver.game.base import Scoring
from moveserver.game.compiled import MOVE_SUBSET_RULES, CompiledGame
from moveserver.game.errors import ContractError
from moveserver.game.scores import PROVEN, WIN, get_sign
from moveserver.game.vtable import SINGLE_REPLY, Facts
from moveserver.testing.buffers import (
    CanaryBuffer,
    call_counted_generator,
    call_move_generator,
    call_rule,
)
from moveserver.testing.minimax import Minimax
from moveserver.testing.playouts import Node
from moveserver.testing.rules import assert_contract


def check_move_subsets(game: CompiledGame, node: Node) -> None:
    """`tactical_moves` and `forced_moves` list distinct legal moves, in a position of any size."""
    legal = node.generate_moves()
    for name in MOVE_SUBSET_RULES:
        if legal and (rule := getattr(game.compiled, name)):
            returned, moves = call_counted_generator(game, name, node.state)
            assert_contract(set(moves) <= set(legal), rule, f"{name} writes an illegal move")
            assert_contract(len(set(moves)) == len(moves), rule, f"{name} writes a duplicate move")
            if name == "tactical_moves":
                message = f"{name} must return SINGLE_REPLY if and only if there is one legal move"
                assert_contract((returned == SINGLE_REPLY) == (len(legal) == 1), rule, message)


def check_forced_outcome(game: CompiledGame, solver: Minimax, node: Node) -> None:
    """`forced_moves` must keep a win, a draw or a margin, but not the distance to mate."""
    if not node.is_over and (moves := call_move_generator(game, "forced_moves", node.state)):
        normalize_score = get_sign if game.scoring is Scoring.WIN_LOSS else int
        expected = normalize_score(solver.compute_score(node))
        best = normalize_score(max(solver.compute_move_score(node, move) for move in moves))
        message = "forced_moves omits every move with the best outcome"
        assert_contract(best == expected, game.compiled.forced_moves, message)


class KnowledgeChecker:
    """Checks `study` and `candidates`."""

    def __init__(self, game: CompiledGame, solver: Minimax) -> None:
        game.load_knowledge()
        self._game, self._rules, self._solver = game, game.compiled, solver
        self._results_by_key: dict[int, tuple[int, Node]] = {}
        # Simplification preserves only the outcome, and not the distance to mate.
        is_outcome_only = game.compiled.simplifies and game.scoring is Scoring.WIN_LOSS
        self._normalize_score = get_sign if is_outcome_only else int

    def check_buffers(self, node: Node) -> None:
        """This needs no exact score, so it applies to a position of any size."""
        if not node.is_over:
            facts, studied = self._call_study(node, 1)
            if facts.lower < 1 <= facts.upper:
                self._call_candidates(studied)

    def check_facts(self, node: Node) -> None:
        if node.is_over:
            return
        expected = self._normalize_score(score := self._solver.compute_score(node))
        for target in {expected, expected + 1, 0, 1}:
            facts, studied = self._call_study(node, target)
            lower, upper = map(self._normalize_score, (facts.lower, facts.upper))
            message = f"study bounds [{facts.lower}, {facts.upper}] exclude the exact score {score}"
            assert_contract(lower <= expected <= upper, self._rules.study, message)
            if facts.lower < target <= facts.upper:  # otherwise the solver has a cutoff
                self._check_unresolved_node(studied, facts.key, expected)

    def _check_unresolved_node(self, studied: Node, key: int, expected: int) -> None:
        study, candidates = self._rules.study, self._rules.candidates
        moves = studied.generate_moves()
        assert_contract(moves, study, "study leaves no moves, but no result")
        scores = {move: self._solver.compute_move_score(studied, move) for move in moves}
        best = self._normalize_score(max(scores.values()))
        assert_contract(best == expected, study, "study rewrites the state to a different result")
        result, other = self._results_by_key.setdefault(key, (expected, studied))
        if key and result != expected:
            raise ContractError(f"study sets the key of `{other}`, whose result differs", study)
        best = self._normalize_score(max(scores[move] for move in self._call_candidates(studied)))
        assert_contract(best == expected, candidates, "candidates omits every best move")

    def _call_study(self, node: Node, target: int) -> tuple[Facts, Node]:
        buffer = CanaryBuffer("`facts`", bytes(Facts(lower=1 - WIN, upper=WIN - 1, target=target)))
        call_rule(self._game, "study", state := CanaryBuffer("the state", node.state), buffer)
        facts = Facts.unpack(buffer.data)
        # A win or loss at an unknown distance may be at the minimum distance.
        facts.lower = 1 - WIN if facts.lower == -PROVEN else facts.lower
        facts.upper = WIN - 1 if facts.upper == PROVEN else facts.upper
        return facts, replace(node, state=state.data)

    def _call_candidates(self, studied: Node) -> list[int]:
        legal, rule = studied.generate_moves(), self._rules.candidates
        moves = call_move_generator(self._game, "candidates", studied.state) if rule else legal
        assert_contract(set(moves) <= set(legal), rule, "candidates writes an illegal move")
        return moves
