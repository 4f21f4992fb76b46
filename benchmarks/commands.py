"""Measure the coloring trace's speed and memory, each subcommand's time on a small input, and
`analyze`'s on many easy positions."""

import os
import random
import subprocess
import tempfile
import tracemalloc
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from harness import MOVESERVER, measure_min_time

from moveserver import Engine, Position
from moveserver_coloring.command import print_prunings

TEN_EMPTY_BOARD, ELEVEN_EMPTY_BOARD = "rg../.rg./g..r/....", "rg../.rg./g.../...."
INPUT_FILES = {"in.board": "1 0 0\n0 0 0\n0 0 0\n", "input.txt": "3\nrg.\n.r.\ng..\n"}
STDIN_BY_COMMAND = {
    "clobber --depth 4 --algorithm alphabeta": "B W W _\n_ _ _ _\n",
    "clobber --size 5x6": "",
    "tictactoe in.board out.board": "",
    "coloring": "",
    "2048 --depth 3": "2 2 0 0\n0 0 0 0\n0 4 0 0\n0 0 0 0\n",
    "play tictactoe": "b2\nquit\n",
    "explain clobber size=3x2": "",
    "explain clobber size=3x2 --output tree.svg": "",
    "compare clobber size=4x4 --depth 4": "",
    "compare clobber size=4x4 --depth 4 --output plot.png": "",
}
ANALYSIS_ROW_COUNT, ANALYSIS_PLIES = 100_000, range(28, 37)
ANALYSIS_OPTIONS = ("--solve", "--fastest", "--depth 1", "--depth 2", "--depth 4")


def write_trace(path: Path, engine: Engine) -> None:
    with path.open("w") as file, redirect_stdout(file):
        print_prunings(engine)


def time_trace(directory: Path) -> None:
    engine, path = Engine("coloring"), directory / "trace.txt"
    engine.set_position(TEN_EMPTY_BOARD)
    seconds, _ = measure_min_time(partial(write_trace, path, engine))
    print(f"coloring trace: {len(path.read_text().splitlines()):,} lines in {seconds:.3f} s")
    for board in (TEN_EMPTY_BOARD, ELEVEN_EMPTY_BOARD):
        engine.set_position(board)
        tracemalloc.start()
        write_trace(Path(os.devnull), engine)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(f"  peak memory with {board.count('.')} empty squares: {peak_bytes / 1e6:.1f} MB")


def time_subcommands(directory: Path) -> None:
    for name, text in INPUT_FILES.items():
        (directory / name).write_text(text)
    print("subcommands, warm, with start-up:")
    run = partial(subprocess.run, cwd=directory, capture_output=True, check=True)
    for command, stdin in STDIN_BY_COMMAND.items():
        seconds, _ = measure_min_time(
            partial(run, [*MOVESERVER, *command.split()], input=stdin.encode())
        )
        print(f"  {seconds:5.2f} s  {command}")


def generate_endgames() -> list[str]:
    """Return distinct Connect Four positions of random games, none with a win in one move."""
    start, rng, move_lists = Engine("connect4").position, random.Random(1), {}

    def is_quiet(position: Position) -> bool:
        children = (position.after_move_list(move) for move in position.legal_moves())
        return not (position.is_over or any(child.is_over for child in children))

    while len(move_lists) < ANALYSIS_ROW_COUNT:
        position, moves = start, ""
        while len(moves) < ANALYSIS_PLIES[-1]:
            legal = rng.sample(position.legal_moves(), len(position.legal_moves()))
            move = next((each for each in legal if is_quiet(position.after_move_list(each))), None)
            if move is None:
                break
            position, moves = position.after_move_list(move), moves + move
            if len(moves) in ANALYSIS_PLIES:
                move_lists[position.state] = moves
    return list(move_lists.values())[:ANALYSIS_ROW_COUNT]


def time_analysis(directory: Path) -> None:
    (path := directory / "endgames.txt").write_text("\n".join(generate_endgames()))
    print(f"analyze, {ANALYSIS_ROW_COUNT:,} Connect Four endgames, warm, with start-up:")
    for options in ANALYSIS_OPTIONS:
        command = [*MOVESERVER, "analyze", "connect4", path, *options.split()]
        with (directory / "rows.csv").open("w") as output:
            run = partial(subprocess.run, command, stdout=output, check=True)
            seconds, _ = measure_min_time(run, repeats=2)
        print(f"  {seconds:5.2f} s  {options}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        time_trace(Path(directory))
        time_subcommands(Path(directory))
        time_analysis(Path(directory))
