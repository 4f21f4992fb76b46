"""Compile an array game's methods into the entry points of the function table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Final

from moveserver.game.array.driver import MAX_MOVES, copy_temporarily, is_number, iterate_moves
from moveserver.game.array.game import ArrayGame
from moveserver.game.array.layout import BOARD_WORD, STATUS_WORD, Board
from moveserver.game.array.move_codes import (
    ASSUMES_MOVE,
    CODE_MASK,
    INDEXED,
    PASS_CODE,
    decode_move,
    encode_move,
    get_move_index,
)
from moveserver.game.base import CHANCE, OVER
from moveserver.game.errors import ContractError, SourceLocation
from moveserver.game.vtable import MAX_PRIORITY, SINGLE_REPLY
from moveserver.native import EntryPoint, Int32s, Int64s, Struct, compile_entry_point
from moveserver.native.primitives import copy_words
from moveserver.native.translation.boards import (
    BoardType,
    copy_to_stack,
    create_board_loader,
    store_board,
)
from moveserver.native.translation.errors import InterpreterRequiredError, TranslationError
from moveserver.native.translation.flat_form import create_flat_codec
from moveserver.native.translation.guards import get_stack_limit
from moveserver.native.translation.int_tuples import MAX_TUPLE_LENGTH
from moveserver.native.translation.intrinsics import allocate_words, require_number
from moveserver.native.translation.translator import stream_items, translate_function
from moveserver.native.translation.unit import TranslationUnit

NO_MOVE: Final = -1
ANY_MOVE: Final = -2
_FLAT_WORDS: Final = MAX_TUPLE_LENGTH + 1


class ArraySetup(Struct):
    report_error: Callable[[Int64s, int], int]
    """(state, move or NO_MOVE or ANY_MOVE). Raises the exception that compiled code has caught."""
    word_count: int
    cell_count: int
    piece_types: int


class RulesCompiler:
    """Each entry point catches every exception, reports it, and returns a harmless value."""

    def __init__(self, game: ArrayGame) -> None:
        self._game, layout = game, game.layout
        board = BoardType("int8", layout.shape, layout.board_word_count, layout.variables)
        self._load_board = create_board_loader(board)
        self._store_move, self._load_move, self._get_move_length = create_flat_codec()

    @cached_property
    def entry_points(self) -> dict[str, EntryPoint]:
        """By their names in the function table."""
        game = self._game
        self._start_unit()
        with self._convert_errors():
            functions = {"moves": self._create_moves(), "play": self._create_play()}
            if "get_weight" in game.defined_methods:
                functions["weight"] = self._create_move_function(game.get_weight, 1, 1 << 30)
            if "get_priority" in game.defined_methods:
                bounds = -MAX_PRIORITY, MAX_PRIORITY
                functions["priority"] = self._create_move_function(game.get_priority, *bounds)
            if game.defines_rule("is_progress"):
                functions["is_progress"] = self._create_predicate(game.is_progress_move)
        entry_points = {name: self.compile(function) for name, function in functions.items()}
        if game.defines_rule("is_tactical"):
            entry_points["tactical_moves"] = self.tactical_moves
        return entry_points

    @cached_property
    def tactical_moves(self) -> EntryPoint:
        """Without `is_tactical_move`, it lists the moves that capture or end the game."""
        self._start_unit()
        with self._convert_errors():
            return self.compile(self._create_tactical_moves())

    def translate_heuristic(self, function: Callable[..., Any]) -> Any:
        """Return a Numba function of (stack limit, state) for a function of (board, player)."""
        load_board, has_chance = self._load_board, self._game.has_chance

        def evaluate(state: Int64s) -> Any:
            value = function(load_board(state + BOARD_WORD), _get_player(state))
            if has_chance and state[0] == CHANCE:
                return value * _get_player(state)
            return value

        self._start_unit()
        with self._convert_errors():
            return translate_function(self._unit, evaluate)

    def compile(self, function: Callable[..., Any]) -> EntryPoint:
        with self._convert_errors():
            return compile_entry_point(function, is_checked=True)

    def _start_unit(self) -> None:
        """In a shared unit, generated names, and so cache keys, would depend on earlier code."""
        self._unit = TranslationUnit(
            {
                copy_temporarily: copy_to_stack,
                is_number: require_number,
                iterate_moves: stream_items,
            }
        )

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except InterpreterRequiredError:
            raise
        except Exception as error:  # Numba raises many types for code that it cannot lower
            is_numba_error = not isinstance(error, TranslationError)
            cause: Any = self._unit.convert_error(error) if is_numba_error else error
            converted = ContractError(f"this cannot be compiled: {cause}", type(self._game))
            if cause.location:
                converted.location = SourceLocation(*cause.location)
            raise converted from error

    @cached_property
    def _scan_moves(self) -> Callable[..., int]:
        game, load_board, store_move = self._game, self._load_board, self._store_move

        def scan_moves(state: Int64s, out: Int32s | None, flat: Int64s, limit: int) -> int:
            """Write the codes, and count them. At the index `limit`, return -1 with that move."""
            count, board, player = 0, load_board(state + BOARD_WORD), _get_player(state)
            for move in iterate_moves(game.generate_moves(board, player), game.generate_moves):
                store_move(flat, move)
                if count == limit:
                    return -1
                if out is not None:
                    out[count] = encode_move(flat, count)
                count += 1
            return count

        return scan_moves

    @cached_property
    def _find_move(self) -> Callable[[Int64s, int], Any]:
        scan_moves, load_move, get_length = self._scan_moves, self._load_move, self._get_move_length

        def find_move(state: Int64s, code: int) -> Any:
            flat = allocate_words(_FLAT_WORDS)
            if code & INDEXED:
                if scan_moves(state, None, flat, get_move_index(code)) >= 0:
                    raise IndexError
            else:
                decode_move(code, flat, get_length(flat))
            return load_move(flat)

        return find_move

    def _create_moves(self) -> Callable[..., int]:
        scan_moves = translate_function(self._unit, self._scan_moves)

        def generate_moves(setup: ArraySetup, state: Int64s, out: Int32s) -> int:
            try:
                count: int = scan_moves(
                    get_stack_limit(), state, out, allocate_words(_FLAT_WORDS), MAX_MOVES
                )
            except Exception:
                count = -1
            if count > 0:
                return count
            if count < 0:
                setup.report_error(state, NO_MOVE)
            out[0] = PASS_CODE
            return 1

        return generate_moves

    def _create_tactical_moves(self) -> Callable[..., int]:
        game, driver, load_board = self._game, self._game.driver, self._load_board
        store_move, load_move = self._store_move, self._load_move
        has_predicate = game.defines_rule("is_tactical")

        def is_tactical(previous: Board, player: int, flat: Int64s) -> bool:
            board = copy_temporarily(previous)
            if has_predicate:
                return True if game.is_tactical_move(board, player, load_move(flat)) else False  # noqa: SIM210
            next_player = driver.make_move(board, player, load_move(flat))
            return driver.is_capture_or_end(board, previous, player, next_player)

        def scan_moves(state: Int64s, out: Int32s) -> int:
            board, player = load_board(state + BOARD_WORD), _get_player(state)
            previous = load_board(state + BOARD_WORD)  # the generator may mutate `board`
            flat, count, move_count = allocate_words(_FLAT_WORDS), 0, 0
            out[0] = PASS_CODE
            for move in iterate_moves(game.generate_moves(board, player), game.generate_moves):
                store_move(flat, move)
                if move_count == MAX_MOVES:
                    raise IndexError
                is_listed = is_tactical(previous, player, flat)
                if is_listed or move_count == 0:
                    out[count] = encode_move(flat, move_count)
                count += is_listed
                move_count += 1
            return count if move_count > 1 else SINGLE_REPLY

        translated = translate_function(self._unit, scan_moves)

        def generate_tactical_moves(setup: ArraySetup, state: Int64s, out: Int32s) -> int:
            try:
                return translated(get_stack_limit(), state, out)  # type: ignore[no-any-return]
            except Exception:
                pass
            setup.report_error(state, ANY_MOVE)
            return 0

        return generate_tactical_moves

    def _create_play(self) -> Callable[..., int]:
        game, driver, load_board = self._game, self._game.driver, self._load_board
        find_move, has_points = self._find_move, "get_points" in game.defined_methods

        def write_child(state: Int64s, code: int, child: Int64s) -> int:
            board, previous = load_board(state + BOARD_WORD), load_board(state + BOARD_WORD)
            player, points = _get_player(state), 0
            flags, code = code, code & CODE_MASK
            if code == PASS_CODE:
                player = -player
            else:
                move = find_move(state, code)
                if has_points:
                    points = _require_integer(
                        game.get_points(copy_temporarily(board), player, move)
                    )
                player = driver.make_move(board, player, move)
            turn, status = driver.classify(board, previous, player, flags >= ASSUMES_MOVE)
            child[0], child[STATUS_WORD] = turn, status
            store_board(board, child + BOARD_WORD)
            return points

        translated = translate_function(self._unit, write_child)

        def make_move(setup: ArraySetup, state: Int64s, code: int, child: Int64s) -> int:
            try:
                return translated(get_stack_limit(), state, code, child)  # type: ignore[no-any-return]
            except Exception:
                copy_words(state, child, setup.word_count)
            child[0] = OVER
            return setup.report_error(state, code & CODE_MASK)

        return make_move

    def _create_move_function(
        self, method: Callable[..., Any], minimum: int, maximum: int
    ) -> Callable[..., int]:
        load_board, find_move, is_clamped = self._load_board, self._find_move, minimum < 0

        def call_method(state: Int64s, code: int) -> int:
            value = method(
                load_board(state + BOARD_WORD), _get_player(state), find_move(state, code)
            )
            if is_clamped:
                return int(max(minimum, min(value, maximum)))
            if not minimum <= value <= maximum:
                raise ValueError
            return _require_integer(value)

        return self._guard_move_function(call_method, 1)

    def _create_predicate(self, method: Callable[..., Any]) -> Callable[..., int]:
        load_board, find_move = self._load_board, self._find_move

        def call_method(state: Int64s, code: int) -> int:
            board, player = load_board(state + BOARD_WORD), _get_player(state)
            return 1 if method(board, player, find_move(state, code)) else 0

        return self._guard_move_function(call_method, 0)

    def _guard_move_function(
        self, function: Callable[[Int64s, int], int], default: int
    ) -> Callable[..., int]:
        """`default` is the value of a forced pass, and of a call that fails."""
        translated = translate_function(self._unit, function)

        def get_value(setup: ArraySetup, state: Int64s, code: int) -> int:
            try:
                return default if code == PASS_CODE else translated(get_stack_limit(), state, code)
            except Exception:
                pass
            return setup.report_error(state, code) + default

        return get_value


def _get_player(state: Int64s) -> int:
    """Masked, so that the optimizer knows that it is 1 or -1."""
    return state[STATUS_WORD] >> 63 | 1


def _require_integer(value: Any) -> int:
    if value != int(value):
        raise ValueError
    return int(value)


def get_compiler(game: ArrayGame) -> RulesCompiler:
    if (compiler := vars(game).get("_compiler")) is None:
        compiler = vars(game)["_compiler"] = RulesCompiler(game)
    return compiler
