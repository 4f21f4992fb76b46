"""The read-only commands, which print the position or list the games."""

from itertools import chain

from moveserver.errors import create_unknown_name_error
from moveserver.game.base import FIRST, SECOND
from moveserver.game.diagram import Diagram
from moveserver.game.grid import AnyGridGame, GridGame
from moveserver.game.notation import format_board_fields, format_fen, has_custom_formatter
from moveserver.protocol.notation import format_move
from moveserver.protocol.session import Session

_RESULT_NAMES = {FIRST: "p1win", SECOND: "p2win", None: "draw"}


def handle_d(session: Session, _arguments: list[str]) -> None:
    game, state = session.engine.game, session.engine.position.state
    if isinstance(game, GridGame):
        fields, lines = format_board_fields(game, state), _format_diagram(game, state)
    else:
        fields, lines = ["".join(repr(state).split()), game.side_name(state)], []
    if has_custom_formatter(game):
        lines.append(f"fen {format_fen(game, state)}")
    session.send(*lines, " ".join(["board", *fields]))


def handle_legal(session: Session, _arguments: list[str]) -> None:
    moves = [format_move(session, move) for move in session.engine.position.legal_moves()]
    session.send(" ".join(["legal", *moves]))


def handle_eval(session: Session, _arguments: list[str]) -> None:
    session.validate_choices()
    session.send(f"eval {session.engine.evaluate()}")


def handle_games(session: Session, _arguments: list[str]) -> None:
    for game in session.plugins.games.values():
        settings = "".join(f" {key}={value}" for key, value in game.settings.items())
        session.send(f"game {game.name}{settings}{game.summary and ': '}{game.summary}")


def handle_query(session: Session, arguments: list[str]) -> None:
    position = session.engine.position
    match " ".join(arguments):
        case "p1turn":
            response = str(position.turn == FIRST).lower()
        case "gameover":
            response = str(position.is_over).lower()
        case "result":
            response = _RESULT_NAMES[position.winner] if position.is_over else "none"
        case "fen":
            response = format_fen(position.game, position.state)
        case other:
            raise create_unknown_name_error("query", other, ["p1turn", "gameover", "result", "fen"])
    session.send(f"response {response}")


def _format_diagram(game: AnyGridGame, state: object) -> list[str]:
    board, files = game.board(state), list(map(game.get_file_label, range(game.columns)))
    rank_width, width = len(str(game.rows)), max(map(len, chain(files, *board)))
    if not game.is_hexagonal:
        rank_width = width = max(rank_width, width)
    diagram = Diagram(game, files, width + 1, str.rjust, f"{{:>{rank_width}}}")
    return ["".join(span.text for span in line).rstrip() for line in diagram.create_lines(board)]
