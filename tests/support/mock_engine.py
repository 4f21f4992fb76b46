"""A UCI engine for tic-tac-toe that plays the first empty square, or fails until it is restarted.

    python mock_engine.py FAILURE_MODE OUTPUT_DIRECTORY

It writes a .pid file for itself and for any child, and logs its input to `stdin.log`.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

failure_mode, output_directory = sys.argv[1], Path(sys.argv[2])
is_restarted = any(output_directory.glob("*.pid"))
(output_directory / f"{os.getpid()}.pid").touch()
if failure_mode == "hang-with-child":
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    (output_directory / f"{child.pid}.pid").touch()


def inject_failure():
    """Return whether a response was sent."""
    if failure_mode == "crash":
        sys.exit(3)
    if failure_mode in ("hang", "hang-with-child"):
        (output_directory / "hanging").touch()
        time.sleep(600)
    while failure_mode == "flood":
        print("info string more")
    while failure_mode == "endless-line":
        print("x" * 100_000, end="")
    if failure_mode == "illegal":
        print("bestmove =cmd|\x1b[2J")
    if failure_mode == "missing-move":
        print("bestmove")
    return failure_mode in ("illegal", "missing-move")


sys.stdout.reconfigure(line_buffering=True)
for line in sys.stdin:
    with (output_directory / "stdin.log").open("a") as log:
        log.write(line)
    match line.split():
        case ["uci"]:
            print("option name UCI_Variant type combo default chess var chess var tictactoe")
            print("option name Skill Level type spin default 1 min 0 max 9\nuciok")
        case ["ugi"]:
            print("option name Game type string default none\r\nugiok\r")
        case ["isready"]:
            print("readyok")
        case ["position", *_]:
            position_command = line
        case ["go", *_] if is_restarted or not inject_failure():
            squares = (file + rank for file in "abc" for rank in "123")
            square = next(name for name in squares if name not in position_command)
            print(f"info depth 1 nodes 7\ninfo string nodes 99\nbestmove P@{square} ponder a1")
        case ["quit"]:
            break
