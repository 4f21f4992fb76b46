"""The server's three threads: a reader, a command executor, and the main one as supervisor."""

import ctypes
import os
import signal
import sys
from io import BufferedReader
from threading import Thread
from typing import NoReturn

from moveserver.plugins import Plugins
from moveserver.protocol import commands
from moveserver.protocol.command_queue import CommandQueue
from moveserver.protocol.interpreter import Interpreter
from moveserver.protocol.output import Output
from moveserver.protocol.session import Session
from moveserver.streams import is_closed_pipe_error, reserve_standard_streams

_POLL_SECONDS = 0.1
_SHUTDOWN_TIMEOUT_SECONDS = 1.0
_GIL_SWITCH_SECONDS = 0.001  # bounds the delay in reading `stop` during a plain-Python search
_SIGNAL_STATUS_BASE = 128
_M_MMAP_THRESHOLD = -3  # the parameter of glibc's `mallopt`
_MMAP_THRESHOLD_BYTES = 1 << 19


def serve(plugins: Plugins, *, debug: bool = False) -> None:
    """Execute commands from stdin until EOF. This redirects the process's standard streams."""
    source, sink = reserve_standard_streams()
    output = Output(sink)
    plugins.add(commands, "moveserver")
    session = Session(plugins, CommandQueue(output), output, debug=debug)
    for message in plugins.load_errors:
        session.send_error(message)
    if debug:
        sys.stderr.writelines(plugins.tracebacks)
    sys.setswitchinterval(_GIL_SWITCH_SECONDS)
    if sys.platform == "linux":
        # Otherwise the threshold grows, and each change of game fragments the heap with its arrays.
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _MMAP_THRESHOLD_BYTES)
    if source.isatty():
        print("moveserver is reading commands. Type help for a list, or quit.", file=sys.stderr)

    with plugins.intercept_prints(session.send_error, everything=True, debug=debug):
        _supervise_threads(session, source, output)


def _supervise_threads(session: Session, source: BufferedReader, output: Output) -> None:
    signals: list[int] = []
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda received, _: signals.append(received))
    executor = Thread(target=Interpreter(session).execute_requests, name="commands", daemon=True)
    Thread(target=session.queue.read_input, args=[source], name="reader", daemon=True).start()
    executor.start()
    is_running = True
    while is_running:
        executor.join(_POLL_SECONDS)
        is_running = executor.is_alive()
        if signals:
            session.queue.interrupt()
            executor.join(_SHUTDOWN_TIMEOUT_SECONDS)
            os._exit(_SIGNAL_STATUS_BASE + signals[0])
        is_stalled = session.queue.client_has_quit and output.is_blocked(_SHUTDOWN_TIMEOUT_SECONDS)
        if is_stalled or output.is_closed():
            _exit_without_output(output.error)


def _exit_without_output(error: OSError | None) -> NoReturn:
    """The other threads may be compiling or blocked, so they are not joined."""
    if error is None or isinstance(error, ConnectionError) or is_closed_pipe_error(error):
        os._exit(0)
    print(f"moveserver: cannot write the output: {error.strerror}", file=sys.stderr, flush=True)
    os._exit(1)
