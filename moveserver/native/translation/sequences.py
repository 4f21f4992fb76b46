"""What the immutable sequence types share: iteration, `len`, indexing and searching."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, overload, overload_method, register_model

from moveserver.native.lowering import WORD, define_intrinsic, register_typing
from moveserver.native.translation.intrinsics import emit_raise_if


class SequenceType(types.IterableType):
    """A struct whose first member is its length."""

    item: Any
    is_mapping = False

    @property
    def iterator_type(self) -> Any:
        return _SequenceIteratorType(self)

    def emit_item(self, context: Any, builder: Any, sequence: Any, index: Any) -> Any:
        raise NotImplementedError


class _SequenceIteratorType(types.SimpleIteratorType):
    def __init__(self, sequence: SequenceType) -> None:
        self.sequence = sequence
        super().__init__(f"iterator({sequence})", sequence.item)


@register_model(_SequenceIteratorType)
class _SequenceIteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: _SequenceIteratorType) -> None:
        members = [("index", types.EphemeralPointer(types.int64)), ("items", iterator.sequence)]
        super().__init__(manager, iterator, members)


@lower_builtin("getiter", SequenceType)
def _lower_getiter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.index, iterator.items = cgutils.alloca_once_value(builder, WORD(0)), values[0]
    return iterator._getvalue()


@lower_builtin("iternext", _SequenceIteratorType)
@iternext_impl(RefType.UNTRACKED)
def _lower_iternext(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    iterator = context.make_helper(builder, signature.args[0], values[0])
    index = builder.load(iterator.index)
    is_valid = builder.icmp_signed("<", index, builder.extract_value(iterator.items, 0))
    result.set_valid(is_valid)
    with builder.if_then(is_valid):
        result.yield_(signature.args[0].sequence.emit_item(context, builder, iterator.items, index))
        builder.store(builder.add(index, WORD(1)), iterator.index)


def _emit_length(builder: Any, sequence: Any) -> Any:
    return builder.extract_value(sequence, 0)


define_intrinsic(len, (SequenceType,), types.int64)(_emit_length)
define_intrinsic(bool, (SequenceType,), types.boolean)(
    lambda builder, sequence: cgutils.is_not_null(builder, _emit_length(builder, sequence))
)
define_intrinsic(operator.not_, (SequenceType,), types.boolean)(
    lambda builder, sequence: cgutils.is_null(builder, _emit_length(builder, sequence))
)
register_typing(
    operator.getitem,
    (SequenceType, types.Integer),
    lambda sequence, index: None if sequence.is_mapping else sequence.item(sequence, index),
)


@lower_builtin(operator.getitem, SequenceType, types.Integer)
def _lower_getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    sequence, index = values
    length, is_negative = _emit_length(builder, sequence), builder.icmp_signed("<", index, WORD(0))
    index = builder.select(is_negative, builder.add(index, length), index)
    emit_raise_if(context, builder, builder.icmp_unsigned(">=", index, length), IndexError)
    return signature.args[0].emit_item(context, builder, sequence, index)


@overload(operator.contains, strict=False)
def _overload_contains(sequence: Any, key: Any) -> Any:
    def contains(sequence: Any, key: Any) -> bool:
        for item in sequence:  # noqa: SIM110
            if item == key:
                return True
        return False

    return contains if isinstance(sequence, SequenceType) else None


@overload_method(SequenceType, "index", strict=False)
def _overload_index(sequence: Any, key: Any) -> Any:
    def find_index(sequence: Any, key: Any) -> int:
        for index, item in enumerate(sequence):
            if item == key:
                return index
        raise ValueError

    return find_index
