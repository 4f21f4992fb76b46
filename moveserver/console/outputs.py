"""Validate output paths before a command starts its work, and handle a closed stdout."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from moveserver.errors import MoveserverError
from moveserver.game.base import Heuristic
from moveserver.plugins import Plugins
from moveserver.plugins.heuristic_file import is_file_reference, split_file_reference
from moveserver.streams import discard_output, is_closed_pipe_error


class OutputFile(click.Path):
    """The click type of an output path. If `suffixes` are given, it must end in one of them.

    With `allow_dash`, the command must treat the path `-` as stdout.
    """

    def __init__(self, *suffixes: str, allow_dash: bool = False) -> None:
        super().__init__(
            dir_okay=False, readable=False, writable=True, allow_dash=allow_dash, path_type=Path
        )
        self._suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-" and not self.allow_dash:
            raise MoveserverError("this output cannot be `-`, for stdout; name a file")
        path = super().convert(value, param, ctx)
        assert isinstance(path, Path)
        if not path.parent.is_dir():
            raise MoveserverError(f"{path}: the directory {path.parent} does not exist")
        if self._suffixes and path.suffix.lower() not in self._suffixes:
            raise MoveserverError(f"{path}: the name must end in {' or '.join(self._suffixes)}")
        return path


def check_outputs(
    *inputs: str | Path | Heuristic | None, implicit_outputs: Iterable[Path] = ()
) -> None:
    """Raise if an output would overwrite another output, a plugin file or one of `inputs`.

    The outputs are the command's `OutputFile` parameters and `implicit_outputs`. An input is a
    path, `-` for stdin, or a heuristic, whose files are protected.
    """
    context = click.get_current_context()
    outputs = list(implicit_outputs)
    for parameter in context.command.params:
        if isinstance(parameter.type, OutputFile):
            value = context.params[str(parameter.name)]
            outputs += value if parameter.multiple else [value]
    sources = (*inputs, *context.ensure_object(Plugins).files)
    input_ids = {_get_file_id(path) for source in sources for path in _list_input_paths(source)}
    output_ids = set()
    for output in filter(None, outputs):
        if output.exists() and not output.is_file():  # a device, such as /dev/stdout
            continue
        if (file_id := _get_file_id(output)) in input_ids:
            raise MoveserverError(f"{output}: the output would replace the input; use another path")
        if file_id in output_ids:
            raise MoveserverError(f"{output} is the path of two outputs; use different paths")
        output_ids.add(file_id)


def _list_input_paths(source: str | Path | Heuristic | None) -> list[Path]:
    if isinstance(source, Heuristic):
        if is_file_reference(source.name):
            return [Path(split_file_reference(source.name)[0])]
        path = source.evaluate
        return [path, *path.glob("*")] if isinstance(path, Path) else []
    return [Path("/dev/stdin" if source == "-" else source)] if source else []


def _get_file_id(path: Path) -> object:
    """Return the device and inode, which all links to a file share, or a new file's real path."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def print_progress(text: object) -> None:
    """Print a line and ignore a broken pipe, so that the command still writes its output files."""
    try:
        print(text, flush=True)
    except OSError as error:
        if not is_closed_pipe_error(error):
            raise
        discard_output(sys.stdout)
