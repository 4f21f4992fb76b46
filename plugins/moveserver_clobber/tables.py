"""The layout and serialization of the endgame database and the move ordering weights."""

import io
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from moveserver import MoveserverError
from moveserver.compiled import import_zstd, native

COMPONENTS_PATH: Final = Path(__file__).with_name("components.npz.zst")
ORDERING_PATH: Final = Path(__file__).with_name("ordering.npz.zst")
VERSION: Final = 1

MAX_STONES: Final = 10  # the size of the largest components in the table

STRIDE: Final = 64
"""A stone's padded index is `STRIDE * row + column`, for every board size."""

# An open-addressed slot holds a shape's hash, then its entry offset and each stone's vertex.
SLOT_COUNT: Final = 1 << 17
OFFSET_SHIFT: Final = 4 * MAX_STONES
_MULTIPLIER: Final = 0x2545F4914F6CDD1D

# An entry packs, from the high bits: the value's id; its class (atomic weight bounds and outcome);
# the vertices of the core (the smallest equal subgraph); and those of the opponent's best options.
CORE_SHIFT: Final = 12
CLASS_SHIFT: Final = 24
VALUE_SHIFT: Final = 36
FIELD_MASK: Final = 0xFFF

WEIGHT_STEP: Final = 1 / 128  # the quantization step of the stored weights


@native
def update_hash(shape_hash: int, index: int) -> int:
    """`index` is a stone's padded index, relative to the shape's first stone."""
    return (shape_hash * _MULTIPLIER + index) & (1 << 56) - 1


@native
def get_home_slot(shape_hash: int) -> int:
    return shape_hash * _MULTIPLIER >> 32 & SLOT_COUNT - 1


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, version=VERSION, **arrays)
    path.write_bytes(import_zstd().compress(archive.getvalue(), level=19))


@cache
def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    zstd = import_zstd()
    try:
        arrays = dict(np.load(io.BytesIO(zstd.decompress(path.read_bytes()))))
    except (OSError, zstd.ZstdError) as error:
        raise MoveserverError(f"cannot read {path}; reinstall moveserver ({error})") from None
    if arrays.pop("version") != VERSION:
        raise MoveserverError(f"{path} is not a table of version {VERSION}")
    return arrays
