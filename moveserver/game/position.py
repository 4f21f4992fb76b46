"""A position, and the configured game that creates positions from text."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import CHANCE, FIRST, SECOND, AnyGame, GameSpec, Scoring, get_side_sign
from moveserver.game.errors import attribute_errors, get_error_sources
from moveserver.game.grid import MAX_COLUMNS, AnyGridGame, GridGame, check_size
from moveserver.game.mutation import get_mutation_detector
from moveserver.game.notation.board import (
    check_blank_edges,
    parse_board,
    parse_one_line_board,
    parse_plain_board,
    reshape_rows,
)
from moveserver.game.notation.fen import (
    Setup,
    format_fen,
    has_custom_parser,
    has_fen,
    parse_custom_position,
    parse_fen_setup,
)
from moveserver.game.notation.lines import scan_lines
from moveserver.game.notation.moves import parse_move_list
from moveserver.game.notation.names import parse_side
from moveserver.game.notation.source import (
    TextLine,
    attach_line_number,
    check_position_length,
    read_position_text,
)
from moveserver.game.validation import get_validated_result, require_hashable, validate_integer

_POSITION_FORMS = "startpos, board ROWS [SIDE] or fen FEN, then moves ..."

type Adjudication = Literal["repetition", "lack of progress"]


@dataclass(frozen=True, slots=True)
class Position:
    game: AnyGame
    state: Any
    point_difference: int = 0
    """The first player's points so far, less the second's."""
    history: tuple[Any, ...] = ()
    """The earlier states since the last progress move, if the game `has_history_rules`."""
    adjudication: Adjudication | None = None
    """The rule by which the history has ended the game, in a state that is not terminal."""

    def after(self, *names: str) -> Self:
        """Return the position after these moves. An illegal one is an error."""
        game, state, difference = self.game, self.state, self.point_difference
        history, adjudication = list(self.history), self.adjudication
        detector, counts = get_mutation_detector(game), Counter(history)
        with attribute_errors(type(game)):
            for name in names:
                if adjudication:
                    cause = f"the game has ended by {adjudication}"
                    raise MoveserverError(f"illegal move {quote(name)}; {cause}")
                move = game.parse_move(state, name)
                if game.scoring is not Scoring.WIN_LOSS:
                    points = validate_integer(game.points, game.points(state, move))
                    difference += get_side_sign(game.turn(state)) * points
                parent, state = state, detector.call(game, game.play, state, move)
                require_hashable(game.play, state)
                if not game.has_history_rules:
                    continue
                if game.is_progress(parent, move):
                    history, counts = [], Counter()
                else:
                    history.append(parent)
                    counts[parent] += 1
                    adjudication = _adjudicate_state(game, state, counts[state] + 1, len(history))
        return type(self)(game, state, difference, tuple(history), adjudication)

    def after_move_list(self, words: Iterable[str]) -> Self:
        """Like `after`, but a word may hold several moves, joined or separated by commas."""
        if not (words := words if isinstance(words, str) else list(words)):
            return self
        text = words if isinstance(words, str) else " ".join(words)
        if text and (played := self.game._play_move_list(self.state, text)):
            return type(self)(self.game, played[0], self.point_difference + played[1])
        words = words.split() if isinstance(words, str) else words
        with suppress(MoveserverError):
            return self.after(*words)
        return self.after(*parse_move_list(self, words))

    def legal_moves(self) -> list[str]:
        with attribute_errors(type(game := self.game)):
            return [] if self.is_over else list(map(game.move_name, game.moves(self.state)))

    @property
    def turn(self) -> int:
        try:  # `attribute_errors` would take longer than the call
            return self.game.turn(self.state)
        except BaseException as error:
            get_error_sources(error).append(type(self.game))
            raise

    @property
    def is_over(self) -> bool:
        try:
            return self.adjudication is not None or self.game.is_over(self.state)
        except BaseException as error:
            get_error_sources(error).append(type(self.game))
            raise

    @property
    def mover_point_difference(self) -> int:
        return get_side_sign(self.turn) * self.point_difference

    @property
    def mover_margin(self) -> int:
        """A finished game's result for the side that `turn` names, with the points earned."""
        if self.adjudication == "lack of progress":
            return self.mover_point_difference
        with attribute_errors(type(self.game)):
            result = get_validated_result(self.game, self.state, self.adjudication == "repetition")
        return self.mover_point_difference + result

    @property
    def margin(self) -> int:
        """The same for the first player."""
        return get_side_sign(self.turn) * self.mover_margin

    @property
    def winner(self) -> int | None:
        """FIRST or SECOND, or None for a draw or an unfinished game. A solo game is always lost."""
        if not self.is_over:
            return None
        if self.game.scoring is Scoring.SOLO:
            return SECOND
        return None if self.margin == 0 else FIRST if self.margin > 0 else SECOND


def _adjudicate_state(
    game: AnyGame, state: Any, occurrence_count: int, ply_count: int
) -> Adjudication | None:
    """`ply_count` counts from the last progress move. A terminal state keeps its own result."""
    if occurrence_count == game.repetition_limit:
        return "repetition"
    is_limit_reached = ply_count == game.no_progress_limit and not game.is_over(state)
    return "lack of progress" if is_limit_reached else None


class GameConfig:
    """A game with its settings, which creates positions. It does not import Numba."""

    def __init__(
        self,
        spec: GameSpec,
        settings: Mapping[str, object] | None = None,
        create_game: Callable[[GameSpec, dict[str, str]], AnyGame] = GameSpec.create,
    ) -> None:
        self.spec, self._create_game = spec, create_game
        self.settings = {name: str(value) for name, value in (settings or {}).items()}
        self.game = create_game(spec, self.settings)
        self._resized_game: AnyGridGame | None = None
        self._start: Position | None = None
        """Kept if its state is `bytes`, which no rule can mutate."""

    @property
    def is_resizable(self) -> bool:
        return "size" in self.spec.settings

    def create_position(
        self,
        board: str | Sequence[Sequence[str]] | None = None,
        side: str | None = None,
        *,
        fen: str | None = None,
        moves: Iterable[str] = (),
    ) -> Position:
        """Return the start, a FEN, or a board: a list of rows, or text in any accepted layout."""
        if self._start and board is None and fen is None:
            return self._start.after_move_list(moves)
        with attribute_errors(type(self.game)):
            if fen is not None:
                position = self._create_from_fen(fen)
            elif board is not None:
                position = self._create_from_board(board, side)
            else:
                position = Position(self.game, self.game.start())
                require_hashable(self.game.start, position.state)
                self._start = position if type(position.state) is bytes else None
        return position.after_move_list(moves)

    def parse_position(self, words: Sequence[str]) -> Position:
        """Parse the words that stand between `position` and `moves` in the protocol."""
        match words:
            case ["startpos"] | ["fen", "startpos"]:
                return self.create_position()
            case ["board", quoted, *side] if len(side) <= 1 and len(quoted.split()) > 1:
                return self.create_position(quoted, *side)
            case ["board", *board] if board:
                check_position_length(len(text := " ".join(board)))
                return self.create_from_setup(parse_one_line_board(self._get_grid_game(), text))
            case ["fen", *fen] if fen:
                return self.create_position(fen=" ".join(fen))
        raise MoveserverError(f"position takes {_POSITION_FORMS}, not {quote(' '.join(words))}")

    def parse_board(
        self, lines: Sequence[TextLine], side: str | None = None, *, is_size_fixed: bool = False
    ) -> Position:
        """Parse lines that contain one board. `side` overrides a side that they name."""
        game = self._get_grid_game()
        turn = parse_side(game, side)
        content = [line for line in lines if line.text.strip()]
        try:
            setup = parse_board(game, list(scan_lines(game, lines)), self.spec.side_display_names)
        except MoveserverError:
            if has_custom_parser(game) and len(content) == 1 and side is None:
                with suppress(MoveserverError):
                    return self._create_from_fen(content[0].text)
            raise
        with attach_line_number(content[0].number):
            setup = setup if turn is None else setup._replace(side=turn, custom_fen=None)
            check_blank_edges(game, lines, setup.rows)
            if not is_size_fixed:
                self._check_is_not_flat(setup)
            return self.create_from_setup(setup, is_size_fixed=is_size_fixed)

    def create_from_setup(self, setup: Setup, *, is_size_fixed: bool = False) -> Position:
        """Unless `is_size_fixed`, the board sets the size of a game that has that setting."""
        if setup.custom_fen:
            return self._create_from_fen(setup.custom_fen)
        game, rows = self._get_grid_game(), setup.rows
        if not rows:
            raise MoveserverError("the game's own position text names the side; give no other")
        is_resizable = self.is_resizable and not is_size_fixed
        if setup.may_be_flat or not is_resizable or len(rows[0]) > MAX_COLUMNS:
            rows = reshape_rows(game, rows)
        if (size := (len(rows[0]), len(rows))) != (game.columns, game.rows):
            check_size(*size)
            if not is_resizable:
                expected, actual = f"{game.columns}x{game.rows}", "{}x{}".format(*size)
                raise MoveserverError(f"a {self.spec.name} board is {expected}, not {actual}")
            game = self._get_resized_game(*size)
        with attribute_errors(type(game)):
            require_hashable(game.from_board, state := game.from_board(rows, setup.side))
            if setup.side == CHANCE and game.turn(state) != CHANCE:
                raise MoveserverError("this game cannot set up a chance node from a board")
            return Position(game, game.apply_fen_fields(state, setup.fields))

    def find_fen(self, position: Position) -> str | None:
        """Return a FEN that reads back as the state of `position`, if the game can write one."""
        with suppress(MoveserverError):
            if has_fen(position.game):
                fen = format_fen(position.game, position.state)
                if self.create_position(fen=fen).state == position.state:
                    return fen
        return None

    def _get_grid_game(self) -> AnyGridGame:
        if not isinstance(self.game, GridGame):
            forms = "a FEN" if has_custom_parser(self.game) else "startpos and moves"
            raise MoveserverError(f"{self.spec.name} has no board; use {forms}")
        return self.game

    def _create_from_fen(self, fen: str) -> Position:
        if has_custom_parser(self.game):
            return Position(self.game, parse_custom_position(self.game, fen))
        check_position_length(len(fen))
        return self.create_from_setup(parse_fen_setup(self._get_grid_game(), " ".join(fen.split())))

    def _create_from_board(
        self, board: str | Sequence[Sequence[str]], side: str | None
    ) -> Position:
        game = self._get_grid_game()
        if not isinstance(board, str):
            board = "\n".join(
                row.strip() if isinstance(row, str) else " ".join(row) for row in board
            )
        if setup := parse_plain_board(game, board):
            self._check_is_not_flat(setup := setup._replace(side=parse_side(game, side)))
            return self.create_from_setup(setup)
        with read_position_text(board) as lines:
            return self.parse_board(lines, side)

    def _check_is_not_flat(self, setup: Setup) -> None:
        game, rows = self._get_grid_game(), setup.rows
        is_bare_row = len(rows) == 1 < game.rows and setup.side is None and not setup.may_be_flat
        if (
            is_bare_row
            and self.is_resizable
            and len(rows[0]) == game.rows * game.columns <= MAX_COLUMNS
        ):
            raise MoveserverError(
                f"these {len(rows[0])} cells could be one row or a {game.columns}x{game.rows} "
                f"board; join the rows with /, or set size={len(rows[0])}x1"
            )

    def _get_resized_game(self, columns: int, rows: int) -> AnyGridGame:
        if (game := self._resized_game) and (game.columns, game.rows) == (columns, rows):
            return game
        resized = self._create_game(self.spec, {**self.settings, "size": f"{columns}x{rows}"})
        assert isinstance(resized, GridGame)
        self._resized_game = resized
        return resized
