"""SIMD comparisons of a whole board, for `np.argwhere(board == x)` and for counting cells.

The translator calls these in place of the NumPy functions. For a board they allocate nothing and
take no branch for a cell; for any other operands they are the NumPy functions.
"""

import math
import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model

from moveserver.native.lowering import WORD, WORD_BYTES
from moveserver.native.translation.boards import BoardType, emit_data_address
from moveserver.native.translation.intrinsics import define_generic, emit_stack_words
from moveserver.native.translation.simd import (
    BYTE,
    REGISTER,
    REGISTER_BYTES,
    emit_bitmasks,
    emit_is_any_set,
    emit_shuffle,
)

_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _count_registers(shape: tuple[int, ...]) -> int:
    return -(-math.prod(shape) // REGISTER_BYTES)


class _MaskType(types.Type):
    """One byte for each cell, in reading order: -1 if it matches, and otherwise 0."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self.word_count = shape, -(-math.prod(shape) // WORD.width)
        super().__init__(f"mask{shape}")


@register_model(_MaskType)
class _MaskModel(models.PrimitiveModel):
    def __init__(self, manager: Any, mask: _MaskType) -> None:
        super().__init__(manager, mask, ir.ArrayType(REGISTER, _count_registers(mask.shape)))


def _is_cell_board(numba_type: Any) -> bool:
    is_board = isinstance(numba_type, BoardType)
    return is_board and numba_type.dtype is types.int8 and numba_type.word_count > 0


def _resolve_operator(function: Any, *operands: Any) -> Any:
    return cpu_target.typing_context.resolve_function_type(function, operands, {})


def _emit_register_pairs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Iterate over the corresponding registers of a board, and of a board or a scalar."""
    count = _count_registers(signature.args[0].shape)
    operands = zip(signature.args, values, strict=True)
    return zip(*(_emit_registers(context, builder, *each, count) for each in operands), strict=True)


def _emit_registers(context: Any, builder: Any, numba_type: Any, value: Any, count: int) -> Any:
    """A scalar saturates, which changes no comparison, as no cell holds the extremes."""
    if isinstance(numba_type, BoardType):
        address = emit_data_address(context, builder, numba_type, value)
        pointer = builder.bitcast(address, REGISTER.as_pointer())
        return [
            builder.load(builder.gep(pointer, [WORD(n)]), align=WORD_BYTES) for n in range(count)
        ]
    value = context.cast(builder, value, numba_type, types.int64)
    for symbol, limit in (("<", WORD(-128)), (">", WORD(127))):
        value = builder.select(builder.icmp_signed(symbol, value, limit), limit, value)
    first = builder.insert_element(REGISTER(None), builder.trunc(value, BYTE), WORD(0))
    return [emit_shuffle(builder, first, first, [0] * REGISTER_BYTES)] * count


@cache
def get_comparison(symbol: str) -> Callable[[Any, Any], Any]:
    """Return an intrinsic for `left SYMBOL right`, whose result only this module can read."""
    compare_values = _OPERATORS[symbol]

    def compare(left: Any, right: Any) -> Any:
        return compare_values(left, right)

    def get_result_type(left: Any, right: Any) -> Any:
        is_same_shape = _is_cell_board(right) and right.shape == getattr(left, "shape", None)
        if _is_cell_board(left) and (is_same_shape or isinstance(right, types.Integer)):
            return _MaskType(left.shape)
        return _resolve_operator(compare_values, left, right)

    @define_generic(compare, get_result_type)
    def _lower_compare(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not isinstance(signature.return_type, _MaskType):
            return context.get_function(compare_values, signature)(builder, values)
        registers = [
            builder.sext(builder.icmp_signed(symbol, left, right), REGISTER)
            for left, right in _emit_register_pairs(context, builder, signature, values)
        ]
        padding = -math.prod(signature.args[0].shape) % REGISTER_BYTES
        cell_lanes = REGISTER([-1] * (REGISTER_BYTES - padding) + [0] * padding)
        registers[-1] = builder.and_(registers[-1], cell_lanes)
        return cgutils.pack_array(builder, registers)

    return compare


def scale_signs(left: Any, right: Any) -> Any:
    """An intrinsic: a value with the signs of `left * right`, to be compared with 0."""


def _type_scale_signs(left: Any, right: Any) -> Any:
    if _is_cell_board(left) and isinstance(right, types.Integer):
        return left.with_storage(is_on_heap=False)(left, types.int64)
    return _resolve_operator(operator.mul, left, right)


@define_generic(scale_signs, _type_scale_signs)
def _lower_scale_signs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if not isinstance(signature.return_type, BoardType):
        return context.get_function(operator.mul, signature)(builder, values)
    is_positive, is_negative = (builder.icmp_signed(s, values[1], WORD(0)) for s in "><")
    values = (
        values[0],
        builder.sub(builder.zext(is_positive, WORD), builder.zext(is_negative, WORD)),
    )
    pairs = _emit_register_pairs(context, builder, signature, values)
    products = cgutils.pack_array(builder, [builder.mul(*pair) for pair in pairs])
    data = emit_stack_words(builder, products.type.count * REGISTER_BYTES // WORD_BYTES)
    builder.store(products, builder.bitcast(data, products.type.as_pointer()), align=WORD_BYTES)
    board = context.make_helper(builder, signature.return_type, values[0])
    board.data = data
    return board._getvalue()


def count_true(mask: Any) -> int:
    raise NotImplementedError


def is_any_true(mask: Any) -> bool:
    raise NotImplementedError


def are_all_true(mask: Any) -> bool:
    raise NotImplementedError


def find_true(mask: Any) -> Any:
    """An intrinsic: iterate over `np.argwhere(mask)`, with a tuple for each row."""


def _define_reduction(
    function: Any, result_type: Any, fallback: Any, emit: Callable[[Any, Any, _MaskType], Any]
) -> None:
    def get_result_type(mask: Any) -> Any:
        return result_type if isinstance(mask, _MaskType | types.Array | types.Boolean) else None

    @define_generic(function, get_result_type)
    def _lower_reduction(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(signature.args[0], _MaskType):
            return emit(builder, cgutils.unpack_tuple(builder, values[0]), signature.args[0])
        return context.compile_internal(builder, fallback, signature, values)


def _emit_count(builder: Any, registers: Any, _mask: _MaskType) -> Any:
    return reduce(builder.add, map(builder.ctpop, emit_bitmasks(builder, registers)))


def _emit_is_full(builder: Any, registers: Any, mask: _MaskType) -> Any:
    return builder.icmp_signed(
        "==", _emit_count(builder, registers, mask), WORD(math.prod(mask.shape))
    )


_define_reduction(count_true, types.int64, lambda mask: np.count_nonzero(mask), _emit_count)
_define_reduction(are_all_true, types.boolean, lambda mask: np.all(mask), _emit_is_full)
_define_reduction(
    is_any_true,
    types.boolean,
    lambda mask: np.any(mask),
    lambda builder, registers, _: emit_is_any_set(builder, registers),
)


class _SquareIteratorType(types.SimpleIteratorType):
    def __init__(self, mask: _MaskType) -> None:
        self.mask = mask
        super().__init__(f"squares({mask})", types.UniTuple(types.int64, len(mask.shape)))


@register_model(_SquareIteratorType)
class _SquareIteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: _SquareIteratorType) -> None:
        cell = types.EphemeralPointer(types.int64)
        members = [("words", types.voidptr), ("word_index", cell), ("bits", cell)]
        super().__init__(manager, iterator, members)


def _type_find_true(mask: Any) -> Any:
    is_mask = isinstance(mask, _MaskType)
    return _SquareIteratorType(mask) if is_mask else types.Array(types.intp, 2, "C")


@define_generic(find_true, _type_find_true)
def _lower_find_true(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if not isinstance(mask := signature.args[0], _MaskType):
        return context.compile_internal(
            builder, lambda mask: np.ascontiguousarray(np.argwhere(mask)), signature, values
        )
    iterator = context.make_helper(builder, signature.return_type)
    iterator.words = emit_stack_words(builder, mask.word_count)
    bitmasks = emit_bitmasks(builder, cgutils.unpack_tuple(builder, values[0]))
    words = cgutils.pack_array(builder, bitmasks)
    builder.store(words, builder.bitcast(iterator.words, words.type.as_pointer()))
    iterator.word_index = cgutils.alloca_once_value(builder, WORD(0))
    iterator.bits = cgutils.alloca_once_value(builder, bitmasks[0])
    return iterator._getvalue()


@lower_builtin("iternext", _SquareIteratorType)
@iternext_impl(RefType.UNTRACKED)
def _lower_next_square(
    context: Any, builder: Any, signature: Any, values: Any, result: Any
) -> None:
    mask, iterator = signature.args[0].mask, context.make_helper(builder, *signature.args, *values)
    if mask.word_count > 1:
        _emit_skip_empty_words(builder, iterator, mask.word_count)
    bits = builder.load(iterator.bits)
    result.set_valid(is_valid := cgutils.is_not_null(builder, bits))
    with builder.if_then(is_valid, likely=True):
        builder.store(builder.and_(bits, builder.sub(bits, WORD(1))), iterator.bits)
        first_index = builder.mul(builder.load(iterator.word_index), WORD(WORD.width))
        index = builder.add(first_index, builder.cttz(bits, cgutils.true_bit))
        axes = zip(*np.ndindex(mask.shape), strict=True)
        result.yield_(cgutils.pack_array(builder, [_emit_lookup(builder, a, index) for a in axes]))


def _emit_lookup(builder: Any, table: tuple[int, ...], index: Any) -> Any:
    """A table is faster than a division. Its stated range lets LLVM remove bounds checks."""
    item_type, module = ir.IntType(16), builder.module
    items = cgutils.global_constant(
        module, "coordinates", ir.ArrayType(item_type, len(table))(table)
    )
    item = builder.load(builder.gep(items, [WORD(0), index], inbounds=True))
    item.set_metadata("range", module.add_metadata([item_type(0), item_type(max(table) + 1)]))
    return builder.zext(item, WORD)


def _emit_skip_empty_words(builder: Any, iterator: Any, word_count: int) -> None:
    test, check, advance, end = map(builder.append_basic_block, ("test", "check", "advance", "end"))
    builder.branch(test)
    with builder.goto_block(test):
        # Without weights this becomes a conditional move, in the loop's critical path.
        builder.cbranch(
            cgutils.is_null(builder, builder.load(iterator.bits)), check, end
        ).set_weights([1, 1000])
    with builder.goto_block(check):
        index = builder.add(builder.load(iterator.word_index), WORD(1))
        builder.cbranch(builder.icmp_unsigned("<", index, WORD(word_count)), advance, end)
    with builder.goto_block(advance):
        words = builder.bitcast(iterator.words, WORD.as_pointer())
        builder.store(builder.load(builder.gep(words, [index])), iterator.bits)
        builder.store(index, iterator.word_index)
        builder.branch(test)
    builder.position_at_end(end)
