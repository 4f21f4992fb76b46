"""Intern plain-Python states by equality, within a memory budget."""

import gc
import sys
from collections import deque
from collections.abc import Hashable

_ENTRY_BYTES = 240  # an id, and slots in a dict and a set that are rebuilt as entries turn over
_MAX_SIZE_DEPTH = 4


class StateCache:
    """Its owner adds each new state to `ids`, and to `recent`, regularly by `add_and_evict`."""

    def __init__(self, size_bytes: int) -> None:
        self.ids: dict[Hashable, int] = {}
        self.recent: deque[Hashable] = deque()
        self.expanded_ids: set[int] = set()
        """The states whose moves have been generated, and which so have table entries."""
        self.retained_ids: set[int] = set()
        self.path_ids: dict[int, int] = {}
        """By address, the last state that was expanded. Like the retained ones, it is not evicted,
        as a repetition is found by its id."""
        self._protected: deque[Hashable] = deque()
        self._size_bytes = size_bytes
        self._max_state_bytes = 0

    def clear(self) -> None:
        for container in (self.ids, self.recent, self.expanded_ids, self._protected):
            container.clear()
        self.retained_ids.clear()
        self.path_ids.clear()
        self._max_state_bytes = 0  # it decides what is evicted, and so affects node counts

    def add_path_state(self, state: Hashable, state_id: int, address: int) -> None:
        if self.ids.get(state) != state_id:  # it has been evicted since it was made
            self.ids[state] = state_id
            self.recent.append(state)
        self.expanded_ids.add(state_id)
        self.path_ids[address] = state_id

    def add_and_evict(self, new_state: Hashable) -> None:
        """Segmented FIFO: leaves, which recur soon or never, cannot evict expanded states."""
        self.recent.append(new_state)
        self._max_state_bytes = max(self._max_state_bytes, _estimate_size(new_state))
        recent_capacity = self._size_bytes // (self._max_state_bytes + _ENTRY_BYTES) // 3
        for _ in range(len(self.recent) - recent_capacity):
            if self.ids.get(state := self.recent.popleft()) in self.expanded_ids:
                self._protected.append(state)
            else:
                self.ids.pop(state, None)
        excess = len(self._protected) - 2 * recent_capacity
        pinned_ids = self.retained_ids.union(self.path_ids.values()) if excess > 0 else ()
        for _ in range(excess):
            state = self._protected.popleft()
            if pinned_ids and self.ids.get(state) in pinned_ids:
                self._protected.append(state)
            else:
                self.expanded_ids.discard(self.ids.pop(state, 0))

    def estimate_bytes(self) -> int:
        return len(self.ids) * (self._max_state_bytes + _ENTRY_BYTES)


def _estimate_size(value: object, depth: int = _MAX_SIZE_DEPTH) -> int:
    """Estimate the bytes that `value` keeps alive. Immortal objects are free."""
    if isinstance(value, type) or sys._is_immortal(value):  # type: ignore[attr-defined, unused-ignore]
        return 0
    referents = gc.get_referents(value) if depth else []
    return sys.getsizeof(value) + sum(_estimate_size(each, depth - 1) for each in referents)
