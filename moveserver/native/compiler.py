"""Compile annotated functions to C-callable machine code, with a disk cache."""

import ctypes
import logging
import marshal
import secrets
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import FunctionType
from typing import Any, cast, get_type_hints

from numba import config, types
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target

from moveserver.files import get_cache_directory, replace_file
from moveserver.native.fingerprint import compute_fingerprint
from moveserver.native.linking import (
    create_entry_module,
    emit_object_code,
    is_relocatable,
    load_object_code,
    register_runtime_symbols,
)
from moveserver.native.pipeline import NativeCompiler
from moveserver.native.structs import get_numba_type

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cpython_wrapper": True}
_C_TYPES = {types.int64: ctypes.c_int64, types.float64: ctypes.c_double, types.none: None}


class UnlinkedDispatcher(CPUDispatcher):
    """A function that only compiled code calls."""

    def add_overload(self, result: Any) -> None:
        """There is no machine code to call from Python, so a token stands for its address."""
        result = result._replace(entry_point=object(), type_annotation=None, metadata=None)
        result.fndesc.typemap = result.fndesc.calltypes = None  # they hold the function's Numba IR
        self.overloads[result.signature.args] = result
        self.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])


class _NativeDispatcher(UnlinkedDispatcher):
    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Otherwise each constant argument would compile a copy of the function.
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)


def _create_dispatcher[F](function: F, *, inline: bool) -> F:
    options = {**_OPTIONS, "_nrt": False, "no_cfunc_wrapper": True, "forceinline": inline}
    dispatcher = _NativeDispatcher(function, targetoptions=options, pipeline_class=NativeCompiler)
    return cast(F, dispatcher)


def native[F: Callable[..., Any]](function: F) -> F:
    """Mark a function as compiled code, inlined at each call site. It cannot allocate."""
    return _create_dispatcher(function, inline=True)


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """Like `native`, for a function that is recursive, or too large to inline."""
    return _create_dispatcher(function, inline=False)


def is_native(function: object) -> bool:
    return isinstance(function, _NativeDispatcher)


class EntryPoint:
    """Machine code that Python calls without the GIL, and compiled code calls by pointer."""

    def __init__(self, code: bytes, symbol: str, signature: Any) -> None:
        self._as_parameter_ = load_object_code(code, symbol)
        numba_types = signature.return_type, *signature.args
        c_types: list[Any] = [_C_TYPES.get(each, ctypes.c_void_p) for each in numba_types]
        self.call = ctypes.CFUNCTYPE(*c_types)(self._as_parameter_)


@cache
def compile_entry_point(
    function: Callable[..., Any], width: int = 1, *, is_checked: bool = False
) -> EntryPoint:
    """Compile a function for its annotations, with `width` words in each `Bits`.

    With `is_checked`, it may allocate arrays, and Numba's own array functions check their indexes.
    """
    source: Any = getattr(function, "py_func", function)
    hints = {name: get_numba_type(hint, width) for name, hint in get_type_hints(source).items()}
    result_type, parameters = hints.pop("return"), tuple(hints.values())
    signature = result_type(*parameters)
    with global_compiler_lock:
        context = cpu_target.target_context
        if is_checked:
            register_runtime_symbols()
        target = context.codegen().magic_tuple(), config.OPT
        fingerprint = compute_fingerprint(source, str(signature), is_checked, target)
        path = fingerprint and get_cache_directory() / "code" / fingerprint
        if path:
            with suppress(OSError, zlib.error):  # a missing or corrupt file is a cache miss
                symbol, code = marshal.loads(zlib.decompress(path.read_bytes()))
                return EntryPoint(code, symbol, signature)
            _log_compilation_once()

        # The symbol includes the fingerprint, as code from several processes is loaded into one.
        renamed = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
        renamed.__qualname__ = f"{source.__name__}_{fingerprint or secrets.token_hex()}"
        options = {**_OPTIONS, "_nrt": is_checked}
        with override_config(BOUNDSCHECK=is_checked or None):
            cfunc: Any = CFunc(renamed, (parameters, result_type), {}, options, NativeCompiler)
            compiled = cfunc._compile_uncached()
        module = create_entry_module(compiled.library)
        symbol, code = compiled.fndesc.llvm_cfunc_wrapper_name, emit_object_code(module)
        if path and is_relocatable(module):
            with suppress(OSError):  # an unwritable cache only slows the next start
                path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(path, zlib.compress(marshal.dumps((symbol, code))))
        return EntryPoint(code, symbol, signature)


@contextmanager
def override_config(**settings: object) -> Iterator[None]:
    """Set Numba's options for a block. The search cannot run interpreted, so the JIT is on."""
    settings["DISABLE_JIT"] = False
    with global_compiler_lock:
        config.reload_config()  # otherwise the compiler's own reload could undo `settings`
        previous = {name: getattr(config, name) for name in settings}
        vars(config).update(settings)
        try:
            yield
        finally:
            vars(config).update(previous)


@cache
def _log_compilation_once() -> None:
    logging.getLogger("moveserver").warning("moveserver: compiling; later runs will use the cache")
