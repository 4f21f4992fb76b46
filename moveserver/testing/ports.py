"""Resolve the settings of a port and of the original that it is compared with."""

from collections.abc import Mapping

from moveserver.game.base import AnyGame, GameSpec
from moveserver.game.notation import parse_settings
from moveserver.plugins import Plugins


def create_original(
    plugins: Plugins, port: GameSpec, settings: Mapping[str, object], against: str
) -> AnyGame:
    """`against` is "GAME [KEY=VALUE]...". Those override `settings`, then the port's defaults."""
    name, *words = against.split() or [against]
    original = plugins.get_game(name)
    port.check_settings(key for key in settings if key not in original.settings)
    own_settings = {key.lower(): value for key, value in parse_settings(words).items()}
    return original.create(select_settings(original, {**port.settings, **settings}) | own_settings)


def select_settings(spec: GameSpec, settings: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in settings.items() if key in spec.settings}
