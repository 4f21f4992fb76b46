"""`moveserver check`: the conformance kit."""

import os
from contextlib import closing

import click

from moveserver.console import game_arguments, require_extra
from moveserver.plugins import Plugins


@click.command()
@game_arguments
@click.option(
    "--against",
    metavar='"GAME [KEY=VALUE]..."',
    help="Compare with this original. It inherits the settings that it does not give.",
)
@click.option("--playouts", type=click.IntRange(1, 10_000), default=30, help="Random playouts.")
@click.option("--seed", type=int, default=0, help="Random seed of the playouts.")
@click.pass_context
def check(
    context: click.Context,
    game: str,
    settings: dict[str, str],
    against: str | None,
    playouts: int,
    seed: int,
) -> None:
    """Test a game's rules, exact knowledge and heuristics against the contract.

    Each failure prints the shortest move list found that reproduces it.
    Small boards give the highest coverage.

    \b
    Examples:
      moveserver check clobber size=4x3
      moveserver check fastnim --against nim --plugin fastnim.py --plugin nim.py
    """
    plugins = context.ensure_object(Plugins)
    require_extra("hypothesis", "check")
    from moveserver.testing.parallel import run_checks_concurrently
    from moveserver.testing.results import Failure, Skip, Success, raise_on_failure
    from moveserver.testing.runner import CheckRunner

    arguments, results = (plugins, game, settings, against, playouts, seed), []
    is_serial = context.meta.get("debug") or os.process_cpu_count() == 1
    checks = (
        CheckRunner(*arguments).run_checks() if is_serial else run_checks_concurrently(*arguments)
    )
    for result in context.with_resource(closing(checks)):
        results.append(result)
        match result:
            case Success():
                click.echo(f"ok      {result.check:<11}{result.position_count:>7} positions")
            case Skip():
                click.echo(f"skipped {result}")
            case Failure():
                click.echo(f"FAILED  {result}")
    if context.meta.get("debug"):
        raise_on_failure(results)
    if plugins.load_errors or any(isinstance(result, Failure) for result in results):
        context.exit(1)
