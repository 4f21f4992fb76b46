"""Time the solver on one thread and on two, over random openings of each game.

Two threads visit different nodes in each run, so a single position is too noisy a measure.
"""

import argparse
import random
from statistics import median

from moveserver import Engine, Limits

CASES = [  # the game, its settings, and the plies of an opening
    ("clobber", {"size": "6x5"}, 2),
    ("connect4", {}, 1),
    ("connect4", {}, 4),
    ("coloring", {"size": 5}, 6),
    ("tictactoe", {"size": "5x5", "k": 4}, 5),
    ("othello", {"size": "6x6"}, 13),
    ("hex", {"size": 5}, 6),
    ("breakthrough", {"size": "5x5"}, 8),
]
MIN_SECONDS, MAX_SECONDS, TOTAL_SECONDS = 0.1, 5, 8
"""One thread's time for an opening that is kept, and for all of a case's openings."""
PARALLEL_RUN_COUNT = 3


def solve_opening(engine, moves, movetime=None):
    engine.new_game()
    engine.set_position(moves=moves)
    return engine.search(Limits(solve=True, movetime=movetime))


def sample_openings(engine, ply_count, rng):
    """Return distinct openings, each with its result on one thread."""
    results, visited = {}, set()
    start = engine.position
    for _ in range(1000):
        position, moves = start, ()
        while len(moves) < ply_count and not position.is_over:
            moves += (rng.choice(position.legal_moves()),)
            position = position.after(moves[-1])
        if position.is_over or position.state in visited:
            continue
        visited.add(position.state)
        result = solve_opening(engine, moves, MAX_SECONDS)
        if result.outcome and result.seconds >= MIN_SECONDS:
            results[moves] = result
        if sum(each.seconds for each in results.values()) >= TOTAL_SECONDS:
            break
    return results


def time_parallel_run(engine, expected):
    results = [solve_opening(engine, moves) for moves in expected]
    assert [each.score for each in results] == [each.score for each in expected.values()]
    return sum(each.seconds for each in results), sum(each.nodes for each in results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    for game, settings, ply_count in CASES:
        engine = Engine(game, heuristic="none", **settings)
        engine.prepare(Limits(solve=True))
        expected = sample_openings(engine, ply_count, random.Random(seed))
        seconds = sum(each.seconds for each in expected.values())
        nodes = sum(each.nodes for each in expected.values())
        engine.set_threads(2)
        runs = [time_parallel_run(engine, expected) for _ in range(PARALLEL_RUN_COUNT)]
        gains = [seconds / parallel_seconds for parallel_seconds, _ in runs]
        print(
            f"{game} {settings}, {len(expected)} openings of {ply_count} plies, {seconds:.1f} s: "
            f"two threads {median(gains):.2f}x ({min(gains):.2f} to {max(gains):.2f}), "
            f"{median(run[1] for run in runs) / nodes:.2f}x the nodes",
            flush=True,
        )


if __name__ == "__main__":
    main()
