"""`moveserver match`."""

import math
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import click
from click import FloatRange, IntRange

from moveserver.console import (
    OutputFile,
    check_outputs,
    game_arguments,
    limit_options,
    print_progress,
    require_extra,
    show_progress_bar,
)
from moveserver.errors import MoveserverError
from moveserver.files import replace_file
from moveserver.jobs import Jobs, job_options
from moveserver.referee import Budget, Match, Sprt, Terms, report
from moveserver.referee.html_report import format_html_report
from moveserver.referee.logs import PlayerLogs
from moveserver.referee.players import MAX_TIME, Player, parse_budget, parse_player
from moveserver.referee.uci_bot import format_game

_DEFAULT_BUDGET = Budget(movetime=0.02)
_MAX_SPRT_ELO = 1000
_DEFAULT_LOG_DIRECTORY = Path("match.logs")


@click.command()
@game_arguments
@click.option("-p", "--player", "players", multiple=True, help="A player. Give two or more.")
@click.option("-n", "--games", type=IntRange(1, 10**9), default=100, help="For every two players.")
@limit_options
@click.option("--clock", metavar="SECONDS[+INCREMENT]", help="The time control, such as 1+0.01.")
@click.option("--seed", default=Terms.seed, help="Seeds the openings and the chance moves.")
@click.option(
    "--opening-plies",
    type=IntRange(0, 1000),
    help="Random plies that begin each game pair.  [default: 2, or none after --openings]",
)
@click.option(
    "--openings",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Start from these boards, FENs, EPDs or move lists.",
)
@click.option(
    "--solver/--no-solver",
    default=None,
    help="Whether timed players use the solver.  [default: all but submissions]",
)
@click.option(
    "--max-plies", type=IntRange(1, 100_000), default=Terms.max_plies, help="Draw longer games."
)
@click.option(
    "--timeout",
    type=FloatRange(0, MAX_TIME, min_open=True),
    default=Terms.timeout,
    help="The response timeout of a submission, a script or an engine, in seconds.",
)
@click.option(
    "--memory",
    "memory_mb",
    type=IntRange(256, 1 << 24),
    default=Terms.memory_mb,
    help="The memory limit of a submission or a script, in MB.",
)
@click.option(
    "--time-margin", type=IntRange(0, 10**9), default=0, help="Allowed clock overrun, in ms."
)
@click.option("--sprt", type=(float, float), metavar="ELO0 ELO1", help="Stop early by an SPRT.")
@click.option("--record", type=OutputFile(), help="Append games to this file, and resume from it.")
@click.option("--csv", type=OutputFile(), help="Write a row for each game.")
@click.option("--standings", type=OutputFile(), help="Write a CSV row for each player.")
@click.option("--html", type=OutputFile(), help="Write a page with the standings and every game.")
@click.option(
    "--logs",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help=f"Keep the players' stderr here.  [default: RECORD.logs, or {_DEFAULT_LOG_DIRECTORY}]",
)
@click.option(
    "--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Plot Elo as .png, .svg or .pdf."
)
@job_options
def match(
    game: str,
    settings: dict[str, str],
    players: tuple[str, ...],
    games: int,
    sprt: tuple[float, float] | None,
    record: Path | None,
    openings: Path | None,
    jobs: Jobs,
    **options: Any,
) -> None:
    """Play a round robin of paired games, and rate the players.

    A player is a heuristic, a weights file, a .py file, a directory of such files, `default` or
    `random`; script=COMMAND for a program that makes one move; or cmd=COMMAND for a UCI or UGI
    engine. It also takes name=, algorithm=, solver=, hash=, threads=, depth=, nodes=, movetime=,
    clock=, protocol=ugi and option.NAME=. The default limit is 20 ms per move.

    \b
    Examples:
      moveserver match clobber -p mobility -p support -p random --depth 4
      moveserver match clobber -p submissions --timeout 5 --record class.jsonl --html class.html
      moveserver match clobber -p "default depth=6" -p "default depth=4" --sprt 0 50
      moveserver match clobber -p default -p cmd=fairy-stockfish --clock 1+0.01
    """
    if errors := jobs.plugins.file_errors:
        raise MoveserverError(f"a --plugin has an error, so a player could be another: {errors[0]}")
    budget = parse_budget(options)
    default_budget = _DEFAULT_BUDGET if budget == Budget() else budget
    term_names = "seed", "opening_plies", "max_plies", "timeout", "memory_mb"
    terms = Terms(
        game,
        tuple(_create_player(text, default_budget, options["solver"]) for text in players),
        settings,
        time_margin=options["time_margin"] / 1000,
        **{name: options[name] for name in term_names},
    )
    if math.isnan(terms.timeout):
        raise MoveserverError("--timeout must be a number, not nan")
    if sprt and not -_MAX_SPRT_ELO <= sprt[0] < sprt[1] <= _MAX_SPRT_ELO:
        raise MoveserverError(f"--sprt needs -{_MAX_SPRT_ELO} <= ELO0 < ELO1 <= {_MAX_SPRT_ELO}")
    if options["plot"]:
        require_extra("matplotlib", "plot")
    sequential_test = Sprt(*sprt) if sprt else None
    tournament = Match(terms, games, jobs, sequential_test, openings=openings)
    programs = [each for player in terms.players for each in (*player.command, *player.script)]
    values = [value for player in terms.players for _, value in player.options]
    check_outputs(openings, *programs, *values, *chain(*tournament.input_files))

    standings = tournament.standings
    default_log_directory = Path(f"{record}.logs") if record else _DEFAULT_LOG_DIRECTORY
    logs = PlayerLogs(options["logs"] or default_log_directory, standings.names)
    try:
        with show_progress_bar(game, tournament.game_count) as progress:
            tournament.play(record, progress, logs)
        _write_reports(tournament, format_game(game, settings), sequential_test, options)
    finally:  # an interrupted match still has results; stdout comes last, as it may be closed
        log_notices = [f"the players' stderr is in {logs.directory}"] * logs.has_text
        for notice in tournament.notices + log_notices:
            click.echo(f"moveserver: {notice}", err=True)
        if standings.games:
            print_progress(report.format_cross_table(standings) + "\n")
            print_progress(report.format_summary(standings, sequential_test))


def _create_player(text: str, default_budget: Budget, solver: bool | None) -> Player:
    player = parse_player(text, default_budget)
    return (
        replace(player, solver=solver) if player.is_built_in and player.solver is None else player
    )


def _write_reports(tournament: Match, title: str, sprt: Sprt | None, paths: dict[str, Any]) -> None:
    standings = tournament.standings
    if path := paths["csv"]:
        _write_report(path, report.format_games_csv(standings))
    if path := paths["standings"]:
        _write_report(path, report.format_standings_csv(standings))
    if path := paths["html"]:
        _write_report(path, format_html_report(standings, tournament.config, title, sprt))
    if path := paths["plot"]:
        _write_report(path, report.plot_ratings(standings, title, path.suffix[1:].lower()))


def _write_report(path: Path, content: bytes) -> None:
    """On Windows a spreadsheet locks the file that it has open, so then use a new name."""
    try:
        replace_file(path, content)
    except PermissionError as error:
        candidates = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        replace_file(alternative := next(p for p in candidates if not p.exists()), content)
        click.echo(f"moveserver: {path}: {error.strerror}; wrote {alternative} instead", err=True)
