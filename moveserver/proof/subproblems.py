"""Solve a proof's subproblems with the null-window search. Each worker has one solver."""

from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

from moveserver.engine import Engine
from moveserver.game.position import Position
from moveserver.game.scores import MAX_DEPTH, PROVEN, WIN, get_sign
from moveserver.options import NO_HEURISTIC
from moveserver.plugins import Plugins
from moveserver.proof.orientation import find_symmetric_image
from moveserver.proof.problem import Problem, ScoreScale
from moveserver.proof.tree import Entry, Moves
from moveserver.search.context import SearchContext, get_point_offset
from moveserver.search.limits import Limits
from moveserver.search.scale import INTEGER_SCALE, MATE_OFFSET
from moveserver.search.solver import mtd
from moveserver.search.solver_selection import solve_position


class Subproblem(NamedTuple):
    """Test whether the score after `moves` is at least `beta`."""

    moves: Moves
    beta: int
    timeout: float | None = None


class Solution(NamedTuple):
    subproblem: Subproblem
    entries: list[Entry]
    """There are none if the position cannot be solved."""
    is_reaching: bool | None
    """Whether the score reaches beta, or None if that is undecided."""
    is_transformed: bool


class SolverOptions(NamedTuple):
    hash_mb: int
    threads: int
    key_seed: int = 0
    symmetry: int | None = None
    """Search each position's image under this transform of `DIHEDRAL_GROUP`."""


class SubproblemSolver:
    def __init__(self, problem: Problem, options: SolverOptions, plugins: Plugins) -> None:
        self._limits = Limits(solve=True, fastest=problem.fastest)
        self._engine = engine = Engine(
            problem.game,
            heuristic=NO_HEURISTIC,
            hash_mb=options.hash_mb,
            threads=options.threads,
            plugins=plugins,
        )
        engine.new_game(**problem.settings)
        engine.set_position(fen=problem.fen, moves=problem.moves)
        engine.prepare(self._limits)
        engine.pool.table.salt_seed = options.key_seed
        self._root, self._scale = engine.position, ScoreScale(problem, engine.position)
        self._symmetry = options.symmetry

    def __call__(self, subproblem: Subproblem) -> Solution:
        position = self._root.after(*subproblem.moves)
        start_time, pool, image = perf_counter(), self._engine.pool, None
        if self._symmetry:
            image = find_symmetric_image(pool.binding, position, self._symmetry)
        try:
            entries, is_reaching = self._test_bound(image or position, subproblem)
            nodes = pool.count_nodes()
        except mtd.CycleError:
            nodes = pool.count_nodes()
            entries, is_reaching = self._solve_exactly(image or position, subproblem)
            nodes += pool.count_nodes()
        if entries:
            seconds = round(perf_counter() - start_time, 3)
            entries[-1] = replace(entries[-1], nodes=nodes, seconds=seconds)
        return Solution(subproblem, entries, is_reaching, image is not None)

    def _create_context(self, position: Position, timeout: float | None) -> SearchContext:
        pool = self._engine.pool
        pool.table.view.generation = 0  # so that the large subtrees of earlier subproblems stay
        limits = replace(self._limits, movetime=timeout)
        return SearchContext(pool, position, limits, self._engine.threads)

    def _test_bound(
        self, position: Position, subproblem: Subproblem
    ) -> tuple[list[Entry], bool | None]:
        moves, beta, timeout = subproblem
        with self._create_context(position, timeout) as context:
            if context.pool.history.is_tracked:
                raise mtd.CycleError
            bound = mtd.search_bound(context, self._encode_beta(beta, position, len(moves)))
        score = self._decode_score(int(INTEGER_SCALE.decode(bound.score)), position, len(moves))
        if not bound.is_complete:
            refuted = [name for name in position.legal_moves() if name not in bound.moves]
            entries = [_bound_move(position, moves, name, None, score) for name in refuted]
            return [*entries, Entry(moves, order=bound.moves)], None
        if score >= beta:
            return [_bound_move(position, moves, bound.moves[0], score, None)], True
        return [Entry(moves, at_most=score)], False

    def _solve_exactly(
        self, position: Position, subproblem: Subproblem
    ) -> tuple[list[Entry], bool | None]:
        """A tablebase cannot be split, so it has no timeout."""
        with self._create_context(position, None) as context:
            result = solve_position(context)
        if result is None:
            return [], None
        score = result.lines[0].score - get_point_offset(position)
        score = self._decode_score(score, position, len(subproblem.moves))
        best = _bound_move(position, subproblem.moves, result.lines[0].moves[0], score, None)
        return [best, Entry(subproblem.moves, score, score)], score >= subproblem.beta

    def _encode_beta(self, beta: int, position: Position, ply: int) -> int:
        if self._scale.is_margin:
            return beta - position.mover_point_difference
        return beta + get_sign(beta) * (ply + MATE_OFFSET) if abs(beta) > PROVEN else beta

    def _decode_score(self, score: int, position: Position, ply: int) -> int:
        """Convert a score on the public scale, for the rest of the game, to the proof's scale."""
        if self._scale.is_margin:
            return score + position.mover_point_difference
        distance_score = WIN - MAX_DEPTH if abs(score) == PROVEN else abs(score)
        return get_sign(score) * (distance_score - ply if self._scale.counts_plies else 1)


def _bound_move(
    position: Position, moves: Moves, name: str, at_least: int | None, at_most: int | None
) -> Entry:
    """Turn the bounds on a move into those of the position after it."""
    if position.after(name).turn != position.turn:
        at_least, at_most = at_most and -at_most, at_least and -at_least
    return Entry((*moves, name), at_least, at_most)
