"""Lists, sets and dicts as read-only tables in the machine code. They may be nested and ragged."""

import operator
from collections.abc import Mapping, Sequence, Set
from itertools import chain
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.extending import (
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_model,
    typeof_impl,
)

from moveserver.native.lowering import WORD
from moveserver.native.translation.intrinsics import define_generic
from moveserver.native.translation.sequences import SequenceType

MAX_RECORD_LENGTH = 8
"""Tuples of one length up to this stay tuples. Any other collection becomes a table."""


class TableType(SequenceType):
    """For a dict, the items are its keys, and `values` is the type of the table of its values."""

    def __init__(self, item: Any, values: Any = types.none) -> None:
        self.item, self.values, self.is_mapping = item, values, values is not types.none
        super().__init__(f"dict({item}, {values})" if self.is_mapping else f"table({item})")

    def emit_item(self, context: Any, builder: Any, sequence: Any, index: Any) -> Any:
        address = builder.gep(builder.extract_value(sequence, 1), [index], inbounds=True)
        return builder.load(address)


class Constant(NamedTuple):
    """A value of nested tuples, which Numba embeds as `numba_type`. A dict is (keys, values)."""

    numba_type: Any
    value: Any


def convert_constant(value: object) -> Constant:
    """Raise `TypeError` unless `value` is made of numbers, and its siblings have one type."""
    numba_type = _infer_type([value])
    return Constant(numba_type, _freeze(numba_type, value))


def _infer_type(siblings: list[Any]) -> Any:
    def are_all(*classes: Any) -> bool:
        return all(isinstance(each, classes) for each in siblings)

    if siblings and are_all(bool, np.bool_):
        return types.boolean
    if are_all(Integral):
        return types.int64
    if are_all(Real):
        return types.float64
    if are_all(Mapping):
        values = TableType(_infer_type([item for each in siblings for item in each.values()]))
        return TableType(_infer_type([*chain(*siblings)]), values)
    if are_all(tuple) and {len(siblings[0])} == {*map(len, siblings)}:
        fields = [_infer_type([*column]) for column in zip(*siblings, strict=True)]
        items = [*chain(*siblings)]
        is_nested = all(isinstance(item, tuple | list) for item in items) and len({*fields}) > 1
        if len(fields) <= MAX_RECORD_LENGTH and not is_nested:
            return types.BaseTuple.from_types(fields, type(siblings[0]))
    if are_all(tuple, list, range, Set, np.ndarray):
        return TableType(_infer_type([*chain(*siblings)]))
    kinds = " and ".join(sorted({type(each).__name__ for each in siblings}))
    raise TypeError(f"it holds values of type {kinds}")


def _freeze(numba_type: Any, value: Any) -> Any:
    if isinstance(numba_type, TableType):
        items = tuple(_freeze(numba_type.item, item) for item in value)
        return items, _freeze(numba_type.values, value.values()) if numba_type.is_mapping else None
    if isinstance(numba_type, types.BaseTuple):
        return tuple(map(_freeze, numba_type, value, strict=True))
    return None if value is None else float(value) if numba_type is types.float64 else int(value)


class _ConstantType(types.Dummy):
    """The type of a `Constant`, which only `load_constant` takes."""

    def __init__(self, constant: Constant) -> None:
        self.constant = constant
        super().__init__(f"constant({constant.numba_type})")

    @property
    def key(self) -> Any:
        return self.constant


typeof_impl.register(Constant)(lambda constant, _context: _ConstantType(constant))
register_model(_ConstantType)(models.OpaqueModel)
lower_constant(_ConstantType)(lambda context, *_: context.get_dummy_value())


def load_constant(constant: Constant) -> Any:
    """An intrinsic."""


@define_generic(load_constant, lambda constant: constant.constant.numba_type)
def _lower_load_constant(context: Any, builder: Any, signature: Any, _values: Any) -> Any:
    return _create_ir_constant(context, builder.module, *signature.args[0].constant)


def _create_ir_constant(context: Any, module: Any, numba_type: Any, value: Any) -> Any:
    ir_type = context.get_value_type(numba_type)

    def create_all(item_types: Any, items: Sequence[Any]) -> list[Any]:
        pairs = zip(item_types, items, strict=True)
        return [_create_ir_constant(context, module, *pair) for pair in pairs]

    if isinstance(numba_type, types.BaseTuple):
        return ir_type(create_all(numba_type, value))
    if not isinstance(numba_type, TableType):
        return ir_type(value)
    items = create_all([numba_type.item] * len(value[0]), value[0])
    array = ir.ArrayType(context.get_value_type(numba_type.item), len(items))(items)
    address = cgutils.global_constant(module, "table", array).bitcast(ir_type.elements[1])
    return ir_type([WORD(len(items)), address, *create_all([numba_type.values], value[1:])])


@register_model(TableType)
class _TableModel(models.StructModel):
    def __init__(self, manager: Any, table: TableType) -> None:
        members = [("length", types.int64), ("items", _ItemsType(table.item))]
        super().__init__(manager, table, [*members, ("value_table", table.values)])


class _ItemsType(types.Type):
    """A pointer to items in their register form, where `CPointer` has the memory form."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"{item}*")


@register_model(_ItemsType)
class _ItemsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, items: _ItemsType) -> None:
        super().__init__(manager, items, manager[items.item].get_value_type().as_pointer())


make_attribute_wrapper(TableType, "value_table", "value_table")


@overload_method(TableType, "get", strict=False)
def _overload_get(table: Any, key: Any, default: Any = None) -> Any:
    return lambda table, key, default=None: table[key] if key in table else default


@overload_method(TableType, "values", strict=False)
def _overload_values(table: Any) -> Any:
    return lambda table: table.value_table


@overload(operator.getitem, strict=False)
def _overload_look_up(table: Any, key: Any) -> Any:
    is_mapping = isinstance(table, TableType) and table.is_mapping
    return (lambda table, key: table.value_table[table.index(key)]) if is_mapping else None
