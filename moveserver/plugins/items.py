"""Validate the items that hooks return: games, heuristics, algorithms and subcommands."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from moveserver.game.base import GameSpec, Heuristic
from moveserver.game.errors import create_return_value_error, get_source_location
from moveserver.plugins.hookspecs import Command
from moveserver.plugins.importer import resolve_module_name
from moveserver.search.algorithm import Algorithm

type Item = GameSpec | Heuristic | Algorithm | Command

ITEM_TYPES = {
    "moveserver_games": GameSpec,
    "moveserver_heuristics": Heuristic,
    "moveserver_algorithms": Algorithm,
    "moveserver_cli": Command,
}
_CODE_FIELDS = {GameSpec: "rules", Heuristic: "evaluate", Algorithm: "search", Command: "command"}


def validate_list(result: object, item_type: type, hook: object) -> list[Any]:
    items = list(result) if isinstance(result, Iterable) else None
    if items is None or not all(isinstance(item, item_type) for item in items):
        raise create_return_value_error(hook, result, f"a list of {item_type.__name__}")
    return items


def validate_fields(item: Item, hook: object) -> None:
    """These are listed in the handshake and in help, which one plugin must not break."""
    if not isinstance(item.name, str) or item.name.split() != [item.name]:
        raise create_return_value_error(hook, item.name, "names of one word")
    if not isinstance(item.summary, str):
        raise create_return_value_error(hook, item.summary, "summaries that are strings")
    if isinstance(item, Heuristic) and not isinstance(item.game, str):
        raise create_return_value_error(hook, item.game, "the name of each heuristic's game")
    if isinstance(item, GameSpec):
        names = item.display_name or "", *(item.side_display_names or ("", ""))
        if len(names) != 3 or not all(isinstance(name, str) for name in names):
            expected = "a display_name and two side_display_names that are strings"
            raise create_return_value_error(hook, names, expected)
    for mapping in (item.settings, item.variants) if isinstance(item, GameSpec) else ():
        if not isinstance(mapping, Mapping):
            raise create_return_value_error(hook, mapping, "settings and variants as dicts")


def get_code_field(item: Item) -> str:
    """Return the name of the field that holds the item's code, or a reference to it."""
    return next(name for item_type, name in _CODE_FIELDS.items() if isinstance(item, item_type))


def resolve_reference(item: Any, hook: object) -> Any:
    """Make a "module:name" in `item` mean the module that the file of `hook` would import."""
    reference, location = getattr(item, field := get_code_field(item)), get_source_location(hook)
    if not (isinstance(reference, str) and location):
        return item
    module, colon, name = reference.partition(":")
    resolved = resolve_module_name(module, location.file)
    return item if resolved == module else replace(item, **{field: resolved + colon + name})
