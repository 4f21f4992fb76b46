"""A watchdog thread, so that Ctrl-C ends a subcommand even if a plugin's code never returns.

Python runs a signal handler only in the main thread, and not while that is in compiled code.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread, current_thread, main_thread

from moveserver.game.binding.callbacks import active_handlers, raise_safely

SIGNAL_STATUS_BASE = 128
"""By convention, the exit status is this plus the signal's number."""

_GRACE_PERIOD_SECONDS = 1.0
_SHOW_CURSOR = b"\x1b[?25h"
_TERMINATION_SIGNALS = [getattr(signal, n) for n in ("SIGTERM", "SIGHUP") if hasattr(signal, n)]


class Terminated(KeyboardInterrupt):
    """Raised on SIGTERM or SIGHUP, and handled like Ctrl-C."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@contextmanager
def raise_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `Terminated`, so that `finally` blocks can save their work."""
    signals = [n for n in _TERMINATION_SIGNALS if signal.getsignal(n) is signal.SIG_DFL]
    signals *= current_thread() is main_thread()
    for number in signals:
        signal.signal(number, lambda received, frame: raise_safely(Terminated(received), frame))
    try:
        yield
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def run_signal_watchdog() -> Iterator[None]:
    """Exit the process if a native call outlasts a signal by `_GRACE_PERIOD_SECONDS`."""
    if current_thread() is not main_thread():
        yield
        return
    read_fd, write_fd = os.pipe()
    os.set_blocking(write_fd, False)
    previous_fd = signal.set_wakeup_fd(write_fd, warn_on_full_buffer=False)
    with suppress(RuntimeError):  # without the thread, Ctrl-C still ends all code that returns
        Thread(target=_watch_signals, args=[read_fd], name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous_fd)
        os.close(write_fd)


def _watch_signals(read_fd: int) -> None:
    while received := os.read(read_fd, 1):
        if received[0] in (signal.SIGINT, *_TERMINATION_SIGNALS):
            tokens = {token for *_, token in active_handlers}
            time.sleep(_GRACE_PERIOD_SECONDS)
            if any(token in tokens for *_, token in active_handlers):
                prefix = _SHOW_CURSOR if sys.stderr.isatty() else b""
                with suppress(OSError):
                    os.write(2, prefix + b"moveserver: a rule or heuristic did not return\n")
                os._exit(SIGNAL_STATUS_BASE + received[0])
    os.close(read_fd)
