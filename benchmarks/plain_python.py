"""Time the same plain-Python Clobber rules and heuristic to a fixed depth, here and in peers.

easyAI uses its transposition table and `unmake_move`, and the fastest of its three algorithms is
reported. It searches one depth; "deepened" adds iterative deepening, in steps of one or two plies.
The bundled compiled Clobber is timed too, with the same heuristic. All scores must be equal.
"""

import argparse
import json
import random
import signal
import subprocess
import textwrap
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

from harness import measure_min_time

# Columns, rows, random opening plies, and the depth.
CASES = [(5, 6, 0, 6), (5, 6, 6, 8), (6, 6, 8, 6), (8, 8, 10, 4), (10, 10, 0, 3)]
LOSS_SCORE = -10_000


class Clobber:
    """Unoptimized rules. A state is a string of cells, and the side to move."""

    def __init__(self, columns, rows):
        squares = [(row, column) for row in range(rows) for column in range(columns)]
        self.cells = "".join("BW"[(row + column) % 2] for row, column in squares)
        self.neighbors = [
            [index for index, (r, c) in enumerate(squares) if abs(r - row) + abs(c - column) == 1]
            for row, column in squares
        ]

    def start(self):
        return self.cells, 0

    def turn(self, state):
        return state[1]

    def moves(self, state):
        cells, turn = state
        own_mark, opponent_mark = "BW"[turn], "WB"[turn]
        for source, cell in enumerate(cells):
            if cell == own_mark:
                for target in self.neighbors[source]:
                    if cells[target] == opponent_mark:
                        yield source, target

    def play(self, state, move):
        cells, (source, target) = list(state[0]), move
        cells[source], cells[target] = "_", cells[source]
        return "".join(cells), 1 - state[1]

    def is_over(self, state):
        return next(self.moves(state), None) is None

    def result(self, state):
        return -1

    def evaluate_mobility(self, state):
        moves = list(self.moves(state))
        return len({source for source, _ in moves}) - len({target for _, target in moves})


def play_opening(rules, plies):
    state, rng = rules.start(), random.Random(plies)
    for _ in range(plies):
        state = rules.play(state, rng.choice(list(rules.moves(state))))
    return state


def time_plain_rules(columns, rows, plies, depth):
    from moveserver import Engine, Game, GameSpec, Heuristic, Limits, Plugins, Position, hookimpl

    class PlainClobber(Clobber, Game):
        pass

    rules, plugins = PlainClobber(columns, rows), Plugins()
    heuristic = Heuristic("mobility", "plain", rules.evaluate_mobility)
    hooks = SimpleNamespace(
        moveserver_games=hookimpl(lambda: [GameSpec("plain", lambda: rules)]),
        moveserver_heuristics=hookimpl(lambda: [heuristic]),
    )
    plugins.add(hooks, "benchmark")
    engine = Engine("plain", plugins=plugins)
    engine.prepare()
    engine.position = Position(rules, play_opening(rules, plies))
    return measure_min_time(lambda: engine.search(Limits(depth=depth)).score, repeats=1)


def time_compiled_rules(columns, rows, plies, depth):
    from moveserver import Engine, Limits

    cells, turn = play_opening(Clobber(columns, rows), plies)
    engine = Engine("clobber", heuristic="mobility")
    engine.set_position(textwrap.wrap(cells, columns), "BW"[turn])
    engine.prepare()
    return measure_min_time(lambda: engine.search(Limits(depth=depth)), engine.clear_hash)


def time_easyai(schedules, columns, rows, plies, depth):
    from easyAI import DUAL, SSS, Negamax, TranspositionTable

    rules = Clobber(columns, rows)

    class Board:
        """With `unmake_move`, easyAI copies nothing; `ttentry` enables its hash table."""

        def __init__(self):
            self.states = [play_opening(rules, plies)]

        def possible_moves(self):
            return list(rules.moves(self.states[-1]))

        def make_move(self, move):
            self.states.append(rules.play(self.states[-1], move))

        def unmake_move(self, move):
            self.states.pop()

        def switch_player(self):
            pass

        def is_over(self):
            return rules.is_over(self.states[-1])

        def ttentry(self):
            return self.states[-1]

        def scoring(self):
            return LOSS_SCORE if self.is_over() else rules.evaluate_mobility(self.states[-1])

    def run_search(algorithm, depths):
        table, board = TranspositionTable(), Board()
        for iteration_depth in depths:
            player = algorithm(iteration_depth, win_score=-2 * LOSS_SCORE, tt=table)
            player(board)
        return player.alpha

    def raise_timeout(*_):
        raise TimeoutError

    signal.signal(signal.SIGPROF, raise_timeout)
    results = []
    for algorithm in (Negamax, SSS, DUAL):
        for depths in schedules(depth):
            with suppress(TimeoutError):  # abort a run that is slower than the best so far
                signal.setitimer(signal.ITIMER_PROF, min(results)[0] if results else 0)
                results.append(measure_min_time(partial(run_search, algorithm, depths), repeats=1))
                signal.setitimer(signal.ITIMER_PROF, 0)
    return min(results)


def time_openspiel(columns, rows, plies, depth):
    import pyspiel
    from open_spiel.python.algorithms.minimax import alpha_beta_search

    rules, root = Clobber(columns, rows), play_opening(Clobber(columns, rows), plies)

    class State:
        """Only what the search calls: a subclass of `pyspiel.State` is slower to clone."""

        def __init__(self, state):
            self.state = state

        def clone(self):
            return State(self.state)

        def current_player(self):
            return self.state[1]

        def legal_actions(self):
            return rules.moves(self.state)

        def apply_action(self, move):
            self.state = rules.play(self.state, move)

        def is_terminal(self):
            return rules.is_over(self.state)

        def player_return(self, player):
            return LOSS_SCORE if player == self.state[1] else -LOSS_SCORE

        def evaluate(self):
            return rules.evaluate_mobility(self.state) * (1 if self.state[1] == root[1] else -1)

    game = pyspiel.load_game("clobber")  # the search reads only its game type
    search = partial(alpha_beta_search, game, State(root), State.evaluate, depth)
    return measure_min_time(lambda: search()[0], repeats=1)


PEERS = {
    "easyAI": partial(time_easyai, lambda depth: [[depth]]),
    "easyAI, deepened": partial(
        time_easyai, lambda depth: [range(1, depth + 1), range(2 - depth % 2, depth + 1, 2)]
    ),
    "OpenSpiel": time_openspiel,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with easyAI, open_spiel")
    parser.add_argument("--as-peer", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_peer:
        peer, case_index = options.as_peer
        print(json.dumps(PEERS[peer](*CASES[int(case_index)])))
        return
    for case_index, case in enumerate(CASES):
        plain_seconds, score = time_plain_rules(*case)
        seconds, result = time_compiled_rules(*case)
        assert result.score == score, f"compiled rules score {result.score}, expected {score}"
        print("{}x{} after {} plies, depth {}".format(*case))
        print(f"  {'plain':<17}{plain_seconds:8.3f} s")
        print(f"  {'compiled':<17}{seconds:8.3f} s  {result.nodes / seconds:,.0f} nodes/s")
        for peer in PEERS if options.peers else ():
            command = [options.peers, __file__, "--as-peer", peer, str(case_index)]
            baseline, peer_score = json.loads(subprocess.check_output(command))
            assert peer_score == score, f"{peer} scores {peer_score}, expected {score}"
            ratios = f"{baseline / plain_seconds:.1f}x plain, {baseline / seconds:.0f}x compiled"
            print(f"  {peer:<17}{baseline:8.3f} s  {ratios}", flush=True)


if __name__ == "__main__":
    main()
