"""The command line: the server by default, or a subcommand, which is imported lazily."""

import os
import signal
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from moveserver.options import INTERPRET_VARIABLE
from moveserver.plugins import Plugins
from moveserver.plugins.diagnostics import was_raised_in_plugin_call
from moveserver.plugins.hookspecs import Command
from moveserver.streams import discard_output, is_closed_pipe_error, use_utf8_output

_BUILT_IN_COMMANDS = [
    Command("play", "Play any game in the terminal", "moveserver.commands.play:play"),
    Command("gui", "Play any game in a window", "moveserver.commands.gui:gui"),
    Command("solve", "Find the outcome and all best moves", "moveserver.commands.solve:solve"),
    Command("verify", "Check the proof of a solve", "moveserver.commands.verify:verify"),
    Command("analyze", "Search many positions", "moveserver.commands.analyze:analyze"),
    Command("explain", "Show the alpha-beta search tree", "moveserver.commands.explain:explain"),
    Command("compare", "Compare the algorithms by depth", "moveserver.commands.compare:compare"),
    Command("match", "Play engines against each other", "moveserver.commands.match:match"),
    Command("replay", "Step through a recorded game", "moveserver.commands.replay:replay"),
    Command("train", "Learn a heuristic by self-play", "moveserver.commands.train:train"),
    Command("plugins", "List games and heuristics", "moveserver.commands.plugins:plugins"),
    Command("new", "Create a plugin package", "moveserver.commands.new:new"),
    Command("check", "Test a game against the contract", "moveserver.commands.check:check"),
    Command("bench", "Measure the speed of the search", "moveserver.commands.bench:bench"),
]


def _create_shared_options() -> list[click.Option]:
    """These options are accepted both before and after a subcommand's name."""
    return [
        click.Option(
            ["--plugin"],
            multiple=True,
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="Load a plugin from a Python file. May be repeated.",
            is_eager=True,
            expose_value=False,
            callback=_load_plugins,
        ),
        click.Option(
            ["--interpret"],
            is_flag=True,
            help="Run array rules in Python, for a debugger.",
            expose_value=False,
            callback=_select_interpreter,
        ),
        click.Option(
            ["--debug"],
            is_flag=True,
            help="Show the full traceback of an error.",
            expose_value=False,
            callback=_set_up_diagnostics,
        ),
    ]


def _get_plugins(context: click.Context) -> Plugins:
    root = context.find_root()
    plugins: Plugins = root.obj or Plugins(commands=_BUILT_IN_COMMANDS)
    root.obj = plugins
    return plugins


def _load_plugins(
    context: click.Context, _option: click.Parameter, files: tuple[Path, ...]
) -> None:
    context.obj = _get_plugins(context)
    context.obj.load_files(files)


def _select_interpreter(_context: click.Context, _option: click.Parameter, is_set: bool) -> None:
    if is_set:
        os.environ[INTERPRET_VARIABLE] = "1"  # which worker processes inherit


def _set_up_diagnostics(context: click.Context, _option: click.Parameter, debug: bool) -> None:
    """Runs after the eager `--plugin`. The server reports errors through the protocol instead."""
    debug = context.meta["debug"] = debug or context.meta.get("debug", False)
    if context.parent:
        from moveserver.console.watchdog import run_signal_watchdog  # slows a handshake by 10 ms

        plugins = _get_plugins(context)
        for message in plugins.load_errors:
            _print_error(message)
        if debug:
            click.echo("".join(plugins.tracebacks), err=True, nl=False)
        context.with_resource(plugins.intercept_prints(_print_error, debug=debug))
        context.with_resource(run_signal_watchdog())


def _print_error(message: str) -> None:
    click.echo(f"moveserver: {message}", err=True)


class _PluginGroup(click.Group):
    """Resolves subcommands through `Plugins`, which they receive as `ctx.obj`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        use_utf8_output()  # before `--help`, or a plugin's import, prints
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_get_plugins(ctx).commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (entry := _get_plugins(ctx).commands.get(cmd_name)) is None:
            return None
        source = entry.command
        command: click.Command = resolve_name(source) if isinstance(source, str) else source
        if not any(parameter.name == "plugin" for parameter in command.params):
            command.params.extend(_create_shared_options())
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            commands = _get_plugins(ctx).commands.values()
            formatter.write_dl([(each.name, each.summary) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()  # so that a closed pipe raises its error here
        except (KeyboardInterrupt, click.Abort) as interruption:
            from moveserver.console.watchdog import SIGNAL_STATUS_BASE

            ctx.exit(SIGNAL_STATUS_BASE + getattr(interruption, "signal_number", signal.SIGINT))
        except click.exceptions.Exit:
            raise
        except (Exception, SystemExit) as error:
            if is_closed_pipe_error(error):
                discard_output(sys.stdout)
                ctx.exit()
            is_exit = isinstance(error, SystemExit) and not was_raised_in_plugin_call(error)
            if is_exit or ctx.meta.get("debug"):
                raise
            if isinstance(error, click.ClickException):
                _print_error(error.format_message())
                ctx.exit(2)
            _print_error(_get_plugins(ctx).format_error(error))
            ctx.exit(1)
        return result


@click.group(
    "moveserver",
    cls=_PluginGroup,
    invoke_without_command=True,
    params=_create_shared_options(),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="moveserver")
@click.pass_context
def main(context: click.Context) -> None:
    """A game-search engine. With no command, it reads UCI-like commands on stdin.

    \b
    Example:
      printf 'newgame clobber\\ngo depth 8\\n' | moveserver
    """
    if context.invoked_subcommand is None:
        from moveserver.protocol import serve

        serve(_get_plugins(context), debug=context.meta.get("debug", False))
