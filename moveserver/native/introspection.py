"""Static analysis of the names that a Python function references."""

import sys
from dis import opmap
from functools import cache, lru_cache
from itertools import batched
from types import CodeType
from typing import Any

from numba.core.typing.templates import builtin_registry

_LOAD_GLOBAL, _EXTENDED_ARG = opmap["LOAD_GLOBAL"], opmap["EXTENDED_ARG"]
_LIBRARIES = frozenset({"numba", "numpy", *sys.stdlib_module_names})


def is_library_module(name: str | None) -> bool:
    """Whether a module is in Python, NumPy or Numba, whose versions identify its content."""
    return (name or "").partition(".")[0] in _LIBRARIES


def get_declared_signatures(function: Any) -> list[Any]:
    """Return the signatures that `function` declares with `numba.njit`, if any."""
    return [] if getattr(function, "_can_compile", True) else function.nopython_signatures


@cache
def get_names(code: CodeType) -> tuple[str, ...]:
    """Return the global and attribute names in `code` and in its nested functions."""
    return sum(map(get_names, _get_nested_code(code)), code.co_names)


@cache
def get_global_names(code: CodeType) -> tuple[str, ...]:
    """Return the names that `code` and its nested functions load as globals."""
    names, argument = {}, 0
    for opcode, byte in batched(code.co_code, 2, strict=True):
        if opcode == _LOAD_GLOBAL:
            names[code.co_names[(argument | byte) >> 1]] = True
        argument = (argument | byte) << 8 if opcode == _EXTENDED_ARG else 0
    return sum(map(get_global_names, _get_nested_code(code)), tuple(names))


def _get_nested_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def get_overload_targets() -> frozenset[object]:
    """Return the functions and the method names that plugins implement with `overload`."""
    return _find_overload_targets(len(builtin_registry.functions), len(builtin_registry.attributes))


@lru_cache(1)
def _find_overload_targets(_function_count: int, _attribute_count: int) -> frozenset[object]:
    return frozenset(
        getattr(template, "_attr", None) or template.key
        for template in (*builtin_registry.functions, *builtin_registry.attributes)
        # Not `__module__`, which is None for some of Numba's own overloads.
        if (scope := getattr(getattr(template, "_overload_func", None), "__globals__", None))
        and not is_library_module(scope.get("__name__"))
        and not scope.get("__name__", "").startswith(f"{__package__}.")
    )
