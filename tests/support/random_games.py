"""Generated games for the search tests."""

import hashlib
from functools import cache

from hypothesis import strategies as st

from moveserver import CHANCE, Game, GameSpec, Heuristic, Scoring, hookimpl


@cache
def hash_to_range(count, *parts):
    """Return a deterministic pseudorandom integer below `count`."""
    return int.from_bytes(hashlib.blake2s(repr(parts).encode(), digest_size=4).digest()) % count


class RandomDagGame(Game):
    """A directed acyclic graph of integer states, with transpositions at different depths.

    The turn depends on the state alone, so a player often moves twice in a row.
    """

    def __init__(self, seed, state_count, scoring, chance):
        self.seed, self.root = int(seed), int(state_count)
        self.scoring, self.has_chance = Scoring[scoring], chance == "True"

    def start(self):
        return self.root

    def turn(self, state):
        may_be_chance = self.has_chance and state < self.root
        if may_be_chance and hash_to_range(3, self.seed, state, "dice") == 0 and self.moves(state):
            return CHANCE
        return 0 if self.scoring is Scoring.SOLO else hash_to_range(2, self.seed, state, "turn")

    def moves(self, state):
        if state < self.root and hash_to_range(4 + self.seed % 40, self.seed, state, "end") == 0:
            return []
        steps = range(1, min(state, 5) + 1)
        return [step for step in steps if step == 2 or hash_to_range(2, self.seed, state, step)]

    def play(self, state, step):
        return state - step

    def result(self, state):
        return hash_to_range(5, self.seed, state, "result") - 2

    def points(self, state, step):
        has_reward = self.scoring is not Scoring.WIN_LOSS and self.turn(state) != CHANCE
        return hash_to_range(4, self.seed, state, step, "points") if has_reward else 0

    def weight(self, state, step):
        return step


HEURISTICS = {
    "varied": lambda state: hash_to_range(2001, state) - 1000,
    "tied": lambda state: hash_to_range(3, state) - 1,
}


class RandomDagPlugin:
    @hookimpl
    def moveserver_games(self):
        settings = {"seed": "0", "state_count": "9", "scoring": "WIN_LOSS", "chance": "False"}
        return [GameSpec("dag", RandomDagGame, settings=settings)]

    @hookimpl
    def moveserver_heuristics(self):
        heuristics = [Heuristic(name, "dag", evaluate) for name, evaluate in HEURISTICS.items()]
        return [*heuristics, Heuristic("future", "dag", HEURISTICS["varied"], future_points=True)]


def random_games(scorings=("WIN_LOSS", "MARGIN"), chance=False, max_states=60):
    """A Hypothesis strategy for the settings of `dag`."""
    return st.fixed_dictionaries(
        {
            "seed": st.integers(0, 10**6),
            "state_count": st.sampled_from(range(max_states, 1, -1)),
            "scoring": st.sampled_from(scorings),
            "chance": st.just(chance),
        }
    )


heuristic_names = st.sampled_from(list(HEURISTICS))
