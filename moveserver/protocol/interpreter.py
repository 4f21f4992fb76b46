"""Execute the queued requests in order, and convert each exception to one error line."""

import re
from contextlib import suppress

from moveserver.game.grid import GridGame
from moveserver.protocol.bare_board import BareBoard, starts_board
from moveserver.protocol.command_queue import Request
from moveserver.protocol.commands import BUILT_IN_COMMANDS
from moveserver.protocol.go import BESTMOVE_NONE
from moveserver.protocol.session import Session, UnknownCommandError

_TOKEN_PATTERN = re.compile(r'"([^"]+)"|(\S+)')


class Interpreter:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._board: BareBoard | None = None

    def execute_requests(self) -> None:
        for request in self._session.queue:
            self._execute_request(request)
        if self._board:
            self._execute_request(Request("go", is_search=True))

    def _execute_request(self, request: Request) -> None:
        tokens = _split_tokens(request.text)
        if not (tokens and tokens[0] in BUILT_IN_COMMANDS) and self._try_add_line(request):
            return
        board, self._board = self._board, None
        if board:
            self._set_position(board)
        try:
            request.validate_length()
            self._session.run(*tokens)
        except (Exception, SystemExit) as error:
            self._session.reject_choice(*tokens)
            self._session.report_exception(error)
            if board and isinstance(error, UnknownCommandError):
                self._session.reject_choice("position")  # it may have been a malformed last row
            self._session.queue.end_search()
            if request.is_search and "perft" not in tokens:
                self._session.send(BESTMOVE_NONE)

    def _try_add_line(self, request: Request) -> bool:
        """Return whether the request is a comment, a blank line, or a line of a bare board."""
        text = request.text.strip()
        if self._board is None and not text and not request.is_truncated:
            return True
        if self._board:
            is_added = self._board.accepts_line(text)
        else:
            is_added = False
            with suppress(Exception, SystemExit):  # commands still work if the engine cannot start
                game = self._session.engine.game
                if isinstance(game, GridGame) and starts_board(game, text, self._session.queue):
                    self._board, is_added = BareBoard(game), True
        if self._board and is_added:
            self._board.add_line(request)
        return is_added or text.startswith("#")

    def _set_position(self, board: BareBoard) -> None:
        try:
            self._session.run("position", *board.parse_arguments(self._session.engine.config))
        except (Exception, SystemExit) as error:
            self._session.reject_choice("position")
            self._session.report_exception(error)


def _split_tokens(line: str) -> list[str]:
    """An argument in double quotes is one token, so that a path keeps its spaces."""
    parts = line.split(maxsplit=1)
    if len(parts) < 2 or '"' not in line:
        return line.split()
    return [parts[0], *[quoted or bare for quoted, bare in _TOKEN_PATTERN.findall(parts[1])]]
