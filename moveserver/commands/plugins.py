"""`moveserver plugins`: list the registered items, and the plugin that supplies each."""

from collections.abc import Iterator

import click

from moveserver.plugins import Plugins
from moveserver.plugins.registry import CORE_NAME


@click.command("plugins")
@click.pass_context
def plugins(context: click.Context) -> None:
    """List the games, their settings and heuristics, and the plugin that supplies each.

    The exit status is 1 if a plugin has a load error.

    \b
    Example:
      moveserver plugins --plugin knights.py
    """
    from rich.console import Console
    from rich.table import Table

    registry = context.ensure_object(Plugins)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # no wrapping, so that a script gets one line per row
    item_table = Table("Name", "Kind", "Plugin", "Description", box=None, pad_edge=False)
    for row in _generate_item_rows(registry):
        item_table.add_row(*row, style="bold" if row[1] == "game" else None)
    source_table = Table("Plugin", "Source", box=None, pad_edge=False)
    for row in registry.sources:
        source_table.add_row(*row)
    for column in (*item_table.columns, *source_table.columns):
        column.overflow = "fold"
    with console.capture() as capture:
        console.print(item_table, "", source_table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))
    context.exit(1 if registry.load_errors else 0)


def _generate_item_rows(registry: Plugins) -> Iterator[tuple[str, ...]]:
    for name, spec in registry.games.items():
        yield name, "game", registry.get_origin(spec), spec.summary
        for setting, default in spec.settings.items():
            yield f"  {setting}={default}", "setting", registry.get_origin(spec), ""
        for index, heuristic in enumerate(registry.get_heuristics(name).values()):
            summary = f"{heuristic.summary} {'' if index else '(default)'}".strip()
            yield f"  {heuristic.name}", "heuristic", registry.get_origin(heuristic), summary
    for kind, items in (("algorithm", registry.algorithms), ("command", registry.commands)):
        for item in items.values():
            if (origin := registry.get_origin(item)) != CORE_NAME:
                yield item.name, kind, origin, item.summary
