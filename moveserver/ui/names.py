"""The display names of games and sides."""

from moveserver.game.base import AnyGame, GameSpec


def get_game_display_name(spec: GameSpec) -> str:
    return spec.display_name or spec.name.replace("_", " ").title()


def get_side_display_names(spec: GameSpec, game: AnyGame) -> tuple[str, str]:
    """By default a word is capitalized. A single character is a mark, whose case matters."""
    first, second = (name[0].upper() + name[1:] if name[1:] else name for name in game.sides)
    return spec.side_display_names or (first, second)
