"""Run a subcommand on a pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
from contextlib import contextmanager

import pytest

UP, DOWN, RIGHT, LEFT = (f"\x1b[{code}" for code in "ABCD")
TIMEOUT_SECONDS = 300
"""Only a hung process reaches it. The first run may compile."""


class PseudoTerminal:
    def __init__(self, descriptor, process):
        self.descriptor, self.process, self._unread = descriptor, process, b""

    def send_keys(self, keys):
        os.write(self.descriptor, keys.encode())

    def read_until(self, expected):
        """Return the output up to the end of `expected`, without colors."""
        while expected.encode() not in self._unread:
            is_ready, _, _ = select.select([self.descriptor], [], [], TIMEOUT_SECONDS)
            assert is_ready, f"expected {expected!r}, found {self._unread!r}"
            self._unread += os.read(self.descriptor, 4096)
        before, found, self._unread = self._unread.partition(expected.encode())
        return re.sub(r"\x1b\[[0-9;]*m", "", (before + found).decode())

    def wait_for_exit(self):
        return self.process.wait(TIMEOUT_SECONDS)


@contextmanager
def open_terminal(*arguments):
    """On exit, also check that the process has restored the terminal's mode."""
    termios = pytest.importorskip("termios")
    parent, child = os.openpty()
    initial_mode = termios.tcgetattr(child)
    command = [sys.executable, "-m", "moveserver", *map(str, arguments)]
    environment = os.environ | {"NO_COLOR": "1", "TERM": "dumb"}
    process = subprocess.Popen(command, stdin=child, stdout=child, stderr=child, env=environment)
    try:
        yield PseudoTerminal(parent, process)
        assert termios.tcgetattr(child) == initial_mode
    finally:
        process.kill()
        process.wait()
        os.close(parent)
        os.close(child)
