"""The game's history as the searches see it: the keys of its states, and whether it can cycle."""

from collections import Counter
from typing import Any

from moveserver.game import path
from moveserver.game.base import DEFAULT_REPETITION_LIMIT
from moveserver.game.binding.base import Binding
from moveserver.game.position import Position
from moveserver.native import word


class GameHistory:
    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self.keys: list[int] = []
        """Of the states since the last progress move, the root included."""
        self._states: tuple[Any, ...] = ()
        self.clear()

    def clear(self) -> None:
        game = self._binding.game
        self.keys, self._states = [], ()
        self.is_tracked = game.has_history_rules and (
            game.has_chance
            or game.repetition_limit != DEFAULT_REPETITION_LIMIT
            or game.no_progress_limit is not None
            or any(map(game.defines_rule, ("repetition_result", "is_progress")))
        )
        """Searches apply the history rules. For a game that only inherits the default rule, they
        start to when they find a cycle, as tracking costs speed and transpositions."""

    @property
    def is_watched(self) -> bool:
        """Whether searches look for a cycle."""
        return not self.is_tracked and self._binding.game.has_history_rules

    def load_position(self, position: Position) -> None:
        binding, states = self._binding, (*position.history, position.state)
        if not binding.game.has_history_rules:
            return
        if states[: len(self._states)] != self._states:
            self.keys = []
            binding.release_states()
        self._states, self.keys = (), self.keys[: len(self._states)]  # in case of an exception
        for state in states[len(self.keys) :]:
            self.keys.append(binding.compute_identity(state))
            binding.retain_state(state)
        self._states = states
        self.is_tracked |= len(set(self.keys)) < len(self.keys)

    def list_final_keys(self) -> list[int]:
        """Return the keys of the states whose next occurrence ends the game."""
        limit = self._binding.game.repetition_limit
        return [key for key, count in Counter(self.keys).items() if count + 1 == limit]

    def write_root_record(self, record: Any, mode: int) -> None:
        keys = self.keys[:-1] if mode == path.EXACT else self.list_final_keys()
        path.write_root_record(record, self.keys[-1], len(self.keys) - 1, word(sum(keys), 0))
