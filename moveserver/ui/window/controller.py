"""The window's state and actions, independent of pygame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from moveserver.errors import MoveserverError
from moveserver.game.base import Scoring
from moveserver.game.grid import Square
from moveserver.game.position import Position
from moveserver.search.limits import Limits
from moveserver.search.result import Result
from moveserver.ui.names import get_side_display_names
from moveserver.ui.session import GameSession
from moveserver.ui.window.background_search import BackgroundSearch
from moveserver.ui.window.move_selector import MoveSelector, sample_button_moves

# The analysis on a human's turn is time-limited to save power.
_ANALYSIS_LIMITS = Limits(movetime=3)
# An engine move is delayed, so that the user can see each position.
_MIN_MOVE_SECONDS = 0.35
_MIN_SOLO_MOVE_SECONDS = 0.08


type FileOperation = Literal["Save", "Load"]


@dataclass
class PathDialog:
    operation: FileOperation
    text: str
    error: str = ""


class Controller:
    def __init__(self, session: GameSession, on_search_update: Callable[[], object]) -> None:
        self.session = session
        self.side_names = get_side_display_names(session.engine.config.spec, session.position.game)
        self.known_button_moves = sample_button_moves(session.start_position)
        self.dialog: PathDialog | None = None
        self.is_evaluation_visible = True
        self.evaluation: tuple[Position, Result] | None = None
        """The latest result and its position, which is briefly stale after a move."""
        self.search = BackgroundSearch(session.engine, on_search_update)
        self._begin_turn()

    def _begin_turn(self) -> None:
        position = self.session.position
        self.selector, self.is_hint_requested, self.page_index = MoveSelector(position), False, 0
        self.is_saved = False
        if position.is_over:
            self.evaluation = None
        elif self.session.is_human_turn:
            self.search.start(_ANALYSIS_LIMITS)
        else:
            is_solo = position.game.scoring is Scoring.SOLO
            min_seconds = _MIN_SOLO_MOVE_SECONDS if is_solo else _MIN_MOVE_SECONDS
            self.search.start(self.session.limits, min_seconds)

    @contextmanager
    def _restart_search(self) -> Iterator[None]:
        self.search.cancel()
        try:
            yield
        finally:
            self._begin_turn()

    def poll_search(self) -> None:
        """Update `evaluation`, and play the engine's move if its search has finished."""
        final_result = self.search.pop_result()
        if latest_result := self.search.latest_result:
            self.evaluation = self.session.position, latest_result
        if final_result and not self.session.is_human_turn:
            with self._restart_search():
                self.session.play_move(final_result.lines[0].moves[0])

    @property
    def hint_move(self) -> str | None:
        result = self.search.latest_result
        return result.move if result and self.is_hint_requested else None

    @property
    def is_best_line_visible(self) -> bool:
        return self.is_hint_requested or not self.session.is_human_turn

    def click_square(self, square: Square | None) -> None:
        if self.session.is_human_turn and (move := self.selector.select_square(square)):
            self.play_move(move)

    def play_move(self, move: str) -> None:
        if self.session.is_human_turn and move in self.selector.paths:
            with self._restart_search():
                self.session.play_move(move)

    def restart_game(self) -> None:
        with self._restart_search():
            self.session.restart_game()

    def undo_turn(self) -> None:
        if self.session.can_undo():
            with self._restart_search():
                self.session.undo_turn()

    def redo_turn(self) -> None:
        if self.session.can_redo():
            with self._restart_search():
                self.session.redo_turn()

    def open_dialog(self, operation: FileOperation, text: str = "") -> None:
        default_path = self.session.path or f"{self.session.engine.config.spec.name}.json"
        self.dialog = PathDialog(operation, text or str(default_path))

    def close_dialog(self) -> None:
        self.dialog = None

    def submit_dialog(self) -> None:
        """Save or load the game. After an error the dialog stays open, and shows it."""
        if not (dialog := self.dialog):
            return
        try:
            if dialog.operation == "Save":
                self.session.save_game(dialog.text)
                self.is_saved = True
            else:
                with self._restart_search():
                    self.session.load_game(dialog.text)
                    self.known_button_moves = sample_button_moves(self.session.start_position)
                    self.evaluation = None
        except MoveserverError as error:
            dialog.error = str(error)
        else:
            self.close_dialog()

    def request_hint(self) -> None:
        self.is_hint_requested = self.session.is_human_turn

    def show_next_page(self) -> None:
        self.page_index += 1

    def toggle_evaluation(self) -> None:
        self.is_evaluation_visible = not self.is_evaluation_visible

    def set_human(self, side: int, is_human: bool) -> None:
        with self._restart_search():
            (self.session.human_sides.add if is_human else self.session.human_sides.discard)(side)

    def set_limits(self, limits: Limits) -> None:
        with self._restart_search():
            self.session.limits = limits
