"""The test oracles for games that repeat. Like oracle.py, they import nothing from moveserver."""

from collections import defaultdict
from functools import cache
from itertools import product
from math import inf, sumprod

import numpy as np

from tests.support.oracle import CHANCE, CHANCE_WIN, PROVEN, SECOND, WIN, get_sign


def get_turn_sign(game, state, child):
    return 1 if (game.turn(child) == SECOND) == (game.turn(state) == SECOND) else -1


class PathOracle:
    """Unpruned minimax and expectimax over whole paths, with the history rules at each node."""

    def __init__(self, game, heuristic=None):
        self.game, self.heuristic = game, heuristic
        self.is_win_loss = game.scoring.name == "WIN_LOSS"
        self.compute_score = cache(self.compute_score)

    def get_result(self, history, state):
        game = self.game
        if game.is_over(state):
            return game.result(state)
        if history.count(state) + 1 == game.repetition_limit:
            return game.repetition_result(state)
        return 0 if len(history) == game.no_progress_limit else None

    def compute_score(self, history, state, depth):
        game = self.game
        if (result := self.get_result(history, state)) is not None:
            win = CHANCE_WIN if game.has_chance else WIN
            return get_sign(result) * win if self.is_win_loss else result
        if depth == 0:
            return self.heuristic(state)
        moves = game.moves(state)
        scores = [self.compute_move_score(history, state, move, depth) for move in moves]
        if game.turn(state) != CHANCE:
            return max(scores)
        weights = [game.weight(state, move) for move in moves]
        return sumprod(weights, scores) // sum(weights)

    def compute_move_score(self, history, state, move, depth):
        game, child = self.game, self.game.play(state, move)
        history = () if game.is_progress(state, move) else tuple(sorted((*history, state)))
        score = get_turn_sign(game, state, child) * self.compute_score(history, child, depth - 1)
        if self.is_win_loss:
            return score - get_sign(score) if abs(score) > PROVEN else score
        return score + game.points(state, move)

    def compute_move_scores(self, position, depth=inf, *, fastest=True):
        game, state = self.game, position.state
        offset = position.point_difference * (-1 if position.turn == SECOND else 1)
        scores = {
            game.move_name(move): offset
            + self.compute_move_score(position.history, state, move, depth)
            for move in game.moves(state)
        }
        if fastest or not self.is_win_loss:
            return scores
        return {move: PROVEN * get_sign(score) for move, score in scores.items()}


def list_edges(game):
    """Return, for each reachable state, its (child, sign, points) in the order of its moves."""
    edges, states = {}, [game.start()]
    for state in states:
        if state not in edges:
            children = [(game.play(state, move), move) for move in game.moves(state)]
            edges[state] = [
                (child, get_turn_sign(game, state, child), game.points(state, move))
                for child, move in children
            ]
            states += [child for child, _ in children]
    return edges


def solve_by_retrograde_analysis(game):
    """The textbook algorithm, with predecessor lists and a queue. Return each state's score."""
    edges, parents = list_edges(game), defaultdict(list)
    for state in edges:
        for child, sign, _ in edges[state]:
            parents[child].append((state, sign))
    open_counts = {state: len(edges[state]) for state in edges}
    scores = {state: WIN * get_sign(game.result(state)) for state in edges if not edges[state]}
    queue = [state for state in scores if scores[state]]
    for child in queue:
        for state, sign in parents[child]:
            score = sign * (scores[child] - get_sign(scores[child]))
            open_counts[state] -= 1
            if state not in scores and (score > 0 or not open_counts[state]):
                scores[state] = score
                queue.append(state)
    return {state: scores.get(state, 0) for state in edges}


def solve_margins_by_attractors(game, max_margin=30):
    """Return each state's margin, from the sets where the first player can secure each target."""
    edges = list_edges(game)

    def can_secure(state, target, winning):
        sign = -1 if game.turn(state) == SECOND else 1
        if not edges[state]:
            return sign * game.result(state) >= target
        return (any if sign > 0 else all)(
            secures(child, target - sign * points) if points else child in winning
            for child, _, points in edges[state]
        )

    def secures(state, target):
        return state in solve_from(state, target)

    @cache
    def solve_from(root, target):
        """Endless play scores 0: the least fixed point if `target` is above, else the greatest."""
        states = [root]
        for state in states:
            states += {child for child, _, points in edges[state] if not points} - set(states)
        winning = set() if target > 0 else set(states)
        while (updated := {s for s in states if can_secure(s, target, winning)}) != winning:
            winning = updated
        return winning

    margins = {}
    for state in edges:
        margin = next(each for each in range(max_margin, -max_margin, -1) if secures(state, each))
        margins[state] = -margin if game.turn(state) == SECOND else margin
    return margins


def solve_by_strategy_enumeration(game):
    """Return the start's expected result: the maximin over all pairs of positional strategies."""
    edges = list_edges(game)
    indexes = {state: index for index, state in enumerate(edges)}
    signs = [-1 if game.turn(state) == SECOND else 1 for state in edges]

    def list_strategies(turn):
        states = [state for state in edges if edges[state] and game.turn(state) == turn]
        choices = product(*(range(len(edges[state])) for state in states))
        return [dict(zip(states, choice, strict=True)) for choice in choices]

    def evaluate(choices):
        matrix, rewards = np.zeros((len(edges), len(edges))), np.zeros(len(edges))
        for state, index in indexes.items():
            if not edges[state]:
                result = game.result(state)
                rewards[index] = get_sign(result) if game.scoring.name == "WIN_LOSS" else result
            weights = [
                choices[state] == move if state in choices else game.weight(state, move)
                for move in game.moves(state)
            ]
            for weight, (child, _, points) in zip(weights, edges[state], strict=True):
                matrix[index, indexes[child]] += weight / sum(weights)
                rewards[index] += weight / sum(weights) * points
        discounted = np.eye(len(edges)) - (1 - 1e-10) * matrix
        return np.linalg.solve(discounted, rewards * signs)[0]

    value = max(
        min(evaluate(first | second) for second in list_strategies(SECOND))
        for first in list_strategies(0)
    )
    return signs[0] * value
