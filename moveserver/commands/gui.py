"""`moveserver gui`."""

import click

from moveserver.ui.options import add_session_options, require_pygame
from moveserver.ui.session import GameSession


@click.command()
@add_session_options
def gui(session: GameSession) -> None:
    """Play any installed game in a window. Click to move, or use the arrow keys for directions.

    N starts a new game, U undoes a move, R redoes it, H shows a hint, and E toggles the
    evaluation. Ctrl-S saves the game, and Ctrl-O loads one.

    \b
    Example:
      moveserver gui clobber size=8x8 --human second
    """
    require_pygame()
    from moveserver.ui.window.app import play_in_window

    play_in_window(session)
