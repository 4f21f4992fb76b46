"""The click options that subcommands share, and the engine that they configure."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from moveserver.game.notation import parse_settings
from moveserver.game.scores import MAX_DEPTH
from moveserver.plugins import Plugins
from moveserver.search.limits import Limits

if TYPE_CHECKING:
    from moveserver.engine import Engine


def parse_setting_arguments(arguments: Iterable[str]) -> dict[str, str]:
    return {name.lower(): value for name, value in parse_settings(arguments).items()}


def game_arguments[F: Callable[..., Any]](command: F) -> F:
    """Add the arguments GAME [KEY=VALUE]..., passed as `game` and the dict `settings`."""
    settings = click.argument(
        "settings",
        nargs=-1,
        metavar="[KEY=VALUE]...",
        callback=lambda _context, _parameter, values: parse_setting_arguments(values),
    )
    return click.argument("game")(settings(command))


def limit_options[F: Callable[..., Any]](command: F) -> F:
    """Add --depth, --nodes and --movetime, the parameters of `create_limits`."""
    for option in (
        click.option("--movetime", type=click.FloatRange(0), help="Milliseconds for each move."),
        click.option("--nodes", type=click.IntRange(1), help="Nodes for each move."),
        click.option("--depth", type=click.IntRange(1, MAX_DEPTH), help="Plies to search."),
    ):
        command = option(command)
    return command


def add_depth_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --heuristic and --depth, passed as `limits` that solve by default and report ties."""

    @click.option("--depth", type=click.IntRange(1, MAX_DEPTH), help="Depth limit, in plies.")
    @click.option("--heuristic", metavar="NAME", help="Evaluates the leaves at that depth.")
    @wraps(command)
    def run_with_limits(depth: int | None, heuristic: str | None, **options: Any) -> Any:
        if heuristic and not depth:
            click.echo("moveserver: --heuristic has no effect without --depth", err=True)
        limits = Limits(depth=depth, solve=not depth, ties=True)
        return command(limits=limits, heuristic=heuristic, **options)

    return run_with_limits


def create_limits(depth: int | None, nodes: int | None, movetime: float | None) -> Limits:
    return Limits(depth=depth, nodes=nodes, movetime=None if movetime is None else movetime / 1000)


def open_engine(game: str, settings: dict[str, str] | None = None, **options: Any) -> Engine:
    """Create an `Engine` with the command line's plugins. `options` go to its constructor."""
    from moveserver.engine import Engine

    plugins = click.get_current_context().ensure_object(Plugins)
    plugins.get_game(game).check_settings(settings or {})
    options.update(settings or {})
    return Engine(game, plugins=plugins, **options)
