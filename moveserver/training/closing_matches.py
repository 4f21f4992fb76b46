"""Choose the search settings of trained weights by matches: the algorithm, then its pruning."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from moveserver.console import print_progress, show_progress_bar
from moveserver.evaluation.search_settings import TIMED_ALGORITHMS, SearchSettings
from moveserver.game.position import GameConfig
from moveserver.jobs import Jobs
from moveserver.referee import Budget, Match, MatchStats, Player, Sprt, Terms
from moveserver.training.neural.trainer import NeuralTrainer

_COMPILED_MOVE: Final = 3_000, 0.003
_PYTHON_MOVE: Final = 1_000, 0.02
"""The nodes and the seconds of a move."""
_BUDGET_FRACTION: Final = 0.03
"""The most that one match adds to the time of the training."""
_TRAINING_GAMES_PER_GAME: Final = 500
"""The same for a budget of games."""
_MIN_GAMES: Final = 16
_MAX_OPENING_PLIES: Final = 5
_MAX_GAMES: Final = 2000
_ALGORITHM_TEST: Final = Sprt(-50, 50)
_PRUNING_TEST: Final = Sprt(0, 40)
_PRUNING_FACTOR: Final = 1.5


class ClosingMatches:
    def __init__(self, trainer: NeuralTrainer, config: GameConfig, jobs: Jobs, seed: int) -> None:
        self._trainer, self._config, self._jobs, self._seed = trainer, config, jobs, seed
        self._best = trainer.default_search
        nodes, seconds = _COMPILED_MOVE if trainer.binding.is_compiled else _PYTHON_MOVE
        if trainer.budget.games < math.inf:  # a clock would make the result irreproducible
            self._budget = Budget(nodes=nodes)
            game_count = trainer.progress.games / _TRAINING_GAMES_PER_GAME
        else:
            self._budget = Budget(movetime=seconds)
            available_seconds = _BUDGET_FRACTION * trainer.budget.seconds * jobs.count
            game_count = available_seconds / (seconds * trainer.statistics.mean_plies)
        self._game_count = round(min(max(game_count, _MIN_GAMES), _MAX_GAMES))

    def choose_settings(self) -> SearchSettings:
        """Print the result of each match."""
        for algorithm in TIMED_ALGORITHMS[1:]:
            self._test_setting("timed_algorithm", algorithm, _ALGORITHM_TEST, _is_ahead)
        if self._best.timed_algorithm == "pvs":
            for name in self._list_pruning_settings():
                for factor in (_PRUNING_FACTOR, 1 / _PRUNING_FACTOR):
                    value = round(factor * getattr(self._best, name))
                    if self._test_setting(name, value, _PRUNING_TEST, _is_significantly_ahead):
                        break
        return self._best

    def _list_pruning_settings(self) -> Iterator[str]:
        """Expectimax has neither."""
        if not self._config.game.has_chance:
            yield from filter(vars(self._best).get, ("futility_margin", "policy_reduction"))

    def _test_setting(
        self, name: str, value: Any, test: Sprt, is_better: Callable[[MatchStats], bool]
    ) -> bool:
        """Play the best settings against those with one change. Return whether it is adopted."""
        challenger, config = replace(self._best, **{name: value}), self._config
        with TemporaryDirectory() as directory:
            players = []
            for index, settings in enumerate((challenger, self._best)):
                self._trainer.save_weights(path := Path(directory, f"{index}.weights"), settings)
                players.append(Player(str(index), self._budget, str(path)))
            opening_plies = min(_MAX_OPENING_PLIES, int(self._trainer.statistics.mean_plies / 2))
            terms = Terms(
                config.spec.name, tuple(players), dict(config.settings), self._seed, opening_plies
            )
            with show_progress_bar("Match", self._game_count) as update_progress:
                match = Match(terms, self._game_count, self._jobs, test)
                stats = match.play(progress=update_progress).totals[0]
        print_progress(f"{name} {value} against {getattr(self._best, name)}: {stats}")
        if is_adopted := is_better(stats):
            self._best = challenger
        return is_adopted


def _is_ahead(stats: MatchStats) -> bool:
    return stats.score > 0.5


def _is_significantly_ahead(stats: MatchStats) -> bool:
    return stats.elo.low > 0
