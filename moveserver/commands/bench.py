"""`moveserver bench`: a deterministic benchmark, to compare machines and versions."""

import random
from importlib.metadata import distribution

import click

from moveserver.console import open_engine
from moveserver.engine import Engine
from moveserver.game.scores import MAX_DEPTH
from moveserver.plugins import Plugins
from moveserver.search.limits import Limits
from moveserver.ui.session import play_chance_moves

_POSITION_COUNT = 4
_PLIES_BETWEEN_POSITIONS = 2


@click.command()
@click.argument("games", nargs=-1, metavar="[GAME]...")
@click.option("--nodes", default=500_000, type=click.IntRange(1), help="Nodes per position.")
@click.pass_obj
def bench(plugins: Plugins, games: tuple[str, ...], nodes: int) -> None:
    """Search fixed positions of each game, by default of the bundled ones.

    The node count is the same on every current processor, so it shows whether the search changed.

    \b
    Example:
      moveserver bench
    """
    bundled = distribution("moveserver").entry_points.select(group="moveserver").names
    defaults = [name for name, spec in plugins.games.items() if plugins.get_origin(spec) in bundled]
    total_nodes, total_seconds = 0, 0.0
    for game in games or defaults:
        node_count, seconds = _run_benchmark(open_engine(game), nodes)
        click.echo(f"{game:<12} {node_count:>12,} nodes {node_count / seconds:>12,.0f} nodes/s")
        total_nodes, total_seconds = total_nodes + node_count, total_seconds + seconds
    click.echo(f"Nodes searched: {total_nodes}\nNodes/second: {total_nodes / total_seconds:.0f}")


def _run_benchmark(engine: Engine, min_nodes: int) -> tuple[int, float]:
    """Search positions of a seeded random game by iterative deepening, each to `min_nodes`."""
    rng = random.Random(0)
    nodes, seconds = 0, 0.0
    engine.prepare()
    for _ in range(_POSITION_COUNT):
        target_nodes = nodes + min_nodes
        for depth in range(1, MAX_DEPTH + 1):
            result = engine.search(Limits(depth=depth))
            nodes, seconds = nodes + result.nodes, seconds + result.seconds
            if nodes >= target_nodes:
                break
        for _ in range(_PLIES_BETWEEN_POSITIONS):
            if moves := engine.position.legal_moves():
                engine.play(rng.choice(moves))
        play_chance_moves(engine)
    return nodes, seconds
