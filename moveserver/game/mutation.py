"""Detect a rule or a heuristic that mutates the state that it is given.

A state is pickled before and after a sample of calls. A change counts only if it is observable, so
a state may fill a cache of its own.
"""

import pickle
import random
from collections.abc import Callable
from dataclasses import fields
from enum import Enum
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any

from moveserver.game.base import AnyGame, Game
from moveserver.game.errors import ContractError
from moveserver.game.grid import GridGame

_ATOMIC_TYPES = frozenset({type(None), bool, int, float, str, bytes})
_SHARED_TYPES = (type, FunctionType, ModuleType, Enum, Game)

_MAX_IMMUTABLE_INTERVAL = 1000
_EXHAUSTIVE_CHECK_COUNT = 10_000
_SAMPLING_INTERVAL = 16
_BYTES_PER_SKIPPED_CALL = 2048
_BACKOFF_FACTOR = 4
_PLAYOUT_COUNT = 3
_PLAYOUT_PLIES = 200


class MutationDetector:
    """One game's sampling schedule, and the mutation that it has found, if any."""

    def __init__(self) -> None:
        self.skip_count = 0
        """The number of calls until the next check. A hot loop may decrement it itself."""
        self._check_count = 0
        self._backoff = 1
        self._mutator: Callable[..., Any] | None = None

    def call[T](self, game: AnyGame, function: Callable[..., T], state: Any, *rest: Any) -> T:
        """Return `function(state, *rest)`, or raise `ContractError` if it mutates `state`."""
        if self.skip_count > 0:
            self.skip_count -= 1
            return function(state, *rest)
        self.require_intact_states()
        self._check_count += 1
        if _is_immutable(state):
            self.skip_count = min(self._check_count, _MAX_IMMUTABLE_INTERVAL)
            return function(state, *rest)
        before = _Snapshot(state)
        result = function(state, *rest)
        after = _Snapshot(state)
        if before.data != after.data and _differ_observably(game, before, after):
            self._mutator = function
            self.require_intact_states()
        if before.data != after.data or not before.data:
            self._backoff *= _BACKOFF_FACTOR
            self.skip_count = self._backoff
        self.skip_count += len(before.data) // _BYTES_PER_SKIPPED_CALL
        self.skip_count += _SAMPLING_INTERVAL * (self._check_count > _EXHAUSTIVE_CHECK_COUNT)
        return result

    def require_intact_states(self) -> None:
        """After a mutation, any state of the game may be corrupt, so the error is permanent."""
        if self._mutator:
            name = getattr(self._mutator, "__qualname__", "a function")
            message = f"{name} mutates the state that it is given; it must work on a copy"
            raise ContractError(message, self._mutator)


def get_mutation_detector(game: AnyGame) -> MutationDetector:
    if (detector := vars(game).get("_mutation_detector")) is None:
        detector = vars(game)["_mutation_detector"] = MutationDetector()
    return detector


def _is_immutable(value: Any) -> bool:
    if type(value) in _ATOMIC_TYPES or isinstance(value, _SHARED_TYPES):
        return True
    if isinstance(value, tuple | frozenset):
        return _ATOMIC_TYPES.issuperset(map(type, value)) or all(map(_is_immutable, value))
    is_frozen = getattr(getattr(value, "__dataclass_params__", None), "frozen", False)
    return is_frozen and all(_is_immutable(getattr(value, each.name)) for each in fields(value))


class _Snapshot(pickle.Pickler):
    """A pickled state that refers to classes, functions and the game without copying them."""

    def __init__(self, state: object) -> None:
        super().__init__(buffer := BytesIO())
        self._shared: dict[int, object] = {}
        try:
            self.dump(state)
        except Exception:  # a state need not be picklable, and is then not checked
            buffer.truncate(0)
        self.data = buffer.getvalue()

    def persistent_id(self, value: object) -> int | None:
        if type(value) in _ATOMIC_TYPES or not isinstance(value, _SHARED_TYPES):
            return None
        self._shared[id(value)] = value
        return id(value)

    def restore(self) -> Any:
        unpickler = pickle.Unpickler(BytesIO(self.data))
        unpickler.persistent_load = self._shared.__getitem__  # type: ignore[method-assign]
        return unpickler.load()


def _differ_observably(game: AnyGame, before: _Snapshot, after: _Snapshot) -> bool:
    """Compare by the state's own equality if its copies are equal, and otherwise by playouts."""
    try:
        if before.restore() == before.restore():
            return bool(before.restore() != after.restore())
        for seed in range(_PLAYOUT_COUNT):
            first, control, second = (
                _record_playout(game, snapshot.restore(), seed)
                for snapshot in (before, before, after)
            )
            if first == control != second:
                return True
    except Exception:  # copies of this state cannot be used, so there is no evidence
        pass
    return False


def _record_playout(game: AnyGame, state: Any, seed: int) -> list[object]:
    generator, observations = random.Random(seed), list[object]()
    for _ in range(_PLAYOUT_PLIES):
        observations += [game.turn(state), isinstance(game, GridGame) and game.cells(state)]
        if game.is_over(state):
            return [*observations, game.result(state)]
        moves = sorted(game.moves(state), key=game.move_name)
        move = generator.choice(moves)
        observations += [list(map(game.move_name, moves)), game.points(state, move)]
        state = game.play(state, move)
    return observations
