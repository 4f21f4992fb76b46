"""Compute the code cache's key: a hash of everything that can change a function's machine code.

Numba's own cache checks only the file that defines a function, so it runs stale code after a
helper or a constant in another file has changed.
"""

import hashlib
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

from moveserver.native.introspection import (
    get_declared_signatures,
    get_global_names,
    get_names,
    get_overload_targets,
    is_library_module,
)

_HEX_DIGIT_COUNT = 32
_LITERAL_TYPES = (type(None), type(...), bool, int, float, complex, str, bytes, range, slice)


class _OpaqueValueError(Exception):
    """The code references a value whose effect on the machine code cannot be determined."""


def compute_fingerprint(function: FunctionType, *options: object) -> str | None:
    """Hash `function`, its transitive references and `options`. Return None if any is opaque."""
    digest = hashlib.sha256(_serialize_toolchain() + repr(options).encode())
    try:
        for part in _serialize_function(function, set()):
            digest.update(part)
    except _OpaqueValueError:
        return None
    return digest.hexdigest()[:_HEX_DIGIT_COUNT]


@cache
def _serialize_toolchain() -> bytes:
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return repr(versions).encode() + b"".join(sources)


def _serialize_function(function: FunctionType, visited: set[object]) -> Iterator[bytes]:
    yield function.__qualname__.encode()
    if function in visited:
        return
    visited.add(function)
    code = function.__code__
    names = get_names(code)
    if any(getattr(target, "__name__", target) in names for target in get_overload_targets()):
        raise _OpaqueValueError
    references = [
        code,
        function.__defaults__,
        function.__kwdefaults__,
        [cell.cell_contents for cell in function.__closure__ or ()],
        [function.__globals__.get(name) for name in get_global_names(code)],
    ]
    yield from _serialize_value(references, names, visited)


def _serialize_value(value: Any, names: tuple[str, ...], visited: set[object]) -> Iterator[bytes]:
    """`names` are the attributes that the code which references `value` may read."""
    parts: Any = ()
    if type(value) in _LITERAL_TYPES or isinstance(value, np.dtype | numba.types.Type):
        yield f"{value!r};".encode()
    elif isinstance(value, Dispatcher):
        signatures = get_declared_signatures(value)
        yield repr((value.targetoptions, value.locals, signatures)).encode()
        yield from _serialize_function(value.py_func, visited)
    elif isinstance(value, tuple | list):
        yield f"{len(value)}{getattr(value, '_fields', '')}".encode()
        parts = value
    elif isinstance(value, CodeType):
        yield value.co_code + value.co_exceptiontable
        yield repr((value.co_names, value.co_varnames, value.co_argcount)).encode()
        parts = value.co_consts
    elif isinstance(value, ModuleType):
        yield value.__name__.encode()
        if not is_library_module(value.__name__) and (value, names) not in visited:
            visited.add((value, names))
            parts = [getattr(value, name, None) for name in names]
    elif isinstance(value, FunctionType) and value.__module__.startswith(f"{__package__}."):
        yield from _serialize_function(value, visited)
    elif isinstance(value, Enum):
        parts = type(value), value.name
    elif isinstance(value, np.ndarray | np.generic):
        yield f"{value.dtype}{value.shape}{value.strides}".encode() + value.tobytes()
    elif isinstance(value, frozenset):
        parts = [sorted(value, key=repr)]
    elif isinstance(value, dict):
        parts = [list(value.items())]
    elif isinstance(value, type):
        yield repr(value).encode()
        parts = [_get_class_constants(value)]
    elif _is_library_function(value):
        yield f"{getattr(value, '__module__', '')}.{value.__name__};".encode()
    else:  # a ufunc from numba.vectorize, an overloaded function, a ctypes pointer, ...
        raise _OpaqueValueError
    for part in parts:
        yield from _serialize_value(part, names, visited)


def _get_class_constants(cls: Any) -> object:
    if issubclass(cls, Enum):
        return {name: member.value for name, member in cls.__members__.items()}
    if issubclass(cls, tuple):
        return getattr(cls, "_fields", ()), getattr(cls, "_field_defaults", {})
    if issubclass(cls, BaseException) or is_library_module(cls.__module__):
        return None
    raise _OpaqueValueError  # a jitclass


def _is_library_function(value: Any) -> bool:
    if isinstance(value, np.ufunc):
        return getattr(np, value.__name__, None) is value
    owner = type(value.__self__) if isinstance(value, BuiltinFunctionType | MethodType) else value
    is_function = isinstance(value, FunctionType | BuiltinFunctionType | MethodType | type(np.sum))
    return is_function and is_library_module(value.__module__ or owner.__module__)
