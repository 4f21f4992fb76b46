"""Boards: arrays with a constant shape and named variables, which need no reference counting.

A board is a block of words. It starts with the cells, and each variable is at a constant offset.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from moveserver.native.lowering import WORD, WORD_BYTES
from moveserver.native.structs import Int64s
from moveserver.native.translation.int_tuples import INT_TUPLE
from moveserver.native.translation.intrinsics import define_generic, emit_stack_words

type Variable = tuple[str, int, str, tuple[int, ...]]
"""A name, an offset in bytes, a dtype, and a shape, which is empty for an int64."""


class BoardType(types.Array):
    def __init__(
        self,
        dtype: str,
        shape: tuple[int, ...],
        word_count: int = 0,
        variables: tuple[Variable, ...] = (),
        is_on_heap: bool = False,
    ) -> None:
        self.shape, self.word_count, self.is_on_heap = shape, word_count, is_on_heap
        self.variables = {variable[0]: variable for variable in variables}
        self._arguments = dtype, shape, word_count, variables, is_on_heap
        super().__init__(from_dtype(np.dtype(dtype)), len(shape), "C", name="board")

    @property
    def key(self) -> Any:
        return self._arguments

    @property
    def mangling_args(self) -> Any:
        return "Board", [self.dtype, *self.shape, self.word_count, int(self.is_on_heap)]

    def __repr__(self) -> str:
        return f"BoardType{self._arguments}"

    def get_variable_type(self, name: str) -> Any:
        _, _, dtype, shape = self.variables[name]
        return BoardType(dtype, shape, is_on_heap=self.is_on_heap) if shape else types.int64

    def with_storage(self, is_on_heap: bool) -> BoardType:
        return BoardType(*self._arguments[:-1], is_on_heap)


@register_model(BoardType)
class _BoardModel(models.StructModel):
    """The layout of an array, so that all of Numba's NumPy functions take it."""

    def __init__(self, manager: Any, board: BoardType) -> None:
        array = manager[board.copy()]
        members = dict(zip(array._fields, array._members, strict=True))
        if not board.is_on_heap:
            members["meminfo"] = types.voidptr
        super().__init__(manager, board, list(members.items()))


@lower_cast(BoardType, types.Array)
@lower_cast(types.Array, BoardType)
@lower_cast(BoardType, BoardType)
def _cast_array(_context: Any, _builder: Any, _source: Any, _target: Any, value: Any) -> Any:
    return value


def _emit_board(context: Any, builder: Any, board: BoardType, data: Any, meminfo: Any) -> Any:
    array, item_bytes = context.make_array(board)(context, builder), as_dtype(board.dtype).itemsize
    strides = [item_bytes * math.prod(board.shape[axis + 1 :]) for axis in range(board.ndim)]
    populate_array(
        array,
        data=builder.bitcast(data, array.data.type),
        shape=list(map(WORD, board.shape)),
        strides=list(map(WORD, strides)),
        itemsize=item_bytes,
        meminfo=meminfo,
    )
    return array._getvalue()


def emit_data_address(context: Any, builder: Any, board: BoardType, value: Any) -> Any:
    return builder.bitcast(context.make_helper(builder, board, value).data, cgutils.voidptr_t)


def _emit_copy(context: Any, builder: Any, board: BoardType, source: Any) -> Any:
    meminfo = None
    if board.is_on_heap:
        meminfo = context.nrt.meminfo_alloc(builder, WORD(WORD_BYTES * board.word_count))
        data = context.nrt.meminfo_data(builder, meminfo)
    else:
        data = emit_stack_words(builder, board.word_count)
    cgutils.raw_memcpy(builder, data, source, WORD(board.word_count), WORD_BYTES, WORD_BYTES)
    return _emit_board(context, builder, board, data, meminfo)


def create_board_loader(board: BoardType) -> Callable[[Int64s], Any]:
    """Return an intrinsic that copies a board from memory to the caller's stack frame."""

    def load_board(source: Int64s) -> Any:
        return board  # so that the fingerprint includes it

    @define_generic(load_board, lambda source: board)
    def _lower_load_board(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _emit_copy(context, builder, board, values[0])

    return load_board


def store_board(board: Any, out: Int64s) -> None:
    """An intrinsic."""


@define_generic(store_board, lambda board, out: types.none)
def _lower_store_board(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    source = emit_data_address(context, builder, board := signature.args[0], values[0])
    cgutils.raw_memcpy(builder, values[1], source, WORD(board.word_count), WORD_BYTES, WORD_BYTES)
    return context.get_dummy_value()


def copy_to_stack(board: Any) -> Any:
    """An intrinsic: a copy that lasts until the caller returns."""


def copy_value(value: Any) -> Any:
    """An intrinsic: `value.copy()`, which includes a board's variables."""


def _has_variables(numba_type: Any) -> bool:
    return isinstance(numba_type, BoardType) and bool(numba_type.variables)


def _lower_copy(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if not isinstance(signature.return_type, BoardType):
        return context.compile_internal(builder, lambda value: value.copy(), signature, values)
    source = emit_data_address(context, builder, signature.args[0], values[0])
    return _emit_copy(context, builder, signature.return_type, source)


def _type_copy(value: Any) -> Any:
    if _has_variables(value):
        return value.with_storage(is_on_heap=True)
    return value.copy(layout="C", readonly=False) if isinstance(value, types.Array) else value


define_generic(copy_to_stack, lambda board: board.with_storage(is_on_heap=False))(_lower_copy)
define_generic(copy_value, _type_copy)(_lower_copy)


@infer_getattr
class _BoardAttributes(AttributeTemplate):
    key = BoardType

    def generic_resolve(self, board: BoardType, name: str) -> Any:
        return board.get_variable_type(name) if name in board.variables else None


def _emit_variable_address(context: Any, builder: Any, board: Any, value: Any, name: str) -> Any:
    data = emit_data_address(context, builder, board, value)
    address = builder.gep(data, [WORD(board.variables[name][1])], inbounds=True)
    return builder.bitcast(address, WORD.as_pointer())


@lower_getattr_generic(BoardType)
def _load_variable(context: Any, builder: Any, board: BoardType, value: Any, name: str) -> Any:
    address = _emit_variable_address(context, builder, board, value, name)
    if (numba_type := board.get_variable_type(name)) is types.int64:
        return builder.load(address)
    meminfo = context.make_helper(builder, board, value).meminfo
    array = _emit_board(context, builder, numba_type, address, meminfo)
    return impl_ret_borrowed(context, builder, numba_type, array)


@lower_setattr_generic(BoardType)
def _store_variable(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    board, value_type = signature.args
    if (numba_type := board.get_variable_type(name)) is types.int64:
        address = _emit_variable_address(context, builder, board, values[0], name)
        builder.store(context.cast(builder, values[1], value_type, numba_type), address)
    else:
        array = _load_variable(context, builder, board, values[0], name)
        assign_signature = types.none(numba_type, value_type)
        context.compile_internal(builder, _assign_items, assign_signature, [array, values[1]])
        context.nrt.decref(builder, numba_type, array)


@lower_cast(types.BaseTuple, BoardType)
@lower_cast(types.List, BoardType)
@lower_cast(INT_TUPLE, BoardType)
def _cast_sequence(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    """Numba casts the value that is assigned to a variable to the variable's type."""
    data = emit_stack_words(builder, math.prod(target.shape))
    array = _emit_board(context, builder, target, data, None)
    context.compile_internal(builder, _copy_items, types.none(target, source), [array, value])
    return array


def _copy_items(target: Any, source: Any) -> None:
    if len(source) != len(target):
        raise ValueError
    for index, item in enumerate(source):
        target[index] = item


def _assign_items(target: Any, source: Any) -> None:
    target[:] = source
