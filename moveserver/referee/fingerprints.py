"""Identify a player by the content of its files, so that a record notices an edit."""

import hashlib
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from moveserver.files import compute_file_digest
from moveserver.plugins import Plugins
from moveserver.plugins.heuristic_file import split_file_reference
from moveserver.plugins.source_files import is_log_file, list_data_files, list_source_files
from moveserver.referee.players import DEFAULT_HEURISTIC, Player

type PlayerEntry = dict[str, Any]
"""A player as a record stores it."""

_ADDED_KEYS = {"script": [], "is_isolated": False}
"""The values that a player of version 1 implies. It has no `content` either, which matches any."""


def list_own_files(player: Player, game_name: str, plugins: Plugins) -> list[Path]:
    """Return the files that a player names, and the modules beside them that they import."""
    program, *arguments = player.command or player.script or [""]
    # An engine's log is an output, whose growth is no edit.
    arguments += [value for name, value in player.options if "log" not in name.lower().split()]
    if player.heuristic and player.heuristic not in plugins.get_heuristics(game_name):
        arguments.append(split_file_reference(player.heuristic)[0])
    arguments += [each.partition("=")[2] for each in arguments if each.startswith("--")]
    paths = [each for each in map(Path, arguments) if each.is_file() and not is_log_file(each)]
    if not paths and (executable := shutil.which(program)):  # not if it is an interpreter
        paths.append(Path(executable))
    return [file for path in paths for file in list_source_files(path.resolve())]


def list_player_files(player: Player, game_name: str, plugins: Plugins) -> list[Path]:
    """Return every file that is known to affect a player's games."""
    files = list_own_files(player, game_name, plugins)
    if player.is_built_in:
        if player.algorithm:
            files += plugins.list_source_files(plugins.get_algorithm(player.algorithm))
        if heuristic := plugins.get_heuristics(game_name).get(player.heuristic or ""):
            files += plugins.list_source_files(heuristic)
            if isinstance(path := heuristic.evaluate, Path):
                files += filter(Path.is_file, [path, *sorted(path.glob("*"))])
    files += [data_file for file in files for data_file in list_data_files(file)]
    return files + plugins.list_source_files(plugins.get_game(game_name))


def create_player_entry(player: Player, files: Iterable[Path]) -> PlayerEntry:
    """Return a resolved player with a digest of its `files`, and its heuristic file as a digest."""
    entry = asdict(player)
    del entry["solver"]  # `algorithm` implies it
    file_name, function_name = split_file_reference(player.heuristic or "")
    if (path := Path(file_name)).is_absolute() and path.is_file():
        parts = "sha256", compute_file_digest(path), function_name
        entry["heuristic"] = ":".join(filter(None, parts))
    elif player.command and player.heuristic == DEFAULT_HEURISTIC:
        entry["heuristic"] = None
    return entry | {"content": compute_digest(map(compute_file_digest, files))}


def compute_digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def match_players(players: list[PlayerEntry], stored: list[PlayerEntry]) -> list[int | None]:
    """Return each player's index in `stored`. A name only chooses between identical players."""
    indexes: list[int | None] = [None] * len(players)
    for requires_name in (True, False):
        for index, player in enumerate(players):
            for stored_index, candidate in enumerate(stored):
                is_free = indexes[index] is None and stored_index not in indexes
                if is_free and _is_same_player(player, candidate, requires_name):
                    indexes[index] = stored_index
    return indexes


def has_same_code(player: PlayerEntry, stored: PlayerEntry) -> bool:
    """Whether the two differ at most in their names and limits."""
    return _is_same_player(player, stored | {"budget": player["budget"]}, requires_name=False)


def _is_same_player(player: PlayerEntry, stored: PlayerEntry, requires_name: bool) -> bool:
    name = stored["name"] if requires_name else player["name"]
    return player == {"content": player["content"]} | _ADDED_KEYS | stored | {"name": name}
