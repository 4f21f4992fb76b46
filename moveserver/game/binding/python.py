"""The binding of plain-Python rules, which fills the function table with calls into Python.

In memory a state is two words: its turn, and an id that equal states share (interning). The object
itself is stored under its address. Python's hashes are no ids: they collide, and vary between runs.

A move's code is its index in the state's list, above a number that equal moves share. Only move
ordering reads that number, as equal moves need not be the same: `1 == True`.
"""

import ctypes
import sys
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from moveserver.game.array.game import ArrayGame
from moveserver.game.base import FIRST, OVER, SECOND, AnyGame, Scoring, index_moves_by_name
from moveserver.game.binding.base import Binding
from moveserver.game.binding.callbacks import CallbackErrorHandler
from moveserver.game.binding.direct_call import (
    PythonCaller,
    call,
    call_sampled,
    call_with_address,
    finish_calls,
    refine_error,
)
from moveserver.game.binding.state_cache import StateCache
from moveserver.game.errors import create_return_value_error
from moveserver.game.grid import GridGame
from moveserver.game.validation import (
    get_validated_result,
    get_validated_turn,
    require_hashable,
    validate_integer,
)
from moveserver.game.vtable import RulesVTable
from moveserver.native import Int32s, Int64s, compile_entry_point, cpython, native, subroutine
from moveserver.native.cpython import NULL, Object

MAX_MOVES = 4096

_TURN_MASK = 7
"""An id is a serial number, then the turn in its low bits. No id is 0, and none is reused."""
_EVICTION_MASK = 64 * (_TURN_MASK + 1) - 1
_TURN_WORD, _ID_WORD = range(2)
_INDEX_SHIFT = 16
_NUMBER_MASK = (1 << _INDEX_SHIFT) - 1


class _MoveNumbers(dict[Hashable, int]):
    """Numbers moves in the order that they are first looked up."""

    def __missing__(self, move: Hashable) -> int:
        if len(self) > _NUMBER_MASK:
            self.clear()
        self[move] = number = len(self)
        return number


class _Setup(PythonCaller):
    """The setup struct of the native rules below. Its sampled function is `Game.play`."""

    states: Object
    move_lists: Object
    state_ids: Object
    move_numbers: Object
    first_turn: Object
    second_turn: Object

    # Functions of a state.
    get_turn: Object
    get_validated_turn: Object
    is_over: Object
    add_state: Object
    add_and_evict: Object
    validate_state: Object

    # Functions of a state's address and an integer.
    list_moves: Object
    get_points: Object
    get_result: Object
    get_weight: Object
    is_progress: Object
    is_tactical: Object

    validate_moves: Object
    """A function of a list of moves."""
    serial: int
    first_serial: int


def _make_move(setup: _Setup, state: Int64s, code: int, child: Int64s) -> int:
    gil_state = cpython.acquire_gil()
    address = cpython.box_pointer(state)
    parent = cpython.get_item(setup.states, address)
    moves = cpython.get_item(setup.move_lists, address) if parent else NULL
    move = cpython.get_sequence_item(moves, code >> _INDEX_SHIFT) if moves else NULL
    played = call_sampled(setup, parent, move)
    _store_state(setup, played, child)
    for reference in (address, parent, moves, move, played):
        cpython.decref(reference)
    points = call_with_address(setup, setup.get_points, state, code) if setup.get_points else NULL
    return finish_calls(setup, gil_state, cpython.consume_int(points))


def _write_state(setup: _Setup, state: Object, target: Int64s) -> None:
    gil_state = cpython.acquire_gil()
    _store_state(setup, state, target)
    finish_calls(setup, gil_state, 0)


@subroutine
def _store_state(setup: _Setup, state: Object, target: Int64s) -> None:
    """After an exception, the words at `target` are 0."""
    state_id = 0
    if state:
        address = cpython.box_pointer(target)
        if address and cpython.set_dict_item(setup.states, address, state) == 0:
            known_id = cpython.find_dict_item(setup.state_ids, state)
            state_id = cpython.unbox_int(known_id) if known_id else _intern_state(setup, state)
        cpython.decref(address)
    target[_TURN_WORD], target[_ID_WORD] = state_id & _TURN_MASK, state_id


@native
def _intern_state(setup: _Setup, state: Object) -> int:
    """Return a new id for a state whose lookup has missed or raised, or 0 after an exception."""
    if cpython.has_error():
        refine_error(setup, setup.validate_state, state)
    turn = call(setup, setup.get_turn, state, NULL)
    if turn != setup.first_turn and turn != setup.second_turn:  # these need no validation
        cpython.decref(turn)
        turn = call(setup, setup.get_validated_turn, state, NULL)
    setup.serial += _TURN_MASK + 1
    state_id = setup.serial + cpython.consume_int(turn)
    is_over = call(setup, setup.is_over, state, NULL)
    state_id += OVER if is_over and cpython.is_true(is_over) else 0
    cpython.decref(is_over)
    boxed_id = NULL if cpython.has_error() else cpython.box_int(state_id)
    if boxed_id and cpython.set_dict_item(setup.state_ids, state, boxed_id) == 0:
        add_state = setup.add_state if setup.serial & _EVICTION_MASK else setup.add_and_evict
        cpython.decref(call(setup, add_state, state, NULL))
    cpython.decref(boxed_id)
    return 0 if cpython.has_error() else state_id


def _generate_moves(setup: _Setup, state: Int64s, out: Int32s) -> int:
    gil_state = cpython.acquire_gil()
    moves = call_with_address(setup, setup.list_moves, state, state[_ID_WORD])
    count = cpython.get_list_size(moves) if moves else 0
    for index in range(count):
        move = cpython.get_list_item(moves, index)
        number = cpython.find_dict_item(setup.move_numbers, move)  # skips `__missing__`
        if number:
            out[index] = index << _INDEX_SHIFT | cpython.unbox_int(number)
            continue
        number = NULL if cpython.has_error() else cpython.get_item(setup.move_numbers, move)
        if not number:
            refine_error(setup, setup.validate_moves, moves)
            break
        out[index] = index << _INDEX_SHIFT | cpython.consume_int(number)
    cpython.decref(moves)
    return finish_calls(setup, gil_state, count)


def _get_result(setup: _Setup, state: Int64s) -> int:
    return _call_rule(setup, setup.get_result, state, 0)


def _get_weight(setup: _Setup, state: Int64s, code: int) -> int:
    return _call_rule(setup, setup.get_weight, state, code)


def _is_progress(setup: _Setup, state: Int64s, code: int) -> int:
    return _call_rule(setup, setup.is_progress, state, code)


def _is_tactical(setup: _Setup, state: Int64s, code: int) -> int:
    return _call_rule(setup, setup.is_tactical, state, code)


@native
def _call_rule(setup: _Setup, rule: Object, state: Int64s, code: int) -> int:
    gil_state = cpython.acquire_gil()
    result = cpython.consume_int(call_with_address(setup, rule, state, code))
    return finish_calls(setup, gil_state, result)


def _compute_key(setup: _Setup, state: Int64s) -> int:
    """Counted from the last `clear_ids`, so that a search repeats exactly after it."""
    return state[_ID_WORD] - setup.first_serial


class PythonBinding(Binding):
    def __init__(self, game: AnyGame, state_cache_bytes: int) -> None:
        self.game, self.error_handler = game, CallbackErrorHandler()
        self._states: dict[int, Any] = {}
        self._move_lists: dict[int, Sequence[Any]] = {}
        self._root: tuple[Any, Sequence[Any]] = (object(), ())
        self._cache, self._move_numbers = StateCache(state_cache_bytes), _MoveNumbers()
        self._last_move_list: tuple[Any, Iterable[Hashable]] = (object(), ())
        self._setup, self._has_history_rules = self._create_setup(), game.has_history_rules
        self._write_state = compile_entry_point(_write_state).call
        self.rules = RulesVTable(
            setup=self._setup,
            state_word_count=2,
            max_moves=MAX_MOVES,
            moves=compile_entry_point(_generate_moves),
            play=compile_entry_point(_make_move),
            key=compile_entry_point(_compute_key),
            result=compile_entry_point(_get_result),
            weight=compile_entry_point(_get_weight),
            has_identity_key=True,
        )
        if game.defines_rule("is_progress"):
            self.rules.update(is_progress=compile_entry_point(_is_progress))
        if game.defines_rule("is_tactical") or isinstance(game, ArrayGame):
            self.rules.update(is_tactical=compile_entry_point(_is_tactical))
        if isinstance(game, GridGame):
            self.rules.cells = self.error_handler.create_callback(self._write_cells, type(game))

    def _create_setup(self) -> _Setup:
        game, setup = self.game, _Setup()
        setup.set_error_handler(self.error_handler, type(game))
        setup.set_sampled_function(game.play, game)
        setup.set_objects(
            states=self._states,
            move_lists=self._move_lists,
            state_ids=self._cache.ids,
            move_numbers=self._move_numbers,
            first_turn=FIRST,
            second_turn=SECOND,
            add_state=self._cache.recent.append,
            add_and_evict=self._cache.add_and_evict,
        )
        setup.set_functions(
            get_turn=game.turn,
            get_validated_turn=partial(get_validated_turn, game),
            is_over=game.is_over if game.defines_rule("is_over") else self._has_no_move,
            validate_state=partial(require_hashable, game.play),
            validate_moves=lambda moves: require_hashable(game.moves, *moves),
            list_moves=self._list_moves,
            get_result=lambda address, _: get_validated_result(game, self._states[address]),
            get_weight=self._get_weight,
            is_progress=partial(self._test_move, game.is_progress),
            is_tactical=partial(self._test_move, game.is_tactical),
        )
        if game.scoring is not Scoring.WIN_LOSS:
            setup.set_functions(get_points=self._get_points)
        return setup

    def write_state(self, state: Any, address: int) -> None:
        if state is self._root[0]:
            self._move_lists[address] = self._root[1]
        with self.error_handler:
            self._write_state(self._setup, id(state), address)

    def read_state(self, address: int) -> Any:
        return self._states[address]

    def encode_root_moves(self, state: Any) -> dict[int, Any]:
        moves = tuple(self.game.moves(state))
        self._root = state, moves
        index_moves_by_name(self.game, state, moves)  # rejects ambiguous names
        require_hashable(self.game.moves, *moves)
        return {i << _INDEX_SHIFT | self._move_numbers[move]: move for i, move in enumerate(moves)}

    def get_listed_move(self, address: int, code: int) -> Any:
        return self._move_lists[address][code >> _INDEX_SHIFT]

    def decode_line(self, state: Any, first_move: Any, codes: Sequence[int]) -> list[Any]:
        line = [first_move]
        for code in codes:
            state = self.game.play(state, line[-1])
            moves = list(self.game.moves(state))
            # The index comes first, but a game may list its moves in another order each time.
            index, number = divmod(code, 1 << _INDEX_SHIFT)
            candidates = (*moves[index : index + 1], *moves)
            matches = [move for move in candidates if self._move_numbers.get(move) == number]
            if not matches:
                break
            line.append(matches[0])
        return line

    def retain_state(self, state: Any) -> None:
        self._cache.expanded_ids.add(state_id := self._cache.ids[state])
        self._cache.retained_ids.add(state_id)

    def release_states(self) -> None:
        self._cache.retained_ids.clear()

    def copy_with_stable_keys(self, owner: object) -> Binding:
        binding = PythonBinding(self.game, sys.maxsize)
        # A binding is in a reference cycle, which would delay freeing its states.
        for container in (binding._cache, binding._states, binding._move_lists):
            weakref.finalize(owner, container.clear).atexit = False
        return binding

    def estimate_state_bytes(self) -> int:
        return self._cache.estimate_bytes()

    def clear_ids(self) -> None:
        self._move_numbers.clear()
        self._cache.clear()
        self._setup.first_serial = self._setup.serial = (self._setup.serial | _EVICTION_MASK) + 1

    def _has_no_move(self, state: Any) -> bool:
        """`Game.is_over`, but it caches a list of moves, which is often needed next."""
        moves = self.game.moves(state)
        if type(moves) is list:
            self._last_move_list = state, moves
        for _ in moves:
            return False
        return True

    def _list_moves(self, address: int, state_id: int) -> list[Any]:
        state = self._states[address]
        if self._has_history_rules:
            self._cache.add_path_state(state, state_id, address)
        elif self._cache.ids.get(state) == state_id:  # unless it has been evicted
            self._cache.expanded_ids.add(state_id)
        listed_state, moves = self._last_move_list
        self._move_lists[address] = moves = [
            *(moves if listed_state is state else self.game.moves(state))
        ]
        if not 0 < len(moves) <= MAX_MOVES:
            expected = f"from 1 to {MAX_MOVES} moves, unless the game is over"
            raise create_return_value_error(self.game.moves, len(moves), expected)
        return moves

    def _get_points(self, address: int, code: int) -> int:
        move = self.get_listed_move(address, code)
        return validate_integer(self.game.points, self.game.points(self._states[address], move))

    def _get_weight(self, address: int, code: int) -> int:
        move = self.get_listed_move(address, code)
        return validate_integer(self.game.weight, self.game.weight(self._states[address], move), 1)

    def _test_move(self, predicate: Callable[[Any, Any], object], address: int, code: int) -> bool:
        return bool(predicate(self._states[address], self.get_listed_move(address, code)))

    def _write_cells(self, _setup: int, address: int, out: int) -> int:
        assert isinstance(self.game, GridGame)
        cells = self.game.cells(self._states[address])
        if len(cells) != (count := self.game.rows * self.game.columns):
            raise create_return_value_error(
                self.game.board, len(cells), f"rows × columns = {count} cells"
            )
        ctypes.memmove(out, cells, count)
        return 0
