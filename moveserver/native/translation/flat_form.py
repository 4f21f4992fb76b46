"""The flat form of an integer or a tuple in memory: the number of integers, then each of them."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.errors import TypingError

from moveserver.native.compiler import native
from moveserver.native.lowering import WORD
from moveserver.native.structs import Int64s
from moveserver.native.translation.int_tuples import (
    INT_TUPLE,
    MAX_TUPLE_LENGTH,
    append_item,
    concatenate_tuples,
    emit_flat_items,
    is_flat_tuple,
    normalize_type,
)
from moveserver.native.translation.intrinsics import define_generic


def _store_items(out: Int64s, value: Any) -> None:
    out[0] = len(value)
    for index, item in enumerate(concatenate_tuples(value, ())):
        out[index + 1] = item


def _load_items(source: Int64s) -> Any:
    result = concatenate_tuples((), ())
    for index in range(source[0]):
        result = append_item(result, source[index + 1])
    return result


read_from_buffer, _write_to_buffer = native(_load_items), native(_store_items)


@native
def append_to_buffer(buffer: Int64s, capacity: int, value: Any) -> None:
    """The first word of `buffer` is the number of words in use, and flat forms follow it."""
    if buffer[0] + len(value) >= capacity:
        raise OverflowError
    _write_to_buffer(buffer + buffer[0], value)
    buffer[0] += len(value) + 1


def create_flat_codec() -> tuple[Callable[..., None], Callable[..., Any], Callable[..., int]]:
    """Return intrinsics that store a value in its flat form, load it, and give its fixed length.

    The last two must be typed after every store, as they use the common type of the stored values.
    The length is -1 if it varies.
    """
    stored_types = set()

    def store_flat(out: Int64s, value: Any) -> None:
        pass

    def load_flat(source: Int64s) -> Any:
        pass

    def get_fixed_length(source: Int64s) -> int:
        raise NotImplementedError

    def type_store(out: Any, value: Any) -> Any:
        stored_types.add(normalize_type(value))
        return types.none

    def type_load(source: Any) -> Any:
        if len(stored_types) == 1:
            return next(iter(stored_types))
        if all(each is INT_TUPLE or is_flat_tuple(each) for each in stored_types):
            return INT_TUPLE
        names = " and ".join(sorted(map(str, stored_types)))
        raise TypingError(f"values of different lengths must be flat tuples, not {names}")

    @define_generic(store_flat, type_store)
    def _lower_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if normalize_type(signature.args[1]) is INT_TUPLE:
            return context.compile_internal(builder, _store_items, signature, values)
        items = emit_flat_items(context, builder, signature.args[1], values[1])
        if len(items) > MAX_TUPLE_LENGTH:
            raise TypingError(f"a tuple can hold at most {MAX_TUPLE_LENGTH} integers")
        out = builder.bitcast(values[0], WORD.as_pointer())
        for index, item in enumerate([WORD(len(items)), *items]):
            builder.store(item, builder.gep(out, [WORD(index)]))
        return context.get_dummy_value()

    @define_generic(load_flat, type_load)
    def _lower_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if signature.return_type is INT_TUPLE:
            return context.compile_internal(builder, _load_items, signature, values)
        source = builder.bitcast(values[0], WORD.as_pointer())
        indexes = iter(range(1, MAX_TUPLE_LENGTH + 1))

        def load_value(numba_type: Any) -> Any:
            if numba_type is types.int64:
                return builder.load(builder.gep(source, [WORD(next(indexes))]))
            return context.make_tuple(builder, numba_type, list(map(load_value, numba_type)))

        return load_value(signature.return_type)

    @define_generic(get_fixed_length, lambda source: types.int64)
    def _lower_get_length(_context: Any, _builder: Any, signature: Any, _values: Any) -> Any:
        numba_type = type_load(*signature.args)
        return WORD(-1 if numba_type is INT_TUPLE else _count_integers(numba_type))

    return store_flat, load_flat, get_fixed_length


def _count_integers(numba_type: Any) -> int:
    return 1 if numba_type is types.int64 else sum(map(_count_integers, numba_type))
