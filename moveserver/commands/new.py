"""`moveserver new`: write a plugin package from the templates."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

import click

from moveserver.errors import MoveserverError, quote
from moveserver.plugins import Plugins

_OUTPUT_PATHS = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "hooks.py": "src/$package/__init__.py",
    "game.py": "src/$package/game.py",
    "test_game.py": "tests/test_game.py",
}


@click.command()
@click.argument("name")
@click.pass_obj
def new(plugins: Plugins, name: str) -> None:
    """Write an installable plugin into the directory NAME: a working game, a heuristic and tests.

    \b
    Example:
      moveserver new mygame && pip install -e ./mygame && moveserver play mygame
    """
    if not re.fullmatch(r"(?=.{1,40}\Z)[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        name_format = "up to 40 lower-case letters, digits and hyphens, such as my-game"
        raise MoveserverError(f"NAME must be {name_format}, not {quote(name)}")
    if spec := plugins.games.get(name):
        raise MoveserverError(f"the name {name} is taken by {plugins.get_origin(spec)}")
    output_directory = Path(name)
    is_empty_directory = output_directory.is_dir() and not any(output_directory.iterdir())
    if output_directory.exists() and not is_empty_directory:
        raise MoveserverError(f"{name} already exists and is not an empty directory")

    variables = {"name": name, "package": f"moveserver_{name.replace('-', '_')}"}
    for template, relative_path in _OUTPUT_PATHS.items():
        text = files(__package__).joinpath("template", f"{template}.in").read_text("utf-8")
        path = output_directory / Template(relative_path).substitute(variables)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(variables), "utf-8")
        click.echo(f"wrote {path}")
    next_commands = f"pip install -e './{name}[test]'", f"pytest {name}", f"moveserver play {name}"
    click.echo("\n  ".join(["\nNext:", *next_commands]))
