"""`moveserver play`."""

import click

from moveserver.ui.options import add_session_options
from moveserver.ui.session import GameSession
from moveserver.ui.terminal import play_in_terminal


@click.command()
@add_session_options
def play(session: GameSession) -> None:
    """Play any installed game in the terminal. Type a move, or help for the commands.

    \b
    Example:
      moveserver play clobber size=6x6 --human second --strength medium
      moveserver play --load game.json
    """
    play_in_terminal(session)
