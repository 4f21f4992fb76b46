"""`moveserver clobber`: play a board to the end, with a separate engine for each side."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from moveserver import GridGame, Limits, MoveserverError, Plugins, Position
from moveserver.console import (
    BoardFile,
    format_board,
    is_stdin_piped,
    open_engine,
    show_progress_bar,
)

if TYPE_CHECKING:
    from moveserver import Engine

_COLORS = ("black", "white")
_RANDOM_ALGORITHM = "random"
_SEARCH_OPTIONS: dict[str, tuple[Any, Any, str]] = {
    "depth": (click.IntRange(1), 4, "Plies to search."),
    "heuristic": (str, None, "As `moveserver plugins` lists them."),
    "algorithm": (str, "auto", "auto, alphabeta, minimax, a plugin's, or random."),
}


@dataclass
class _Player:
    engine: Engine
    limits: Limits
    generator: random.Random | None
    """If set, it chooses the moves, and there is no search."""
    nodes: int = 0
    seconds: float = 0.0

    def choose_move(self, position: Position) -> tuple[str, str]:
        """Return the move, and the same with its score as it is printed."""
        if self.generator:
            move = self.generator.choice(position.legal_moves())
            return move, f"{move}, random"
        self.engine.position = position
        result = self.engine.search(self.limits)
        self.nodes += result.nodes
        self.seconds += result.seconds
        line = result.lines[0]
        return line.moves[0], f"{line.moves[0]}, score: {line.score_text}"


def _add_search_options[F: Callable[..., Any]](command: F) -> F:
    for color in reversed(_COLORS):
        for name, (value_type, _, _) in reversed(_SEARCH_OPTIONS.items()):
            summary = f"--{name} for {color[0].upper()} alone."
            command = click.option(f"--{color}-{name}", type=value_type, help=summary)(command)
    for name, (value_type, default, summary) in reversed(_SEARCH_OPTIONS.items()):
        command = click.option(f"--{name}", type=value_type, default=default, help=summary)(command)
    return command


@click.command()
@click.argument("file", required=False)
@click.option("--size", metavar="COLUMNSxROWS", help="Play the start board of this size.")
@click.option("--side", metavar="B|W", help="The side that moves first.  [default: B, or a FEN's]")
@_add_search_options
@click.option("--seed", type=int, default=0, help="The seed of the algorithm random.")
@click.option("--one-move", is_flag=True, help="Print only the best move, its score and its board.")
@click.option("--show", is_flag=True, help="Print every move.")
def clobber(
    file: str | None,
    size: str | None,
    side: str | None,
    seed: int,
    one_move: bool,
    show: bool,
    **search: Any,
) -> None:
    """Play Clobber to the end, from the board in FILE or on stdin.

    A board is lines of B, W and _. Without one, the game starts on the full 5x6 board.

    \b
    Examples:
      printf 'B W W _\\n_ _ _ _\\n' | moveserver clobber --depth 4 --algorithm alphabeta
      moveserver clobber --size 6x6 --black-heuristic adaptive --white-depth 2 --show
      moveserver clobber --size 5x6 --side W --white-algorithm random --seed 7
    """
    if file and size:
        raise MoveserverError("give a board or --size, not both")
    board = BoardFile(file) if file or (not size and is_stdin_piped()) else None
    generator = random.Random(seed)
    black, white = players = [_create_player(color, size, search, generator) for color in _COLORS]
    config = black.engine.config
    game = config.game
    assert isinstance(game, GridGame)
    if board:
        position = board.parse_position(config, side)
    else:
        position = config.create_position(game.board(game.start()), side)
    if position.is_over:
        message = f"the game is over: {game.sides[position.turn]} has no move"
        raise board.create_error(message) if board else MoveserverError(message)

    ply_count = 0
    with show_progress_bar("Playing", None) as update_progress:
        while not position.is_over and not (one_move and ply_count):
            mover = position.game.side_name(position.state)
            update_progress(ply_count, f"move {ply_count + 1}")
            move, description = players[position.turn].choose_move(position)
            position = position.after(move)
            ply_count += 1
            if one_move:
                print(f"Move: {description}")
            elif show:
                print(f"{ply_count}. {mover} {description}")
                print(format_board(position), end="\n\n", flush=True)
    print(format_board(position))
    if not one_move:
        print(f"Rounds: {ply_count}, winner: {position.game.sides[1 - position.turn]}")
    nodes = f"{black.nodes + white.nodes} (B {black.nodes}, W {white.nodes})"
    time = f"{black.seconds + white.seconds:.3f} s (B {black.seconds:.3f}, W {white.seconds:.3f})"
    click.echo(f"Nodes: {nodes}, time: {time}", err=True)


def _create_player(
    color: str, size: str | None, search: dict[str, Any], generator: random.Random
) -> _Player:
    options = {name: search[f"{color}_{name}"] or search[name] for name in _SEARCH_OPTIONS}
    limits = Limits(depth=options.pop("depth"))
    algorithms = click.get_current_context().ensure_object(Plugins).algorithms
    is_random = options["algorithm"] == _RANDOM_ALGORITHM and _RANDOM_ALGORITHM not in algorithms
    if is_random:
        del options["algorithm"]
    engine = open_engine("clobber", {"size": size} if size else {}, **options)
    return _Player(engine, limits, generator if is_random else None)
