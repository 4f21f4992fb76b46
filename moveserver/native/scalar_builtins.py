"""`min`, `max` and `int` of scalars as inline IR. Numba compiles a function for each signature."""

import operator
from collections.abc import Sequence
from typing import Any

from numba import types

_COMPARISONS: dict[Any, Any] = {min: operator.lt, max: operator.gt}
_SCALAR = types.Integer | types.Float | types.Boolean


def resolve_scalar_call(typing_context: Any, callee: Any, arguments: Sequence[Any]) -> Any:
    """Return the signature of a call that `emit_scalar_call` lowers, or else None."""
    function = callee.typing_key if isinstance(callee, types.Function) else None
    if not any(function is each for each in (int, min, max)):
        return None
    arguments = list(map(types.unliteral, arguments))
    if not all(isinstance(each, _SCALAR) for each in arguments):
        return None
    if function is int and len(arguments) == 1:
        result = arguments[0] if isinstance(arguments[0], types.Integer) else types.intp
        return result(*arguments)
    if function is not int and len(arguments) > 1:
        result = typing_context.unify_types(*arguments)
        return result and result(*arguments)
    return None


def emit_scalar_call(context: Any, builder: Any, callee: Any, signature: Any, values: Any) -> Any:
    from numba.cpython.builtins import do_minmax  # a start from the cache does not need it

    if callee.typing_key is int:
        return context.cast(builder, values[0], signature.args[0], signature.return_type)
    return do_minmax(context, builder, signature.args, values, _COMPARISONS[callee.typing_key])
