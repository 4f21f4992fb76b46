"""The top tree of a proof. It backs up the recorded bounds by the game's plain rules alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from moveserver.errors import MoveserverError
from moveserver.game.position import Position
from moveserver.proof.orientation import Orientations
from moveserver.proof.problem import Problem, ScoreScale

type Moves = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """A line of a checkpoint: what a subproblem has shown of the position after `moves`."""

    moves: Moves
    at_least: int | None = None
    at_most: int | None = None
    order: Moves | None = None
    """The subproblem has timed out, and is split into its moves. These are searched first."""
    nodes: int = 0
    seconds: float = 0.0


@dataclass(eq=False, slots=True)
class Node:
    """A position, with its transpositions and images. The bounds are for its side to move."""

    position: Position
    moves: Moves
    side: int
    lower: int
    upper: int
    leaf_lower: int
    leaf_upper: int
    """The bounds that do not rest on children: those of entries, or of the game's result."""
    entry_index: int = 0
    is_split: bool = False
    """Its tests are left to `children`. These cover every legal move, as the root's always do."""
    children: list[Node] = field(default_factory=list)
    parents: list[Node] = field(default_factory=list)


class BoundTest(NamedTuple):
    """The null-window test of whether the score of `node` is at least `beta`."""

    node: Node
    beta: int

    @property
    def result(self) -> bool | None:
        return self.node.lower >= self.beta or (False if self.node.upper < self.beta else None)

    @property
    def leaf_result(self) -> bool | None:
        node, beta = self
        return node.leaf_lower >= beta or (False if node.leaf_upper < beta else None)

    def get_child_test(self, child: Node) -> BoundTest:
        return BoundTest(child, self.beta if child.side == self.node.side else 1 - self.beta)

    def get_move_result(self, child: Node) -> bool | None:
        """Whether the move to `child` reaches `beta`."""
        result = self.get_child_test(child).result
        return result if result is None or child.side == self.node.side else not result


class ProofTree:
    def __init__(self, problem: Problem, root: Position) -> None:
        self.scale = ScoreScale(problem, root)
        self._orientations = Orientations(root.game, problem.symmetries)
        self._nodes: dict[object, Node] = {}
        self.root = self._intern_node(root, ())
        self._paths: dict[Moves, tuple[Position, Node]] = {(): (root, self.root)}
        self.root_moves: dict[str, Node] = {}
        self.root_moves = {name: self._follow_path((name,))[1] for name in root.legal_moves()}
        self._back_up_bounds(self.root)
        self.entry_count = self.subproblem_count = self.node_count = 0
        self.seconds = 0.0

    def add_entry(self, entry: Entry) -> None:
        """Raise `MoveserverError` for an illegal move, or a bound that contradicts another."""
        position, node = self._follow_path(entry.moves)
        self.entry_count += 1
        self.subproblem_count += entry.order is None
        self.node_count += entry.nodes
        self.seconds += entry.seconds
        node.entry_index = self.entry_count
        if entry.at_least is not None:
            node.leaf_lower = max(node.leaf_lower, entry.at_least)
        if entry.at_most is not None:
            node.leaf_upper = min(node.leaf_upper, entry.at_most)
        if entry.order is not None and not position.is_over:
            names = dict.fromkeys([*entry.order, *position.legal_moves()])
            children = [self._follow_path((*entry.moves, name))[1] for name in names]
            node.children, node.is_split = list(dict.fromkeys(children)), True
        self._back_up_bounds(node)

    @property
    def score(self) -> int | None:
        return self.root.lower if self.root.lower == self.root.upper else None

    def get_leaf_result(self, moves: Moves, beta: int) -> bool | None:
        return BoundTest(self._follow_path(moves)[1], beta).leaf_result

    def list_root_moves(self, result: bool | None) -> list[str]:
        """Once the score is known: the best moves, the worse ones, or with None the undecided."""
        test = BoundTest(self.root, self.root.lower)
        moves = self.root_moves.items()
        return [name for name, child in moves if test.get_move_result(child) is result]

    def generate_line(self) -> Iterator[str]:
        """Yield the moves of a principal variation, as far as the tree knows it."""
        position, test, ply = self.root.position, BoundTest(self.root, self.root.lower), 0
        while True:
            for name in position.legal_moves():
                after = position.after(name)
                child = self._nodes.get(self._get_key(after, ply + 1))
                if child and test.get_move_result(child):
                    break
            else:
                return
            yield name
            beta = test.beta if child.side == test.node.side else -test.beta
            position, test, ply = after, BoundTest(child, beta), ply + 1

    def _follow_path(self, moves: Moves) -> tuple[Position, Node]:
        """Return the position after `moves`, and its node, which may hold an image of it."""
        if moves in self._paths:
            return self._paths[moves]
        position, node = self._paths[()]
        for length in range(1, len(moves) + 1):
            if (path := moves[:length]) not in self._paths:
                child = self._intern_node(after := position.after(path[-1]), path)
                self._paths[path] = after, child
                if node not in child.parents:
                    child.parents.append(node)
                    node.children.append(child)
                    self._back_up_bounds(node)
            position, node = self._paths[path]
        return position, node

    def _get_key(self, position: Position, ply: int) -> object:
        return ply, position.point_difference, self._orientations.get_canonical_form(position)

    def _intern_node(self, position: Position, moves: Moves) -> Node:
        if (key := self._get_key(position, len(moves))) not in self._nodes:
            lower, upper = -self.scale.limit, self.scale.limit
            if position.is_over:
                lower = upper = self.scale.get_terminal_score(position, len(moves))
            self._nodes[key] = Node(position, moves, position.turn, lower, upper, lower, upper)
        return self._nodes[key]

    def _back_up_bounds(self, changed: Node) -> None:
        pending = [changed]
        while pending:
            node = pending.pop()
            bounds = [
                (each.lower, each.upper) if each.side == node.side else (-each.upper, -each.lower)
                for each in node.children
            ]
            lower = max([node.leaf_lower, *(bound for bound, _ in bounds)])
            is_covered = node.is_split or (node is self.root and bool(self.root_moves))
            upper = max(bound for _, bound in bounds) if is_covered else node.leaf_upper
            upper = min(upper, node.leaf_upper)
            if lower > upper:
                raise MoveserverError(f"the bounds {format_path(node.moves)} contradict each other")
            if (lower, upper) != (node.lower, node.upper):
                node.lower, node.upper = lower, upper
                pending += node.parents


def format_path(moves: Moves) -> str:
    return f"after {' '.join(moves)!r}" if moves else "at the root"
