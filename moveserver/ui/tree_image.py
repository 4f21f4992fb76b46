"""Render a search tree with Graphviz, with the board in each node."""

from itertools import batched

from graphviz import Digraph, ExecutableNotFound

from moveserver.console.squares import SquarePath, get_move_paths
from moveserver.errors import MoveserverError
from moveserver.game.grid import GridGame
from moveserver.ui.board_image import (
    CHARACTER_WIDTH,
    MUTED_COLOR,
    escape_label,
    format_board_table,
    format_square_names,
    measure_board_width,
)
from moveserver.ui.tree import Node, SearchTree, truncate_subtree

PAGE_WIDTH = 720
"""In points. Scaled to a text width of 6.5 inches, a label of 12 points still has about 8."""

_FONT = {"fontname": "Helvetica", "fontsize": "12"}
_DEFAULT_STROKE = {"color": "#7c8596"}
_PV_STROKE = {"color": "#12905f", "penwidth": "2.5"}
_PRUNED_COLOR = "#d23b3b"
_NODE_SPACING = 24
"""A node's margins and the gap to its neighbor, in points."""
_MAX_LINE_LENGTH = 11
_PNG_DPI = 144


def fit_tree_to_page(tree: SearchTree) -> None:
    """Truncate the tree to an estimated width of `PAGE_WIDTH`. The PV is always kept."""
    for max_nodes in range(tree.root.subtree_size - 1, 0, -1):
        if _estimate_width(tree, tree.root) <= PAGE_WIDTH:
            return
        truncate_subtree(tree.root, max_nodes)


def render_tree(tree: SearchTree, file_format: str) -> bytes:
    caption = "<br/>".join(["", *map(escape_label, tree.format_summary())])
    graph = Digraph(
        graph_attr=_FONT | {"label": f"<{caption}>", "fontsize": "13", "pad": "0.1"},
        node_attr=_FONT | {"shape": "box", "style": "rounded", "margin": "0.05,0.05"},
        edge_attr={"arrowhead": "none", "headport": "n", "tailport": "s"},
    )
    graph.attr(ordering="out", nodesep="0.1", ranksep="0.45", splines="line")
    if file_format == "png":
        graph.attr(dpi=str(_PNG_DPI))
    _add_node(graph, tree, tree.root, "n", is_pv=True)
    game = tree.position.game
    if isinstance(game, GridGame) and (legend := format_square_names(game)):
        graph.node("squares", f"<{legend}>", shape="plain")
    if file_format == "dot":
        return str(graph.source).encode()
    try:
        return bytes(graph.pipe(file_format, quiet=True))
    except ExecutableNotFound:
        cause = f"{file_format} output requires Graphviz's dot program"
        raise MoveserverError(f"{cause}; install it, such as with: apt install graphviz") from None


def _estimate_width(tree: SearchTree, node: Node) -> float:
    """Return the width in points if no two subtrees overlap. Graphviz may pack them tighter."""

    def measure_text(lines: list[str]) -> int:
        return CHARACTER_WIDTH * max(map(len, lines))

    lines = [tree.format_move(node), tree.format_bound(node), *_list_details(tree, node)]
    own_width = max(measure_board_width(tree.get_position(node)), measure_text(lines))
    child_widths = [_estimate_width(tree, child) for child in node.children]
    if node.has_cutoff:
        child_widths.append(measure_text(_describe_cutoff(tree, node)) + _NODE_SPACING)
    return max(own_width + _NODE_SPACING, sum(child_widths))


def _add_node(
    graph: Digraph, tree: SearchTree, node: Node, name: str, is_pv: bool, marked: SquarePath = ()
) -> None:
    position = tree.get_position(node)
    rows = [
        escape_label(tree.format_move(node)),
        format_board_table(position, marked),
        f'<font point-size="14"><b>{escape_label(tree.format_bound(node))}</b></font>',
        *(
            f'<font point-size="11" color="{MUTED_COLOR}">{escape_label(row)}</font>'
            for row in _list_details(tree, node)
        ),
    ]
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    label = f'<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>'
    graph.node(name, label, **_PV_STROKE if is_pv else _DEFAULT_STROKE)
    for child in node.children:
        child_name, is_pv_child = f"{name}_{child.move_index}", is_pv and child is node.best_child
        squares = get_move_paths(position)[tree.format_move(child)]
        _add_node(graph, tree, child, child_name, is_pv_child, squares)
        graph.edge(name, child_name, **_PV_STROKE if is_pv_child else _DEFAULT_STROKE)
    if node.has_cutoff:
        label, color = "<br/>".join(map(escape_label, _describe_cutoff(tree, node))), _PRUNED_COLOR
        graph.node(
            f"{name}_pruned", f"<{label}>", color=color, fontcolor=color, style="rounded,dashed"
        )
        graph.edge(name, f"{name}_pruned", color=color, style="dashed")


def _list_details(tree: SearchTree, node: Node) -> list[str]:
    details = tree.list_details(node)
    if len(", ".join(details[1:])) <= _MAX_LINE_LENGTH:
        details = [details[0], *filter(None, [", ".join(details[1:])])]
    return details + [f"+{node.omitted_child_count} hidden"] * bool(node.omitted_child_count)


def _describe_cutoff(tree: SearchTree, node: Node) -> list[str]:
    condition = tree.format_cutoff(node)
    is_short = len(condition) <= _MAX_LINE_LENGTH
    condition_lines = [condition] if is_short else condition.replace(" ≥", "\n≥").splitlines()
    moves = map(" ".join, batched(tree.list_pruned_moves(node), 2, strict=False))
    return ["pruned", *condition_lines, *moves]
