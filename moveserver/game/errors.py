"""Attribute errors and output to the plugin code that caused them, where that code is called."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, NamedTuple

from moveserver.errors import quote

_IS_PLUGIN_CALL: dict[CodeType, bool] = {}


class SourceLocation(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class ContractError(Exception):
    """A plugin broke the contract without raising, so the definition of `source` is reported."""

    def __init__(self, message: str, source: object = None) -> None:
        super().__init__(message)
        self.location = get_source_location(source)


def create_return_value_error(function: Any, value: object, expected: str) -> ContractError:
    name = getattr(function, "__qualname__", type(function).__name__)
    shown = quote(value) if isinstance(value, str) else quote(repr(value))[1:-1]
    return ContractError(f"{name} returned {shown}; expected {expected}", function)


def get_source_location(source: Any) -> SourceLocation | None:
    """Return where a function or a class is defined."""
    source = inspect.unwrap(source)
    if code := getattr(source, "__code__", None):
        return SourceLocation(code.co_filename, code.co_firstlineno)
    with suppress(TypeError, OSError, AttributeError):
        return SourceLocation(inspect.getfile(source), source.__firstlineno__)
    return None


def get_error_sources(error: BaseException) -> list[object]:
    """Return the plugin objects that were being called when `error` was raised, innermost first."""
    sources: list[object] = vars(error).setdefault("_plugin_sources", [])
    return sources


class attribute_errors:  # noqa: N801
    """A context manager that attributes exceptions to a plugin's function, class or hook item.

    That matters if no frame of the plugin is in the traceback, as when a parameter is missing.
    """

    def __init__(self, source: object) -> None:
        self._source = source

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error:
            get_error_sources(error).append(self._source)


def calls_plugin[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that runs rules, a heuristic or an algorithm, whose prints are mistakes."""
    _IS_PLUGIN_CALL[function.__code__] = True
    return function


def calls_client[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that calls from a search back to its client, which may print."""
    _IS_PLUGIN_CALL[function.__code__] = False
    return function


def is_in_plugin_call(frames: Iterable[FrameType]) -> bool:
    """Whether the first marked frame of `frames`, which run innermost first, calls a plugin."""
    marks = (_IS_PLUGIN_CALL.get(frame.f_code) for frame in frames)
    return next((mark for mark in marks if mark is not None), False)
