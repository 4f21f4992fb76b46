"""`moveserver compare`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from moveserver.console import OutputFile, replace_file, require_extra, show_progress_bar
from moveserver.game.scores import MAX_DEPTH
from moveserver.ui import comparison_report as report
from moveserver.ui.comparison import ALGORITHMS, create_series, run_searches
from moveserver.ui.options import add_analysis_options, select_heuristic

if TYPE_CHECKING:
    from moveserver.engine import Engine

_MAX_TIMEOUT_SECONDS = 86_400


@click.command()
@click.option("--depth", type=click.IntRange(1, MAX_DEPTH), default=6, help="The maximum depth.")
@click.option(
    "--max-seconds",
    type=click.FloatRange(0, _MAX_TIMEOUT_SECONDS, min_open=True),
    default=5,
    help="The timeout of each search. A series of depths stops at its first timeout.",
)
@click.option(
    "--heuristic",
    "heuristics",
    metavar="NAME",
    multiple=True,
    help="Evaluates the leaves. Repeat it for a table of heuristics by depth.",
)
@click.option(
    "--algorithm",
    "algorithms",
    type=click.Choice(ALGORITHMS, case_sensitive=False),
    multiple=True,
    help="May be repeated.  [default: all three, or alphabeta for several heuristics]",
)
@add_analysis_options
@click.option("--csv", is_flag=True, help="Print CSV instead of the table.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=OutputFile(".csv", ".png", ".svg", ".pdf"),
    help="Also write .csv, or a plot as .png, .svg or .pdf. May be repeated.",
)
def compare(
    engine: Engine,
    depth: int,
    max_seconds: float,
    heuristics: tuple[str, ...],
    algorithms: tuple[str, ...],
    csv: bool,
    outputs: tuple[Path, ...],
) -> None:
    """Measure the nodes and time of algorithms or heuristics at each depth.

    \b
    Example:
      moveserver compare clobber size=4x4 --depth 6 --output figure.png
      moveserver compare clobber size=4x4 --heuristic mobility --heuristic none
    """
    formats = {output: output.suffix[1:].lower() for output in outputs}
    if set(formats.values()) - {"csv"}:
        require_extra("matplotlib", "plot")
    names: list[str | None] = list(dict.fromkeys(heuristics)) or [None]
    for name in names:  # so that no error waits for the searches of another heuristic
        select_heuristic(engine, name)
    has_many_heuristics = len(names) > 1
    algorithms = tuple(dict.fromkeys(algorithms))
    algorithms = algorithms or (("alphabeta",) if has_many_heuristics else ALGORITHMS)
    comparison = create_series(names, algorithms)
    with show_progress_bar("Measuring", len(comparison) * depth) as update_progress:
        run_searches(engine, comparison, depth, max_seconds, update_progress)

    game = " ".join([engine.config.spec.name, *map("=".join, engine.config.settings.items())])
    subject = ", ".join(algorithms) if has_many_heuristics else f"heuristic {engine.heuristic.name}"
    csv_text = report.format_csv(comparison, has_many_heuristics)
    for output, suffix in formats.items():
        if suffix == "csv":
            replace_file(output, csv_text.encode())
        else:
            replace_file(output, report.render_plot(comparison, f"{game}, {subject}", suffix))
    if csv:
        print(csv_text, end="")
    elif has_many_heuristics:
        report.print_heuristic_table(comparison)
    else:
        report.print_algorithm_table(comparison, show_values=not engine.game.has_chance)
    for series in comparison:
        if (next_depth := len(series.results) + 1) <= depth:
            message = f"{series.label} needs over {max_seconds:g} s at depth {next_depth}"
            click.echo(message, err=True)
    if engine.game.has_chance and set(algorithms) != {"auto"}:
        click.echo("auto averages over chance; the others treat it as an adversary", err=True)
