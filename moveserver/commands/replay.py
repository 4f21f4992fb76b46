"""`moveserver replay`."""

import sys
from pathlib import Path

import click

from moveserver.plugins import Plugins
from moveserver.ui.options import require_pygame
from moveserver.ui.replay import ReplayCursor, read_games
from moveserver.ui.replay_terminal import print_game_list, print_whole_game, replay_in_terminal


@click.command()
@click.argument("record", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--game", "game_number", type=int, default=1, help="The number of the game to show.")
@click.option("--list", "is_listing", is_flag=True, help="List the games, with their numbers.")
@click.option("--gui", "has_window", is_flag=True, help="Show the game in a window.")
@click.pass_obj
def replay(
    plugins: Plugins, record: Path, game_number: int, is_listing: bool, has_window: bool
) -> None:
    """Step through a game of a match record, or a saved game.

    If stdin or stdout is not a terminal, it prints every position of the game.

    \b
    Example:
      moveserver replay match.jsonl --game 3 --gui
    """
    config, games = read_games(record, plugins)
    if is_listing:
        print_game_list(games)
        return
    cursor = ReplayCursor(config, games, game_number)
    if has_window:
        require_pygame()
        from moveserver.ui.window.replay_app import replay_in_window

        replay_in_window(cursor)
    elif sys.stdin.isatty() and sys.stdout.isatty():
        replay_in_terminal(cursor)
    else:
        print_whole_game(cursor)
