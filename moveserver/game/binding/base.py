"""The interface between a game's rules and compiled code."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from moveserver.game import path
from moveserver.game.array.game import ArrayGame
from moveserver.game.base import AnyGame
from moveserver.game.binding.callbacks import CallbackErrorHandler
from moveserver.game.binding.captures import are_captures_occasional
from moveserver.game.validation import get_validated_result
from moveserver.game.vtable import RulesVTable
from moveserver.native import Int64s, compile_entry_point


class Binding(ABC):
    """Fills the function table, converts states and moves, and states the rules' capabilities."""

    game: AnyGame
    rules: RulesVTable
    error_handler: CallbackErrorHandler

    is_compiled = False
    """If not, a state stays at the address where it was made, and only one thread may search."""
    moves_are_codes = False
    """If not, a move is read from its code with `get_listed_move`."""
    orders_by_mobility = False
    """Fastest-first: the solver starts with the moves that leave the fewest replies."""
    has_knowledge = False
    """The rules have a `study`, which `load_knowledge` adds to the function table."""
    preserves_distances = True
    """`study` keeps the distance to a win or a loss."""

    @abstractmethod
    def write_state(self, state: Any, address: int) -> None: ...

    @abstractmethod
    def read_state(self, address: int) -> Any: ...

    @abstractmethod
    def encode_root_moves(self, state: Any) -> dict[int, Any]:
        """Return the legal moves by their codes, which hold wherever `state` is then written."""

    def get_listed_move(self, address: int, code: int) -> Any:
        """Return one of the moves that were last generated for the state at `address`."""
        return code

    def decode_line(self, state: Any, first_move: Any, codes: Sequence[int]) -> list[Any]:
        """Return `first_move`, then the moves that `codes` stand for after it."""
        return [first_move, *codes]

    @cached_property
    def has_tactical_moves(self) -> bool:
        """Whether timed searches use quiescence search. If so, `rules` is then ready for it."""
        rules = self.rules
        if self.game.defines_rule("is_tactical") or rules.tactical_moves or rules.forced_moves:
            return True
        return isinstance(self.game, ArrayGame) and self._enable_capture_detection(self.game)

    def _enable_capture_detection(self, game: ArrayGame) -> bool:
        """Return whether the captures of `game` are its tactical moves."""
        return are_captures_occasional(
            game, self.rules, self.error_handler, self.write_state, self.read_state
        )

    def create_path_tracker(self) -> path.PathTracker:
        game = self.game
        tracker = path.PathTracker(
            repetition_limit=game.repetition_limit or 0,
            no_progress_limit=game.no_progress_limit or 0,
        )
        if game.defines_rule("repetition_result"):
            read_state, create_callback = self.read_state, self.error_handler.create_callback
            tracker.get_repetition_result = create_callback(
                lambda address: get_validated_result(game, read_state(address), True), type(game)
            )
        return tracker

    def compute_identity(self, state: Any) -> int:
        """Return the key of `state` in a path record. See `retain_state` for how long it holds."""
        _, address = self._scratch_state
        self.write_state(state, address)
        key: int = compile_entry_point(_compute_identity).call(self.rules, address)
        return key

    def retain_state(self, state: Any) -> None:  # noqa: B027
        """Keep the key of a state that has just been written, until `release_states`."""

    def release_states(self) -> None:  # noqa: B027
        """Undo every `retain_state`."""

    def copy_with_stable_keys(self, owner: object) -> Binding:
        """Return a binding under which each state keeps its key for as long as `owner` exists."""
        return self

    def estimate_state_bytes(self) -> int:
        """The memory that Python objects take for the states that have keys."""
        return 0

    def clear_ids(self) -> None:  # noqa: B027
        """Restart the numbering of states and moves, which invalidates every hash key."""

    def load_knowledge(self) -> None:  # noqa: B027
        """Load what the solver needs."""

    def is_worth_solving(self, state: Any, seconds: float) -> bool:
        """Whether the solver may finish a proof of `state` in a search of this length."""
        return False

    @cached_property
    def _scratch_state(self) -> tuple[object, int]:
        words = np.zeros(self.rules.state_word_count, np.int64)
        return words, words.ctypes.data


def _compute_identity(rules: RulesVTable, state: Int64s) -> int:
    return path.compute_identity(rules, state)
