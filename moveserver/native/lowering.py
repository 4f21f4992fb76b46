"""Numba typing and lowering for raw pointers, struct references and bitboards of any width.

None is reference-counted or bounds-checked, so each operation is one or two instructions.
"""

import hashlib
import operator
from collections.abc import Callable
from functools import Placeholder, partial
from itertools import product
from types import FunctionType
from typing import Any, get_args

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

WORD_BYTES = 8
WORD = ir.IntType(8 * WORD_BYTES)

type Field = tuple[int, Any, int]
"""The offset in words, the Numba type, and the length of an inline array or else 0."""


class BitsType(types.Type):
    def __init__(self, word_count: int) -> None:
        self.word_count = word_count
        super().__init__(f"Bits{word_count}")

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        """Allow an integer, such as `0`, to initialize a `Bits` variable or field."""
        return Conversion.safe if isinstance(other, types.Integer) else None


class PointerType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Pointer_{item}")


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, Field]) -> None:
        self.fields = fields
        # Symbols are named after argument types, so two layouts must never share a name.
        super().__init__(f"{name}_{hashlib.sha256(repr(fields).encode()).hexdigest()[:10]}")


register_model(PointerType)(models.OpaqueModel)
register_model(StructType)(models.OpaqueModel)


@register_model(BitsType)
class _BitsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: BitsType) -> None:
        super().__init__(manager, numba_type, ir.IntType(WORD.width * numba_type.word_count))


def register_typing(
    function: Callable[..., Any], type_classes: tuple[Any, ...], get_signature: Callable[..., Any]
) -> None:
    """Type the calls of `function` whose argument types are instances of `type_classes`."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, actual: tuple[Any, ...], _keywords: Any) -> Any:
            matches = map(isinstance, actual, type_classes, strict=True)
            is_match = len(actual) == len(type_classes) and all(matches)
            return get_signature(*map(_widen_type, actual)) if is_match else None

    infer_global(function, types.Function(Template))


def _widen_type(numba_type: Any) -> Any:
    return types.int64 if isinstance(numba_type, types.Integer) else types.unliteral(numba_type)


def define_intrinsic(
    function: Callable[..., Any], type_classes: tuple[Any, ...], result_type: Any = None
) -> Callable[[Callable[..., Any]], None]:
    """Lower the calls of `function` to the IR that the decorated emitter builds.

    The emitter gets an IR builder and the arguments, with every integer widened to 64 bits.
    Each of `type_classes` may be a union. `result_type` defaults to the first argument's type.
    If it is a function of the argument types, the emitter also gets its IR type as `result`.
    """
    is_computed = isinstance(result_type, FunctionType)

    def get_signature(*actual: Any) -> Any:
        return (result_type(*actual) if is_computed else result_type or actual[0])(*actual)

    def register_emitter(emit: Callable[..., Any]) -> None:
        def lower_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            keywords = {"result": context.get_value_type(signature.return_type)}
            value = emit(builder, *values, **keywords if is_computed else {})
            return context.get_dummy_value() if value is None else value

        for classes in product(*(get_args(union) or [union] for union in type_classes)):
            lower_builtin(function, *classes)(lower_call)

    register_typing(function, type_classes, get_signature)
    return register_emitter


def resize_integer(builder: Any, value: Any, target: Any) -> Any:
    """Sign-extend or truncate `value` to the IR type `target`, so that -1 stays all ones."""
    return (builder.sext if value.type.width < target.width else builder.trunc)(value, target)


# Structs


@infer_getattr
class _StructAttributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields[name][1] if name in struct.fields else None


def _emit_field_address(
    context: Any, builder: Any, struct: Any, offset: int, numba_type: Any
) -> Any:
    address = builder.gep(struct, [WORD(WORD_BYTES * offset)], inbounds=True)
    return builder.bitcast(address, context.get_value_type(numba_type).as_pointer())


@lower_getattr_generic(StructType)
def _load_field(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    offset, numba_type, inline_length = struct.fields[name]
    address = _emit_field_address(context, builder, value, offset, numba_type)
    if inline_length:
        return builder.bitcast(address, value.type)
    return builder.load(address, align=WORD_BYTES)


@lower_setattr_generic(StructType)
def _store_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    offset, numba_type, _ = signature.args[0].fields[name]
    value = context.cast(builder, values[1], signature.args[1], numba_type)
    address = _emit_field_address(context, builder, values[0], offset, numba_type)
    builder.store(value, address, align=WORD_BYTES)


# Pointers. Every integer item is loaded as an int64, as Numba promotes mixed signedness to float.

_INDEXING = PointerType, types.Integer
register_typing(operator.add, _INDEXING, lambda pointer, index: pointer(pointer, index))
register_typing(
    operator.getitem, _INDEXING, lambda pointer, index: _widen_type(pointer.item)(pointer, index)
)
register_typing(
    operator.setitem,
    (*_INDEXING, types.Type),
    lambda pointer, index, _: types.none(pointer, index, pointer.item),
)


def _emit_item_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = context.get_value_type(signature.args[0].item)
    return builder.gep(builder.bitcast(values[0], item.as_pointer()), [values[1]], inbounds=True)


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _load_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = builder.load(_emit_item_address(context, builder, signature, values))
    return context.cast(builder, value, signature.args[0].item, signature.return_type)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _store_item(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _emit_item_address(context, builder, signature, values))


@lower_builtin(operator.add, PointerType, types.Integer)
def _offset_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(_emit_item_address(context, builder, signature, values), values[0].type)


# Bitboards: unsigned, with wraparound. The right operand of any operator may be an int.


def _define_operators(emit: Any, *operators: Any, result_type: Any = None) -> None:
    def emit_resized(builder: Any, left: Any, right: Any) -> Any:
        return emit(builder, left, resize_integer(builder, right, left.type))

    for function in operators:
        define_intrinsic(function, (BitsType, BitsType | types.Integer), result_type)(emit_resized)


def _define_comparison(symbol: str, function: Any) -> None:
    emit = partial(ir.IRBuilder.icmp_unsigned, Placeholder, symbol)
    _define_operators(emit, function, result_type=types.boolean)


_define_operators(ir.IRBuilder.and_, operator.and_, operator.iand)
_define_operators(ir.IRBuilder.or_, operator.or_, operator.ior)
_define_operators(ir.IRBuilder.xor, operator.xor, operator.ixor)
_define_operators(ir.IRBuilder.add, operator.add, operator.iadd)
_define_operators(ir.IRBuilder.sub, operator.sub, operator.isub)
_define_operators(ir.IRBuilder.shl, operator.lshift, operator.ilshift)
_define_operators(ir.IRBuilder.lshr, operator.rshift, operator.irshift)
_define_comparison("==", operator.eq)
_define_comparison("!=", operator.ne)
_define_comparison("<", operator.lt)
_define_comparison(">", operator.gt)
define_intrinsic(operator.invert, (BitsType,))(ir.IRBuilder.not_)
define_intrinsic(operator.neg, (BitsType,))(ir.IRBuilder.neg)
define_intrinsic(operator.not_, (BitsType,), types.boolean)(cgutils.is_null)
# A function pointer is true unless it is null, which is how optional rules are tested.
_NULLABLE = BitsType | types.ExternalFunctionPointer
define_intrinsic(bool, (_NULLABLE,), types.boolean)(cgutils.is_not_null)


@lower_cast(types.Integer, BitsType)
def _cast_integer_to_bits(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, types.int64)
    return resize_integer(builder, value, context.get_value_type(target))
