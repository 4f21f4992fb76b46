"""Answer a search from a solved tablebase, if its values hold under the game's history rules."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from moveserver.game.base import CHANCE, Scoring
from moveserver.game.errors import ContractError
from moveserver.game.position import Position
from moveserver.game.scores import CHANCE_WIN, MAX_DEPTH, PROVEN, WIN
from moveserver.search.context import SearchContext
from moveserver.search.result import Line, Result, get_outcome
from moveserver.search.scale import round_score
from moveserver.search.tablebase.solution import back_up_edge, is_close
from moveserver.search.tablebase.tablebase import Tablebase


class _ScoredMove(NamedTuple):
    move: Any
    value: float
    distance: int
    clock_need: int
    is_exact: bool
    """If not, a history rule may change the value or the distance."""


def probe_tablebase(context: SearchContext, tablebase: Tablebase, fastest: bool) -> Result | None:
    game, limits, position = context.game, context.limits, context.position
    probe = _Probe(context, tablebase, fastest)
    scored = probe.score_moves(position, context.root_moves)
    ranked = probe.rank_moves(scored)
    if limits.ties:
        chosen = [move for move in scored if probe.is_tie(move, ranked[0])]
    else:
        chosen = ranked[: limits.lines]
    if not all(move.is_exact for move in chosen):
        return None
    lines = list(map(probe.create_line, chosen))
    depth = lines[0].plies or len(lines[0].moves)
    if not game.has_chance:
        return context.collect_result(lines, depth, get_outcome(lines[0].value))
    expected = chosen[0].value
    if position.turn == CHANCE:
        weights = [game.weight(position.state, move.move) for move in scored]
        expected = math.sumprod(weights, [move.value for move in scored]) / sum(weights)
    return replace(context.collect_result(lines, depth), expected=expected + context.point_offset)


class _Probe:
    def __init__(self, context: SearchContext, tablebase: Tablebase, fastest: bool) -> None:
        game = context.game
        self._context, self._tablebase, self._builder = context, tablebase, tablebase.builder
        self._is_win_loss = game.scoring is Scoring.WIN_LOSS
        self._counts_plies = fastest and self._is_win_loss and not game.has_chance
        self._has_repetition_result = game.defines_rule("repetition_result")

    def score_moves(self, position: Position, moves: list[Any]) -> list[_ScoredMove]:
        game, state, scored = position.game, position.state, []
        node, solution = self._find_node(state), self._tablebase.solution
        for move in moves:
            child = self._find_node(game.play(state, move))
            points = 0 if self._is_win_loss else game.points(state, move)
            backed_up = back_up_edge(solution, node, child, points, game.is_progress(state, move))
            value, distance, need = float(backed_up[0]), *map(int, backed_up[1:])
            distance = (
                1 if game.has_chance and self._tablebase.leaves_component(node, child) else distance
            )
            is_exact = self._is_exact(position, value, need)
            scored.append(_ScoredMove(move, value, distance, need, is_exact))
        return scored

    def rank_moves(self, moves: list[_ScoredMove]) -> list[_ScoredMove]:
        """Sort by the highest value that each move may have. The first move makes progress."""
        best_value = max(move.value for move in moves)

        def compute_rank(move: _ScoredMove) -> tuple[float, ...]:
            value = self._get_upper_bound(move)
            value = best_value if self._is_same_value(value, best_value) else value
            speed = -move.distance if value > 0 else move.distance if value < 0 else 0
            is_exact = move.is_exact
            order = (speed, is_exact) if self._counts_plies else (is_exact, speed)
            return value, *order, -move.clock_need

        return sorted(moves, key=compute_rank, reverse=True)

    def is_tie(self, move: _ScoredMove, best: _ScoredMove) -> bool:
        is_same_value = self._is_same_value(*map(self._get_upper_bound, (move, best)))
        has_distance = self._counts_plies and best.value != 0
        return is_same_value and (not has_distance or move.distance == best.distance)

    def create_line(self, first: _ScoredMove) -> Line:
        context, game, value = self._context, self._context.game, first.value
        names = self._find_pv(first)
        if not self._is_win_loss:
            value += context.point_offset
        elif game.has_chance:
            value *= CHANCE_WIN
        elif value:
            score = int(value) * (WIN - first.distance if self._counts_plies else PROVEN)
            return Line(score, names, score, is_proven=True)
        if game.has_chance:
            return Line(round_score(value), names, value)
        return Line(int(value), names, int(value))

    def _find_pv(self, first: _ScoredMove) -> tuple[str, ...]:
        """The rules may run interpreted here, so a timed search gets only the first move."""
        context, game, position = self._context, self._context.game, self._context.position
        names = [game.move_name(first.move)]
        has_pv = context.limits.solve and not (game.has_chance or context.limits.ties)
        while has_pv and len(names) < min(first.distance, MAX_DEPTH):
            position = position.after(names[-1])
            if position.is_over or context.should_stop(0):
                break
            [best, *_] = self.rank_moves(self.score_moves(position, [*game.moves(position.state)]))
            if not best.is_exact:
                break
            names.append(game.move_name(best.move))
        return tuple(names)

    def _find_node(self, state: Any) -> int:
        if (node := self._builder.find_node(state)) is None:
            message = "equal states have different moves or results; `moveserver check` finds where"
            raise ContractError(message, type(self._context.game))
        return node

    def _is_exact(self, position: Position, value: float, clock_need: int) -> bool:
        game = position.game
        if self._has_repetition_result and (
            self._counts_plies or not (self._is_win_loss and value)
        ):
            return False
        if game.no_progress_limit is None:
            return True
        has_points = self._builder.graph.has_points
        return not has_points and len(position.history) + clock_need <= game.no_progress_limit

    def _get_upper_bound(self, move: _ScoredMove) -> float:
        """The no-progress limit can only turn a value into 0, unless points are earned."""
        if move.is_exact:
            return move.value
        if self._has_repetition_result or self._builder.graph.has_points:
            return 1 if self._is_win_loss else math.inf
        return max(move.value, 0)

    def _is_same_value(self, first: float, second: float) -> bool:
        return first == second or (self._context.game.has_chance and is_close(first, second))
