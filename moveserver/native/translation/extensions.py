"""Operations on arrays that Numba lacks."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload


def select_items(array: Any, mask: Any) -> Any:
    """An intrinsic: `array[mask]`, where `mask` is the result of a comparison."""


@overload(select_items, strict=False)
def _overload_select_items(array: Any, mask: Any) -> Any:
    def select_flat_items(array: Any, mask: Any) -> Any:
        if array.shape != mask.shape:
            raise IndexError
        return array.ravel()[mask.ravel()]

    if isinstance(mask, types.Array) and mask.ndim > 1:
        return select_flat_items
    is_scalar = isinstance(mask, types.Boolean) and not isinstance(array, types.Array)
    return (lambda array, mask: array[int(mask)]) if is_scalar else lambda array, mask: array[mask]


@overload(abs, strict=False)
def _overload_abs(array: Any) -> Any:
    return (lambda array: np.abs(array)) if isinstance(array, types.Array) else None
