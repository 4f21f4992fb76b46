"""Own the memory of a `Graph`, and build it in steps, within a budget of bytes."""

from collections import deque
from functools import partial
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np

from moveserver.game.base import Scoring
from moveserver.game.binding.base import Binding
from moveserver.native import compile_entry_point
from moveserver.search.tablebase.expansion import Batch, commit_batch, fill_batch, index_nodes
from moveserver.search.tablebase.graph import Graph, find_position, get_indexed_node
from moveserver.search.tablebase.tasks import Task, run_tasks, split_range
from moveserver.search.thread_pool import ThreadPool

_NODE_BYTES = 21 + 28
"""In the graph, and in its solution."""
_PYTHON_SLOT_BYTES = 400
"""A plain-Python binding keeps a state and a list of moves for each address."""
_MAX_NODES = 1 << 29
_MAX_EDGES = (1 << 31) - 1
_COMPILED_STEP_EDGES = 2048
_PYTHON_STEP_EDGES = 32
_INDEX_STEP_NODES = 1 << 15
_AVERAGE_DECAY = 0.9
_FAILURE_POLL_SECONDS = 0.05


class GraphBuilder:
    def __init__(self, binding: Binding, root: Any, max_bytes: int) -> None:
        """Arrays are as long as `max_bytes` allows each alone. Unwritten pages use no memory."""
        self.binding = binding = binding.copy_with_stable_keys(owner=self)
        game, rules, self._max_bytes = binding.game, binding.rules, max_bytes
        self._step_edges = _COMPILED_STEP_EDGES if binding.is_compiled else _PYTHON_STEP_EDGES
        self._recent_nodes, self._recent_edges = 1.0, float(self._step_edges)
        self._is_plan_cancelled = False
        self._batch_capacity = 2 * self._step_edges + rules.max_moves
        self._headroom = headroom = self._step_edges + self._batch_capacity + 2
        has_points = game.scoring is not Scoring.WIN_LOSS
        # A child, and either points and a weight, or a parent for retrograde analysis.
        self._edge_bytes = 4 * (1 + max(1, has_points + game.has_chance))
        self._slot_bytes = 8 * rules.state_word_count + 4
        self._slot_bytes += 0 if binding.is_compiled else _PYTHON_SLOT_BYTES
        node_count = min(max_bytes // _NODE_BYTES, _MAX_NODES) + headroom
        edge_count = min(max_bytes // self._edge_bytes + headroom, _MAX_EDGES)
        slot_count = max_bytes // self._slot_bytes + 2 * headroom
        slots = np.empty((slot_count, rules.state_word_count), np.int64)
        self.graph = Graph(
            rules=rules,
            is_win_loss=not has_points,
            has_chance=game.has_chance,
            keys=np.zeros(node_count, np.int64),  # a concurrent lookup may read an unwritten one
            turns=np.empty(node_count, np.uint8),
            first_edges=np.zeros(node_count, np.int32),
            values=np.empty(node_count),
            children=np.empty(edge_count, np.int32),
            points=np.empty(edge_count * has_points, np.int32),
            weights=np.empty(edge_count * game.has_chance, np.int32),
            slots=slots,
            node_slots=np.empty(node_count, np.int32),
            free_slots=np.empty(slot_count, np.int32),
        )
        self._batches = [self._create_batch()]
        binding.write_state(root, slots[0].ctypes.data)
        self._allocate_index()
        with binding.error_handler:
            self._commit_batch(self._batches[0])

    @staticmethod
    def compile_functions() -> None:
        for function in (fill_batch, commit_batch, index_nodes):
            compile_entry_point(function)

    @property
    def frontier_size(self) -> int:
        return self.graph.node_count - self.graph.expanded_count

    @property
    def used_bytes(self) -> int:
        """The slots of the first batch are not counted, as their number is fixed."""
        graph = self.graph
        return (
            graph.node_count * _NODE_BYTES
            + graph.edge_count * self._edge_bytes
            + max(0, graph.slot_count - self._batch_capacity) * self._slot_bytes
            + 4 * graph.index_mask
            + self.binding.estimate_state_bytes()
        )

    def plan_tasks(self, pool: ThreadPool) -> deque[Task]:
        """Return tasks that expand the next nodes. Any number of the last ones may be left out.

        Raise `MemoryError` if the budget is exhausted.
        """
        graph = self.graph
        is_too_large = (
            graph.node_count > _MAX_NODES or graph.edge_count + self._headroom > _MAX_EDGES
        )
        if is_too_large or self.used_bytes > self._max_bytes:
            raise MemoryError
        if 4 * (graph.node_count + self._headroom) > 3 * graph.index_mask:
            self._allocate_index()
            run_tasks(pool, split_range(self._index_nodes, 0, graph.node_count, _INDEX_STEP_NODES))
        thread_count = len(pool.active_workers)
        new_batch_count = max(0, thread_count - len(self._batches))
        step_nodes = max(1, int(self._step_edges * self._recent_nodes / self._recent_edges))
        fitting_count = self._count_fitting_batches() - new_batch_count
        task_count = min(self.frontier_size // step_nodes, fitting_count)
        if thread_count == 1 or task_count < 2:
            return deque([self._expand_serially])
        self._batches += [self._create_batch() for _ in range(new_batch_count)]
        self._is_plan_cancelled = False
        locks = [Lock() for _ in range(task_count + 1)]
        for lock in locks[1:]:
            lock.acquire()
        return deque(
            partial(
                self._expand_nodes, graph.expanded_count + index * step_nodes, step_nodes, *pair
            )
            for index, pair in enumerate(pairwise(locks))
        )

    def free_states(self) -> None:
        self.graph.update(slots=None, node_slots=None, free_slots=None, slot_count=0)
        self._batches.clear()

    def find_node(self, state: Any) -> int | None:
        key = self.binding.compute_identity(state)
        node = int(get_indexed_node(self.graph, find_position(self.graph, key)))
        return node if node >= 0 else None

    def _count_fitting_batches(self) -> int:
        """The number of batches that fit even if each is full, and has only new nodes."""
        graph = self.graph
        bytes_per_edge = _NODE_BYTES + self._edge_bytes + self._slot_bytes
        edge_count = min(
            (self._max_bytes - self.used_bytes) // bytes_per_edge,
            min(graph.index_mask, _MAX_NODES) - graph.node_count,
            _MAX_EDGES - graph.edge_count,
        )
        return edge_count // self._batch_capacity

    def _expand_serially(self) -> int:
        """A narrow graph takes many batches for one step, so their loop is compiled."""
        batch = self._batches[0]
        batch.node_count = batch.edge_count = 0
        with self.binding.error_handler:
            return self._commit_batch(batch, self.graph.edge_count + self._step_edges)

    def _expand_nodes(self, start: int, count: int, lock: Lock, next_lock: Lock) -> int | None:
        """The previous task releases `lock` after its commit. A full batch cancels the plan."""
        batch = self._batches.pop()
        try:
            if not self._is_plan_cancelled:
                compile_entry_point(fill_batch).call(self.graph, batch, start, start + count)
            while not lock.acquire(timeout=_FAILURE_POLL_SECONDS):
                if self.binding.error_handler.has_failed:  # Ctrl-C may have ended that task
                    self._is_plan_cancelled = True
                    break
            if self._is_plan_cancelled:
                return None
            if batch.node_count < count:
                self._is_plan_cancelled = True
            return self._commit_batch(batch)
        finally:
            next_lock.release()
            self._batches.append(batch)

    def _commit_batch(self, batch: Batch, min_edge_count: int = 0) -> int:
        """Return the number of new edges, and update the moving average of the edges per node."""
        graph = self.graph
        node_count, edge_count = graph.expanded_count, graph.edge_count
        compile_entry_point(commit_batch).call(graph, batch, min_edge_count)
        node_count, edge_count = graph.expanded_count - node_count, graph.edge_count - edge_count
        self._recent_nodes = _AVERAGE_DECAY * self._recent_nodes + node_count
        self._recent_edges = _AVERAGE_DECAY * self._recent_edges + max(node_count, edge_count)
        return edge_count

    def _create_batch(self) -> Batch:
        size, first_slot = self._batch_capacity, self.graph.slot_count
        self.graph.slot_count += size
        names = "end_edges", "moves", "children", "progress_masks", "points", "weights"
        return Batch(
            edge_limit=2 * self._step_edges,
            slots=np.arange(first_slot, first_slot + size, dtype=np.int32),
            keys=np.empty(size, np.int64),
            **{name: np.empty(size, np.int32) for name in names},
        )

    def _allocate_index(self) -> None:
        size = 1 << ((self.graph.node_count + self._headroom) * 3 // 2).bit_length()
        self.graph.update(index=None)  # so that two never take memory at once
        self.graph.update(index=np.zeros(size, np.int32), index_mask=size - 1)

    def _index_nodes(self, start: int, end: int) -> int:
        compile_entry_point(index_nodes).call(self.graph, start, end)
        return 0
