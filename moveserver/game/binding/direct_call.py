"""Call Python from compiled code through the C API, which is much faster than a ctypes callback.

Calls go between `acquire_gil` and `finish_calls`. After an exception, each call is skipped and
returns NULL, and `finish_calls` passes the exception to the `CallbackErrorHandler`.
"""

import weakref
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Annotated, Any, Final

from moveserver.game.base import AnyGame
from moveserver.game.binding.callbacks import CallbackErrorHandler, directly_called_code
from moveserver.game.errors import calls_plugin
from moveserver.game.mutation import get_mutation_detector
from moveserver.native import Int64s, Struct, cpython, native, subroutine
from moveserver.native.cpython import NULL, Object

_ARGUMENTS_OFFSET: Final = -1 << 63
"""PY_VECTORCALL_ARGUMENTS_OFFSET: a bound method may write `self` before the arguments."""


class PythonCaller(Struct):
    """The base of a struct with `Object` fields, which compiled code calls or reads."""

    arguments: Annotated[Int64s, 3]
    record_error: Object
    sampled_function: Object
    checked_function: Object
    skip_count: int
    """The number of calls of `sampled_function` until the next check for mutation."""

    def set_objects(self, **objects: object) -> None:
        """Set `Object` fields, and keep their objects alive."""
        vars(self).setdefault("_objects", {}).update(objects)
        self.update(**{name: id(value) for name, value in objects.items()})

    def set_functions(self, **functions: Callable[..., Any]) -> None:
        """Like `set_objects`, for functions that run a plugin's code."""
        self.set_objects(**{name: _mark_direct_call(each) for name, each in functions.items()})

    def set_error_handler(self, handler: CallbackErrorHandler, source: object) -> None:
        self.set_objects(record_error=handler.catch_errors(_raise_error, source))

    def set_sampled_function(
        self, function: Callable[..., Any], game: AnyGame | None = None
    ) -> None:
        """With `game`, the first argument of `function` is a state, which it must not mutate."""
        if game is None:
            self.set_functions(sampled_function=function, checked_function=function)
            return
        detector, proxy = get_mutation_detector(game), weakref.proxy(self)

        def call_checked(*arguments: object) -> object:
            detector.skip_count = 0
            result = detector.call(game, function, *arguments)
            proxy.skip_count = detector.skip_count
            return result

        self.set_functions(sampled_function=function, checked_function=call_checked)


def _mark_direct_call(function: Callable[..., Any]) -> Callable[..., Any]:
    """No wrapper is on the stack, so signals and prints are recognized by `function`'s frame."""
    definition = function.__func__ if isinstance(function, MethodType) else function
    if not isinstance(definition, FunctionType):
        return _mark_direct_call(lambda *arguments: function(*arguments))
    directly_called_code.add(calls_plugin(definition).__code__)
    return function


def _raise_error(error: BaseException) -> None:
    raise error


@native
def call(caller: PythonCaller, function: Object, first: Object, second: Object) -> Object:
    """Return a new reference to `function(first, second)`. A `second` of NULL is omitted."""
    if cpython.has_error():
        return NULL
    caller.arguments[1], caller.arguments[2] = first, second
    count = (2 if second else 1) | _ARGUMENTS_OFFSET
    result: Object = cpython.vectorcall(function, caller.arguments + 1, count, NULL)
    return result


@native
def call_sampled(caller: PythonCaller, state: Object, second: Object) -> Object:
    """Call `sampled_function`, and check a sample of the calls for mutation of `state`."""
    function = caller.sampled_function if caller.skip_count else caller.checked_function
    caller.skip_count = max(caller.skip_count - 1, 0)
    return call(caller, function, state, second)


@subroutine
def call_with_address(
    caller: PythonCaller, function: Object, address: Int64s, integer: int
) -> Object:
    """Pass `address` and `integer` as Python ints."""
    first, second = cpython.box_pointer(address), cpython.box_int(integer)
    result = call(caller, function, first, second)
    cpython.decref(first)
    cpython.decref(second)
    return result


@subroutine
def refine_error(caller: PythonCaller, validate: Object, value: Object) -> None:
    """Replace the pending exception with that of `validate(value)`, if it raises one."""
    error = cpython.take_error()
    cpython.decref(call(caller, validate, value, NULL))
    if cpython.has_error():
        cpython.decref(error)
    else:
        cpython.restore_error(error)


@native
def finish_calls(caller: PythonCaller, gil_state: int, result: int) -> int:
    """Release the GIL, and return `result`, or 0 after an exception."""
    if cpython.has_error():
        error, result = cpython.take_error(), 0
        cpython.decref(call(caller, caller.record_error, error, NULL))
        cpython.decref(error)
        if cpython.has_error():
            cpython.print_error(NULL)
    cpython.release_gil(gil_state)
    return result
