"""The results of `moveserver compare` as a table, CSV or a plot."""

import csv
import io
from collections.abc import Sequence
from itertools import cycle, zip_longest
from typing import TYPE_CHECKING

from moveserver.errors import escape_text
from moveserver.referee.report import escape_formula
from moveserver.search.result import Result
from moveserver.ui.comparison import Series
from moveserver.ui.scores import format_value

if TYPE_CHECKING:
    from rich.table import Table

_UNLIMITED_WIDTH = 100_000
_MEASURES = ("nodes", "ms", "move", "value")
_CSV_COLUMNS = ("algorithm", "depth", "nodes", "seconds", "score")


def print_algorithm_table(comparison: Sequence[Series], show_values: bool) -> None:
    """Print a row for each depth, with columns for each algorithm."""
    headers = [header for series in comparison for header in (f"{series.label}\nnodes", "ms")]
    table = _create_table([], ["depth", *headers, *["value"] * show_values])
    for depth, results in enumerate(zip_longest(*(each.results for each in comparison)), 1):
        value = _format_measures(next(filter(None, results)))["value"]
        cells = [_format_measures(each)[name] for each in results for name in ("nodes", "ms")]
        table.add_row(str(depth), *cells, *[value] * show_values)
    _print_table(table)


def print_heuristic_table(comparison: Sequence[Series]) -> None:
    """Print a group of rows for each heuristic, with a column for each depth."""
    depth_count = max(len(series.results) for series in comparison)
    table = _create_table(["heuristic", ""], [f"depth {n + 1}" for n in range(depth_count)])
    for series in comparison:
        missing = [None] * (depth_count - len(series.results))
        columns = [_format_measures(result) for result in (*series.results, *missing)]
        for label, name in zip_longest([escape_text(series.label)], _MEASURES, fillvalue=""):
            table.add_row(label, name, *(column[name] for column in columns))
        table.add_section()
    _print_table(table)


def _format_measures(result: Result | None) -> dict[str, str]:
    if result is None:
        return dict.fromkeys(_MEASURES, "-")
    line = result.lines[0]
    return {
        "nodes": f"{result.nodes:,}",
        "ms": f"{1000 * result.seconds:,.2f}",
        "move": line.moves[0],
        "value": format_value(line.score if line.is_proven else float(line.value)),
    }


def _create_table(text_headers: list[str], number_headers: list[str]) -> Table:
    from rich import box
    from rich.table import Table

    table = Table(
        *text_headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    for header in number_headers:
        table.add_column(header, justify="right")
    return table


def _print_table(table: Table) -> None:
    """Use the natural width, so that a narrow terminal does not truncate digits."""
    from rich.console import Console

    Console(width=_UNLIMITED_WIDTH, markup=False, emoji=False).print(table)


def format_csv(comparison: Sequence[Series], has_many_heuristics: bool) -> str:
    columns = ("heuristic", *_CSV_COLUMNS, "move") if has_many_heuristics else _CSV_COLUMNS
    writer = csv.writer(output := io.StringIO(), lineterminator="\n")
    writer.writerow(columns)
    for series in comparison:
        for result in series.results:
            fields = {
                "heuristic": series.heuristic,
                "algorithm": series.algorithm,
                "depth": result.depth,
                "nodes": result.nodes,
                "seconds": f"{result.seconds:.6f}",
                "score": result.lines[0].score_text,
                "move": result.move,
            }
            writer.writerow(escape_formula(fields[column]) for column in columns)
    return output.getvalue()


def render_plot(comparison: Sequence[Series], title: str, file_format: str) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(9, 4), dpi=150, layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, metric in zip(figure.subplots(1, 2), ("nodes", "seconds"), strict=True):
        for series, marker in zip(comparison, cycle("os^Dv<>")):
            values = [getattr(result, metric) for result in series.results]
            axes.plot([result.depth for result in series.results], values, marker=marker)
        axes.set(xlabel="depth (plies)", ylabel=metric, yscale="log")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    labels = [escape_text(series.label) for series in comparison]
    for text in figure.legend(axes.lines, labels, loc="outside right center").get_texts():
        text.set_parse_math(False)
    figure.savefig(buffer := io.BytesIO(), format=file_format)
    return buffer.getvalue()
