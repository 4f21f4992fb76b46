"""The state of an interactive game: the human sides, the search limits and the move history."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import CHANCE, FIRST, SECOND
from moveserver.game.position import Position
from moveserver.search.limits import Limits
from moveserver.ui.history import Ply, create_plies, list_player_moves
from moveserver.ui.saved_game import SavedGame, read_saved_game, write_saved_game

if TYPE_CHECKING:
    from moveserver.engine import Engine

STRENGTH_LIMITS = {
    "easy": Limits(depth=1),
    "medium": Limits(depth=3, movetime=1),
    "hard": Limits(movetime=1),
    "best": Limits(movetime=5),
}


class _UndoneTurn(NamedTuple):
    plies: list[Ply]
    human_sides: set[int] | None
    """The human sides before the undo, if it changed them."""


class GameSession:
    """Chance moves are played at once, so a player is to move."""

    def __init__(
        self,
        engine: Engine,
        limits: Limits,
        human_sides: set[int] | None,
        game: SavedGame | None = None,
        path: Path | None = None,
    ) -> None:
        """Continue `game`, which may be from the file `path`, or start at `engine.position`."""
        self.engine, self.limits = engine, limits
        self.path = path
        """The file that was last saved or loaded."""
        self._begin_game(game or SavedGame(engine.config, engine.position, []), path is not None)
        mover = SECOND if self.position.turn == SECOND else FIRST
        self.human_sides = {mover} if human_sides is None else human_sides

    @property
    def position(self) -> Position:
        return self.engine.position

    @property
    def start_position(self) -> Position:
        return self._game.start

    @property
    def is_human_turn(self) -> bool:
        return not self.position.is_over and self.position.turn in self.human_sides

    @property
    def player_moves(self) -> list[str]:
        return list_player_moves(self.plies)

    def restart_game(self) -> None:
        self._reset_plies(self._restart_plies)

    def play_move(self, name: str) -> None:
        self._append_plies(create_plies(self.position, [name]))
        self._redo_stack.clear()

    def can_undo(self) -> bool:
        return self._find_undo_index() is not None

    def undo_turn(self) -> None:
        """Return to the last human turn. Without one, the human takes over the last mover."""
        if (index := self._find_undo_index()) is None:
            raise MoveserverError("there is no move to undo")
        self.engine.position = self.plies[index].parent
        replaced_sides = None
        if not self.is_human_turn:
            replaced_sides, self.human_sides = self.human_sides, {self.position.turn}
        self._redo_stack.append(_UndoneTurn(self.plies[index:], replaced_sides))
        del self.plies[index:]

    def can_redo(self) -> bool:
        return bool(self._redo_stack)

    def redo_turn(self) -> None:
        """Reverse the last undo, with the same replies and chance moves."""
        if not self._redo_stack:
            raise MoveserverError("there is no move to redo")
        plies, human_sides = self._redo_stack.pop()
        self._append_plies(plies)
        if human_sides is not None:
            self.human_sides = human_sides

    def save_game(self, path_text: str) -> None:
        path = self._parse_path(path_text)
        with _convert_file_errors(path):
            write_saved_game(path, self._game._replace(plies=self.plies))
        self.path = path

    def load_game(self, path_text: str) -> None:
        """Continue a saved game, whose settings may differ. An error changes nothing."""
        path, engine = self._parse_path(path_text), self.engine
        with _convert_file_errors(path):
            game = read_saved_game(path, engine.plugins)
        if (name := game.config.spec.name) != engine.config.spec.name:
            cause = f"{path} is a game of {name}, not {engine.config.spec.name}"
            raise MoveserverError(f"{cause}; restart with --load to open it")
        previous_position, engine.position = engine.position, game.start
        try:
            engine.prepare()  # the selected heuristic may not fit the board
        except MoveserverError:
            engine.position = previous_position
            raise
        engine.config, self.path = game.config, path
        self._begin_game(game, is_loaded=True)

    def _parse_path(self, text: str) -> Path:
        """No shell has processed `text`. If it is empty, it stands for `self.path`."""
        if not (text := text.strip().strip("\"'")):
            if self.path is None:
                raise MoveserverError("give the path of a file, such as game.json")
            return self.path
        if "\0" in text:
            raise MoveserverError(f"the path {quote(text)} contains a null character")
        try:
            return Path(text).expanduser()
        except RuntimeError:
            raise MoveserverError(f"cannot expand ~ in the path {quote(text)}") from None

    def _begin_game(self, game: SavedGame, is_loaded: bool) -> None:
        """A restart keeps the moves of `--moves`, but not those of a loaded game."""
        self._game, self._restart_plies = game, [] if is_loaded else game.plies
        self._reset_plies(game.plies)

    def _reset_plies(self, given_plies: list[Ply]) -> None:
        self.plies: list[Ply] = []
        self._redo_stack: list[_UndoneTurn] = []
        self._given_plies = given_plies
        self._append_plies(given_plies)

    def _append_plies(self, plies: list[Ply]) -> None:
        self.plies += plies
        self.engine.position = self.plies[-1].child if self.plies else self.start_position
        self.plies += play_chance_moves(self.engine)

    def _find_undo_index(self) -> int | None:
        """The engine's own first move is not undone, unless no side is human."""
        fallback_index = None
        for index in reversed(range(len(self.plies))):
            ply = self.plies[index]
            if ply.parent.turn in (self.human_sides or (FIRST, SECOND)):
                return index
            is_given = index < len(self._given_plies) and ply is self._given_plies[index]
            if fallback_index is None and is_given and ply.parent.turn != CHANCE:
                fallback_index = index
        return fallback_index


@contextmanager
def _convert_file_errors(path: Path) -> Iterator[None]:
    """A `MoveserverError` is shown to the user, and does not end the game."""
    try:
        yield
    except OSError as error:
        raise MoveserverError(f"{path}: {error.strerror}") from None


def play_chance_moves(engine: Engine) -> list[Ply]:
    """Sample and play chance moves until a player is to move."""
    plies = []
    while engine.position.turn == CHANCE and not engine.position.is_over:
        plies += create_plies(engine.position, [engine.draw()])
        engine.position = plies[-1].child
    return plies
