"""`moveserver solve`: the game-theoretic value of a position, and every optimal move."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moveserver.commands.solving import format_result, print_best_moves, print_work, solver_options
from moveserver.console import (
    OutputFile,
    PositionArguments,
    check_outputs,
    game_arguments,
    open_engine,
    position_options,
    show_progress_bar,
)
from moveserver.errors import MoveserverError
from moveserver.game.base import CHANCE, Scoring
from moveserver.jobs import Jobs
from moveserver.options import NO_HEURISTIC
from moveserver.search.limits import Limits
from moveserver.search.result import Result

if TYPE_CHECKING:
    from moveserver.engine import Engine

_UNKNOWN_HINT = "; the positions do not fit in --hash, or the result depends on the path"


@click.command()
@game_arguments
@position_options
@click.option("--fastest", is_flag=True, help="Find the shortest win or longest loss, in plies.")
@click.option("--one-move", is_flag=True, help="Stop at the first best move.")
@click.option("--checkpoint", type=OutputFile(), help="Record the proof here, and resume from it.")
@solver_options
def solve(
    game: str,
    settings: dict[str, str],
    start: PositionArguments,
    fastest: bool,
    one_move: bool,
    checkpoint: Path | None,
    threads: int,
    hash_mb: int,
    jobs: Jobs,
) -> None:
    """Find the result of best play for the side to move, and all the best moves.

    \b
    Examples:
      moveserver solve clobber size=4x5
      moveserver solve connect4 --moves "4 4 4 4 4 3 3 3 3 5" --fastest
      moveserver solve clobber size=5x6 --checkpoint 5x6.proof
    """
    check_outputs(start.file)
    engine = open_engine(game, settings, heuristic=NO_HEURISTIC, threads=threads, hash_mb=hash_mb)
    origin = replace(start, moves="").create_position(engine.config)
    position = engine.position = origin.after_move_list(start.moves)
    if position.is_over:
        click.echo(f"The game is over: {format_result(position, position.mover_margin)}")
    elif position.game.has_chance and position.game.scoring is Scoring.SOLO:
        raise MoveserverError("a solo game with chance cannot be solved; use `moveserver analyze`")
    elif checkpoint or not jobs.is_local:
        from moveserver.commands.long_solve import create_problem, run_long_solve
        from moveserver.proof.subproblems import SolverOptions

        problem = create_problem(engine.config, start, origin, fastest)
        run_long_solve(problem, checkpoint, jobs, SolverOptions(hash_mb, threads), one_move)
    else:
        _solve_directly(engine, fastest, one_move)


def _solve_directly(engine: Engine, fastest: bool, one_move: bool) -> None:
    """Print the result first: finding all best moves can take far longer than finding one."""
    position = engine.position
    limits = Limits(solve=True, fastest=fastest)
    results = [_search_with_progress(engine, limits, "Solving")]
    [line] = results[0].lines
    if not _is_solved(results[0]):
        click.echo(f"Result: unknown{_UNKNOWN_HINT}\nBest move found: {line.moves[0]}")
        raise SystemExit(1)
    if (expected := results[0].expected) is not None:
        side = position.game.sides[position.turn & 1]
        click.echo(f"Result: {side} expects {expected:z.6f}")
    else:
        click.echo(f"Result: {format_result(position, line.score, line.plies)}")
    if position.turn == CHANCE:
        return
    click.echo(f"Line: {' '.join(line.moves)}")
    if not one_move:
        limits = replace(limits, ties=True)
        results.append(_search_with_progress(engine, limits, "Finding all best moves"))
        is_complete = _is_solved(results[1])
        moves = [tie.moves[0] for tie in results[1].lines] if is_complete else line.moves[:1]
        print_best_moves(moves, is_complete)
    print_work(sum(result.nodes for result in results), sum(result.seconds for result in results))


def _is_solved(result: Result) -> bool:
    return result.outcome is not None or result.expected is not None


def _search_with_progress(engine: Engine, limits: Limits, title: str) -> Result:
    with show_progress_bar(title, None) as update_progress:
        return engine.search(
            limits, lambda report: update_progress(0, f"{report.progress}, {report.nodes:,} nodes")
        )
