"""Memory that Python and compiled code share, with a layout defined by annotations."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol, Self, get_args, get_origin, get_type_hints

import numpy as np
from numba import types

from moveserver.native.lowering import WORD, WORD_BYTES, BitsType, Field, PointerType, StructType


class Pointer[T](Protocol):
    """The address of an array. Indexes are not checked; `pointer + n` skips n items."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...
    def __add__(self, item_count: int, /) -> Self: ...


type Bits = int
"""An unsigned integer of as many 64-bit words as the board needs."""

type Int64s = Pointer[int]
type Int32s = Pointer[int]
type Int16s = Pointer[int]
type Bytes = Pointer[int]
type Floats = Pointer[float]
type Float64s = Pointer[float]

_NUMBA_TYPES: dict[Any, Any] = {
    int: types.int64,
    float: types.float64,
    None: types.none,
    type(None): types.none,
    Int64s: PointerType(types.int64),
    Int32s: PointerType(types.int32),
    Int16s: PointerType(types.int16),
    Bytes: PointerType(types.uint8),
    Floats: PointerType(types.float32),
    Float64s: PointerType(types.float64),
}


def get_numba_type(annotation: Any, width: int) -> Any:
    """Convert `annotation` to a Numba type. `width` is the number of words in each `Bits`."""
    if annotation is Bits:
        return BitsType(width)
    if annotation in _NUMBA_TYPES:
        return _NUMBA_TYPES[annotation]
    if get_origin(annotation) is Callable:
        arguments, result = get_args(annotation)
        argument_types = [get_numba_type(argument, width) for argument in arguments]
        signature = get_numba_type(result, width)(*argument_types)
        return types.ExternalFunctionPointer(signature, get_pointer=None)
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return annotation._compute_layout(width)[0]
    raise TypeError(f"{annotation} is not int, float, Bits, a pointer, a Callable or a Struct")


def _create_integer_property(name: str) -> property:
    return property(lambda struct: struct._memory[struct._integer_offsets[name]])


class _FieldReader:
    """A non-data descriptor. A `__getattr__` would slow every attribute of a struct."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, struct: Struct | None, _owner: type) -> Any:
        return self if struct is None else struct._get_field(self._name)


class Struct:
    """Named fields in a zero-initialized block of words. Compiled code gets it by reference.

    A field is an `int`, a `float`, `Bits`, a pointer (set it to a NumPy array), another struct, a
    `Callable` (set it to an `EntryPoint` or a ctypes callback), or `Annotated[Int64s, n]` for an
    inline array of n items. The struct holds a reference to every object that it points to.
    """

    if TYPE_CHECKING:  # an annotation at run time would be a field
        _integer_offsets: dict[str, int]

    def __init__(self, width: int = 1, /, **fields: object) -> None:
        struct_type, memory_type, integer_offsets = self._compute_layout(width)
        self.__dict__["_integer_offsets"] = integer_offsets  # `__setattr__` reads it
        self._memory, self._fields = memory_type(), struct_type.fields
        self._as_parameter_ = ctypes.addressof(self._memory)  # what ctypes passes to a function
        self.update(**fields)

    @classmethod
    @cache
    def _compute_layout(cls, width: int) -> tuple[StructType, Any, dict[str, int]]:
        """Return the Numba type, the ctypes array type, and the offset of each `int` field."""
        fields: dict[str, Field] = {}
        offset, integer_offsets = 0, {}
        for name, hint in get_type_hints(cls, include_extras=True).items():
            inline_length = getattr(hint, "__metadata__", [0])[0]
            field_type = get_numba_type(hint.__origin__ if inline_length else hint, width)
            fields[name] = offset, field_type, inline_length
            if field_type is types.int64:
                integer_offsets[name] = offset
                setattr(cls, name, _create_integer_property(name))
            else:
                setattr(cls, name, _FieldReader(name))
            if inline_length:
                offset += -(-inline_length * field_type.item.bitwidth // WORD.width)
            else:
                offset += width if hint is Bits else 1
        return StructType(cls.__name__, fields), ctypes.c_int64 * offset, integer_offsets

    @classmethod
    def unpack(cls, data: bytes, width: int = 1) -> Self:
        struct = cls(width)
        memoryview(struct._memory).cast("B")[:] = data
        return struct

    def __bytes__(self) -> bytes:
        return bytes(self._memory)

    def update(self, **fields: object) -> None:
        for name, value in fields.items():
            self._set_field(name, value)

    def _get_field(self, name: str) -> Any:
        offset, field_type, inline_length = self._fields[name]
        if field_type is types.float64:
            return ctypes.c_double.from_buffer(self._memory, WORD_BYTES * offset).value
        if isinstance(field_type, BitsType):
            return int.from_bytes(self._get_byte_view(offset, field_type.word_count), "little")
        if not inline_length:
            return None  # a pointer that has not been set
        return np.frombuffer(self._memory, field_type.item.name, inline_length, WORD_BYTES * offset)

    def _set_field(self, name: str, value: Any) -> None:
        offset, field_type, inline_length = self._fields[name]
        if field_type is types.int64:
            self._memory[offset] = value
        elif field_type is types.float64:
            ctypes.c_double.from_buffer(self._memory, WORD_BYTES * offset).value = value
        elif isinstance(field_type, BitsType):
            view = self._get_byte_view(offset, field_type.word_count)
            view[:] = value.to_bytes(len(view), "little")
        elif inline_length:
            self._get_field(name)[: len(value)] = value
        else:
            self._memory[offset] = _get_address(name, field_type, value)
            self.__dict__[name] = value

    def _get_byte_view(self, offset: int, word_count: int) -> memoryview:
        return memoryview(self._memory)[offset : offset + word_count].cast("B")

    if not TYPE_CHECKING:  # so that a type checker still sees a misspelled field

        def __setattr__(self, name, value):
            if name in self._integer_offsets:
                self._memory[self._integer_offsets[name]] = value
            elif name.startswith("_"):
                self.__dict__[name] = value
            else:
                self._set_field(name, value)


def _get_address(name: str, field_type: Any, target: Any) -> int:
    if isinstance(target, np.ndarray):
        if target.dtype != field_type.item.name or not target.flags.c_contiguous:
            raise TypeError(f"field {name} requires a C-contiguous array of {field_type.item}")
        return target.ctypes.data
    return ctypes.cast(target, ctypes.c_void_p).value or 0
