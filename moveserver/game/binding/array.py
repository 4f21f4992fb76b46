"""The binding of compiled array rules. Python sees the author's moves, and not their codes."""

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from moveserver.game.array.compiler import ANY_MOVE, NO_MOVE, ArraySetup, get_compiler
from moveserver.game.array.driver import MAX_MOVES
from moveserver.game.array.game import PASS, ArrayGame, flatten_move
from moveserver.game.array.layout import BOARD_WORD, STATUS_WORD
from moveserver.game.array.move_codes import (
    ASSUMES_MOVE,
    INDEXED,
    PASS_CODE,
    decode_move,
    get_move_index,
)
from moveserver.game.base import CHANCE, index_moves_by_name
from moveserver.game.binding.callbacks import CallbackErrorHandler
from moveserver.game.binding.compiled import NativeBinding
from moveserver.game.errors import ContractError
from moveserver.game.validation import validate_integer
from moveserver.game.vtable import RulesVTable, get_side
from moveserver.native import Bytes, Int64s, compile_entry_point, mix
from moveserver.native.byte_vectors import VECTOR_BYTES, encode_zigzag_vector, encode_zigzag_word
from moveserver.native.lowering import WORD_BYTES
from moveserver.native.translation.guards import MAX_ITERATIONS
from moveserver.native.translation.int_tuples import MAX_TUPLE_LENGTH

_WORD_SALT = 0x632B_E59B_D9B4_E019


class ArrayBinding(NativeBinding):
    game: ArrayGame

    def __init__(self, game: ArrayGame) -> None:
        self.game, self.error_handler, layout = game, CallbackErrorHandler(), game.layout
        self._sample_move: Any = None
        self._setup = ArraySetup(
            report_error=self.error_handler.create_callback(self._raise_error, type(game)),
            word_count=layout.word_count,
            cell_count=layout.cell_count,
            piece_types=game.piece_types,
        )
        self.rules = RulesVTable(
            setup=self._setup,
            state_word_count=layout.word_count,
            max_moves=MAX_MOVES,
            deferral_flag=ASSUMES_MOVE,
            pass_code=PASS_CODE,
            has_identity_key=True,
            result=compile_entry_point(_get_result),
            key=compile_entry_point(_compute_key),
            cells=compile_entry_point(_write_cells),
            **self._compile_rules(),
        )
        self._require_mutation()
        self.orders_by_mobility = "get_priority" not in game.defined_methods
        self._move_buffer = (ctypes.c_int32 * MAX_MOVES)()

    def generate_codes(self, state: bytes) -> list[int]:
        """Run the compiled move generator on a nonterminal state."""
        with self.error_handler:
            count = self.rules.moves.call(self._setup, state, self._move_buffer)  # type: ignore[attr-defined]
        codes: list[int] = self._move_buffer[:count]
        return codes

    def encode_root_moves(self, state: bytes) -> dict[int, Any]:
        moves, codes = self.game.moves(state), self.generate_codes(state)
        if len(moves) != len(codes):
            message = f"{len(codes)} moves compiled, but {len(moves)} interpreted"
            raise ContractError(f"generate_moves gives {message}", self.game.generate_moves)
        index_moves_by_name(self.game, state, moves)  # rejects ambiguous names
        return dict(zip(codes, moves, strict=True))

    def get_listed_move(self, address: int, code: int) -> Any:
        return self.decode_move(code, lambda: self.read_state(address))

    def decode_line(self, state: bytes, first_move: Any, codes: Sequence[int]) -> list[Any]:
        line = [first_move]
        for code in codes:
            line.append(self.decode_move(code, lambda: reduce(self.game.play, line, state)))
        return line

    def decode_move(self, code: int, get_state: Callable[[], bytes]) -> Any:
        """Only an indexed code needs the state, and so the interpreted rules."""
        if code == PASS_CODE:
            return PASS
        if code & INDEXED:
            return self.game.moves(get_state())[get_move_index(code)]
        flat: Any = [0] * (MAX_TUPLE_LENGTH + 1)
        decode_move(code, flat, -1)
        items = flat[1 : flat[0] + 1]
        if self._sample_move is None:
            self._sample_move = self.game.moves(get_state())[0]
        if len(items) != len(flatten_move(self._sample_move)):
            return tuple(items)
        return _copy_structure(self._sample_move, iter(items))

    def raise_interpreted_error(self, run: Callable[[], object], source: object) -> NoReturn:
        """Compiled code has failed: `run` it interpreted, to get the exception and its line."""
        with _limit_executed_lines(), np.errstate(divide="raise"):
            run()
        raise ContractError(
            "this fails only when compiled, where a cell holds 8 bits, and a tuple of varying "
            f"length holds {MAX_TUPLE_LENGTH} integers of 16 bits",
            source,
        )

    def _enable_capture_detection(self, game: ArrayGame) -> bool:
        """Capture detection is compiled only for a game that uses it."""
        if is_enabled := super()._enable_capture_detection(game):
            self.rules.update(tactical_moves=get_compiler(game).tactical_moves)
        return is_enabled

    def _compile_rules(self) -> dict[str, Any]:
        try:
            return get_compiler(self.game).entry_points
        except ContractError:
            start = self.game.start()
            for move in self.game.moves(start)[:1]:
                self._run_move(start, move)  # an error that Python raises too is clearer
            raise

    def _require_mutation(self) -> None:
        game, start = self.game, self.game.start()
        moves, offset = game.moves(start), 8 * BOARD_WORD
        if len(moves) < 2 or game.has_chance or "get_points" in game.defined_methods:
            return
        if all(game.play(start, move)[offset:] == start[offset:] for move in moves):
            message = "no first move changes the board; make_move must mutate the one that it gets"
            raise ContractError(message, game.make_move)

    def _raise_error(self, address: int, code: int) -> int:
        state, game = self.read_state(address), self.game
        if code == NO_MOVE:
            self.raise_interpreted_error(lambda: game.moves(state), game.generate_moves)
        if code == ANY_MOVE:
            self.raise_interpreted_error(
                lambda: [game.is_tactical(state, move) for move in game.moves(state)],
                game.is_tactical_move if game.defines_rule("is_tactical") else game.make_move,
            )
        move = self.decode_move(code, lambda: state)
        self.raise_interpreted_error(lambda: self._run_move(state, move), game.make_move)

    def _run_move(self, state: bytes, move: Any) -> None:
        game = self.game
        validate_integer(game.get_points, game.points(state, move))
        if game.turn(state) == CHANCE:
            validate_integer(game.get_weight, game.weight(state, move), 1)
        game.play(state, move)
        game.is_progress(state, move)
        game.is_tactical(state, move)
        if move != PASS:
            game.get_priority(*game.unpack(state), move)


def _copy_structure(sample: Any, items: Iterator[int]) -> Any:
    """Return a move that is nested like `sample`."""
    if not isinstance(sample, tuple):
        return next(items)
    return getattr(sample, "_make", tuple)([_copy_structure(part, items) for part in sample])


@contextmanager
def _limit_executed_lines() -> Iterator[None]:
    remaining, previous = iter(range(2 * MAX_ITERATIONS)), sys.gettrace()

    def trace(_frame: FrameType, _event: str, _argument: object) -> Any:
        if next(remaining, None) is None:
            raise RuntimeError(f"a loop has not ended after {MAX_ITERATIONS} iterations")
        return trace

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(previous)


def _get_result(_setup: ArraySetup, state: Int64s) -> int:
    return state[STATUS_WORD]


def _compute_key(setup: ArraySetup, state: Int64s) -> int:
    """Each word is hashed with its own salt, so the hashes are independent and overlap in time."""
    key = 0
    for index in range(STATUS_WORD, setup.word_count):
        key += mix(state[index] + index * _WORD_SALT)
    return key


def _write_cells(setup: ArraySetup, state: Int64s, out: Bytes) -> None:
    """Each cell's index in `cell_values`. The last store is a word if a vector would overrun."""
    cell_count, piece_types, sign = setup.cell_count, setup.piece_types, 1 - 2 * get_side(state)
    source, index = state + BOARD_WORD, 0
    while index + WORD_BYTES < cell_count:
        encode_zigzag_vector(source, out + index, sign, piece_types)
        source, index = source + VECTOR_BYTES // WORD_BYTES, index + VECTOR_BYTES
    if index < cell_count:
        encode_zigzag_word(source, out + index, sign, piece_types)
