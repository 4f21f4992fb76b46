"""Generate random playouts with Hypothesis, and shrink a counterexample to a short move list."""

import random
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from time import process_time
from typing import Any

import hypothesis
from hypothesis import strategies

from moveserver.game.base import AnyGame
from moveserver.game.position import Adjudication, Position

GAME_ERRORS = (Exception, SystemExit)
"""What a call of a plugin may raise without ending the run."""
_SHRINK_TIMEOUT_SECONDS = 3
_DELETION_SIZES = (8, 4, 2, 1)
_MAX_INDEX_BITS = 8

type Playout = tuple[list[int], int]
"""The indexes of the first moves among the legal ones, and the random seed for the rest."""


def get_move_name(game: AnyGame, move: Any) -> str:
    """Return a name even if `move_name` is broken, which only the `notation` check reports."""
    try:
        return str(game.move_name(move))
    except GAME_ERRORS:
        return repr(move)


@dataclass(frozen=True, eq=False)
class Node:
    """A state, with the path that reached it."""

    game: AnyGame
    state: Any
    parent: Node | None = None
    move: Any = None
    depth: int = 0

    @property
    def is_over(self) -> bool:
        """Whether the state is terminal, whatever the path. See also `adjudication`."""
        return self.game.is_over(self.state)

    @cached_property
    def previous_occurrence(self) -> Node | None:
        """The nearest ancestor with an equal state."""
        ancestor, state = self.parent, self.state
        with suppress(*GAME_ERRORS):  # `rules` reports a state that cannot be compared
            while ancestor and not ancestor.state == state:  # noqa: SIM201
                ancestor = ancestor.parent
            return ancestor
        return None

    @cached_property
    def position(self) -> Position:
        """The state with its history, and without the points earned so far.

        If the moves cannot be replayed, which other checks report, the history is empty.
        """
        if self.parent and self.game.has_history_rules:
            if "position" not in vars(self.parent):
                for ancestor in self.parent.get_path():  # from the root, to avoid deep recursion
                    _ = ancestor.position
            with suppress(*GAME_ERRORS):
                position = self.parent.position.after(get_move_name(self.game, self.move))
                return replace(position, state=self.state, point_difference=0)
        return Position(self.game, self.state)

    @property
    def adjudication(self) -> Adjudication | None:
        """That of `position`, which is slow, and so is computed only if a limit may be reached."""
        limit = self.game.no_progress_limit
        may_lack_progress = limit is not None and self.depth >= limit
        if may_lack_progress or (self.game.repetition_limit and self.previous_occurrence):
            return self.position.adjudication
        return None

    @property
    def state_key(self) -> Hashable:
        """The state, or this node if the state is unhashable, which the `rules` check reports."""
        with suppress(*GAME_ERRORS):
            state: Hashable = self.state
            hash(state)
            return state
        return self

    def generate_moves(self) -> list[Any]:
        return [] if self.is_over else list(self.game.moves(self.state))

    def make_move(self, move: Any) -> Node:
        return Node(self.game, self.game.play(self.state, move), self, move, self.depth + 1)

    def generate_children(self) -> Iterator[Node]:
        return map(self.make_move, self.generate_moves())

    def get_path(self) -> list[Node]:
        """Return the nodes from the root to this one."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    def get_move_names(self) -> list[str]:
        return [get_move_name(self.game, node.move) for node in self.get_path()[1:]]

    def __str__(self) -> str:
        names = " ".join(self.get_move_names())
        return f"startpos moves {names}" if names else "startpos"


def generate_playouts(count: int, seed: int) -> list[Playout]:
    """The result depends only on the arguments.

    Hypothesis mixes constants from the imported modules into its integers, so this draws booleans.
    """
    playouts: list[Playout] = []
    rng = random.Random(seed)
    indexes = strategies.lists(strategies.booleans(), max_size=_MAX_INDEX_BITS).map(_decode_index)

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategies.lists(indexes))
    def record_playout(first_indexes: list[int]) -> None:
        playouts.append((first_indexes, rng.getrandbits(64)))

    record_playout()
    return playouts


def _decode_index(bits: list[bool]) -> int:
    """Number the bit strings by length, from -1, which is the last move modulo the move count."""
    return sum(bit << shift for shift, bit in enumerate([*bits, True])) - 2


def run_playout(node: Node, indexes: list[int], seed: int) -> Iterator[Node]:
    """Yield each node before any rule is called on it, so that the caller can check it first."""
    rng = random.Random(f"{indexes} {seed}")
    yield node
    while not node.adjudication and (moves := node.generate_moves()):
        index = indexes[node.depth] if node.depth < len(indexes) else rng.getrandbits(32)
        yield (node := node.make_move(moves[index % len(moves)]))


def generate_breadth_first(root: Node) -> Iterator[Node]:
    """Yield `root` and its descendants, each before it is expanded. A state is expanded once."""
    queue, visited = deque([root]), set()
    yield root
    while queue:
        if (node := queue.popleft()).state_key not in visited:
            visited.add(node.state_key)
            for child in _generate_reachable_children(node):
                yield child
                queue.append(child)


def shrink_counterexample(node: Node, is_failing: Callable[[Node], bool]) -> Node:
    """Find the shallowest failing node by breadth-first search, or on a timeout by deletion.

    That search follows one path to each state, so a path with a cycle is also shrunk by deletion.
    """
    root, deadline = node.get_path()[0], process_time() + _SHRINK_TIMEOUT_SECONDS
    for candidate in generate_breadth_first(root):
        if candidate.depth >= node.depth:
            break
        if process_time() >= deadline:
            return _shrink_by_deletion(root, node, is_failing)
        if is_failing(candidate):
            return candidate
    has_cycle = any(each.previous_occurrence for each in node.get_path())
    return _shrink_by_deletion(root, node, is_failing) if has_cycle else node


def _shrink_by_deletion(root: Node, node: Node, is_failing: Callable[[Node], bool]) -> Node:
    """Delta debugging: delete runs of consecutive moves for as long as the replay still fails."""
    deadline, candidates = process_time() + _SHRINK_TIMEOUT_SECONDS, _generate_deletions(node)
    while process_time() <= deadline and (names := next(candidates, None)) is not None:
        if shorter := next(filter(is_failing, _replay_legal_moves(root, names)), None):
            node, candidates = shorter, _generate_deletions(shorter)
    return node


def _generate_deletions(node: Node) -> Iterator[list[str]]:
    names = node.get_move_names()
    for size in _DELETION_SIZES:
        for start in range(len(names) - size + 1):
            yield names[:start] + names[start + size :]


def _replay_legal_moves(node: Node, names: list[str]) -> Iterator[Node]:
    for name in names:
        if child := next(_generate_reachable_children(node, name), None):
            yield (node := child)


def _generate_reachable_children(node: Node, name: str | None = None) -> Iterator[Node]:
    """Return the children for which no rule raises. With `name`, only those of that move."""
    moves, children = [], []
    with suppress(*GAME_ERRORS):
        moves = [] if node.adjudication else node.generate_moves()
    for move in moves:
        if name is None or name == get_move_name(node.game, move):
            with suppress(*GAME_ERRORS):
                children.append(node.make_move(move))
    return iter(children)
