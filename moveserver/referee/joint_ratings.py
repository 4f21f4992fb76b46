"""Fit the ratings of more than two players at once, by the Bradley-Terry model."""

import math
from collections.abc import Mapping

import numpy as np

from moveserver.referee.ratings import INTERVAL_QUANTILE, Elo, MatchStats

_ELO_PER_LOGIT = 400 / math.log(10)
_PRIOR_DEVIATION = 1000 / _ELO_PER_LOGIT
"""A weak Gaussian prior keeps the rating finite if a player wins or loses every game."""
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-9


def fit_ratings(player_count: int, head_to_head: Mapping[tuple[int, int], MatchStats]) -> list[Elo]:
    """`head_to_head` has each matchup in both orders."""
    counts, scores, variances = np.zeros((3, player_count, player_count))
    for matchup, stats in head_to_head.items():
        counts[matchup], scores[matchup] = stats.sample_count, stats.score
        variances[matchup] = stats.pair_variance
    prior = np.eye(player_count) / _PRIOR_DEVIATION**2
    ratings = np.zeros(player_count)
    for _ in range(_MAX_ITERATIONS):  # Newton's method, with steps of at most one logit
        expected = 1 / (1 + np.exp(ratings - ratings[:, None]))
        information = 2 * counts * expected * (1 - expected)
        inverse_hessian = np.linalg.inv(_create_laplacian(information) + prior)
        step = inverse_hessian @ ((2 * counts * (scores - expected)).sum(1) - prior @ ratings)
        ratings += step / max(1, step_size := np.abs(step).max())
        if step_size < _TOLERANCE:
            break

    # The sandwich covariance, from the residuals of pairs. Few pairs understate their variance,
    # so each matchup gets one more pair, with the variance of two independent games.
    squared_residuals = counts * (variances + (scores - expected) ** 2)
    pair_variances = (squared_residuals + expected * (1 - expected) / 2) / (counts + 1)
    gradient_covariance = _create_laplacian(4 * counts * pair_variances) + prior
    covariance = inverse_hessian @ gradient_covariance @ inverse_hessian
    # The origin is weighted by information, so that a player with no wins does not move it.
    weights = information.sum(1) + _TOLERANCE
    centering = np.eye(player_count) - weights / weights.sum()
    errors = INTERVAL_QUANTILE * np.sqrt(np.diag(centering @ covariance @ centering.T))
    values, errors = _ELO_PER_LOGIT * centering @ ratings, _ELO_PER_LOGIT * errors
    return [
        Elo(*row) for row in np.column_stack([values, values - errors, values + errors]).tolist()
    ]


def _create_laplacian(weights: np.ndarray) -> np.ndarray:
    laplacian: np.ndarray = np.diag(weights.sum(1)) - weights
    return laplacian
