"""The options that specify a subcommand's start position."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

import click

from moveserver.console.board_file import BoardFile
from moveserver.errors import MoveserverError
from moveserver.game.position import GameConfig, Position


@dataclass(frozen=True)
class PositionArguments:
    board: str | None = None
    file: str | None = None
    side: str | None = None
    moves: str = ""
    fen: str | None = None

    def create_position(self, config: GameConfig) -> Position:
        if self.board is not None and self.file is not None:
            raise MoveserverError("give --board or --file, not both")
        if self.fen is not None and (self.board is not None or self.file is not None):
            raise MoveserverError("give --fen without --board or --file")
        if self.file is not None:
            position = BoardFile(self.file).parse_position(config, self.side)
        elif self.side and self.board is None:
            raise MoveserverError("--side sets the side to move on a board; add --board or --file")
        else:
            position = config.create_position(self.board, self.side, fen=self.fen)
        return position.after_move_list(self.moves)

    def create_unfinished_position(self, config: GameConfig) -> Position:
        if (position := self.create_position(config)).is_over:
            raise MoveserverError("the game is over in this position")
        return position


def position_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --board, --file, --fen, --side and --moves, passed as the `PositionArguments` `start`."""

    @click.option("--board", metavar="ROWS", help="Start from this board: rows joined by /.")
    @click.option("--file", metavar="PATH", help="Start from the board in a file, or - for stdin.")
    @click.option("--fen", metavar="TEXT", help="Start from a FEN, or the game's position text.")
    @click.option("--side", metavar="SIDE", help="The side to move on that board.")
    @click.option("--moves", default="", metavar='"MOVE..."', help="Play these moves first.")
    @wraps(command)
    def run_with_start(*arguments: Any, **options: Any) -> Any:
        values = {field.name: options.pop(field.name) for field in fields(PositionArguments)}
        return command(*arguments, start=PositionArguments(**values), **options)

    return run_with_start
