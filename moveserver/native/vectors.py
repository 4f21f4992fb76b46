"""SIMD vectors of `LANES` numbers, which LLVM splits into the processor's registers.

The arithmetic operators work lane by lane, and their right operand may be a scalar. Integer lanes
wrap around. In plain Python a vector is a NumPy array.
"""

import operator
from typing import Any, Final

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model
from numpy.typing import NDArray

from moveserver.native.lowering import WORD, PointerType, define_intrinsic, resize_integer
from moveserver.native.translation.simd import emit_shuffle

LANES: Final = 32

type Vector = Any

_CACHE_LINE_BYTES: Final = 64
_FLOAT: Final = ir.FloatType()
_CONTRACT: Final = ("contract",)
"""Allows a fused multiply-add."""


class VectorType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Vector_{item}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        item = manager.lookup(numba_type.item).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(item, LANES))


def allocate_aligned[T: np.generic](values: NDArray[T]) -> NDArray[T]:
    """Return a copy that starts at a cache line, so that no load crosses one."""
    memory = np.empty(values.nbytes + _CACHE_LINE_BYTES, np.uint8)
    offset = -memory.ctypes.data % _CACHE_LINE_BYTES
    copy: NDArray[T] = np.ndarray(values.shape, values.dtype, memory, offset)
    copy[...] = values
    return copy


def allocate_floats(count: int) -> Any:
    """Return uninitialized `Floats` in the caller's stack frame."""
    return np.empty(count, np.float32)


def allocate_int32s(count: int) -> Any:
    """Return uninitialized `Int32s` in the caller's stack frame."""
    return np.empty(count, np.int32)


def load_vector(pointer: Any) -> Vector:
    return pointer[:LANES].copy()


def store_vector(pointer: Any, vector: Vector) -> None:
    pointer[:LANES] = vector


def maximum(vector: Vector, other: Vector) -> Vector:
    return np.maximum(vector, other)


def minimum(vector: Vector, other: Vector) -> Vector:
    return np.minimum(vector, other)


def square_root(vector: Vector) -> Vector:
    return np.sqrt(vector)


def widen(vector: Vector) -> Vector:
    """Convert integer lanes to 32 bits, and leave float lanes as they are."""
    return vector.astype(np.int32) if vector.dtype.kind == "i" else vector


def to_floats(vector: Vector) -> Vector:
    return vector.astype(np.float32)


def mask_by_sign(vector: Vector, condition: Vector) -> Vector:
    """Keep the lanes where `condition` is positive, and make the others 0."""
    return np.where(condition > 0, vector, 0)


def find_nonzero_lanes(vector: Vector) -> int:
    """Return a bitmask."""
    return sum(1 << int(lane) for lane in np.flatnonzero(vector))


def sum_lanes(vector: Vector) -> float:
    return float(vector.sum())


def _is_float(vector: Any) -> bool:
    return bool(vector.type.element == _FLOAT)


def _broadcast(builder: Any, value: Any, like: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    if not _is_float(like):
        value = resize_integer(builder, value, like.type.element)
    elif value.type != _FLOAT:
        value = (builder.sitofp if value.type == WORD else builder.fptrunc)(value, _FLOAT)
    first = builder.insert_element(like.type(ir.Undefined), value, WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _call_intrinsic(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    name = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _define_binary(emit_integer: Any, emit_float: Any, *functions: Any) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        right = _broadcast(builder, right, left)
        if isinstance(emitter := emit_float if _is_float(left) else emit_integer, str):
            return _call_intrinsic(builder, emitter, left, right)
        return emitter(builder, left, right, flags=_CONTRACT * _is_float(left))

    for function in functions:
        define_intrinsic(function, (VectorType, VectorType | types.Number))(emit)


_define_binary(ir.IRBuilder.add, ir.IRBuilder.fadd, operator.add, operator.iadd)
_define_binary(ir.IRBuilder.sub, ir.IRBuilder.fsub, operator.sub, operator.isub)
_define_binary(ir.IRBuilder.mul, ir.IRBuilder.fmul, operator.mul, operator.imul)
_define_binary(ir.IRBuilder.sdiv, ir.IRBuilder.fdiv, operator.truediv)
_define_binary("smax", "maxnum", maximum)
_define_binary("smin", "minnum", minimum)


def _emit_allocation(builder: Any, count: Any) -> Any:
    return builder.bitcast(builder.alloca(cgutils.int32_t, count), cgutils.voidptr_t)


define_intrinsic(allocate_floats, (types.Integer,), PointerType(types.float32))(_emit_allocation)
define_intrinsic(allocate_int32s, (types.Integer,), PointerType(types.int32))(_emit_allocation)


@define_intrinsic(load_vector, (PointerType,), lambda pointer: VectorType(pointer.item))
def _emit_load(builder: Any, address: Any, *, result: Any) -> Any:
    return builder.load(builder.bitcast(address, result.as_pointer()), align=1)


@define_intrinsic(store_vector, (PointerType, VectorType), types.none)
def _emit_store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


@define_intrinsic(square_root, (VectorType,))
def _emit_square_root(builder: Any, vector: Any) -> Any:
    return _call_intrinsic(builder, "sqrt", vector)


def _get_wide_type(vector: VectorType) -> VectorType:
    return vector if vector.item == types.float32 else VectorType(types.int32)


@define_intrinsic(widen, (VectorType,), _get_wide_type)
def _emit_widen(builder: Any, vector: Any, *, result: Any) -> Any:
    return builder.sext(vector, result)  # llvmlite omits a cast to the same type


@define_intrinsic(to_floats, (VectorType,), VectorType(types.float32))
def _emit_to_floats(builder: Any, vector: Any) -> Any:
    return builder.sitofp(vector, ir.VectorType(_FLOAT, LANES))


@define_intrinsic(mask_by_sign, (VectorType, VectorType))
def _emit_mask_by_sign(builder: Any, vector: Any, condition: Any) -> Any:
    is_positive = builder.fcmp_ordered(">", condition, condition.type(None))
    return builder.select(is_positive, vector, vector.type(None))


@define_intrinsic(find_nonzero_lanes, (VectorType,), types.int64)
def _emit_nonzero_lanes(builder: Any, vector: Any) -> Any:
    is_nonzero = builder.fcmp_unordered("!=", vector, vector.type(None))
    return builder.zext(builder.bitcast(is_nonzero, ir.IntType(LANES)), WORD)


@define_intrinsic(sum_lanes, (VectorType,), types.float64)
def _emit_sum_lanes(builder: Any, vector: Any) -> Any:
    """Floats are added in halves, so that the rounding is the same on every processor."""
    if not _is_float(vector):
        item = vector.type.element
        name = f"llvm.vector.reduce.add.v{LANES}{item.intrinsic_name}"
        signature = ir.FunctionType(item, [vector.type])
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.sitofp(builder.call(function, [vector]), ir.DoubleType())
    while half := vector.type.count // 2:
        low, high = (emit_shuffle(builder, vector, vector, range(n, n + half)) for n in (0, half))
        vector = builder.fadd(low, high)
    return builder.fpext(builder.extract_element(vector, WORD(0)), ir.DoubleType())
