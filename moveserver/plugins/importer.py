"""Import single-file plugins, each with the modules in its own directory.

Every such directory is on `sys.path`. If two hold a module of the same name, the first keeps the
name, and the other's imports are redirected into a private package.
"""

import builtins
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from os import sep
from pathlib import Path
from types import ModuleType
from typing import Any

_directories: list[str] = []
_standard_import = builtins.__import__


def import_plugin_file(file: Path) -> ModuleType:
    if (directory := str(file.parent)) not in _directories:
        _directories.append(directory)
    if directory not in sys.path:
        sys.path.append(directory)
    if len(_get_competing_directories()) > 1:
        builtins.__import__ = _import_sibling_first
    # Not through importlib, whose bytecode cache misses an edit made within a second.
    module = ModuleType(f"moveserver_file_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def resolve_module_name(name: str, importing_file: str) -> str:
    """Return the name in `sys.modules` of the module that `importing_file` calls `name`."""
    parents = [each for each in _directories if importing_file.startswith(each + sep)]
    return _get_prefix(name.partition(".")[0], max(parents, key=len)) + name if parents else name


def _get_competing_directories() -> set[str]:
    """`python -m` puts the working directory on the path, ahead of the plugins' directories."""
    working_directory = str(Path.cwd())
    has_working_directory = "" in sys.path or working_directory in sys.path
    return {*_directories, *[working_directory] * has_working_directory}


@cache
def _get_prefix(name: str, directory: str) -> str:
    if name == "__main__" or not PathFinder.find_spec(name, [directory]):
        return ""
    if _get_parent(find_spec(name)) not in _get_competing_directories() - {directory}:
        return ""
    package = ModuleType(f"moveserver_directory_{_directories.index(directory)}")
    package.__path__ = [directory]
    sys.modules.setdefault(package.__name__, package)
    return f"{package.__name__}."


def _get_parent(spec: ModuleSpec | None) -> str | None:
    location = spec and next(iter(spec.submodule_search_locations or [spec.origin or ""]))
    return str(Path(location).parent) if location else None


def _import_sibling_first(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    file = None if level or not globals else globals.get("__file__")
    resolved = resolve_module_name(name, file) if isinstance(file, str) else name
    module = _standard_import(resolved, globals, locals, fromlist or (), level)
    return module if fromlist or resolved == name else getattr(module, name.partition(".")[0])
