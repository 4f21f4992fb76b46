"""The binding of compiled rules, which fill the function table directly."""

import ctypes

from moveserver.game.binding.base import Binding
from moveserver.game.binding.callbacks import CallbackErrorHandler
from moveserver.game.compiled import CompiledGame


class NativeBinding(Binding):
    """Rules in machine code, whose states are their bytes."""

    is_compiled = True

    def write_state(self, state: bytes, address: int) -> None:
        ctypes.memmove(address, state, len(state))

    def read_state(self, address: int) -> bytes:
        return ctypes.string_at(address, 8 * self.rules.state_word_count)


class CompiledBinding(NativeBinding):
    game: CompiledGame
    moves_are_codes = True

    def __init__(self, game: CompiledGame) -> None:
        self.game, self.rules, self.error_handler = game, game.vtable, CallbackErrorHandler()
        self.has_knowledge = game.compiled.study is not None
        self.preserves_distances = not game.compiled.simplifies

    def encode_root_moves(self, state: bytes) -> dict[int, int]:
        return {move: move for move in self.game.moves(state)}

    def load_knowledge(self) -> None:
        self.game.load_knowledge()

    def is_worth_solving(self, state: bytes, seconds: float) -> bool:
        return self.game.worth_solving(state, seconds)
