"""CPython's stable C API, for compiled code. All but `acquire_gil` require the GIL."""

from typing import Any, Final

from numba import types

from moveserver.native.compiler import native
from moveserver.native.structs import Int32s, Int64s, get_numba_type

Object = int
"""The address of a Python object, which is its `id`."""
NULL: Final = 0

_OBJECT = _SIZE = types.int64
_POINTER = get_numba_type(Int64s, 1)


def _declare(name: str, result_type: Any, *parameter_types: Any) -> Any:
    return types.ExternalFunction(name, result_type(*parameter_types))


acquire_gil = _declare("PyGILState_Ensure", types.intc)
release_gil = _declare("PyGILState_Release", types.none, types.intc)
has_error = _declare("PyErr_Occurred", _OBJECT)
print_error = _declare("PyErr_WriteUnraisable", types.none, _OBJECT)
restore_error = _declare("PyErr_SetRaisedException", types.none, _OBJECT)
"""It steals the reference."""
decref = _declare("Py_DecRef", types.none, _OBJECT)
"""It ignores NULL."""

# These return a new reference, or NULL on an error.
take_error = _declare("PyErr_GetRaisedException", _OBJECT)
box_int = _declare("PyLong_FromLongLong", _OBJECT, types.int64)
box_pointer = _declare("PyLong_FromVoidPtr", _OBJECT, _POINTER)
get_item = _declare("PyObject_GetItem", _OBJECT, _OBJECT, _OBJECT)
get_sequence_item = _declare("PySequence_GetItem", _OBJECT, _OBJECT, _SIZE)
vectorcall = _declare("PyObject_Vectorcall", _OBJECT, _OBJECT, _POINTER, _SIZE, _OBJECT)
_get_type = _declare("PyObject_Type", _OBJECT, _OBJECT)

# These return a borrowed reference, or NULL.
find_dict_item = _declare("PyDict_GetItemWithError", _OBJECT, _OBJECT, _OBJECT)
get_list_item = _declare("PyList_GetItem", _OBJECT, _OBJECT, _SIZE)

# These return -1 on an error.
set_dict_item = _declare("PyDict_SetItem", types.intc, _OBJECT, _OBJECT, _OBJECT)
get_list_size = _declare("PyList_Size", _SIZE, _OBJECT)
is_true = _declare("PyObject_IsTrue", types.intc, _OBJECT)
unbox_int = _declare("PyLong_AsLongLong", types.int64, _OBJECT)
unbox_int_or_overflow = _declare(
    "PyLong_AsLongLongAndOverflow", types.int64, _OBJECT, get_numba_type(Int32s, 1)
)
unbox_float = _declare("PyFloat_AsDouble", types.float64, _OBJECT)


@native
def has_exact_type(value: Object, expected_type: Object) -> bool:
    actual_type: Object = _get_type(value)
    decref(actual_type)
    return actual_type == expected_type


@native
def consume_int(value: Object) -> int:
    """Unbox a new reference to an int, and release it. NULL gives 0."""
    integer: int = unbox_int(value) if value else 0
    decref(value)
    return integer
