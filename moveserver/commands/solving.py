"""The options and the output that `solve` and `verify` share."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from moveserver.game.base import Scoring
from moveserver.game.position import Position
from moveserver.jobs import Jobs, job_options
from moveserver.options import MAX_HASH_MB, MAX_THREADS

_DEFAULT_HASH_MB = 1024


def solver_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --threads, --hash, --jobs and --scheduler, passed as `threads`, `hash_mb` and `jobs`."""

    @click.option(
        "--threads",
        type=click.IntRange(1, MAX_THREADS),
        show_default="all cores, or 1 for a job",
        help="Threads that share one table.",
    )
    @click.option(
        "--hash",
        "hash_mb",
        type=click.IntRange(1, MAX_HASH_MB),
        default=_DEFAULT_HASH_MB,
        help="The size of the transposition table or the tablebase, in megabytes, for each job.",
    )
    @job_options
    @wraps(command)
    def run_command(*arguments: Any, threads: int | None, jobs: Jobs, **options: Any) -> Any:
        if threads is None:
            threads = min(os.process_cpu_count() or 1, MAX_THREADS) if jobs.is_local else 1
        return command(*arguments, threads=threads, jobs=jobs, **options)

    return run_command


def format_result(position: Position, score: int, plies: int | None = None) -> str:
    if position.game.scoring is Scoring.SOLO:
        return f"{position.game.sides[0]} scores {score}"
    if score == 0:
        return "draw"
    outcome = f"{position.game.side_name(position.state)} {'wins' if score > 0 else 'loses'}"
    if position.game.scoring is Scoring.MARGIN:
        return f"{outcome} by {abs(score)}"
    return f"{outcome} in {plies} {'ply' if plies == 1 else 'plies'}" if plies else outcome


def print_best_moves(moves: Sequence[str], is_complete: bool) -> None:
    click.echo(f"Best moves: {' '.join(moves)}{'' if is_complete else ', and perhaps others'}")


def print_work(node_count: int, seconds: float) -> None:
    click.echo(f"{node_count:,} nodes in {seconds:.2f} s", err=True)
