"""`moveserver analyze`."""

import csv
import json
import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from moveserver.console import limit_options
from moveserver.console.options import parse_setting_arguments
from moveserver.errors import MoveserverError
from moveserver.jobs import Jobs, job_options
from moveserver.options import DEFAULT_ALGORITHM, DEFAULT_HASH_MB, MAX_HASH_MB, MAX_THREADS
from moveserver.referee.analysis import Analyzer, Row, analyze_lines, read_line_groups
from moveserver.referee.players import Player, parse_budget
from moveserver.referee.report import escape_formula


@click.command()
@click.argument("game")
@click.argument("tokens", nargs=-1, metavar="[KEY=VALUE]... [FILE]")
@limit_options
@click.option("--solve", is_flag=True, help="Find the game-theoretic result of each position.")
@click.option("--fastest", is_flag=True, help="Solve, and find the distance to a win or a loss.")
@click.option("--heuristic", help="A name, a weights file or a .py file.")
@click.option("--algorithm", metavar="NAME", default=DEFAULT_ALGORITHM, help="Search algorithm.")
@click.option("--hash", "hash_mb", type=click.IntRange(1, MAX_HASH_MB), help="Megabytes per job.")
@click.option("--threads", type=click.IntRange(1, MAX_THREADS), default=1, help="Threads per job.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON Lines instead of CSV.")
@job_options
def analyze(game: str, tokens: tuple[str, ...], as_json: bool, jobs: Jobs, **options: Any) -> None:
    """Search each position in FILE or on stdin, and write a row for each, in order.

    A line holds a board and an optional side, a FEN, or `startpos`, and then any `moves ...`;
    or only moves. A board of one row needs its side. With no limit, a search takes one second,
    and a solve runs until it has the result.

    \b
    Examples:
      moveserver analyze clobber positions.txt --depth 8 --jobs 2
      echo 'moves 4 4 5' | moveserver analyze connect4 --movetime 100
      moveserver analyze connect4 positions.txt --solve --fastest
    """
    paths = [token for token in tokens if "=" not in token or Path(token).exists()]
    if len(paths) > 1:
        raise MoveserverError(f"expected one file of positions, found {len(paths)}")
    settings = parse_setting_arguments(token for token in tokens if token not in paths)
    jobs.plugins.get_game(game).check_settings(settings)
    jobs.plugins.get_algorithm(options["algorithm"])
    engine_options = {key: options[key] for key in ("heuristic", "algorithm", "hash_mb", "threads")}
    budget, is_solving = parse_budget(options), options["solve"] or options["fastest"]
    limits = replace(budget.create_limits(), solve=is_solving, fastest=options["fastest"])
    if is_solving:  # the limits do not bound the size of a proof or a tablebase
        engine_options["hash_mb"] = options["hash_mb"] or DEFAULT_HASH_MB
    player = Player(game, budget, **engine_options)
    create_analyzer = partial(Analyzer, game, settings, player, limits)

    with closing(analyze_lines(jobs, create_analyzer, read_line_groups(*paths))) as rows:
        row_count, error_count = _write_rows(rows, as_json)
    if not row_count:
        raise MoveserverError("the input has no positions")
    if error_count:
        raise MoveserverError(f"{error_count} of {row_count} rows have an error")


def _write_rows(rows: Iterable[Row], as_json: bool) -> tuple[int, int]:
    """Write each row as it arrives, and return the numbers of rows and of errors."""
    # `write` would inspect the stack for a plugin's print, which takes longer than the output.
    write_lines, flush, lines = sys.stdout.writelines, sys.stdout.flush, list[str]()
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n")
    row_count = error_count = 0
    for row_count, row in enumerate(rows, 1):
        if as_json:
            lines.append(json.dumps(row._asdict()) + "\n")
        else:
            if row_count == 1:
                writer.writerow(row._fields)
            writer.writerow([escape_formula(cell) if type(cell) is str else cell for cell in row])
        write_lines(lines)
        flush()
        lines.clear()
        error_count += row.error is not None
    return row_count, error_count
