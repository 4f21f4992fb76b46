"""Resolve the players of a match: their files, defaults and names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from moveserver.errors import escape_text
from moveserver.game.position import GameConfig
from moveserver.options import DEFAULT_ALGORITHM, NO_SOLVER_ALGORITHM
from moveserver.plugins import Plugins
from moveserver.plugins.heuristic_file import is_file_reference, require_file
from moveserver.referee.players import Player
from moveserver.referee.submissions import find_submissions

_BINDING_CACHE_BYTES = 1 << 20


def resolve_players(
    players: Iterable[Player], config: GameConfig, plugins: Plugins, notices: list[str]
) -> tuple[Player, ...]:
    """Resolve defaults and relative paths, so that every worker and later run agrees.

    What a directory has besides submissions is appended to `notices`.
    """
    expanded = [
        each for player in players for each in _expand_directory(player, config, plugins, notices)
    ]
    name_counts = Counter(player.name for player in expanded)
    return tuple(
        replace(
            _resolve_algorithm(_resolve_heuristic(player, config, plugins), plugins),
            name=player.name if name_counts[player.name] == 1 else f"{player.name} #{number}",
        )
        for number, player in enumerate(expanded, 1)
    )


def describe_search(player: Player, config: GameConfig) -> tuple[str, str]:
    """Return a resolved player's algorithm, and whether it may use the solver."""
    if player.random or player.script:
        return "random" if player.random else "script", "no"
    if player.command and "moveserver" not in (Path(each).stem for each in player.command):
        return player.algorithm or "external", "unknown"
    options = {name.lower(): value for name, value in player.options}
    algorithm = options.get("algorithm") or player.algorithm or DEFAULT_ALGORITHM
    if algorithm != DEFAULT_ALGORITHM:
        return DEFAULT_ALGORITHM if algorithm == NO_SOLVER_ALGORITHM else algorithm, "no"
    if not (limits := player.budget.create_limits()).is_timed_play:
        return algorithm, "no"
    from moveserver.game.binding.factory import create_binding
    from moveserver.search.algorithms.auto import may_solve

    binding = create_binding(config.game, _BINDING_CACHE_BYTES)
    return algorithm, "yes" if may_solve(binding, limits) else "no"


def _expand_directory(
    player: Player, config: GameConfig, plugins: Plugins, notices: list[str]
) -> Iterator[Player]:
    """Each submission's name replaces the directory's in the player's, or else follows it."""
    directory = Path(source := player.heuristic or "")
    is_path = (
        source and player.is_built_in and source not in plugins.get_heuristics(config.spec.name)
    )
    if not (is_path and directory.is_dir()):
        yield player
        return
    prefix = directory.name or source
    is_default_name = f"{player.name} ".startswith(f"{prefix} ")
    names, skipped = find_submissions(directory)
    notices += [escape_text(f"{path} has no submission, so it is skipped") for path in skipped]
    for file, name in names.items():
        suffix = player.name.removeprefix(prefix)
        name = name + suffix if is_default_name else f"{player.name} {name}"
        yield replace(player, name=escape_text(name), heuristic=str(file), is_isolated=True)


def _resolve_heuristic(player: Player, config: GameConfig, plugins: Plugins) -> Player:
    """A submission's code never runs in the referee."""
    if not player.is_built_in:
        return replace(player, is_isolated=bool(player.script))
    game_name = config.spec.name
    name = player.heuristic or plugins.get_default_heuristic(game_name, config.game).name
    if name in plugins.get_heuristics(game_name):
        return replace(player, heuristic=name, is_isolated=False)
    if is_file_reference(name):
        require_file(name)
    else:
        plugins.get_heuristic(game_name, name)  # raises the error for an unknown name
    is_isolated = is_file_reference(name) if player.is_isolated is None else player.is_isolated
    return replace(player, heuristic=str(Path(name).absolute()), is_isolated=is_isolated)


def _resolve_algorithm(player: Player, plugins: Plugins) -> Player:
    if player.random or player.script:
        return player
    if player.algorithm and player.is_built_in:
        player = replace(player, algorithm=plugins.get_algorithm(player.algorithm).name)
    has_solver = not player.is_isolated if player.solver is None else player.solver
    if not has_solver and player.algorithm in (None, DEFAULT_ALGORITHM):
        return replace(player, algorithm=NO_SOLVER_ALGORITHM)
    return player
