"""`moveserver replay` in the terminal."""

from collections.abc import Sequence

from moveserver.errors import MoveserverError, quote, whole_number
from moveserver.referee.replay import GameReplay
from moveserver.ui.line_editor import capture_keys, read_line
from moveserver.ui.printing import print_line, print_position
from moveserver.ui.replay import ReplayCursor

_HELP_TEXT = (
    "Enter or → is the next move, and ← the previous. "
    "Or type a move's number, next, back, start, end, list, game NUMBER, help, quit."
)
_ARROW_COMMANDS = {"right": "next", "left": "back", "up": "start", "down": "end"}


def print_game_list(games: Sequence[GameReplay]) -> None:
    for number, game in enumerate(games, 1):
        label = str(number).rjust(len(str(len(games))))
        print_line(f"{label}  {' vs '.join(game.names)}: {game.outcome}")


def print_whole_game(cursor: ReplayCursor) -> None:
    _print_title(cursor)
    for number in range(cursor.move_count + 1):
        cursor.seek_move(number)
        _print_move(cursor)


def replay_in_terminal(cursor: ReplayCursor) -> None:
    with capture_keys():
        print_line(_HELP_TEXT, "dim")
        _print_title(cursor)
        _print_move(cursor)
        while True:
            try:
                line = read_line(f"{cursor.move_number}/{cursor.move_count}> ", _ARROW_COMMANDS)
                if line.strip().lower() in ("q", "quit", "exit"):
                    return
                _run_command(cursor, line)
            except MoveserverError as error:
                print_line(str(error), "red")
            except EOFError:
                print()
                return


def _run_command(cursor: ReplayCursor, line: str) -> None:
    match line.lower().split():
        case ["help" | "?"]:
            print_line(_HELP_TEXT)
            return
        case ["list"]:
            print_game_list(cursor.games)
            return
        case ["game", *number]:
            cursor.select_game(" ".join(number))
            _print_title(cursor)
        case [] | ["next"]:
            cursor.seek_move(cursor.move_number + 1)
        case ["back"]:
            cursor.seek_move(cursor.move_number - 1)
        case ["start"]:
            cursor.seek_move(0)
        case ["end"]:
            cursor.seek_move(cursor.move_count)
        case [text] if text.isdecimal():
            cursor.seek_move(whole_number("the move number", text, 0, cursor.move_count))
        case _:
            raise MoveserverError(f"unknown command {quote(line)}; type help")
    _print_move(cursor)


def _print_title(cursor: ReplayCursor) -> None:
    players = " vs ".join(cursor.game.names)
    print_line(f"Game {cursor.game_number} of {cursor.game_count}: {players}", "bold")


def _print_move(cursor: ReplayCursor) -> None:
    if ply := cursor.last_player_ply:
        name, side = cursor.game.names[ply.parent.turn], ply.parent.game.sides[ply.parent.turn]
        player = name if name.lower() == side.lower() else f"{name} ({side})"
        print_line(f"{cursor.move_number}. {player} plays {ply.move}", "bold")
    print_position(cursor.position, cursor.plies)
    if cursor.move_number == cursor.move_count:
        print_line(f"Result: {cursor.game.outcome}", "bold")
