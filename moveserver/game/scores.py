"""The score ranges that all searches share. Each score fits in 32 bits."""

from typing import Final

MAX_DEPTH: Final = 500
"""The maximum search depth, in plies."""

MAX_EVAL: Final = 100_000_000
"""The maximum magnitude of a heuristic value, a margin or a sum of points."""

PROVEN: Final = 1_000_000_000
"""A win at an unknown distance."""

WIN: Final = 2_000_000_000
"""Mate scores: a win in n plies is `WIN - n`, and a loss in n plies `n - WIN`."""

INFINITE: Final = WIN + 1

CHANCE_WIN: Final = 10_000
"""A win in a game with chance, where scores are averaged and so must stay finite."""

LOGIT_SCALE: Final = 500.0
"""A learned score in a win-or-loss game means the expected result tanh(score / LOGIT_SCALE). With
chance it is that result times CHANCE_WIN instead."""

SOLO_TERMINAL_SCORE: Final = -1_000_000
"""A terminal state of a solo game, under a heuristic without `future_points`."""


def get_sign(score: float) -> int:
    return 1 if score > 0 else -1 if score < 0 else 0
