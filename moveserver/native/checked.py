"""Compile users' NumPy functions with run-time checks, so that a bug raises an exception.

A function is cloned with all its transitive callees, regardless of their own Numba options.
"""

import ctypes
import inspect
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any, Final

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.dispatcher import Dispatcher
from numba.np.ufunc.dufunc import DUFunc

from moveserver.native.compiler import override_config
from moveserver.native.introspection import (
    get_declared_signatures,
    get_global_names,
    get_names,
    get_overload_targets,
    is_library_module,
)
from moveserver.native.lowering import WORD, define_intrinsic
from moveserver.native.pipeline import NativeLower, create_compiler_class

MAX_RECURSION_DEPTH: Final = 2000

_DEFAULT_OPTIONS = {"error_model": "python", "fastmath": False}
_TLS_KEY_SYMBOL = "moveserver_recursion_depth_key"


def compile_with_checks(function: Callable[..., Any]) -> Any:
    """Return a Numba function that checks array indexes, divisors and the recursion depth.

    Its compiled caller must call `reset_recursion_depth` first.
    """
    with override_config(BOUNDSCHECK=True):
        cloner = _Cloner(_create_dispatcher)
        compiled = cloner.clone_value(function)
        for original, clone in reversed(cloner.clones.items()):
            _copy_declared_signatures(original, clone)
    return compiled


def create_interpreted_clone(function: FunctionType) -> Any:
    """Return a clone in which `numba.njit` helpers are interpreted too, for tracebacks."""
    return _Cloner(_create_interpreted_function).clone_value(function)


def _copy_declared_signatures(original: Any, clone: Any) -> None:
    """A helper that declares its types converts its arguments and its result to them."""
    if isinstance(original, DUFunc) and original._frozen:
        for result in original._dispatcher.overloads.values():
            clone.add(result.signature)
        clone.disable_compile()
    elif signatures := get_declared_signatures(original):
        for signature in signatures:
            clone.compile(signature)
        clone.disable_compile()


def _create_interpreted_function(clone: FunctionType, original: Any) -> Any:
    return np.vectorize(clone) if isinstance(original, DUFunc) else clone


def _create_ufunc(clone: FunctionType, original: Any) -> Any:
    """Numba's own loop discards the exceptions of a ufunc's kernel."""
    ufunc: Any = DUFunc(clone, original.identity, targetoptions={"nopython": True})

    class RaisingKernel(ufunc._lower_me.kernel):
        def generate(self, *values: Any) -> Any:
            inner, outer = self.inner_sig, self.outer_sig
            arguments = list(map(self.cast, values, outer.args, inner.args, strict=False))
            result = self.context.call_internal(self.builder, self.cres.fndesc, inner, arguments)
            return self.cast(result, inner.return_type, outer.return_type)

    ufunc._lower_me.kernel = RaisingKernel
    return ufunc


def _create_dispatcher(clone: FunctionType, original: Any) -> Any:
    if isinstance(original, DUFunc):
        return _create_ufunc(clone, original)
    declared = getattr(original, "targetoptions", {})
    options = {name: declared.get(name, default) for name, default in _DEFAULT_OPTIONS.items()}
    local_types = getattr(original, "locals", {})
    decorator = numba.njit(
        boundscheck=True, locals=local_types, pipeline_class=_CheckingCompiler, **options
    )
    return decorator(clone)


class _Cloner:
    def __init__(self, decorate: Callable[[FunctionType, Any], Any]) -> None:
        self._decorate = decorate
        self.clones: dict[object, Any] = {}

    def clone_value(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """`names` are the attributes that the code which references `value` may read."""
        if isinstance(value, ModuleType) and not is_library_module(value.__name__):
            if (value, names) not in self.clones:
                self.clones[value, names] = module = ModuleType(value.__name__)
                for name in names:
                    if hasattr(value, name):
                        setattr(module, name, self.clone_value(getattr(value, name), names))
            return self.clones[value, names]
        if type(value) is tuple:
            return tuple(self.clone_value(item, names) for item in value)
        if isinstance(value, Dispatcher | DUFunc) or is_user_function(value):
            return self.clones.get(value) or self._clone_function(value)
        return value

    def _clone_function(self, original: Any) -> Any:
        function: FunctionType = inspect.unwrap(original, stop=inspect.isfunction)
        code, namespace = function.__code__, dict(function.__globals__)
        cells = tuple(CellType() for _ in code.co_freevars)
        clone = FunctionType(code, namespace, None, function.__defaults__, cells)
        clone.__kwdefaults__ = function.__kwdefaults__
        self.clones[original] = self._decorate(clone, original)
        for name in namespace.keys() & get_global_names(code):
            namespace[name] = self.clone_value(namespace[name], get_names(code))
        for cell, source in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self.clone_value(source.cell_contents, get_names(code))
        return self.clones[original]


def is_user_function(value: object) -> bool:
    """Whether `value` is a function for which Numba has no implementation of its own."""
    return (
        isinstance(value, FunctionType)
        and not is_library_module(value.__module__)
        and not value.__module__.startswith(f"{__package__}.")
        and value not in get_overload_targets()
    )


class CheckingLower(NativeLower):
    """Adds the checks that Numba's `boundscheck` option lacks."""

    def lower_getitem(
        self, result_type: Any, expression: Any, value: Any, index: Any, signature: Any
    ) -> Any:
        if isinstance(self.typeof(value.name), types.NumpyFlatType):
            item = self._access_flat_item(_read_flat_item, signature, value, index)
            return self.context.cast(self.builder, item, signature.return_type, result_type)
        return super().lower_getitem(result_type, expression, value, index, signature)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        if isinstance(self.typeof(target.name), types.NumpyFlatType):
            return self._access_flat_item(_write_flat_item, signature, target, index, value)
        return super().lower_setitem(target, index, value, signature)

    def _access_flat_item(self, function: Any, signature: Any, *variables: Any) -> Any:
        arguments = list(map(self._cast_var, variables, signature.args, strict=True))
        return self.context.compile_internal(self.builder, function, signature, arguments)


class _DepthCheckingLower(CheckingLower):
    def _lower_call_RecursiveCall(self, callee: Any, *arguments: Any) -> Any:  # noqa: N802
        builder = self.builder
        depth = _emit_thread_storage_call(builder, "PyThread_tss_get")
        exceeds_limit = builder.icmp_signed(">", depth, WORD(MAX_RECURSION_DEPTH))
        with cgutils.if_unlikely(builder, exceeds_limit):
            self.context.call_conv.return_user_exc(builder, RecursionError, ())
        _emit_thread_storage_call(builder, "PyThread_tss_set", builder.add(depth, WORD(1)))
        result = super()._lower_call_RecursiveCall(callee, *arguments)
        _emit_thread_storage_call(builder, "PyThread_tss_set", depth)
        return result


def _read_flat_item(flat: Any, index: int) -> Any:
    if not -len(flat) <= index < len(flat):
        raise IndexError
    return flat[numba.int64(index) + len(flat) * (index < 0)]


def _write_flat_item(flat: Any, index: int, value: Any) -> None:
    if not -len(flat) <= index < len(flat):
        raise IndexError
    flat[numba.int64(index) + len(flat) * (index < 0)] = value


_CheckingCompiler = create_compiler_class(_DepthCheckingLower, emits_code=True)


def reset_recursion_depth() -> None:
    """An intrinsic. An exception unwinds the stack without decrementing the depth."""


@define_intrinsic(reset_recursion_depth, (), types.none)
def _emit_reset_recursion_depth(builder: Any) -> None:
    _emit_thread_storage_call(builder, "PyThread_tss_set", WORD(0))


def _emit_thread_storage_call(builder: Any, name: str, *arguments: Any) -> Any:
    """LLVM's JIT has no thread-local storage, so the depth is in CPython's, which needs no GIL."""
    module = builder.module
    key = module.globals.get(_TLS_KEY_SYMBOL) or ir.GlobalVariable(module, WORD, _TLS_KEY_SYMBOL)
    result_type = ir.IntType(32) if arguments else WORD
    signature = ir.FunctionType(result_type, [key.type, *[WORD] * len(arguments)])
    return builder.call(cgutils.get_or_insert_function(module, signature, name), [key, *arguments])


_tls_key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_tls_key))
binding.add_symbol(_TLS_KEY_SYMBOL, _tls_key)
