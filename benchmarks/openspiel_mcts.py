"""OpenSpiel's C++ MCTS as an engine for `moveserver match --movetime`.

    moveserver match clobber -p default -p "cmd='PYTHON benchmarks/openspiel_mcts.py 5x6'"
    moveserver match checkers -p default -p "cmd='PYTHON benchmarks/openspiel_mcts.py checkers'"

PYTHON is an interpreter that has open_spiel. A Clobber board must have an even number of rows.
OpenSpiel draws checkers after 40 plies without a capture. It then has no move, so count each game
that it forfeits as a draw.
"""

import re
import sys
from itertools import pairwise

import pyspiel

UCT_EXPLORATION, MAX_SIMULATIONS, MAX_MEMORY_MB = 1.0, 10**9, 1000


class Clobber:
    """OpenSpiel's first player starts at the bottom left, and moveserver's at the top left."""

    def __init__(self, size):
        columns, self.rows = map(int, size.split("x"))
        self.game = pyspiel.load_game("clobber", {"columns": columns, "rows": self.rows})

    def split_move(self, move):
        return [re.sub("[0-9]+", lambda rank: str(self.rows + 1 - int(rank[0])), move)]

    def join_actions(self, actions):
        return self.split_move(actions[0])[0]


class Checkers:
    """OpenSpiel's board is rotated, and each jump is an action of its own."""

    def __init__(self):
        self.game = pyspiel.load_game("checkers")
        squares = [(row, column) for row in range(8) for column in range(8) if (row + column) % 2]
        self.squares = [f"{'hgfedcba'[column]}{row + 1}" for row, column in squares]

    def split_move(self, move):
        squares = [self.squares[int(number) - 1] for number in re.split("[-x]", move)]
        return list(map("".join, pairwise(squares)))

    def join_actions(self, actions):
        squares = [actions[0][:2], *(action[2:] for action in actions)]
        separator = "x" if abs(int(squares[0][1]) - int(squares[1][1])) == 2 else "-"
        return separator.join(str(self.squares.index(square) + 1) for square in squares)


def find_best_move(notation, moves, seconds):
    state = notation.game.new_initial_state()
    for action in (action for move in moves for action in notation.split_move(move)):
        if not state.is_terminal():
            state.apply_action(state.string_to_action(action))
    evaluator, player = pyspiel.RandomRolloutEvaluator(1, seed=len(moves)), state.current_player()
    arguments = evaluator, UCT_EXPLORATION, MAX_SIMULATIONS, MAX_MEMORY_MB, True, 0, False
    bot, actions = pyspiel.MCTSBot(notation.game, *arguments, max_wall_clock_time=seconds), []
    while not state.is_terminal() and state.current_player() == player:
        actions.append(state.action_to_string(action := bot.step(state)))
        state.apply_action(action)
    return notation.join_actions(actions) if actions else "none"


def main():
    notation, moves = Checkers() if sys.argv[1] == "checkers" else Clobber(sys.argv[1]), []
    for line in sys.stdin:
        match line.split():
            case ["uci"]:
                print("uciok", flush=True)
            case ["isready"]:
                print("readyok", flush=True)
            case ["position", "startpos", *rest]:
                moves = rest[1:]
            case ["go", "movetime", milliseconds]:
                move = find_best_move(notation, moves, int(milliseconds) / 1000)
                print("bestmove", move, flush=True)


if __name__ == "__main__":
    main()
