"""The file of a saved game: JSON with the game, its settings, the start and the moves."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from moveserver.errors import MoveserverError, quote
from moveserver.files import replace_file
from moveserver.game.position import GameConfig, Position
from moveserver.plugins import Plugins
from moveserver.ui.history import Ply, create_plies

_FORMAT_NAME = "moveserver-game"
_VERSION = 1
_MAX_FILE_MB = 16


class SavedGame(NamedTuple):
    config: GameConfig
    start: Position
    plies: list[Ply]
    fen: str | None = None
    """The text that `start` was parsed from, for a game that cannot format its positions."""


class _Document(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    format: str
    version: int
    game: str
    settings: dict[str, str]
    fen: str | None
    moves: list[str]


def read_saved_game(path: Path, plugins: Plugins, expected: str = "a saved game") -> SavedGame:
    """Read and replay a game. `expected` describes the valid files in an error message."""
    fields = _read_fields(path, expected)
    try:
        document = msgspec.convert(fields, _Document)
        config = GameConfig(plugins.get_game(document.game), document.settings)
        start = config.create_position(fen=document.fen)
        return SavedGame(config, start, create_plies(start, document.moves), document.fen)
    except (msgspec.ValidationError, MoveserverError) as error:
        raise MoveserverError(f"{path}: {error}") from None


def write_saved_game(path: Path, game: SavedGame) -> None:
    """Write `path` atomically. If it exists, it must be a saved game."""
    if path.exists() and not _is_saved_game(path):
        raise MoveserverError(f"{path} exists and is not a saved game; use another path")
    document = _Document(
        format=_FORMAT_NAME,
        version=_VERSION,
        game=game.config.spec.name,
        settings=game.config.settings,
        fen=_find_start_fen(game),
        moves=[ply.move for ply in game.plies],
    )
    fields = msgspec.structs.asdict(document)
    lines = [f'  "{name}": {json.dumps(value)}' for name, value in fields.items()]
    replace_file(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _read_fields(path: Path, expected: str = "a saved game") -> dict[str, Any]:
    """Parse the JSON, and check its format name and version."""
    with path.open("rb") as file:
        content = file.read((_MAX_FILE_MB << 20) + 1)
    try:
        if len(content) > _MAX_FILE_MB << 20:
            raise ValueError(f"it is larger than {_MAX_FILE_MB} MB")
        fields = json.loads(content)
        if not isinstance(fields, dict) or fields.get("format") != _FORMAT_NAME:
            raise ValueError(f'its "format" is not "{_FORMAT_NAME}"')
    except (ValueError, RecursionError) as error:
        cause = f"invalid JSON: {error}" if isinstance(error, json.JSONDecodeError) else error
        raise MoveserverError(f"{path} is not {expected}: {cause}") from None
    if (version := fields.get("version")) != _VERSION:
        cause = f"this moveserver reads version {_VERSION}, not {quote(json.dumps(version))}"
        raise MoveserverError(f"{path}: unsupported saved game; {cause}")
    return fields


def _is_saved_game(path: Path) -> bool:
    with suppress(MoveserverError):
        return path.is_file() and bool(_read_fields(path))
    return False


def _find_start_fen(game: SavedGame) -> str | None:
    """Return a FEN that reads back as `game.start`, or None for the start of the settings."""
    rules, state = game.start.game, game.start.state
    # A new instance, because a session replaces the `seed` on which `start` may depend.
    config = GameConfig(game.config.spec, game.config.settings)
    if rules is game.config.game and state == config.create_position().state:
        return None
    if game.fen is not None:
        return game.fen
    if (fen := config.find_fen(game.start)) is not None:
        return fen
    cause = f"{config.spec.name} has no FEN that reads back as its start position"
    raise MoveserverError(f"cannot save this game: {cause}")
