"""Build the search tree of alpha-beta or minimax from its trace events, up to a node limit."""
# ruff: noqa: RUF001

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from moveserver.engine import Engine
from moveserver.game.base import Scoring
from moveserver.game.position import Position
from moveserver.search.events import CUTOFF, ENTER, Event
from moveserver.search.result import Result
from moveserver.ui.scores import format_value, get_sort_key, is_mate_score

_MAX_LISTED_MOVES = 8
_TRUNCATION_FACTOR = 8
"""A subtree is truncated only at this multiple of `max_nodes`, which amortizes the cost."""


@dataclass(slots=True, eq=False)
class Node:
    entry: Event
    exit: Event
    move_index: int
    path: tuple[Any, ...]
    """The moves from the root."""
    has_cutoff: bool = False
    best_child: Node | None = None
    children: list[Node] = field(default_factory=list)
    """The children that remain after truncation, which `subtree_size` also counts."""
    subtree_size: int = 1

    @property
    def omitted_child_count(self) -> int:
        return self.exit.searched - len(self.children)


@dataclass(frozen=True)
class SearchTree:
    position: Position
    root: Node
    result: Result
    depth: int
    cutoff_count: int
    is_pruned: bool

    def get_position(self, node: Node) -> Position:
        game = self.position.game
        if game.has_history_rules and not node.exit.searched:
            return self.position.after(*map(game.move_name, node.path))
        return Position(game, node.entry.state)

    def format_move(self, node: Node) -> str:
        return self.position.game.move_name(node.entry.move) if node.entry.ply else "root"

    def format_node_type(self, node: Node) -> str:
        position = self.get_position(node)
        if not node.exit.searched:
            return "end" if position.is_over else "estimate"
        node_type = "max" if position.turn == self.position.turn else "min"
        return f"{position.game.side_name(position.state)} {node_type}"

    def format_bound(self, node: Node) -> str:
        """A fail-low value is an upper bound, and a fail-high value is a lower bound."""
        value, alpha, beta = map(get_sort_key, (node.exit.value, node.entry.alpha, node.entry.beta))
        relation = "≤" if value <= alpha else "≥" if value >= beta else "="
        relation = relation if self.is_pruned else "="
        return f"{relation if node.exit.searched else '='} {self._format_score(node.exit.value)}"

    def list_details(self, node: Node) -> list[str]:
        """Return the node's type and, for an interior node of alpha-beta, both bounds on entry."""
        alpha, beta = map(self._format_score, (node.entry.alpha, node.entry.beta))
        has_window = self.is_pruned and node.exit.searched
        return [self.format_node_type(node), *([f"α {alpha}", f"β {beta}"] if has_window else [])]

    def format_cutoff(self, node: Node) -> str:
        return f"α {self._format_score(node.exit.alpha)} ≥ β {self._format_score(node.exit.beta)}"

    def list_pruned_moves(self, node: Node) -> list[str]:
        names = self.get_position(node).legal_moves()[node.exit.searched :]
        excess = len(names) - _MAX_LISTED_MOVES
        return [*names[:_MAX_LISTED_MOVES], f"+{excess} more"] if excess > 1 else names

    def format_summary(self) -> list[str]:
        game, nodes, shown = self.position.game, self.result.nodes, self.root.subtree_size
        side, value = game.side_name(self.position.state), self._format_score(self.root.exit.value)
        pruning = f"Cuts: {self.cutoff_count:,}." if self.is_pruned else "No pruning."
        lines = [
            f"Best line: {' '.join(self.result.lines[0].moves)}. Value for {side}: {value}.",
            f"Depth: {self.depth}. Nodes: {nodes:,}. {pruning}",
        ]
        if game.has_chance:
            algorithm = "Alpha-beta" if self.is_pruned else "Minimax"
            lines.append(f"{algorithm} treats chance as an adversary.")
        if shown < nodes:
            lines.append(f"Showing {shown:,} of {nodes:,} nodes; --max-nodes sets how many.")
        return lines

    def _format_score(self, score: float) -> str:
        # Events count points from the root, but a margin includes the points earned before it.
        if self.position.game.scoring is Scoring.MARGIN and not is_mate_score(score):
            score = float(score + self.position.mover_point_difference)
        return format_value(score)


def build_tree(
    engine: Engine,
    depth: int,
    max_nodes: int,
    on_progress: Callable[[float, str], object],
    is_pruned: bool = True,
) -> SearchTree:
    """`on_progress` gets each root move's index and name. Memory depends on `max_nodes` only."""
    roots: list[Node] = []
    stack: list[Node] = []
    cutoff_count = 0

    def handle_events(events: list[Event]) -> None:
        nonlocal cutoff_count
        for event in events:
            if event.kind == ENTER:
                path = (*stack[-1].path, event.move) if stack else ()
                stack.append(Node(event, event, len(stack[-1].children) if stack else 0, path))
                if event.ply == 1:
                    on_progress(stack[-1].move_index, engine.game.move_name(event.move))
            elif event.kind == CUTOFF:
                stack[-1].has_cutoff = True
                cutoff_count += 1
            else:
                _finalize_node(node := stack.pop(), event, max_nodes)
                (stack[-1].children if stack else roots).append(node)

    result = engine.trace(depth, handle_events, prunes=is_pruned)
    [root] = roots
    truncate_subtree(root, max_nodes)
    return SearchTree(engine.position, root, result, depth, cutoff_count, is_pruned)


def _finalize_node(node: Node, event: Event, max_nodes: int) -> None:
    node.exit = event
    if node.children:
        node.best_child = next(child for child in node.children if child.exit.value == event.value)
        node.subtree_size += sum([child.subtree_size for child in node.children])
        if node.subtree_size > _TRUNCATION_FACTOR * max_nodes:
            truncate_subtree(node, max_nodes)


def truncate_subtree(root: Node, max_nodes: int) -> None:
    """Keep the principal variation, then other nodes best-first by their discrepancy from it."""
    tiebreaker = count()
    frontier = [(0, 0, next(tiebreaker), root)]
    retained: dict[Node, None] = {}
    while frontier and (len(retained) < max_nodes or frontier[0][0] == 0):
        cost, ply, _, node = heapq.heappop(frontier)
        retained[node] = None
        for child in node.children:
            discrepancy = 0 if child is node.best_child else 1 + child.move_index
            heapq.heappush(frontier, (cost + discrepancy, ply + 1, next(tiebreaker), child))
    for node in reversed(retained):
        node.children = [child for child in node.children if child in retained]
        node.best_child = node.best_child if node.best_child in retained else None
        node.subtree_size = 1 + sum(child.subtree_size for child in node.children)
