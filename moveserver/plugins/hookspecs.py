# mypy: disable-error-code="empty-body"
"""The hooks that a plugin may implement."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pluggy

from moveserver.game.base import GameSpec, Heuristic
from moveserver.search.algorithm import Algorithm

hookspec = pluggy.HookspecMarker("moveserver")
hookimpl = pluggy.HookimplMarker("moveserver")


@dataclass(frozen=True)
class Command:
    """Describes a subcommand without importing it."""

    name: str
    summary: str
    command: Any
    """A `click.Command`, or "module:name" to import it on first use."""


@hookspec
def moveserver_games() -> Iterable[GameSpec]:
    """List the plugin's games."""


@hookspec
def moveserver_heuristics() -> Iterable[Heuristic]:
    """List the plugin's heuristics, for its own games or any others."""


@hookspec
def moveserver_algorithms() -> Iterable[Algorithm]:
    """List the plugin's search algorithms, which work for any game."""


@hookspec(firstresult=True)
def moveserver_command(session: Any, name: str, arguments: list[str]) -> bool | None:
    """Run a protocol command and return True, or return None to leave it to another plugin."""


@hookspec
def moveserver_cli() -> Iterable[Command]:
    """List the plugin's subcommands."""
