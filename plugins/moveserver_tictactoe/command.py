"""`moveserver tictactoe`: make one move on a board of integers, or play a game."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from moveserver import GridGame, Limits, MoveserverError, Position
from moveserver.console import (
    BoardFile,
    OutputFile,
    add_depth_options,
    check_outputs,
    format_assignment_board,
    format_board,
    open_engine,
    print_progress,
    replace_file,
)

if TYPE_CHECKING:
    from moveserver import Engine

_SIZE = 3
_MOVE_NAMES = [column + row for row in "321" for column in "abc"]  # in reading order
_SOLVE_LIMITS = Limits(solve=True, ties=True)


@click.command()
@click.argument("source", metavar="[INPUT", required=False)
@click.argument("output", metavar="OUTPUT]", required=False, type=OutputFile())
@click.option("--play", is_flag=True, help="Continue the game against the program.")
@add_depth_options
def tictactoe(
    source: str | None, output: Path | None, play: bool, heuristic: str | None, limits: Limits
) -> None:
    """Make the best move on the board in INPUT, and save the new board in OUTPUT.

    A board is nine integers: 1 for X, -1 for O and 0 for empty. The side with fewer marks moves,
    or X. With no files, you play the program from the empty board.

    \b
    Examples:
      moveserver tictactoe in.board out.board
      moveserver tictactoe in.board out.board --play
    """
    file = BoardFile(source) if source else None
    engine = open_engine("tictactoe", heuristic=heuristic)
    check_outputs(engine.heuristic)  # OUTPUT may be INPUT, to update a board in place
    if file:
        _load_board(engine, file)
    if play or not file:
        _play_against_user(engine, limits)
    else:
        _play_move(engine, choose_move(engine, limits))
    if engine.position.is_over:
        winner = engine.position.winner
        print_progress("Draw." if winner is None else f"{engine.game.sides[winner]} wins.")
    if output:
        replace_file(output, _format_integers(engine.position).encode())


def choose_move(engine: Engine, limits: Limits = _SOLVE_LIMITS) -> str:
    """Return the first immediate win in reading order, or else the first optimal move."""
    position = engine.position
    for move in position.legal_moves():
        if position.after(move).winner is not None:
            return move
    return engine.search(limits).lines[0].moves[0]


def _load_board(engine: Engine, file: BoardFile) -> None:
    engine.position = file.parse_position(engine.config, is_size_fixed=True)
    if engine.position.is_over:
        raise file.create_error("the game is over, so there is no move to make")


def _play_against_user(engine: Engine, limits: Limits) -> None:
    print(format_board(engine.position))
    prompt = f"{engine.game.side_name(engine.position.state)} is to move. Do you start? [y/n]"
    while (response := _read_input(prompt).lower()) not in ("y", "yes", "n", "no"):
        print("Answer y or n.")
    is_users_turn = response.startswith("y")
    while not engine.position.is_over:
        _play_move(engine, _read_move(engine) if is_users_turn else choose_move(engine, limits))
        is_users_turn = not is_users_turn


def _read_move(engine: Engine) -> str:
    while True:
        text = _read_input("Your row and column, from 0:")
        match = re.fullmatch(r"\(?([0-2])[\s,]*([0-2])\)?", text)
        move = _MOVE_NAMES[_SIZE * int(match[1]) + int(match[2])] if match else ""
        if move in engine.position.legal_moves():
            return move
        print("That square is taken." if match else "Give two numbers from 0 to 2, such as: 1 2")


def _read_input(prompt: str) -> str:
    try:
        return input(f"{prompt} ").strip()
    except EOFError:
        raise MoveserverError("the input ended before the game did") from None


def _play_move(engine: Engine, move: str) -> None:
    row, column = divmod(_MOVE_NAMES.index(move), _SIZE)
    side = engine.game.side_name(engine.position.state)
    print_progress(f"{side} plays row {row}, column {column}:")
    engine.play(move)
    print_progress(format_board(engine.position))


def _format_integers(position: Position) -> str:
    assert isinstance(position.game, GridGame)
    return format_assignment_board(position.game, position.game.board(position.state))
