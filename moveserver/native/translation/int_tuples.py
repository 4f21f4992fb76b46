"""Tuples of integers whose length varies at run time. They are values, and allocate nothing."""

import operator
from typing import Any, Final

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.imputils import impl_ret_borrowed
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, overload, overload_method, register_model

from moveserver.native.compiler import native
from moveserver.native.lowering import WORD
from moveserver.native.primitives import mix
from moveserver.native.translation.intrinsics import define_generic, emit_narrowing, emit_raise_if
from moveserver.native.translation.sequences import SequenceType

MAX_TUPLE_LENGTH: Final = 32

_ITEM = ir.IntType(16)
_ITEMS = ir.VectorType(_ITEM, MAX_TUPLE_LENGTH)
_SCALARS = types.Integer, types.Boolean


class _IntTupleType(SequenceType, types.Hashable):
    item = types.int64

    def emit_item(self, context: Any, builder: Any, sequence: Any, index: Any) -> Any:
        return builder.sext(
            builder.extract_element(builder.extract_value(sequence, 1), index), WORD
        )

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if is_flat_tuple(other) else None

    def unify(self, _context: Any, other: Any) -> Any:
        return self if is_flat_tuple(other) else None


class _ItemsType(types.Type):
    pass


INT_TUPLE = _IntTupleType("tuple(int)")
register_model(_ItemsType)(lambda manager, items: models.PrimitiveModel(manager, items, _ITEMS))


@register_model(_IntTupleType)
class _IntTupleModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: _IntTupleType) -> None:
        members = [("length", types.int64), ("items", _ItemsType("items"))]
        super().__init__(manager, numba_type, members)


def is_flat_tuple(numba_type: Any) -> bool:
    is_tuple = isinstance(numba_type, types.BaseTuple)
    return is_tuple and all(isinstance(item, _SCALARS) for item in numba_type)


def _emit_append(context: Any, builder: Any, sequence: Any, item: Any) -> Any:
    length, items = cgutils.unpack_tuple(builder, sequence, 2)
    is_full = builder.icmp_signed(">=", length, WORD(MAX_TUPLE_LENGTH))
    emit_raise_if(context, builder, is_full, OverflowError)
    items = builder.insert_element(
        items, emit_narrowing(context, builder, item, _ITEM, True), length
    )
    return cgutils.make_anonymous_struct(builder, [builder.add(length, WORD(1)), items])


def emit_flat_items(context: Any, builder: Any, numba_type: Any, value: Any) -> list[Any]:
    if isinstance(numba_type, _SCALARS):
        return [context.cast(builder, value, numba_type, types.int64)]
    fields = zip(numba_type, cgutils.unpack_tuple(builder, value, len(numba_type)), strict=True)
    return [item for field in fields for item in emit_flat_items(context, builder, *field)]


def _emit_extend(context: Any, builder: Any, sequence: Any, numba_type: Any, value: Any) -> Any:
    for item in emit_flat_items(context, builder, numba_type, value):
        sequence = _emit_append(context, builder, sequence, item)
    return sequence


@lower_cast(types.BaseTuple, _IntTupleType)
def _cast_tuple(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return _emit_extend(context, builder, context.get_value_type(target)(None), source, value)


def append_item(sequence: Any, item: int) -> Any:
    """An intrinsic: `(*sequence, item)`."""


@define_generic(append_item, lambda sequence, item: INT_TUPLE(INT_TUPLE, types.int64))
def _lower_append_item(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return _emit_append(context, builder, *values)


def concatenate_tuples(left: Any, right: Any) -> Any:
    """Return `(*left, *right)`, for two iterables of integers."""


def _type_concatenation(left: Any, right: Any) -> Any:
    for operand in (left, right):
        if not (is_flat_tuple(operand) or normalize_type(operand) is INT_TUPLE):
            raise TypingError("a tuple whose length varies can hold only integers")
    return INT_TUPLE


def _emit_concatenation(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    operands, sequence = [*zip(signature.args, values, strict=True)], None
    for numba_type, value in operands:
        if numba_type is INT_TUPLE and sequence is None:
            sequence = value
            continue
        sequence = sequence or context.get_value_type(INT_TUPLE)(None)
        if is_flat_tuple(numba_type):
            sequence = _emit_extend(context, builder, sequence, numba_type, value)
        else:
            extension = INT_TUPLE(INT_TUPLE, numba_type)
            sequence = context.compile_internal(
                builder, _extend_tuple, extension, [sequence, value]
            )
    return sequence


define_generic(concatenate_tuples, _type_concatenation)(_emit_concatenation)


def _extend_tuple(sequence: Any, items: Any) -> Any:
    for item in items:
        sequence = append_item(sequence, item)
    return sequence


def convert_to_tuple(items: Any) -> Any:
    """An intrinsic: `tuple(items)`. Its length is fixed if that of `items` is."""


def _type_conversion(items: Any) -> Any:
    if isinstance(items, types.BaseTuple):
        return items
    is_fixed = len(shape := getattr(items, "shape", ())) == 1
    return types.UniTuple(types.int64, *shape) if is_fixed else _type_concatenation(items, items)


@define_generic(convert_to_tuple, _type_conversion)
def _lower_conversion(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if isinstance(source := signature.args[0], types.BaseTuple):
        return impl_ret_borrowed(context, builder, source, values[0])
    sequence = _emit_concatenation(context, builder, signature, values)
    if (result := signature.return_type) is INT_TUPLE:
        return sequence
    items = [INT_TUPLE.emit_item(context, builder, sequence, WORD(i)) for i in range(len(result))]
    return context.make_tuple(builder, result, items)


@overload_method(_IntTupleType, "__hash__", strict=False)
def _overload_hash(sequence: Any) -> Any:
    def compute_hash(sequence: Any) -> int:
        value = len(sequence)
        for item in sequence:
            value = mix(value + item)
        return value

    return compute_hash


@overload(operator.add, strict=False)
@overload(operator.iadd, strict=False)
def _overload_add(left: Any, right: Any) -> Any:
    is_match = INT_TUPLE in (left, right)
    return (lambda left, right: concatenate_tuples(left, right)) if is_match else None


@overload(operator.eq, strict=False)
def _overload_equal(left: Any, right: Any) -> Any:
    def is_equal(left: Any, right: Any) -> bool:
        left, right = concatenate_tuples(left, ()), concatenate_tuples(right, ())
        if len(left) != len(right):
            return False
        for index in range(len(left)):  # noqa: SIM110
            if left[index] != right[index]:
                return False
        return True

    return is_equal if INT_TUPLE in (left, right) else None


@overload(operator.ne, strict=False)
def _overload_not_equal(left: Any, right: Any) -> Any:
    return (lambda left, right: not left == right) if INT_TUPLE in (left, right) else None  # noqa: SIM201


@overload(operator.getitem, strict=False)
def _overload_get_slice(sequence: Any, key: Any) -> Any:
    def get_slice(sequence: Any, key: Any) -> Any:
        result = concatenate_tuples((), ())
        start, stop, step = key.indices(len(sequence))
        for index in range(start, stop, step):
            result = append_item(result, sequence[index])
        return result

    return get_slice if sequence is INT_TUPLE and isinstance(key, types.SliceType) else None


@native
def _get_square(key: Any) -> tuple[int, int]:
    row, column = key
    return row, column


def _is_square_index(array: Any, key: Any) -> bool:
    return isinstance(array, types.Array) and array.ndim == 2 and key is INT_TUPLE


@overload(operator.getitem, strict=False)
def _overload_get_cell(array: Any, key: Any) -> Any:
    return (lambda array, key: array[_get_square(key)]) if _is_square_index(array, key) else None


@overload(operator.setitem, strict=False)
def _overload_set_cell(array: Any, key: Any, value: Any) -> Any:
    def set_cell(array: Any, key: Any, value: Any) -> None:
        array[_get_square(key)] = value

    return set_cell if _is_square_index(array, key) else None


def normalize_type(numba_type: Any) -> Any:
    if isinstance(numba_type, _SCALARS):
        return types.int64
    if isinstance(numba_type, types.BaseTuple):
        fields = list(map(normalize_type, numba_type))
        if INT_TUPLE not in fields:
            return types.BaseTuple.from_types(fields, getattr(numba_type, "instance_class", None))
    elif isinstance(numba_type, types.IterableType) and isinstance(
        numba_type.iterator_type.yield_type, _SCALARS
    ):
        return INT_TUPLE
    raise TypingError(f"expected an integer or a tuple of integers, not {numba_type}")
