"""Simulations per second of MCTS with random playouts, from the start of each game.

    python benchmarks/mcts.py [PYTHON]

PYTHON is an interpreter that has open_spiel, whose C++ MCTS is then measured too.
"""

import subprocess
import sys

from harness import measure_min_time

from moveserver import Engine, Limits

DEPTH = 12
PEER_GAMES = {
    "breakthrough": "breakthrough",
    "othello": "othello",
    "hex": "hex(board_size=11)",
    "checkers": "checkers",
    "connect4": "connect_four",
}
PEER_SCRIPT = """
import sys, timeit, pyspiel
game, count = pyspiel.load_game(sys.argv[1]), int(sys.argv[2])
bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 1.0, count, 1000, True, 0, False)
print(min(timeit.repeat(lambda: bot.step(game.new_initial_state()), number=1, repeat=3)))
"""


def measure_seconds(game):
    engine = Engine(game, algorithm="mcts", heuristic="none")
    engine.prepare()
    return measure_min_time(lambda: engine.search(Limits(depth=DEPTH)), engine.new_game)[0]


def main():
    count = 2**DEPTH
    for game, peer_game in PEER_GAMES.items():
        row = f"{game:<14}{count / measure_seconds(game):>10,.0f} simulations/s"
        for python in sys.argv[1:2]:
            seconds = subprocess.check_output([python, "-c", PEER_SCRIPT, peer_game, str(count)])
            row += f", OpenSpiel {count / float(seconds):>7,.0f}"
        print(row, flush=True)


if __name__ == "__main__":
    main()
