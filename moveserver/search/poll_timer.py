"""Force running searches to check their limits every few milliseconds.

A search polls after a number of nodes that follows its speed. That is far too late if the nodes
suddenly become slow, as when a slow heuristic stops hitting its cache. The timer's loop is
compiled, because a thread that waited for the GIL would slow every call into the search.
"""

import atexit
import ctypes
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from threading import Thread
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moveserver.native import Int64s, Struct, compile_entry_point

_PERIOD_MICROSECONDS: Final = 2000
_MAX_IDLE_PERIODS: Final = 100
_CELL_COUNT: Final = 256
_CACHE_LINE_WORDS: Final = 8


class _TimerState(Struct):
    cells: Int64s
    is_searching: int
    max_idle_periods: int
    lock: int
    """Never released: waiting for it is a portable sleep that needs no GIL."""
    acquire_lock_timed: Callable[[int, int, int], None]


def _request_polls(timer: _TimerState) -> None:
    idle_periods = 0
    while idle_periods < timer.max_idle_periods:
        timer.acquire_lock_timed(timer.lock, _PERIOD_MICROSECONDS, 0)
        idle_periods = 0 if timer.is_searching else idle_periods + 1
        for index in range(_CELL_COUNT if timer.is_searching else 0):
            timer.cells[_CACHE_LINE_WORDS * index] = 0


class PollTimer:
    """Its thread outlives a search for a moment, so that a burst of short searches shares it."""

    def __init__(self) -> None:
        api, cells = ctypes.pythonapi, np.zeros((_CELL_COUNT, _CACHE_LINE_WORDS), np.int64)
        lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", api))()
        api.PyThread_acquire_lock(ctypes.c_void_p(lock), 0)
        self._state = _TimerState(
            cells=cells,
            max_idle_periods=_MAX_IDLE_PERIODS,
            lock=lock,
            acquire_lock_timed=api.PyThread_acquire_lock_timed,
        )
        self._free_cells = list(cells)
        self._request_polls = compile_entry_point(_request_polls).call
        self._searches: set[object] = set()
        self._threads: list[Thread] = []
        self._is_running = False
        atexit.register(self._join_threads)

    def allocate_cell(self, owner: object) -> NDArray[np.int64]:
        """Return memory for `next_poll`, which the timer sets to 0 for as long as `owner` lives."""
        if not self._free_cells:
            return np.zeros(1, np.int64)
        cell: NDArray[np.int64] = self._free_cells.pop()
        weakref.finalize(owner, self._free_cells.append, cell)
        return cell

    def add_search(self, search: object) -> None:
        self._searches.add(search)
        self._state.is_searching = 1
        if not (self._is_running and self._threads[-1].is_alive()):  # a fork kills the thread
            thread = Thread(target=self._run, name="poll timer", daemon=True)
            with suppress(RuntimeError):  # without the thread, the node count still causes polls
                thread.start()
                self._threads = [*filter(Thread.is_alive, self._threads), thread]
                self._is_running = True

    def remove_search(self, search: object) -> None:
        self._searches.discard(search)
        self._state.is_searching = 0
        if self._searches:  # tested last, so that another thread's `add_search` is not undone
            self._state.is_searching = 1

    def _run(self) -> None:
        while True:
            self._request_polls(self._state)
            self._is_running = False  # before the test, so that `add_search` cannot miss the exit
            if not (self._searches and self._state.max_idle_periods):
                return

    def _join_threads(self) -> None:
        """Compiled code must not run while the interpreter frees its memory."""
        self._state.max_idle_periods = 0
        for thread in self._threads:
            thread.join()


get_poll_timer = cache(PollTimer)
