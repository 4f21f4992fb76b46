"""Time every game and algorithm through the library, the protocol and the command line.

Each position comes from seeded random moves, and each depth is the first that reaches MIN_NODES
without passing MAX_NODES. It prints a Markdown table, with the library's M nodes a second, and
the most that the protocol and the command add to any of those searches.
"""

import argparse
import random
import subprocess
from functools import partial

from harness import MOVESERVER, Server, measure_min_time

from moveserver import Engine, Limits

MIN_NODES, MAX_NODES, MAX_DEPTH, OPENING_PLIES = 100_000, 2_000_000, 30, 4
ALGORITHMS = ("auto", "alphabeta", "minimax", "expectimax", "mcts")
GAMES = [
    *("clobber size=5x6", "clobber size=16x16", "tictactoe size=4x4", "tictactoe size=15x15"),
    *("coloring size=5", "coloring size=11", "connect4 size=7x6", "connect4 size=12x10"),
    *("breakthrough size=8x8", "breakthrough size=16x16", "othello size=8x8", "othello size=16x16"),
    *("hex size=11", "hex size=19", "checkers", "2048"),
]


def find_depth(engine):
    for depth in range(1, MAX_DEPTH):
        engine.clear_hash()
        if (nodes := engine.search(Limits(depth=depth, nodes=MAX_NODES)).nodes) >= MIN_NODES:
            return depth - (nodes >= MAX_NODES)
    return MAX_DEPTH


def measure_search(server, game, algorithm, seed):
    """Return the library's nodes a second, and the seconds that the protocol and command add."""
    name, *settings = game.split()
    engine = Engine(name, algorithm=algorithm, **dict(each.split("=") for each in settings))
    engine.prepare()
    rng, moves = random.Random(seed), []
    for _ in range(OPENING_PLIES):
        moves.append(rng.choice(engine.position.legal_moves()))
        engine.play(moves[-1])
    depth, position = find_depth(engine), f"startpos moves {' '.join(moves)}"
    commands = (f"newgame {game}", f"position {position}", f"algorithm {algorithm}")
    library, result = measure_min_time(
        lambda: engine.search(Limits(depth=depth)), engine.clear_hash
    )
    protocol, _ = measure_min_time(
        lambda: server.time_commands(f"go depth {depth}"), lambda: server.send_and_sync(*commands)
    )
    command = [
        *MOVESERVER,
        "analyze",
        *game.split(),
        f"--algorithm={algorithm}",
        f"--depth={depth}",
    ]
    run = partial(subprocess.run, command, input=position.encode(), capture_output=True, check=True)
    return result.nodes / library, protocol - library, measure_min_time(run, repeats=1)[0] - library


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    print(f"| Game | {' | '.join(ALGORITHMS)} | Protocol, ms | Command, s |")
    print("|---|" + "--:|" * (len(ALGORITHMS) + 2))
    with Server() as server:
        for game in GAMES:
            rows = [measure_search(server, game, algorithm, seed) for algorithm in ALGORITHMS]
            rates, protocol, command = zip(*rows, strict=True)
            cells = [f"{rate / 1e6:.1f}" for rate in rates]
            cells += [f"{1000 * max(protocol):+.0f}", f"{max(command):+.2f}"]
            print(f"| {game} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
