"""Detect a cycle among the transitions that the checks have seen."""

from collections import defaultdict
from collections.abc import Hashable

from moveserver.testing.playouts import Node


class CycleDetector:
    """Incremental cycle detection: every transition leads to a state of a higher level."""

    def __init__(self) -> None:
        self.has_cycle = False
        self._levels: dict[Hashable, int] = {}
        self._successors: defaultdict[Hashable, set[Hashable]] = defaultdict(set)

    def add_path(self, node: Node) -> None:
        for each in node.get_path():
            self.add_last_move(each)

    def add_last_move(self, node: Node) -> None:
        if node.parent:
            self.add_transition(node.parent.state_key, node.state_key)

    def add_transition(self, source: Hashable, target: Hashable) -> None:
        if self.has_cycle:
            return
        self._successors[source].add(target)
        stack = [(target, self._levels.setdefault(source, 0) + 1)]
        while stack:
            state, level = stack.pop()
            if self._levels.get(state, -1) < level:
                if state == source:
                    self.has_cycle = True
                    return
                self._levels[state] = level
                if successors := self._successors.get(state):
                    stack += [(successor, level + 1) for successor in successors]
