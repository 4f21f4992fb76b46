"""Drive a real server through its pipes."""

import queue
import subprocess
import sys
from contextlib import suppress
from threading import Thread

COMMAND = [sys.executable, "-m", "moveserver"]
TIMEOUT_SECONDS = 180  # turns a hang into a failure, and allows for a cold compilation

# Unlike isready, this waits for the searches before it.
_BARRIER, _BARRIER_REPLY = "query barrier", "info string error: unknown query 'barrier'"


class Server:
    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._lines = queue.Queue()
        Thread(target=self._read_output, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()

    def _read_output(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._lines.put(line.decode().removesuffix("\n"))
        self._lines.put(None)

    def send(self, *commands):
        for command in commands:
            self.process.stdin.write(command if isinstance(command, bytes) else command.encode())
            self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def read_until(self, prefix):
        """Return every line up to and including the first that starts with `prefix`."""
        lines = []
        while not (lines and lines[-1].startswith(prefix)):
            lines.append(self._lines.get(timeout=TIMEOUT_SECONDS))
            assert lines[-1] is not None, f"the server exited before {prefix!r}: {lines[-4:]}"
        return lines

    def run_commands(self, *commands):
        """Send `commands`, and return all of their output."""
        self.send(*commands, _BARRIER)
        return self.read_until(_BARRIER_REPLY)[:-1]


def run_script(text, *arguments, **options):
    script = text if isinstance(text, bytes) else text.encode()
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=script,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        **options,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.decode().splitlines(), result.stderr.decode()


def filter_errors(lines):
    return [line for line in lines if line.startswith("info string error: ")]


def parse_best_moves(lines):
    return [line.removeprefix("bestmove ") for line in lines if line.startswith("bestmove ")]
