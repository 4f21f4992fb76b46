"""`moveserver coloring`: every best play for each run of a file, and alpha-beta's prunings."""

import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from moveserver import GridGame, Limits, Position
from moveserver.console import (
    BoardFile,
    Event,
    OutputFile,
    add_depth_options,
    check_outputs,
    open_engine,
    replace_file,
    show_progress_bar,
)

if TYPE_CHECKING:
    from moveserver import Engine

_LINE_CACHE_SIZE = 1 << 13


@click.command()
@click.argument("source", metavar="[INPUT", default="input.txt")
@click.argument("output", metavar="[OUTPUT]]", default="output.txt", type=OutputFile())
@click.option("--quiet", is_flag=True, help="Omit the pruning trace.")
@add_depth_options
def coloring(source: str, output: Path, quiet: bool, heuristic: str | None, limits: Limits) -> None:
    """Solve each run in INPUT (input.txt), and write its best plays to OUTPUT (output.txt).

    A run is a line with the size n, then n rows of r, g and a dot for an empty square.
    Each cutoff of plain alpha-beta is printed.

    \b
    Example:
      printf '3\\nrg.\\n.r.\\ng..\\n' > input.txt && moveserver coloring
    """
    file = BoardFile(source)
    engine = open_engine("coloring", heuristic=heuristic)
    check_outputs(source, engine.heuristic)
    runs = [run.start.after(*run.moves) for run in file.parse_openings(engine.config)]
    solutions = []
    with show_progress_bar("Solving", len(runs)) as update_progress:
        for index, engine.position in enumerate(runs):
            update_progress(index, f"run {index + 1}")
            solutions.append(f"{_solve_run(engine, limits)}\n\n")
    replace_file(output, "".join(solutions).encode())
    if not quiet:
        for number, engine.position in enumerate(runs, 1):
            print(f"\n\nRun {number} Pruning:\n")
            print_prunings(engine, limits.depth)


def _solve_run(engine: Engine, limits: Limits) -> str:
    position, game = engine.position, engine.game
    if position.is_over:
        return str(position.mover_margin)
    result = engine.search(limits)
    moves = (game.parse_move(position.state, line.moves[0]) for line in result.lines)
    return "".join(f"({_format_square(position, move)})" for move in moves) + str(result.score)


def print_prunings(engine: Engine, depth: int | None = None) -> None:
    """Stream a line for each cutoff of plain alpha-beta with strict inequalities."""
    position, game = engine.position, engine.game
    names = {move: f"<{_format_square(position, move)}>" for move in game.moves(position.state)}

    @lru_cache(_LINE_CACHE_SIZE)  # the search has no transposition table, so states repeat
    def format_affixes(state: bytes, searched: int) -> tuple[str, str]:
        moves = [names[move] for move in game.moves(state)]
        return (
            f"Player {game.side_name(state)}'s turn: alpha = ",
            f"; all moves: {','.join(moves)}; pruned moves: {','.join(moves[searched:])}; \n",
        )

    def write_cutoffs(cutoffs: list[Event]) -> None:
        lines = []
        for cutoff in cutoffs:
            prefix, suffix = format_affixes(cutoff.state, cutoff.searched)
            lines.append(f"{prefix}{cutoff.alpha}; beta = {cutoff.beta}{suffix}")
        sys.stdout.write("".join(lines))

    if names:
        engine.trace(depth or len(names), write_cutoffs, keep_ties=True, cutoffs_only=True)


def _format_square(position: Position, move: Any) -> str:
    assert isinstance(position.game, GridGame)
    [(row, column)] = position.game.move_squares(position.state, move)
    return f"{row},{column}"
