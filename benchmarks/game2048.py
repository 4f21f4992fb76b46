"""Play whole games of 2048 with textbook alpha-beta, and against nneonneo/2048-ai as a baseline.

LIBRARY is the peer's bin/2048.so. It has no time limit, only `depth_limit` in 2048.cpp, so build
one library for each limit. moveserver then gets the peer's mean time per move.
"""

import argparse
import ctypes
import os
import statistics
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from moveserver import Engine, Limits

PEER_MOVES = ("up", "down", "left", "right")
PEER_BITS_PER_CELL, PEER_MAX_RANK = 4, 15
REPORTED_RANKS = (11, 13, 14, 15)


def create_search_policy(**limits):
    search_limits = Limits(**limits)
    return lambda engine: engine.search(search_limits).move


def load_peer_policy(path):
    library = ctypes.CDLL(Path(path).resolve())
    library.init_tables()

    def select_move(engine):
        ranks = [min(rank, PEER_MAX_RANK) for rank in engine.game.cells(engine.position.state)]
        board = sum(rank << PEER_BITS_PER_CELL * cell for cell, rank in enumerate(ranks))
        move = library.find_best_move(ctypes.c_uint64(board))
        return PEER_MOVES[move] if move >= 0 else engine.position.legal_moves()[0]

    return select_move


@contextmanager
def suppress_stdout():
    """The peer prints its analysis of every move."""
    stdout = os.dup(1)
    with Path(os.devnull).open("wb") as null:
        os.dup2(null.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(stdout, 1)
        os.close(stdout)


def play_games(title, engine, policy, game_count):
    """Print the statistics, and return the mean score and the CPU seconds per move."""
    scores, rank_counts, durations = [], Counter(), []
    with suppress_stdout():
        for seed in range(game_count):
            engine.new_game(seed=seed)
            engine.prepare()
            while not engine.position.is_over:
                start_time = time.process_time()
                move = policy(engine)
                durations.append(time.process_time() - start_time)
                engine.play(move)
                engine.play(engine.draw())
            scores.append(engine.position.point_difference)
            rank_counts.update(range(max(engine.game.cells(engine.position.state)) + 1))
    mean, standard_error = statistics.mean(scores), statistics.stdev(scores) / game_count**0.5
    tiles = ", ".join(f"{1 << n}: {rank_counts[n] / game_count:.0%}" for n in REPORTED_RANKS)
    seconds = statistics.fmean(durations)
    summary = f"mean {mean:,.0f} ± {standard_error:,.0f} in {game_count} games ({tiles})"
    print(f"{title}: {1000 * seconds:.3f} ms a move, {summary}", flush=True)
    return mean, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="append", default=[], metavar="LIBRARY")
    parser.add_argument("--games", type=int, default=4, help="at least 2")
    parser.add_argument("--heuristic", action="append", help="the default is the shipped weights")
    options = parser.parse_args()

    textbook = Engine("2048", heuristic="classic", algorithm="alphabeta")
    play_games("classic, alphabeta, depth 5", textbook, create_search_policy(depth=5), 20)

    engines = {name: Engine("2048", heuristic=name) for name in options.heuristic or ["learned"]}
    if not options.peer:
        for name, engine in engines.items():
            play_games(name, engine, create_search_policy(movetime=0.001), options.games)
    for path in options.peer:
        peer_mean, seconds = play_games(path, textbook, load_peer_policy(path), options.games)
        policy = create_search_policy(movetime=seconds)
        for name, engine in engines.items():
            mean, _ = play_games(name, engine, policy, options.games)
            print(f"{mean / peer_mean:.1f}x the peer's score")


if __name__ == "__main__":
    main()
