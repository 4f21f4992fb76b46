"""The library API of the conformance kit."""

from collections.abc import Callable, Mapping

from moveserver.plugins import Plugins
from moveserver.testing.results import Success, raise_on_failure
from moveserver.testing.runner import CheckRunner


def check_game(
    game: str,
    settings: Mapping[str, object] | None = None,
    *,
    against: str | None = None,
    plugins: Plugins | None = None,
    playouts: int = 30,
    seed: int = 0,
    report: Callable[[str, int], None] | None = None,
) -> dict[str, int]:
    """Raise `ConformanceError`, or return the number of positions that passed each check.

    `against` is "GAME [KEY=VALUE]...", the original that `game` must be equivalent to.
    `report` is called with each check's name and position count when that check passes.
    """
    runner = CheckRunner(plugins or Plugins(), game, settings or {}, against, playouts, seed)
    results, position_counts = [], {}
    for result in runner.run_checks():
        results.append(result)
        if isinstance(result, Success):
            position_counts[result.check] = result.position_count
            if report:
                report(result.check, result.position_count)
    raise_on_failure(results)
    return position_counts
