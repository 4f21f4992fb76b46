"""`moveserver explain`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from moveserver.console import OutputFile, replace_file, require_extra, show_progress_bar
from moveserver.game.scores import MAX_DEPTH
from moveserver.ui.options import add_analysis_options, select_heuristic

if TYPE_CHECKING:
    from moveserver.engine import Engine

_MAX_TEXT_NODES = 100
_MAX_IMAGE_NODES = 30


@click.command()
@click.option("--depth", type=click.IntRange(1, MAX_DEPTH), default=3, help="Plies to search.")
@click.option(
    "--algorithm",
    type=click.Choice(["alphabeta", "minimax"], case_sensitive=False),
    default="alphabeta",
    help="The tree of minimax is unpruned.",
)
@click.option("--heuristic", metavar="NAME", help="Evaluates the leaves.")
@add_analysis_options
@click.option(
    "-o",
    "--output",
    type=OutputFile(".svg", ".png", ".pdf", ".dot"),
    help="Write an image: .svg, .png, .pdf or .dot.",
)
@click.option(
    "--max-nodes",
    type=click.IntRange(1, 100_000),
    help=f"Nodes to show.  [default: {_MAX_TEXT_NODES}, or in an image as many as fit a page]",
)
def explain(
    engine: Engine,
    depth: int,
    algorithm: str,
    heuristic: str | None,
    output: Path | None,
    max_nodes: int | None,
) -> None:
    """Show the search tree of alpha-beta or minimax: values, bounds, the best line and cutoffs.

    \b
    Example:
      moveserver explain clobber size=3x2 --depth 3 --output tree.svg
    """
    from moveserver.ui.tree import build_tree
    from moveserver.ui.tree_text import print_tree

    if output:
        require_extra("graphviz", "plot")
    select_heuristic(engine, heuristic)
    node_limit = max_nodes or (_MAX_IMAGE_NODES if output else _MAX_TEXT_NODES)
    with show_progress_bar("Searching", len(engine.position.legal_moves())) as update_progress:
        tree = build_tree(engine, depth, node_limit, update_progress, algorithm == "alphabeta")
    if output:
        from moveserver.ui.tree_image import fit_tree_to_page, render_tree

        if max_nodes is None:
            fit_tree_to_page(tree)
        replace_file(output, render_tree(tree, output.suffix[1:].lower()))
        print(*tree.format_summary(), sep="\n")
    else:
        print_tree(tree)
