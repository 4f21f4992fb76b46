"""A program as a player: it runs once for each move, with a board on stdin."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import batched, chain
from pathlib import Path
from typing import Any

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import FIRST, SECOND
from moveserver.game.grid import AnyGridGame, GridGame, Rows, get_side_marks
from moveserver.game.notation import format_assignment_board, parse_board_text
from moveserver.game.position import GameConfig, Position
from moveserver.game.shapes import Transform
from moveserver.referee.bots import Clocks, ForfeitError, Reply
from moveserver.referee.engine_process import MOVE_AT_EXIT, EngineProcess
from moveserver.referee.isolated_bot import IsolatedBot
from moveserver.referee.players import Player
from moveserver.referee.results import SearchStats
from moveserver.referee.terms import Terms

_SIDE_VARIABLE = "MOVESERVER_SIDE"
_STATE_CACHE_BYTES = 1 << 22
_NUMBER = re.compile("[0-9]+")
_COORDINATES = re.compile(r"[\s(\[]*[0-9]{1,3}([\s,()\[\]]+[0-9]{1,3})+[\s)\]]*")


class ScriptBot(IsolatedBot):
    def __init__(
        self, player: Player, terms: Terms, config: GameConfig, source_digests: Mapping[Path, str]
    ) -> None:
        if not isinstance(config.game, GridGame):
            raise MoveserverError(f"script= needs a board, which {terms.game} does not have")
        super().__init__(source_digests, terms.memory_mb)
        self._player, self._terms, self._game = player, terms, config.game
        self._transform = _find_side_swap(config.game)

    def _start_game(self, seed: str, fen: str | None) -> None:
        self._require_unchanged_sources()

    def choose_move(self, position: Position, history: list[str], clocks: Clocks) -> Reply:
        is_second = position.turn == SECOND
        view = _MoverView(self._game, position.state, self._transform if is_second else None)
        environment = {_SIDE_VARIABLE: "second" if is_second else "first"}
        self._process = process = EngineProcess(self._player.script, self._group, environment)
        board = format_assignment_board(self._game, view.get_rows(position.state)).splitlines()
        timeout = self._terms.get_move_timeout(self._player, clocks[position.turn])
        lines, seconds = process.send_request(board, MOVE_AT_EXIT, timeout)
        self._close_process()
        return self._game.move_name(view.parse_reply(lines)), SearchStats(1, seconds)

    def _diagnose_failure(self, forfeit: ForfeitError) -> ForfeitError:
        """The last line of a failed program's stderr is usually its cause."""
        if self._process:
            self._process.request_traceback()
        self.close()
        stderr = self._group.stderr.decode(errors="replace").strip()
        if forfeit.termination != "crash" or not stderr:
            return forfeit
        locations = self._list_stderr_locations(stderr.rpartition("most recent call last")[2])
        cause = stderr.splitlines()[-1]
        if locations:
            return ForfeitError("error", f"{locations[-1]}: {cause}")
        return ForfeitError("crash", f"{forfeit}: {cause}")


class _MoverView:
    """A state with the mover as the first side."""

    def __init__(self, game: AnyGridGame, state: Any, transform: Transform | None) -> None:
        """`transform` accompanies the swap of the colors. With None, nothing is swapped."""
        self._game, self._state, self._transform = game, state, transform

    def get_rows(self, state: Any) -> Rows:
        game, board = self._game, self._game.board(state)
        if self._transform is None:
            return tuple(map(tuple, board))
        first, second = get_side_marks(game, FIRST), get_side_marks(game, SECOND)
        swapped = dict(zip(first + second, second + first, strict=True))
        cells = self._transform.permute_cells(game.rows, game.columns)
        images = sorted(zip(cells, chain.from_iterable(board), strict=True))
        marks = [swapped.get(mark, mark) for _, mark in images]
        return tuple(batched(marks, game.columns, strict=True))

    def parse_reply(self, lines: list[str]) -> Any:
        """Return the move that the output ends with, or that leads to the board that it shows."""
        game, lines = self._game, [line for line in lines if line]
        if not lines:
            raise ForfeitError("illegal move", "printed nothing")
        is_reflected = self._transform not in (None, Transform())
        image = game.from_board(self.get_rows(self._state), FIRST) if is_reflected else self._state
        moves = _parse_move_name(game, image, lines[-1])
        if not moves:
            moves = _parse_coordinates(game, image, lines[-1])
            may_be_row = len(_NUMBER.findall(lines[-1])) == game.columns
            if (may_be_row or not moves) and (rows := _parse_board(game, lines)):
                return self._find_move_by_board(rows)
        for move in moves:
            child_rows = tuple(map(tuple, game.board(game.play(image, move))))
            return self._find_move_by_board(child_rows) if is_reflected else move
        cause = f"printed {quote(lines[-1])}, which is no legal move or board"
        raise ForfeitError("illegal move", cause)

    def _find_move_by_board(self, rows: Rows) -> Any:
        game, state = self._game, self._state
        children = {game.play(state, move): move for move in game.moves(state)}
        moves = [move for child, move in children.items() if self.get_rows(child) == rows]
        if len(moves) != 1:
            board = quote("/".join(map("".join, rows)))
            cause = "several moves lead; print the move" if moves else "no legal move leads"
            raise ForfeitError("illegal move", f"printed the board {board}, to which {cause}")
        return moves[0]


def _parse_move_name(game: AnyGridGame, state: Any, line: str) -> list[Any]:
    """Return the move that `line` names, if any. Its squares may be apart."""
    try:
        return [game.parse_move(state, "-".join(line.removeprefix("bestmove ").split()))]
    except MoveserverError:
        return []


def _parse_coordinates(game: AnyGridGame, state: Any, line: str) -> list[Any]:
    """Return the moves whose squares `line` gives, each as a row and a column from 0."""
    if not _COORDINATES.fullmatch(line):
        return []
    numbers = [int(number) for number in _NUMBER.findall(line)]
    return [m for m in game.moves(state) if list(chain(*game.move_squares(state, m))) == numbers]


def _parse_board(game: AnyGridGame, lines: list[str]) -> Rows | None:
    """Return the board that is the whole output, or its end."""
    for board_lines in (lines, lines[-game.rows :]):
        with suppress(MoveserverError):
            rows = parse_board_text(game, "\n".join(board_lines))
            if (len(rows), len(rows[0])) == (game.rows, game.columns):
                return rows
    return None


def _find_side_swap(game: AnyGridGame) -> Transform:
    from moveserver.evaluation.symmetry import find_side_swap
    from moveserver.game.binding.factory import create_binding

    return find_side_swap(create_binding(game, _STATE_CACHE_BYTES))
