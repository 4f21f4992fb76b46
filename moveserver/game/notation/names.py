"""Case-insensitive lookup of names, and the notation of sides and settings."""

from collections.abc import Iterable, Mapping
from typing import Any

from moveserver.errors import MoveserverError, create_unknown_name_error, quote
from moveserver.game.base import CHANCE, CHANCE_NAME, FIRST, SECOND, Scoring
from moveserver.game.grid import AnyGridGame


def look_up_name[T](kind: str, name: str, choices: Mapping[str, T]) -> T:
    """Return the value of `name` in `choices`. An exact match precedes a case-insensitive one."""
    values = add_lowercase_keys(choices)
    for key in (name, name.lower()):
        if key in values:
            return values[key]
    raise create_unknown_name_error(kind, name, choices)


def add_lowercase_keys[T](choices: Mapping[str, T]) -> dict[str, T]:
    return {name.lower(): choices[name] for name in reversed(list(choices))} | dict(choices)


def is_side_name(game: AnyGridGame, name: str) -> bool:
    return name.lower() in map(str.lower, _get_sides_by_name(game))


def parse_side(game: AnyGridGame, name: str | None) -> int | None:
    return look_up_name("side", name, _get_sides_by_name(game)) if name else None


def format_side(game: AnyGridGame, state: Any) -> str:
    """Return the name of the side with which `from_board` recreates `state`."""
    return (*game.sides, CHANCE_NAME)[game.get_board_side(state)]


def _get_sides_by_name(game: AnyGridGame) -> dict[str, int]:
    first, second = game.sides
    sides = {first: FIRST}
    sides.setdefault(second, SECOND)
    if game.has_chance and game.scoring is not Scoring.SOLO:
        sides.setdefault(CHANCE_NAME, CHANCE)
    return sides


def parse_settings(words: Iterable[str]) -> dict[str, str]:
    settings = {}
    for word in words:
        name, equals, settings[name] = word.partition("=")
        if not equals:
            raise MoveserverError(f"a setting is KEY=VALUE, such as size=5x6, not {quote(word)}")
    return settings
