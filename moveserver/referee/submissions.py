"""Find the submissions in a directory."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from moveserver.errors import MoveserverError
from moveserver.plugins.heuristic_file import FUNCTION_NAME, HOOK_NAME
from moveserver.plugins.source_files import list_data_files, list_source_files

_SUFFIXES = (".py", ".weights")
_NAMES = f"({FUNCTION_NAME}|{HOOK_NAME})"
# Patterns, and not a syntax tree, so that a file with a syntax error is recognized too.
_DEFINITION = re.compile(rf"^\s*(def\s+{_NAMES}\b|{_NAMES}\s*=)".encode(), re.MULTILINE)
_IMPORT = re.compile(rf"^from\s.*\b{_NAMES}\b".encode(), re.MULTILINE)


class Submissions(NamedTuple):
    names: dict[Path, str]
    """For each player's file, the name of that file or of its subdirectory."""
    skipped: list[Path]
    """The entries that are neither a submission nor used by one."""


def find_submissions(directory: Path) -> Submissions:
    entries = _list_entries(directory)
    files = list(filter(_is_candidate, entries))
    dependencies = _find_dependencies(files)
    names = {
        file: file.stem
        for file in files
        if file not in dependencies or _matches(file, _DEFINITION) or _matches(file, _IMPORT)
    }
    skipped = []
    for entry in entries:
        is_used = entry in names or any(each.is_relative_to(entry) for each in dependencies)
        own_files = _select_files(entry) if entry.is_dir() and not is_used else []
        for file in own_files:
            own_name = file.relative_to(directory).with_suffix("").as_posix()
            names[file] = own_name if len(own_files) > 1 else entry.name
        skipped += [] if is_used or own_files else [entry]
    if not names:
        raise MoveserverError(f"{directory} has no .py or .weights file")
    return Submissions(dict(sorted(names.items())), skipped)


def _select_files(subdirectory: Path) -> list[Path]:
    """Return one student's heuristic files, or else one file, which forfeits with the cause."""
    files = list(filter(_is_candidate, _generate_files(subdirectory)))
    files = [file for file in files if not file.name.startswith("test_")] or files
    dependencies = _find_dependencies(files)
    defining = [file for file in files if _matches(file, _DEFINITION)]
    roots = [file for file in files if file not in dependencies]
    weights = [file for file in roots if file.suffix.lower() == ".weights"]
    return [file for file in defining if file in roots] or defining or weights or roots[:1]


def _find_dependencies(files: list[Path]) -> set[Path]:
    modules = {module for file in files for module in list_source_files(file)[1:]}
    return modules | {data for file in files for data in list_data_files(file) if data != file}


def _generate_files(directory: Path) -> Iterator[Path]:
    for entry in _list_entries(directory):
        if not entry.is_dir():
            yield entry
        elif not (entry.is_symlink() or (entry / "pyvenv.cfg").exists()):
            yield from _generate_files(entry)


def _list_entries(directory: Path) -> list[Path]:
    return sorted(path for path in directory.iterdir() if not path.name.startswith((".", "__")))


def _is_candidate(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and path.is_file()


def _matches(file: Path, pattern: re.Pattern[bytes]) -> bool:
    is_python = file.suffix.lower() == ".py"
    return is_python and bool(pattern.search(file.read_bytes().removeprefix(b"\xef\xbb\xbf")))
