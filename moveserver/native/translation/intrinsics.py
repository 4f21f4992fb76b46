"""Define intrinsics whose result type depends on their argument types, and some general ones."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, type_callable

from moveserver.native.lowering import WORD, PointerType, define_intrinsic
from moveserver.native.structs import Int64s

WORDS = PointerType(types.int64)


def define_generic(
    function: Callable[..., Any], get_result_type: Callable[..., Any]
) -> Callable[[Callable[..., Any]], None]:
    """Type `function` by its argument types, and lower it by the decorated function.

    That is called with Numba's context, the IR builder, the signature and the argument values.
    """
    type_callable(function)(lambda _context: get_result_type)
    return lower_builtin(function, types.VarArg(types.Any))  # type: ignore[no-any-return]


def emit_raise_if(context: Any, builder: Any, condition: Any, error: type[Exception]) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, error, ())


def emit_narrowing(context: Any, builder: Any, value: Any, target: Any, is_signed: bool) -> Any:
    """Truncate `value` to the IR type `target`, and raise `OverflowError` if that changes it."""
    narrow = builder.trunc(value, target)
    restored = (builder.sext if is_signed else builder.zext)(narrow, value.type)
    emit_raise_if(context, builder, builder.icmp_signed("!=", restored, value), OverflowError)
    return narrow


def widen_type(numba_type: Any) -> Any:
    is_narrow = isinstance(numba_type, types.Integer) and numba_type.bitwidth < WORD.width
    return types.int64 if is_narrow else types.unliteral(numba_type)


def widen_integer(value: Any) -> Any:
    """Convert an integer to int64, so that an array's dtype does not spread to variables."""


@define_generic(widen_integer, lambda value: widen_type(value))
def _lower_widen_integer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = context.cast(builder, values[0], signature.args[0], signature.return_type)
    return impl_ret_borrowed(context, builder, signature.return_type, value)


def require_number(value: Any) -> bool:
    """True, if it compiles: `value` must be an integer or a float, or optionally one."""
    raise NotImplementedError


def _type_require_number(value: Any) -> Any:
    number = value.type if isinstance(value, types.Optional) else value
    return types.boolean if isinstance(number, types.Integer | types.Float) else None


define_generic(require_number, _type_require_number)(lambda *_: cgutils.true_bit)


def allocate_words(count: int) -> Int64s:
    """Allocate uninitialized words in the caller's stack frame. `count` must be a constant."""
    raise NotImplementedError


@define_generic(allocate_words, lambda count: WORDS if isinstance(count, types.Literal) else None)
def _lower_allocate_words(_context: Any, builder: Any, signature: Any, _values: Any) -> Any:
    return emit_stack_words(builder, signature.args[0].literal_value)


def emit_stack_words(builder: Any, count: int) -> Any:
    with builder.goto_entry_block():
        return builder.bitcast(builder.alloca(ir.ArrayType(WORD, count)), cgutils.voidptr_t)


def get_stack_address() -> int:
    """Return an address in the caller's stack frame. The stack grows downward."""
    raise NotImplementedError


@define_intrinsic(get_stack_address, (), types.int64)
def _emit_get_stack_address(builder: Any) -> Any:
    return builder.ptrtoint(emit_stack_words(builder, 1), WORD)
