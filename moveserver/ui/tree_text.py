"""Print a search tree in the terminal."""

from collections.abc import Iterator

from rich import get_console
from rich.text import Text

from moveserver.console import render_board
from moveserver.ui.tree import Node, SearchTree

_PV_LEGEND = "* is the best line."
_WINDOW_LEGEND = "α and β are as the node is entered. ≤ and ≥ mark bounds."  # noqa: RUF001


def print_tree(tree: SearchTree) -> None:
    legend = f"{_PV_LEGEND} {_WINDOW_LEGEND}" if tree.is_pruned else _PV_LEGEND
    footer = map(Text, ["", *tree.format_summary(), legend])
    lines = [render_board(tree.position), Text(), *_render_node(tree, tree.root, True), *footer]
    get_console().print(*lines, sep="\n", soft_wrap=True)


def _render_node(tree: SearchTree, node: Node, is_pv: bool) -> Iterator[Text]:
    """`rich.tree.Tree` is unsuitable: it wraps lines, which hides the structure of a deep tree."""
    marker = "*" if is_pv and node is not tree.root else ""
    label = f"{marker}{tree.format_move(node)} {tree.format_bound(node)}"
    details = f"  ({', '.join(tree.list_details(node))})"
    yield Text.assemble((label, "bold green" if is_pv else "bold"), (details, "dim"))
    pv_child = node.best_child if is_pv else None
    branches = [list(_render_node(tree, child, child is pv_child)) for child in node.children]
    if node.omitted_child_count:
        branches.append([Text(f"… {node.omitted_child_count} more searched", "dim")])
    if node.has_cutoff:
        moves = " ".join(tree.list_pruned_moves(node))
        branches.append([Text(f"pruned, as {tree.format_cutoff(node)}: {moves}", "red")])
    for branch in branches:
        connector, indent = ("└─ ", "   ") if branch is branches[-1] else ("├─ ", "│  ")
        for index, line in enumerate(branch):
            yield Text.assemble((indent if index else connector, "dim"), line)
