"""The options that `play` shares with `gui`, and those that `explain` shares with `compare`."""

import os
import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from moveserver import console
from moveserver.console.options import parse_setting_arguments
from moveserver.errors import MoveserverError
from moveserver.game.base import FIRST, SECOND, AnyGame, Scoring
from moveserver.game.notation import look_up_name
from moveserver.game.notation.moves import parse_move_list
from moveserver.options import DEFAULT_ALGORITHM
from moveserver.plugins import Plugins
from moveserver.ui.history import create_plies
from moveserver.ui.saved_game import SavedGame, read_saved_game
from moveserver.ui.session import STRENGTH_LIMITS, GameSession, play_chance_moves

if TYPE_CHECKING:
    from moveserver.engine import Engine


def add_session_options(command: Callable[[GameSession], None]) -> Callable[..., None]:
    """Add the game, position, side and engine options, passed as one `GameSession`."""

    @click.argument("game", required=False)
    @click.argument("settings", nargs=-1, metavar="[KEY=VALUE]...")
    @click.option(
        "--load",
        "path",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Continue a saved game. It gives GAME, the settings and the position.",
    )
    @click.option("--human", metavar="SIDE", help="Your side, both or none.  [default: the mover]")
    @click.option(
        "--strength",
        type=click.Choice(list(STRENGTH_LIMITS), case_sensitive=False),
        default="hard",
        help="1 ply, 3 plies, 1 second or 5 seconds. The next three options override it.",
    )
    @console.limit_options
    @click.option("--heuristic", metavar="NAME", help="The engine's heuristic.")
    @click.option("--algorithm", metavar="NAME", default=DEFAULT_ALGORITHM, help="Its algorithm.")
    @console.position_options
    @wraps(command)
    def run_with_session(
        game: str | None,
        settings: tuple[str, ...],
        path: Path | None,
        human: str | None,
        strength: str,
        start: console.PositionArguments,
        **options: Any,
    ) -> None:
        values = [options.pop(name) for name in ("depth", "nodes", "movetime")]
        has_limit = any(value is not None for value in values)
        if start.side and start.board is None and start.file is None:
            human, start = human or start.side, replace(start, side=None)
        if path:
            if settings or start != console.PositionArguments():
                raise MoveserverError("give --load without settings, a position or --moves")
            given = _load_game(path, game)
            engine = _open_engine(given.config.spec.name, given.config.settings, options)
        elif game:
            engine = _open_engine(game, parse_setting_arguments(settings), options)
            given = _create_game(engine, start)
        else:
            raise click.UsageError("Missing argument 'GAME', or the option --load.")
        human_sides = _parse_sides(given.start.game, human) if human else None
        limits = console.create_limits(*values) if has_limit else STRENGTH_LIMITS[strength]
        command(GameSession(engine, limits, human_sides, given, path))

    return run_with_session


def add_analysis_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the game and position options, passed as an `Engine` with a player to move."""

    @console.game_arguments
    @console.position_options
    @wraps(command)
    def run_with_engine(game: str, start: console.PositionArguments, **options: Any) -> None:
        engine = console.open_engine(game, options.pop("settings"))
        engine.position = start.create_unfinished_position(engine.config)
        play_chance_moves(engine)
        command(engine, **options)

    return run_with_engine


def select_heuristic(engine: Engine, name: str | None) -> None:
    """Load a heuristic, and check that no output would replace its file or the board's."""
    engine.set_heuristic(name)
    console.check_outputs(click.get_current_context().params["file"], engine.heuristic)


def require_pygame() -> None:
    """Call it before the first import of `moveserver.ui.window`."""
    console.require_extra("pygame", "gui")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def _open_engine(game: str, settings: dict[str, str], options: dict[str, Any]) -> Engine:
    engine = console.open_engine(game, settings, **options)
    if engine.game.has_chance and "seed" not in engine.config.settings:
        engine.game.seed = secrets.randbits(32)
        engine.new_game()
    return engine


def _load_game(path: Path, expected_name: str | None) -> SavedGame:
    plugins = click.get_current_context().ensure_object(Plugins)
    game = read_saved_game(path, plugins)
    if expected_name and plugins.get_game(expected_name) is not game.config.spec:
        raise MoveserverError(f"{path} is a game of {game.config.spec.name}, not {expected_name}")
    return game


def _create_game(engine: Engine, arguments: console.PositionArguments) -> SavedGame:
    start = replace(arguments, moves="").create_unfinished_position(engine.config)
    plies = create_plies(start, parse_move_list(start, arguments.moves.split()))
    if plies and plies[-1].child.is_over:
        raise MoveserverError("the game is over in this position")
    return SavedGame(engine.config, start, plies, arguments.fen)


def _parse_sides(game: AnyGame, name: str) -> set[int]:
    players = [FIRST] if game.scoring is Scoring.SOLO else [FIRST, SECOND]
    choices = {game.sides[side]: {side} for side in players}
    choices |= {("first", "second")[side]: {side} for side in players}
    choices |= {"both": set(players), "none": set()}
    return look_up_name("side", name, choices)
