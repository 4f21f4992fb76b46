"""`moveserver solve` with a checkpoint or several jobs, which builds a proof tree."""

from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import click

from moveserver.commands.solving import format_result, print_best_moves, print_work
from moveserver.console import PositionArguments
from moveserver.console.progress import show_status
from moveserver.console.watchdog import raise_on_termination
from moveserver.errors import MoveserverError
from moveserver.game.base import Scoring
from moveserver.game.notation.moves import parse_move_list
from moveserver.game.position import GameConfig, Position
from moveserver.jobs import Jobs
from moveserver.proof.checkpoint import Checkpoint
from moveserver.proof.problem import Problem
from moveserver.proof.prover import list_goals, run_proof
from moveserver.proof.subproblems import SolverOptions
from moveserver.proof.tree import BoundTest, ProofTree
from moveserver.search.result import get_outcome


def create_problem(
    config: GameConfig, start: PositionArguments, origin: Position, fastest: bool
) -> Problem:
    """`origin` is the position before the moves of `start`."""
    if origin.game.has_chance:
        raise MoveserverError(
            "a game with chance is solved by one tablebase, which has no subproblems; "
            "omit --checkpoint, --jobs and --scheduler"
        )
    fen = start.fen
    if (start.board is not None or start.file is not None) and not (fen := config.find_fen(origin)):
        raise MoveserverError("a proof needs the board as a FEN, which this game cannot write")
    moves = tuple(parse_move_list(origin, start.moves.split()))
    return Problem(config.spec.name, config.settings, fen, moves, fastest)


def run_long_solve(
    problem: Problem, path: Path | None, jobs: Jobs, options: SolverOptions, one_move: bool
) -> None:
    with raise_on_termination(), Checkpoint.open(path, problem, jobs.plugins) as checkpoint:
        tree = checkpoint.tree
        steps = run_proof(checkpoint, jobs, options, all_moves=not one_move)
        with closing(steps):
            _run_steps(tree, steps, "Solving", all_moves=False)
            print_proof_result(tree)
            click.echo(f"Line: {' '.join(tree.generate_line())}")
            if not one_move:
                _run_steps(tree, steps, "Finding all best moves", all_moves=True)
                print_proof_moves(tree)
    print_work(tree.node_count, tree.seconds)


def _run_steps(tree: ProofTree, steps: Iterator[object], title: str, *, all_moves: bool) -> None:
    with show_status(title) as update_status:
        while goals := list_goals(tree, all_moves):
            update_status(_format_progress(tree, goals[0]))
            if not next(steps, False):
                break


def print_proof_result(tree: ProofTree) -> None:
    position, score = tree.root.position, tree.root.lower
    if position.game.scoring is Scoring.SOLO:
        score -= position.mover_point_difference
    click.echo(f"Result: {format_result(position, score, tree.scale.get_plies(score))}")


def print_proof_moves(tree: ProofTree) -> None:
    print_best_moves(tree.list_root_moves(True), is_complete=not tree.list_root_moves(None))


def _format_progress(tree: ProofTree, goal: BoundTest) -> str:
    root, limit, parts = tree.root, tree.scale.limit, []
    if tree.score is None:
        results = list(map(goal.get_move_result, tree.root_moves.values()))
        parts.append(f"trying for {_format_score(tree, goal.beta)}")
        parts.append(f"{results.count(False)} of {len(results)} moves refuted")
        parts += [f"at least {_format_score(tree, root.lower)}"] * (root.lower > -limit)
        parts += [f"at most {_format_score(tree, root.upper)}"] * (root.upper < limit)
    else:
        parts.append(f"{len(tree.list_root_moves(None))} of {len(tree.root_moves)} moves left")
    parts.append(f"{tree.subproblem_count:,} subproblems")
    parts.append(f"{tree.node_count:,} nodes in {timedelta(seconds=round(tree.seconds))}")
    return ", ".join(parts)


def _format_score(tree: ProofTree, score: int) -> str:
    if tree.scale.is_margin:
        return f"margin {score}"
    plies = tree.scale.get_plies(score)
    return f"a {get_outcome(score)}" + (f" in {plies} plies" if plies else "")
