"""Dispatch protocol commands through pluggy, so that one plugin's crash blocks no other plugin."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import pluggy

from moveserver.errors import MoveserverError


@dataclass
class CommandOutcome:
    has_started: bool = False
    """The wrappers have yielded, and an ordinary implementation has been called."""
    is_handled: bool = False
    crash: BaseException | None = None
    """The first exception that a plugin's hook raised by mistake."""


class CommandDispatcher:
    def __init__(self, hook: pluggy.HookCaller) -> None:
        self._hook = hook
        self._outcomes: list[CommandOutcome] = []
        """A stack, as a command may run another."""

    def dispatch(self, session: Any, name: str, arguments: list[str]) -> CommandOutcome:
        self._outcomes.append(outcome := CommandOutcome())
        try:
            result = self._hook(session=session, name=name, arguments=arguments)
        finally:
            self._outcomes.pop()
        outcome.is_handled |= bool(result)
        return outcome

    def isolate(self, hook: pluggy.HookImpl, *, is_built_in: bool) -> None:
        """Record the crashes of `hook`. A built-in command's exception is the command's result."""
        function: Any = hook.function

        @wraps(function)
        def call_implementation(*arguments: Any) -> bool | None:
            outcome = self._outcomes[-1]
            outcome.has_started = True
            try:
                outcome.is_handled = bool(function(*arguments))
            except (Exception, SystemExit) as error:
                if is_built_in or isinstance(error, MoveserverError):
                    raise
                outcome.crash = outcome.crash or error
            return outcome.is_handled or None

        @wraps(function)
        def call_wrapper(*arguments: Any) -> Generator[None, object, object]:
            outcome = self._outcomes[-1]
            try:
                return (yield from function(*arguments))
            except (Exception, SystemExit) as error:
                has_failed = outcome.has_started and not outcome.is_handled
                if has_failed or isinstance(error, MoveserverError):
                    raise
                outcome.crash = outcome.crash or error
            return outcome.is_handled or (yield)

        is_wrapper = hook.wrapper or hook.hookwrapper
        hook.function = call_wrapper if is_wrapper else call_implementation  # type: ignore[misc]
