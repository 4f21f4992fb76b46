"""Move notation for output. Once the client sets `UCI_Variant`, a drop is written `P@a1`."""

from collections.abc import Sequence
from functools import lru_cache

from moveserver.game.grid import GridGame
from moveserver.game.notation import has_custom_formatter
from moveserver.game.position import GameConfig
from moveserver.protocol.session import Session


def format_move(session: Session, name: str) -> str:
    return format_pv(session, [name])


def format_pv(session: Session, names: Sequence[str]) -> str:
    """Format a principal variation, which starts at the current position."""
    game, state, config = session.engine.game, session.engine.position.state, session.engine.config
    if not (session.uses_variant_notation and isinstance(game, GridGame) and _has_drops(config)):
        return " ".join(names)
    drop_names = []
    for name in names:
        move = game.parse_move(state, name)
        drop_names.append(game.drop_name(state, move))
        state = game.play(state, move)
    return " ".join(drop_names)


@lru_cache(maxsize=1)
def _has_drops(config: GameConfig) -> bool:
    game, start = config.game, config.game.start()
    assert isinstance(game, GridGame)
    if not config.spec.variants or has_custom_formatter(game):
        return False
    return any(game.drop_name(start, move) != game.move_name(move) for move in game.moves(start))
