"""Let compiled code call Python without losing its exceptions, which ctypes would swallow."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` adds slow enum conversions
import ctypes
import threading
from collections.abc import Callable
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any

from moveserver.game.errors import attribute_errors, calls_plugin, get_error_sources

active_handlers: list[tuple[CallbackErrorHandler, int, object]] = []
"""For each outermost `with` block: its handler, its thread's identifier, and a unique token."""
directly_called_code: set[CodeType] = set()
"""The functions that compiled code calls through direct_call.py, which loses no exception."""


class CallbackErrorHandler:
    """Records the first exception of its callbacks, and raises it at the end of its `with` block.

    A callback that has failed returns 0. Ctrl-C is handled in the same way.
    """

    def __init__(self) -> None:
        self.on_error: Callable[[], None] | None = None
        self.has_failed = False
        self._error: BaseException | None = None
        self._nesting_depth = 0
        self._handles_sigint = False

    def create_callback(self, function: Callable[..., Any], source: object = None) -> Any:
        """Return a C function pointer whose arguments and result are int64s, addresses included.

        Its exceptions are attributed to the plugin object `source`.
        """
        argument_count = function.__code__.co_argcount - hasattr(function, "__self__")
        prototype = ctypes.CFUNCTYPE(*[ctypes.c_int64] * (argument_count + 1))
        return prototype(self.catch_errors(function, source))

    def catch_errors(self, function: Callable[..., Any], source: object) -> Callable[..., Any]:
        """Wrap `function`, so that it records an exception for `source` and returns 0."""

        @calls_plugin
        def call(*arguments: object) -> Any:
            try:
                return function(*arguments)
            except BaseException as error:
                get_error_sources(error).append(source)
                self.record_error(error)
                return 0

        return call

    @calls_plugin
    def call(self, function: Callable[..., Any], *arguments: object, source: object) -> Any:
        """Call a Python function inside the `with` block, so that Ctrl-C can interrupt it."""
        with attribute_errors(source):
            return function(*arguments)

    def record_error(self, error: BaseException) -> None:
        self._error, self.has_failed = self._error or error, True
        if self.on_error:
            self.on_error()

    def raise_error(self) -> None:
        if error := self._error:
            self._error = None
            raise error

    def __enter__(self) -> None:
        self._nesting_depth += 1
        if self._nesting_depth > 1:
            return
        self.has_failed = False
        # Python's handler could raise just outside a callback's `try`, where it would be lost.
        self._handles_sigint = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if self._handles_sigint:
            signal.signal(signal.SIGINT, lambda _, frame: raise_safely(KeyboardInterrupt(), frame))
        self._activation = self, threading.get_ident(), object()
        active_handlers.append(self._activation)

    def __exit__(self, *_: object) -> None:
        self._nesting_depth -= 1
        if not self._nesting_depth:
            active_handlers.remove(self._activation)
            del self._activation
            if self._handles_sigint:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        self.raise_error()


def raise_safely(error: BaseException, frame: FrameType | None) -> None:
    """Raise `error` from a signal handler. Where ctypes would swallow it, only record it."""
    handlers = [each for each, thread, _ in active_handlers if thread == threading.get_ident()]
    if handlers:
        handlers[-1].record_error(error)
    if not handlers or _is_inside_call(frame):  # which may be a plugin's infinite loop
        raise error


def _is_inside_call(frame: FrameType | None) -> bool:
    """Whether `frame` is in a direct call, or in a `call` that is running its function."""
    for index, (caller, _) in enumerate(walk_stack(frame)):
        if caller.f_globals is globals():
            return index > 0 and caller.f_code.co_name == "call"
        if caller.f_code in directly_called_code:
            return True
    return False
