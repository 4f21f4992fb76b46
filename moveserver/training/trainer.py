"""What the trainers of both models share: the budget, the learning curve and the files' header."""

import random
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any, ClassVar, Final, NamedTuple

from moveserver.errors import MoveserverError, quote
from moveserver.evaluation.search_settings import SearchSettings
from moveserver.evaluation.storage import MODELS, Container, Header, open_container
from moveserver.game.binding.factory import create_binding
from moveserver.game.digest import compute_rules_digest
from moveserver.game.grid import GridGame
from moveserver.game.position import GameConfig
from moveserver.referee.ratings import compute_elo
from moveserver.training.curve import CurvePoint, Progress

MAX_DUEL_PLIES: Final = 1 << 11
_MAX_REFERENCE_SCORE: Final = 0.7
STATE_CACHE_BYTES: Final = 1 << 20


class TrainingBudget(NamedTuple):
    """Cumulative over resumed runs. Either limit may be infinite."""

    seconds: float
    games: float


class Trainer(ABC):
    version: ClassVar[int]
    """The format version of the model's files."""

    def __init__(self, config: GameConfig, budget: TrainingBudget, seed: int, threads: int) -> None:
        game = config.game
        assert isinstance(game, GridGame)
        self._config, self.budget, self.progress = config, budget, Progress()
        self.binding = create_binding(game, STATE_CACHE_BYTES)
        self.thread_count = threads if self.binding.is_compiled else 1
        self._history: list[Progress] = []
        self._seed, self._reference_elo = seed, 0.0
        provenance = {"settings": {**config.spec.settings, **config.settings}, "seed": seed}
        self._header = Header(
            config.spec.name,
            game.columns,
            game.rows,
            provenance,
            rules_digest=compute_rules_digest(game),
        )

    @abstractmethod
    def run_batches(self) -> Iterator[None]:
        """Train until the budget is exhausted. A checkpoint may be saved at each yield."""

    @abstractmethod
    def save_weights(self, path: Path, search: SearchSettings | None = None) -> None: ...

    @abstractmethod
    def save_checkpoint(self, path: Path) -> None: ...

    @abstractmethod
    def _restore_model(self, container: Container) -> None: ...

    @abstractmethod
    def _play_validation_games(self) -> tuple[float, int]:
        """Play against the reference model, and return the points and the number of games."""

    @abstractmethod
    def _update_reference(self) -> None:
        """Make a copy of the current model the reference."""

    @property
    def used_fraction(self) -> float:
        progress, budget = self.progress, self.budget
        return min(1, max(progress.seconds / budget.seconds, progress.games / budget.games))

    @property
    def curve(self) -> list[CurvePoint]:
        return list(starmap(CurvePoint.from_interval, pairwise([Progress(), *self._history])))

    def add_curve_point(self) -> None:
        """The reference changes only when it is clearly beaten, as each change adds an error."""
        points, game_count = self._play_validation_games()
        if game_count:
            score = (points + 0.5) / (game_count + 1)  # one more draw keeps the Elo finite
            elo = self._reference_elo + compute_elo(score)
            self.progress = self.progress._replace(score=points / game_count, elo=elo)
            if score > _MAX_REFERENCE_SCORE:
                self._reference_elo = elo
                self._update_reference()
        self._history.append(self.progress)

    def load_checkpoint(self, path: Path) -> None:
        """The model, the game settings and the seed must match."""
        with open_container(path, "checkpoint") as container:
            stored = container.header.training
            expected = {"model": MODELS[self.version], **self._header.training}
            if has_equal_settings(self._config, stored["settings"]):
                del expected["settings"]
            require_equal_fields(expected, stored | {"model": MODELS[container.version]})
            *history, progress = map(Progress.from_json, stored["curve"])
            self._restore_model(container)
        self._history, self.progress, self._reference_elo = history, progress, progress.elo or 0
        self._update_reference()

    def _create_header(self, search: SearchSettings | None = None) -> Header:
        curve = [progress.to_json() for progress in (*self._history, self.progress)]
        training = self._header.training | {"threads": self.thread_count, "curve": curve}
        return replace(self._header, training=training, search=search)

    def _create_seed(self, stream: object) -> int:
        """The seed of the next game of a stream. Each later game adds 1."""
        return random.Random(f"{self._seed} {stream}").getrandbits(62) + self.progress.games

    @contextmanager
    def _measure_batch(self) -> Iterator[dict[str, float]]:
        """The block fills in its counts. Ctrl-C is deferred until they match the weights."""
        counts: dict[str, float] = {}
        start_time, start_cpu_time = time.perf_counter(), time.process_time()
        with self.binding.error_handler:
            yield counts
            self.progress = self.progress.add_counts(
                seconds=time.perf_counter() - start_time,
                cpu_seconds=time.process_time() - start_cpu_time,
                **counts,
            )


def has_equal_settings(config: GameConfig, stored: object) -> bool:
    """A setting that the game has gained since the file was written counts as its default."""
    defaults = config.spec.settings
    return isinstance(stored, dict) and {**defaults, **stored} == {**defaults, **config.settings}


def require_equal_fields(expected: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
    for name, value in expected.items():
        if stored[name] != value:
            raise MoveserverError(
                f"expected {name} {quote(value)}, found {quote(stored[name])}; "
                "give --fresh to replace it, or another --output"
            )


def split_evenly(total: int, part_count: int) -> list[int]:
    return [(total + index) // part_count for index in range(part_count)]
