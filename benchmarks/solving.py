"""Time the solver: Connect Four against bitbully, long proofs, and checkers endings.

The positions file is TSV with a header. Each row has a set's name, the columns played and the
score, as in Pascal Pons's benchmark sets. Without the file, only the other cases are timed.
"""

import argparse
import subprocess
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter

from harness import Server

from moveserver import Engine, Limits
from moveserver.game.scores import WIN

SET_NAMES, POSITIONS_PER_SET = ("L3_R1", "L2_R1", "L1_R1", "L2_R2", "L1_R2"), 100
SLOW_SET_NAMES, REPEAT_COUNT = ("L1_R2",), 3
FASTEST = Limits(solve=True, fastest=True)
PONS_SCORE_BASE = 22  # a win scores this, less the number of the winner's discs
LONG_PROOFS = ("clobber size=10x3", "connect4", "coloring size=4", "coloring size=5")
CHECKERS_ENDINGS = {
    "two kings against one": "_B_B____/" + "________/" * 6 + "______W_",
    "three kings against two": "_B_B_B__/" + "________/" * 5 + "_______W/______W_",
}

# Prints the seconds that each of bitbully's methods takes over the games on stdin, with its table
# cleared before every game, or only before the first. Clearing is not timed.
BITBULLY_SCRIPT = """
import sys, time
from bitbully.bitbully_core import BitBullyCore, BoardCore
solver, (repeats, *games) = BitBullyCore(), sys.stdin.read().split()
from_zero = str.maketrans("1234567", "0123456")
games = [moves.translate(from_zero) for moves in games]
assert not solver.isBookLoaded()
for clears_each in (True, *[False] * int(repeats)):
    for method in (lambda board: solver.mtdf(board, 0), solver.nullWindow):
        seconds = 0
        for index, moves in enumerate(games):
            if clears_each or not index:
                solver.resetTranspositionTable()
            start_time = time.perf_counter()
            board = BoardCore()
            board.setBoard(moves)
            method(board)
            seconds += time.perf_counter() - start_time
        print(seconds)
"""


def time_solve(server, game, position, limits):
    """Return the seconds, the nodes and the `solved` line, from an empty transposition table."""
    server.send_and_sync(f"newgame {game}", f"position {position}")
    seconds, lines = server.time_commands(f"go {limits}")
    tokens = next(line for line in reversed(lines) if " pv " in line).split()
    return seconds, int(tokens[tokens.index("nodes") + 1]), lines[-2]


def compute_pons_score(moves, score):
    """`score` is moveserver's, with its distance."""
    disc_count = (len(moves) + WIN - abs(score) + 1) // 2
    return score and (PONS_SCORE_BASE - disc_count) * (1 if score > 0 else -1)


def solve_by_score(engine, moves):
    engine.set_position(moves=moves)
    return engine.solve(fastest=True)


def solve_by_search(engine, moves):
    engine.set_position(moves=moves)
    return engine.search(FASTEST).score


def solve_by_protocol(server, moves):
    _, lines = server.time_commands(f"position startpos moves {moves}", "go solve fastest")
    _, outcome, *plies = lines[-2].split()
    return 0 if outcome == "draw" else (WIN - int(plies[-1])) * (1 if outcome == "win" else -1)


def time_cases(cases, solve, clear, clears_each):
    """Return the seconds from the move strings to the scores, as BITBULLY_SCRIPT measures them."""
    seconds = 0
    for index, (moves, expected) in enumerate(cases):
        if clears_each or not index:
            clear()
        start_time = perf_counter()
        score = solve(moves)
        seconds += perf_counter() - start_time
        assert compute_pons_score(moves, score) == int(expected), (
            f"{moves}: {score}, not {expected}"
        )
    return seconds


def time_connect4_set(server, name, cases, peer_python):
    """Each program gets its best run. The server's table is cleared before every position."""
    engine, repeats = Engine("connect4"), 0 if name in SLOW_SET_NAMES else REPEAT_COUNT
    engine.prepare(FASTEST)
    timings = {}
    for label, solve in (("Engine.solve", solve_by_score), ("Engine.search", solve_by_search)):
        timings[label] = min(
            time_cases(cases, partial(solve, engine), engine.new_game, clears_each)
            for clears_each in (True, *[False] * repeats)
        )
    solve, clear = (
        partial(solve_by_protocol, server),
        partial(server.send_and_sync, "newgame connect4"),
    )
    timings["protocol"] = min(time_cases(cases, solve, clear, True) for _ in range(repeats or 1))
    columns = [
        f"{label} {1000 * seconds / len(cases):.4f} ms" for label, seconds in timings.items()
    ]
    if peer_python:
        words = " ".join([str(repeats), *(moves for moves, _ in cases)]).encode()
        output = subprocess.check_output([peer_python, "-c", BITBULLY_SCRIPT], input=words)
        baseline = min(map(float, output.split()))
        ratios = (baseline / seconds for seconds in timings.values())
        columns = [f"{text} ({ratio:.2f}x)" for text, ratio in zip(columns, ratios, strict=True)]
        columns.append(f"bitbully {1000 * baseline / len(cases):.4f} ms")
    print(f"{name}: {'; '.join(columns)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("positions", nargs="?", type=Path)
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter that has bitbully")
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="time only these sets")
    options = parser.parse_args()
    lines = options.positions.read_text().splitlines() if options.positions else []
    with Server() as server:
        for name in options.sets or SET_NAMES:
            if cases := [line.split("\t")[1:] for line in lines if line.startswith(f"{name}\t")]:
                time_connect4_set(server, name, cases[:POSITIONS_PER_SET], options.peers)
        if options.sets:
            return
        for game in LONG_PROOFS:
            seconds, nodes, result = time_solve(server, game, "startpos", "solve")
            print(f"{game}: {result}, {seconds:.3f} s, {nodes:,} nodes")
        server.send_and_sync("setoption name Hash value 1024")
        for (name, board), threads in product(CHECKERS_ENDINGS.items(), (1, 2)):
            server.send_and_sync(f"setoption name Threads value {threads}")
            seconds, _, result = time_solve(server, "checkers", f"board {board} b", "solve fastest")
            print(f"checkers, {name}, Threads {threads}: {result}, {seconds:.2f} s")


if __name__ == "__main__":
    main()
