"""Attribute an error or a stray `print` to a plugin, a file and a line."""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from textwrap import shorten
from traceback import walk_stack, walk_tb
from typing import Any, TextIO

import pluggy

from moveserver.errors import MoveserverError, quote
from moveserver.game.errors import (
    ContractError,
    SourceLocation,
    get_error_sources,
    get_source_location,
    is_in_plugin_call,
)

_CORE_DIRECTORY = Path(__file__).parents[1]
_MAX_MESSAGE_LENGTH = 300


class ErrorAttributor:
    def __init__(self) -> None:
        self._source_roots: dict[Path, str] = {}
        self._item_sources: dict[int, tuple[object, tuple[object, ...]]] = {}

    def register_source_root(self, plugin_name: str, path: Path) -> None:
        """A plugin owns the file `path`, or its whole directory if that is a package."""
        if not path.is_relative_to(_CORE_DIRECTORY):
            root = path.parent if path.stem == "__init__" else path
            self._source_roots.setdefault(root, plugin_name)

    def list_source_roots(self, plugin_name: str) -> list[Path]:
        return [root for root, name in self._source_roots.items() if name == plugin_name]

    def register_item(self, item: object, *sources: object) -> None:
        """An error in a hook's `item` is reported at the first of `sources` that is a plugin's."""
        self._item_sources[id(item)] = item, sources  # the reference keeps the id unique

    def locate_sources(self, *sources: object) -> str | None:
        """Return `plugin NAME: FILE:LINE` for the first function, class or item of a plugin."""
        expanded = (self._item_sources.get(id(each), (None, [each]))[1] for each in sources)
        return self.locate(get_source_location(each) for group in expanded for each in group)

    def locate(self, locations: Iterable[SourceLocation | None]) -> str | None:
        for location in filter(None, locations):
            for root, plugin_name in self._source_roots.items():
                if Path(location.file).is_relative_to(root):
                    return f"plugin {plugin_name}: {location}"
        return None

    def find_error_source(self, error: BaseException) -> str | None:
        """Locate the line that `error` names, or that raised it, or that defines the callee."""
        frames = reversed(list(walk_tb(error.__traceback__)))
        raised_at = [SourceLocation(frame.f_code.co_filename, line) for frame, line in frames]
        located = self.locate([_get_named_location(error), *raised_at])
        return located or self.locate_sources(*get_error_sources(error))


def _get_named_location(error: BaseException) -> SourceLocation | None:
    if isinstance(error, ContractError):
        return error.location
    if isinstance(error, pluggy.PluginValidationError):
        hook = re.search(r"for hook '(\w+)'", str(error))
        return get_source_location(hook and getattr(error.plugin, hook[1], None))
    if isinstance(error, SyntaxError) and error.filename:
        return SourceLocation(error.filename, error.lineno or 1)
    if _is_numba_error(error) and (found := re.search(r'File "(.+)", line (\d+)', str(error))):
        return SourceLocation(str(Path(found[1]).resolve()), int(found[2]))
    return None


def _is_numba_error(error: BaseException) -> bool:
    return type(error).__module__ == "numba.core.errors"


def summarize_error(error: BaseException) -> str:
    """Return the cause of `error` in one short line."""
    if isinstance(error, MoveserverError | ContractError):
        text = str(error)
    elif _is_numba_error(error):
        plain = re.sub(r"\x1b\[\d*m|Failed in nopython mode.*|During: .*", "", str(error))
        text = "Numba cannot compile this: " + plain.strip().partition("\n\n")[0]
    else:
        detail = error.msg if isinstance(error, SyntaxError) else str(error)
        text = f"{type(error).__name__}: {detail}".removesuffix(": ")
    return shorten(text, _MAX_MESSAGE_LENGTH, placeholder=" ...")


def was_raised_in_plugin_call(error: BaseException) -> bool:
    """Whether rules, a heuristic or an algorithm raised `error`, and not a plugin's subcommand."""
    return is_in_plugin_call(reversed([frame for frame, _ in walk_tb(error.__traceback__)]))


class StdoutInterceptor:
    """Replaces stdout, and reports each line of code that prints by mistake, once."""

    def __init__(
        self,
        attributor: ErrorAttributor,
        report: Callable[[str], None],
        stdout: TextIO | None,
        debug: bool,
    ) -> None:
        """If there is a `stdout`, all but the prints of plugin calls pass through to it."""
        self._attributor, self._report, self._debug = attributor, report, debug
        self._stdout, self._stream = stdout, stdout or sys.stderr
        self._reported: set[SourceLocation] = set()

    def write(self, text: str) -> int:
        stack = list(walk_stack(sys._getframe(1)))
        if self._stdout and not is_in_plugin_call(frame for frame, _ in stack):
            return self._stdout.write(text)
        self._stream.write(text[:0])  # rejects bytes, which is how libraries detect a text stream
        locations = [SourceLocation(frame.f_code.co_filename, line) for frame, line in stack]
        if text.strip() and locations[0] not in self._reported:
            self._reported.add(locations[0])
            source = self._attributor.locate(locations) or "a plugin"
            advice = "shown on stderr" if self._debug else "hidden without --debug"
            self._report(f"{source}: printed {quote(text.strip())}; its prints are {advice}")
        return sys.stderr.write(text) if self._debug else len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
