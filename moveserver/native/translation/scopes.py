"""What a name stands for during translation: a variable, a function or a constant."""

import ast
import inspect
from collections import ChainMap
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from itertools import takewhile
from numbers import Real
from types import FunctionType, MethodType
from typing import Any, Final, NamedTuple

import numpy as np

from moveserver.native.checked import is_user_function
from moveserver.native.translation.source import list_free_names, list_parameters, parse_function

type Scope = ChainMap[str, Any]
"""Maps a name to a `Local`, a `Function`, or its constant value."""

UNKNOWN: Final = object()
"""The value of an expression that is not known at compile time."""


class Local(NamedTuple):
    name: str
    """Unique in its translation unit, so that inlining cannot shadow it."""


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef
    scope: Scope
    """The enclosing scope."""
    file: str
    identity: object
    """Equal for two references to one function."""
    bound: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that are constants, such as `self`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    is_streamed: bool = False
    """Its items go to `stream_items`, whose consumer takes any sequence as a tuple."""

    @property
    def parameters(self) -> list[str]:
        return [name for name in list_parameters(self.node.args) if name not in self.bound]

    def list_scalar_defaults(self) -> list[Any]:
        """Only a call with `*arguments` relies on these, as any other passes every argument."""
        values = (self.defaults.get(name, UNKNOWN) for name in reversed(self.parameters))
        return [
            *takewhile(lambda value: value is None or type(value) in (bool, int, float), values)
        ][::-1]

    def list_captured(self) -> list[str]:
        """Lambda lifting: the variables of enclosing functions, which become parameters."""
        variables, functions = dict[str, None](), [self]
        for function in functions:
            is_nested = function.identity is function.node
            for value in map(
                function.scope.get, list_free_names(function.node) if is_nested else ()
            ):
                if isinstance(value, Local):
                    variables[value.name] = None
                elif isinstance(value, Function) and value not in functions:
                    functions.append(value)
        return list(variables)


def find_function(value: Any) -> Function | None:
    """Return the callee `value` as a function to translate, unless Numba compiles it."""
    if isinstance(value, Function):
        return value
    is_plain = isinstance(value, FunctionType | MethodType) or hasattr(value, "cache_info")
    if is_plain and is_user_function(inspect.unwrap(getattr(value, "__func__", value))):
        return convert_function(value)
    return None


def convert_function(source: FunctionType | MethodType) -> Function:
    function: Any = getattr(source, "__func__", source)
    # A cache changes no result.
    function = inspect.unwrap(function, stop=lambda wrapper: not hasattr(wrapper, "cache_info"))
    node, closure = parse_function(function.__code__), {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # an empty cell
            closure[name] = cell.cell_contents
    positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
    defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    return Function(
        node,
        ChainMap(closure, function.__globals__, function.__builtins__),
        function.__code__.co_filename,
        identity=function,
        bound={positional[0]: source.__self__} if isinstance(source, MethodType) else {},
        defaults=defaults | (function.__kwdefaults__ or {}),
    )


def is_data(value: object) -> bool:
    """Whether a constant can exist at run time, unlike an object, a module or a function."""
    data_types = Real, np.generic, np.ndarray, Sequence, Set, Mapping, Enum
    return value is None or isinstance(value, data_types)
