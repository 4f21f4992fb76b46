"""Choose the binding for a game's tier of rules."""

from moveserver.game.array.game import ArrayGame
from moveserver.game.base import AnyGame
from moveserver.game.binding.base import Binding
from moveserver.game.binding.compiled import CompiledBinding
from moveserver.game.binding.python import PythonBinding
from moveserver.game.compiled import CompiledGame
from moveserver.native.translation.errors import fall_back_to_interpreter


def create_binding(game: AnyGame, state_cache_bytes: int) -> Binding:
    if isinstance(game, CompiledGame):
        return CompiledBinding(game)
    if isinstance(game, ArrayGame) and not game.requires_interpreter:
        from moveserver.game.binding.array import ArrayBinding  # which other games need not load

        with fall_back_to_interpreter():
            return ArrayBinding(game)
    return PythonBinding(game, state_cache_bytes)
