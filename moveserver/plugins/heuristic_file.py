"""A heuristic that is given as a Python file: `mine.py`, or `mine.py:NAME`."""

from dataclasses import replace
from pathlib import Path
from types import ModuleType

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import Heuristic
from moveserver.plugins.importer import import_plugin_file
from moveserver.plugins.items import resolve_reference, validate_list

FUNCTION_NAME = "evaluate"
HOOK_NAME = "moveserver_heuristics"

_modules: dict[Path, tuple[bytes, ModuleType]] = {}


def split_file_reference(reference: str) -> tuple[str, str]:
    """Return the path and the name of `FILE.py:NAME`, or else `reference` and ""."""
    path, _, name = reference.rpartition(":")
    return (path, name) if path.lower().endswith(".py") else (reference, "")


def is_file_reference(reference: str) -> bool:
    return split_file_reference(reference)[0].lower().endswith(".py")


def require_file(reference: str) -> Path:
    """Return the path in `reference`, and raise if it is no file."""
    if not (file := Path(split_file_reference(reference)[0])).is_file():
        raise MoveserverError(f"{file}: no such file")
    return file


def import_heuristic_file(file: Path) -> ModuleType:
    """Run the file, unless it is unchanged since it last ran."""
    source = file.read_bytes()
    if file not in _modules or _modules[file][0] != source:
        _modules[file] = source, import_plugin_file(file)
    return _modules[file][1]


def find_heuristic(module: ModuleType, reference: str, game: str) -> Heuristic:
    """Return the heuristic that `reference` selects in its `module`, named `reference`."""
    path, name = split_file_reference(reference)
    hook = getattr(module, HOOK_NAME, None)
    declared = validate_list(hook(), Heuristic, hook) if hook else []
    heuristics = {each.name: each for each in declared if each.game == game}
    if not name and len(heuristics) > 1:
        raise MoveserverError(
            f"{path} has several heuristics; write {path}:NAME with one of: {' '.join(heuristics)}"
        )
    if heuristic := heuristics.get(name or next(iter(heuristics), "")):
        resolved: Heuristic = resolve_reference(heuristic, hook)
        return replace(resolved, name=reference)
    if declared and not (name or heuristics):
        raise MoveserverError(f"{path} has a heuristic for {quote(declared[0].game)}, not {game}")
    if not callable(function := getattr(module, name or FUNCTION_NAME, None)):
        raise MoveserverError(f"{path} has no function {name or FUNCTION_NAME}(board)")
    return Heuristic(reference, game, function, is_oriented=True)
