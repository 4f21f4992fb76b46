"""The test oracle: unpruned minimax and expectimax.

It imports nothing from moveserver, and calls only a game's public methods.
"""

from functools import cache
from math import inf
from operator import floordiv

SECOND, CHANCE = 1, 2
PROVEN, WIN, CHANCE_WIN, SOLO_TERMINAL_SCORE = 10**9, 2 * 10**9, 10_000, -1_000_000


def get_sign(number):
    return (number > 0) - (number < 0)


class Oracle:
    """Scores are for the side to move, and for the first player at a chance node."""

    def __init__(
        self,
        game,
        heuristic=None,
        *,
        counts_points=True,
        adversary=None,
        terminal_value=None,
        divide=floordiv,
    ):
        """With `adversary`, that side chooses chance's moves. `divide` computes an average.

        `terminal_value` replaces the magnitude of a win, a loss and the end of a solo game.
        """
        self.game, self.heuristic, self.adversary, self.divide = game, heuristic, adversary, divide
        self.is_win_loss = game.scoring.name == "WIN_LOSS"
        self.counts_points = counts_points and not self.is_win_loss
        self.counts_plies = self.is_win_loss and not (game.has_chance or terminal_value)
        win = CHANCE_WIN if game.has_chance else WIN
        self.terminal_value = terminal_value or (win if self.is_win_loss else -SOLO_TERMINAL_SCORE)
        self.compute_score = cache(self.compute_score)

    def compute_score(self, state, depth=inf):
        game = self.game
        if game.is_over(state):
            if self.is_win_loss:
                return get_sign(game.result(state)) * self.terminal_value
            return game.result(state) if self.counts_points else -self.terminal_value
        if depth == 0:
            return self.heuristic(state)
        moves = list(game.moves(state))
        scores = [self.compute_move_score(state, move, depth) for move in moves]
        if game.turn(state) != CHANCE:
            return max(scores)
        if self.adversary is not None:
            return min(scores) if self.adversary == SECOND else max(scores)
        weights = [game.weight(state, move) for move in moves]
        total = sum(weight * score for weight, score in zip(weights, scores, strict=True))
        return self.divide(total, sum(weights))

    def compute_move_score(self, state, move, depth=inf):
        game = self.game
        child = game.play(state, move)
        score = self.compute_score(child, depth - 1)
        if (game.turn(child) == SECOND) != (game.turn(state) == SECOND):
            score = -score
        if self.counts_plies and abs(score) > PROVEN:
            return score - get_sign(score)
        return score + game.points(state, move) if self.counts_points else score

    def compute_move_scores(self, position, depth=inf, *, fastest=True):
        """Return each legal move's score. Without `fastest`, a mate score has no distance."""
        offset = position.point_difference * (-1 if position.turn == SECOND else 1)
        offset *= self.game.scoring.name == "MARGIN"
        scores = {
            self.game.move_name(move): offset + self.compute_move_score(position.state, move, depth)
            for move in self.game.moves(position.state)
        }
        if fastest or not self.is_win_loss:
            return scores
        return {move: PROVEN * get_sign(score) for move, score in scores.items()}

    def list_unfinished_states(self, start):
        states, seen = [] if self.game.is_over(start) else [start], {start}
        for state in states:
            children = {self.game.play(state, move) for move in self.game.moves(state)} - seen
            seen |= children
            states += [child for child in children if not self.game.is_over(child)]
        return states
