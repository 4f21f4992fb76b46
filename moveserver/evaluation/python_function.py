"""Evaluators for ordinary functions of a game's view, interpreted or compiled."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Annotated, Any, Final

import numba
import numpy as np

from moveserver.evaluation.evaluator import (
    REAL_VALUE,
    Evaluator,
    EvaluatorContext,
    compress_value,
    store_number,
    validate_number,
)
from moveserver.game.base import SECOND, AnyGame, Game
from moveserver.game.binding.base import Binding
from moveserver.game.binding.direct_call import PythonCaller, call, call_sampled, finish_calls
from moveserver.game.errors import ContractError, attribute_errors, create_return_value_error
from moveserver.game.grid import GridGame
from moveserver.game.mutation import get_mutation_detector
from moveserver.game.scores import MAX_EVAL
from moveserver.game.shapes import Transform
from moveserver.game.vtable import CELLS_PADDING, RulesVTable, get_turn
from moveserver.native import (
    Bytes,
    EntryPoint,
    Int32s,
    Int64s,
    bits_to_float,
    compile_entry_point,
    cpython,
    float_to_bits,
    mix,
    native,
)
from moveserver.native.checked import (
    compile_with_checks,
    create_interpreted_clone,
    reset_recursion_depth,
)
from moveserver.native.compiler import override_config
from moveserver.native.cpython import NULL, Object
from moveserver.native.primitives import to_c_pointer

_IDENTITY: Final = Transform()
_CACHE_SIZE: Final = 1 << 16
_CACHE_SALT: Final = 0x51C3_7A9E_04D8_6B2F
_MAX_UNCONVERTED_FLOAT: Final = 1e300
"""`compress_value` leaves a float up to this magnitude unchanged."""
_BIAS: Final = 1 << 32
"""Added to a heuristic's integer, so that the 0 of a failed call is no value."""


class _ViewContext(EvaluatorContext):
    rules: RulesVTable
    rows: int
    columns: int
    """0 if Python creates the view."""
    cell_values: Int64s
    cells: Bytes
    second_indexes: Int32s
    """Each cell's index in `board` when the second side moves."""
    board: Int64s


class _CompiledContext(_ViewContext):
    raise_error: Callable[[Int64s], int]


class _InterpretedContext(PythonCaller, _ViewContext):
    get_argument: Object
    """Returns the argument of the sampled function, for a state's address."""
    convert_value: Object
    """Returns an int within MAX_EVAL, or a float, for any value of the heuristic."""
    int_type: Object
    float_type: Object
    overflow: Annotated[Int32s, 1]
    eval_cache: Int64s
    """Pairs of a state's hash and its integer value, or of the inverted hash and a float's bits."""


def create_interpreted_evaluator(
    function: Callable[[Any], Any],
    binding: Binding,
    takes_state: bool = False,
    transform: Transform = _IDENTITY,
) -> Evaluator:
    """`transform` applies to the second side's array view."""
    game = binding.game
    fills_board = binding.is_compiled and has_grid_view(game) and not takes_state
    detector, get_view = get_mutation_detector(game), _create_view_function(game, transform)

    def evaluate_view(state: Any) -> Any:
        view = state if takes_state else get_view(state)
        return detector.call(game, function, state) if view is state else function(view)

    def evaluate(state: Any) -> float:
        with attribute_errors(function):
            value = evaluate_view(state)
        return validate_number(function, value)

    def convert_value(value: Any) -> float:
        value = validate_number(function, value)
        return value if type(value) is int and abs(value) <= MAX_EVAL else compress_value(value)

    def create_context() -> _InterpretedContext:
        context = _create_view_context(_InterpretedContext, binding, fills_board, transform)
        board: Any = context.board
        context.set_error_handler(binding.error_handler, function)
        context.set_objects(int_type=int, float_type=float)
        context.set_functions(
            get_argument=(lambda _: board.copy()) if fills_board else binding.read_state,
            convert_value=convert_value,
        )
        if takes_state or type(game).view is Game.view:
            context.set_sampled_function(function, game)
        else:
            context.set_sampled_function(function if fills_board else evaluate_view)
        context.update(eval_cache=np.zeros(2 * _CACHE_SIZE, np.int64))
        return context

    entry_point = compile_entry_point(_evaluate_cached)
    return Evaluator(binding, entry_point, create_context, python_function=evaluate)


def create_compiled_evaluator(source: object, binding: Binding, transform: Transform) -> Evaluator:
    function, game = getattr(source, "py_func", source), binding.game
    if not has_grid_view(game) or not isinstance(function, FunctionType):
        raise ContractError("compiled=True needs a function of a grid game's array view", function)

    def raise_error(address: int) -> int:
        """Compiled code has failed: rerun it interpreted, to get the exception and its line."""
        view = _create_view_function(game, transform)(binding.read_state(address))
        validate_number(function, create_interpreted_clone(function)(view))
        raise ContractError(
            f"{function.__name__} raises an error only with compiled=True", function
        )

    def create_context() -> _CompiledContext:
        context = _create_view_context(_CompiledContext, binding, True, transform)
        context.raise_error = binding.error_handler.create_callback(raise_error, function)
        return context

    return Evaluator(binding, _compile_heuristic(function), create_context)


def has_grid_view(game: AnyGame) -> bool:
    return type(game).view is GridGame.view


def _create_view_function(game: AnyGame, transform: Transform) -> Callable[[Any], Any]:
    if transform == _IDENTITY:
        return game.view
    assert isinstance(game, GridGame)
    sources = np.argsort(transform.permute_cells(game.rows, game.columns))

    def create_view(state: Any) -> Any:
        view = game.view(state)
        return view.take(sources).reshape(view.shape) if game.turn(state) == SECOND else view

    return create_view


def _create_view_context[T: _ViewContext](
    cls: type[T], binding: Binding, fills_board: bool, transform: Transform
) -> T:
    game, context = binding.game, cls(rules=binding.rules)
    if fills_board:
        assert isinstance(game, GridGame)
        board = np.empty((game.rows, game.columns), np.int64)
        context.update(
            rows=game.rows,
            columns=game.columns,
            cell_values=np.resize(np.array(game.cell_values(), np.int64), 256),  # for any byte
            cells=np.empty(board.size + CELLS_PADDING, np.uint8),
            second_indexes=np.array(transform.permute_cells(game.rows, game.columns), np.int32),
            board=board,
        )
    return context


@native
def _fill_board(context: _ViewContext, state: Int64s) -> None:
    context.rules.cells(context.rules.setup, state, context.cells)
    is_second = get_turn(state) == SECOND
    for index in range(context.rows * context.columns):
        target = context.second_indexes[index] if is_second else index
        context.board[target] = context.cell_values[context.cells[index]]


def _evaluate_cached(context: _InterpretedContext, state: Int64s) -> int:
    """Evaluation cache: about half of all leaves are transpositions of earlier ones."""
    key = _CACHE_SALT
    for index in range(context.rules.state_word_count):
        key = mix(key ^ state[index])
    slot = context.eval_cache + 2 * (key & _CACHE_SIZE - 1)
    if slot[0] == key:
        return slot[1]
    if slot[0] == ~key:
        context.real_value = bits_to_float(slot[1])
        return REAL_VALUE
    if context.columns:
        _fill_board(context, state)
    value = _call_heuristic(context, state)
    if value == REAL_VALUE:
        slot[0], slot[1] = ~key, float_to_bits(context.real_value)
    elif value:
        value -= _BIAS
        slot[0], slot[1] = key, value
    return value


@native
def _call_heuristic(context: _InterpretedContext, state: Int64s) -> int:
    """Return `REAL_VALUE`, or an integer plus the bias."""
    gil_state = cpython.acquire_gil()
    address = cpython.box_pointer(state)
    argument = call(context, context.get_argument, address, NULL)
    value = call_sampled(context, argument, NULL)
    result = _unbox_value(context, value, _MAX_UNCONVERTED_FLOAT)
    if not result:
        converted = call(context, context.convert_value, value, NULL)
        result = _unbox_value(context, converted, np.inf)
        cpython.decref(converted)
    for reference in (address, argument, value):
        cpython.decref(reference)
    return finish_calls(context, gil_state, result)


@native
def _unbox_value(context: _InterpretedContext, value: Object, max_float: float) -> int:
    """Return 0 for NULL, and for a value that needs `convert_value`."""
    if value and cpython.has_exact_type(value, context.float_type):
        context.real_value = cpython.unbox_float(value)
        return REAL_VALUE if abs(context.real_value) <= max_float else 0
    if value and cpython.has_exact_type(value, context.int_type):
        integer: int = cpython.unbox_int_or_overflow(value, context.overflow)
        if -MAX_EVAL <= integer <= MAX_EVAL and not context.overflow[0]:
            return _BIAS + integer
    return 0


@cache
def _compile_heuristic(function: FunctionType) -> EntryPoint:
    checked = compile_with_checks(function)

    def evaluate(context: _CompiledContext, state: Int64s) -> int:
        _fill_board(context, state)
        reset_recursion_depth()
        try:
            board = numba.carray(to_c_pointer(context.board), (context.rows, context.columns))
            return store_number(context, +checked(board))
        except Exception:
            pass
        return context.raise_error(state)

    try:
        return compile_entry_point(evaluate, is_checked=True)
    except numba.TypingError as error:
        with override_config():
            checked.compile((numba.int64[:, ::1],))  # alone, its error is about its own lines
        return_type = checked.nopython_signatures[0].return_type
        raise create_return_value_error(function, return_type, "a number") from error
