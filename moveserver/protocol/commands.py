"""The table of built-in commands. This module is a plugin, whose hook is called last."""

from collections.abc import Callable
from typing import NamedTuple

from moveserver.plugins.hookspecs import hookimpl
from moveserver.protocol import go, options, queries, setup_commands
from moveserver.protocol.session import Session


class _Command(NamedTuple):
    handler: Callable[[Session, list[str]], None]
    summary: str
    syntax: str = ""


@hookimpl(trylast=True)
def moveserver_command(session: Session, name: str, arguments: list[str]) -> bool | None:
    if (command := BUILT_IN_COMMANDS.get(name)) is None:
        return None
    command.handler(session, arguments)
    return True


def handle_help(session: Session, _arguments: list[str]) -> None:
    for name, command in BUILT_IN_COMMANDS.items():
        session.send_help(f"{name} {command.syntax}", command.summary)


def handle_isready(session: Session, _arguments: list[str]) -> None:
    session.prepare_engine()
    session.send("readyok")


def handle_noop(_session: Session, _arguments: list[str]) -> None:
    """`debug` has no effect, and `CommandQueue` applies `stop` and `quit` when it reads them."""


BUILT_IN_COMMANDS = {
    "newgame": _Command(setup_commands.handle_newgame, "Start a game", "[GAME] [KEY=VALUE ...]"),
    "position": _Command(
        setup_commands.handle_position,
        "FROM is startpos, board ROWS [SIDE] or fen FEN",
        "FROM [moves ...]",
    ),
    "heuristic": _Command(
        setup_commands.handle_heuristic, "Select or list heuristics", "[NAME|PATH]"
    ),
    "algorithm": _Command(setup_commands.handle_algorithm, "Select or list algorithms", "[NAME]"),
    "go": _Command(
        go.handle_go,
        "Search: depth N, movetime MS, infinite, solve, perft N and more",
        "[LIMIT ...]",
    ),
    "stop": _Command(handle_noop, "Stop the running and the queued searches"),
    "isready": _Command(handle_isready, "Wait until the engine is ready"),
    "quit": _Command(handle_noop, "Exit"),
    "d": _Command(queries.handle_d, "Display the board"),
    "legal": _Command(queries.handle_legal, "List the legal moves"),
    "eval": _Command(queries.handle_eval, "Print the static evaluation for the side to move"),
    "games": _Command(queries.handle_games, "List the games and their settings"),
    "query": _Command(queries.handle_query, "Query the position", "p1turn|gameover|result|fen"),
    "uci": _Command(options.handle_uci, "List the options"),
    "ugi": _Command(options.handle_ugi, "List the options"),
    "ucinewgame": _Command(setup_commands.handle_ucinewgame, "Restart the game"),
    "uginewgame": _Command(setup_commands.handle_ucinewgame, "Restart the game"),
    "setoption": _Command(options.handle_setoption, "Set an option", "name NAME [value VALUE]"),
    "debug": _Command(handle_noop, "Accepted for UCI compatibility, and ignored", "on|off"),
    "help": _Command(handle_help, "List the commands"),
}
