"""Run subcommands in this process, with the plugins ui_games.py and grid_games.py."""

from pathlib import Path

from click.testing import CliRunner

from moveserver.cli import main

PLUGIN = Path(__file__).with_name("ui_games.py")
GRID_PLUGIN = Path(__file__).with_name("grid_games.py")


def run_command(arguments, stdin=""):
    arguments = arguments.split() if isinstance(arguments, str) else arguments
    arguments = ["--plugin", PLUGIN, "--plugin", GRID_PLUGIN, *arguments]
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin)


def get_output(arguments, stdin=""):
    result = run_command(arguments, stdin)
    assert result.exit_code == 0, result.output
    return result.stdout


def get_error(arguments, stdin=""):
    """Return the single stderr line of a failed command, without the `moveserver: ` prefix."""
    result = run_command(arguments, stdin)
    assert result.exit_code != 0
    [line] = [line for line in result.stderr.splitlines() if "compiling" not in line]
    return line.removeprefix("moveserver: ")
