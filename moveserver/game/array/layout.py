"""The memory layout of an array game's state, and its conversion to and from a NumPy board.

A state is these words: the turn, a status, the cells as int8, and then each variable.
"""

import struct
from collections.abc import Mapping
from copy import copy
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Board = Any
"""A NumPy array of integers. It has the game's `variables` as attributes."""

STATUS_WORD: Final = 1
"""The result of a terminal state, and otherwise the player: 1 or -1."""
BOARD_WORD: Final = 2
MAX_CELL_VALUE: Final = 126

_HEADER = struct.Struct("2q")
_WORD_BYTES = 8
_VECTOR_BYTES = 16
"""Compiled code reads the cells in whole vectors."""


class Variable(NamedTuple):
    name: str
    offset: int
    """In bytes, from the first cell."""
    dtype: str
    shape: tuple[int, ...]


class _Board(np.ndarray):
    def copy(self, order: Any = "C") -> Any:
        board = super().copy(order)
        for name, value in vars(self).items():
            vars(board)[name] = copy(value)
        return board

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the board has no attribute {name!r}; declare it in `variables`")

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(array := getattr(self, name), np.ndarray):
            array[...] = value
        else:
            super().__setattr__(name, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array


class StateLayout:
    def __init__(self, shape: tuple[int, ...], variables: Mapping[str, Any]) -> None:
        """Raise `ValueError` for a variable that is invalid."""
        self.shape, self.cell_count = shape, int(np.prod(shape))
        self._initial_values = {name: np.asarray(value) for name, value in variables.items()}
        self._cell_bytes = offset = _round_up(self.cell_count, _VECTOR_BYTES)
        self.variables: tuple[Variable, ...] = ()
        for name, value in self._initial_values.items():
            if hasattr(np.ndarray, name) or not name.isidentifier():
                raise ValueError(f"a NumPy array cannot have a variable named {name!r}; rename it")
            if value.dtype.kind not in "biu":
                raise ValueError(f"the variable {name} must be an integer or an array of integers")
            dtype = np.dtype(np.int64 if not value.shape else value.dtype)
            self.variables += (Variable(name, offset, dtype.name, value.shape),)
            offset += _round_up(dtype.itemsize * value.size, _WORD_BYTES)
        self.board_word_count = offset // _WORD_BYTES
        self.word_count = BOARD_WORD + self.board_word_count

    def create_board(self, cells: NDArray[Any], values: Mapping[str, Any] | None = None) -> Board:
        """Every integer is an int64, so that arithmetic gives the same results as compiled."""
        board = cells.reshape(self.shape).astype(np.int64).view(_Board)
        for name, value in (values or self._initial_values).items():
            dtype = bool if value.dtype == bool else np.int64
            vars(board)[name] = value.astype(dtype) if value.shape else int(value)
        return board

    def pack(self, turn: int, status: int, board: Board) -> bytes:
        """Raise `OverflowError` for a variable that does not fit in its dtype."""
        parts = [_HEADER.pack(turn, status), board.astype(np.int8).tobytes()]
        parts[1] = parts[1].ljust(self._cell_bytes, b"\0")
        for name, _, dtype, _ in self.variables:
            data = np.array(np.asarray(getattr(board, name)).tolist(), dtype).tobytes()
            parts.append(data.ljust(_round_up(len(data), _WORD_BYTES), b"\0"))
        return b"".join(parts)

    def unpack_board(self, state: bytes) -> Board:
        values = {
            name: np.ndarray(shape, dtype, state, _HEADER.size + offset)
            for name, offset, dtype, shape in self.variables
        }
        return self.create_board(self.read_cells(state), values)

    def read_cells(self, state: bytes) -> NDArray[np.int8]:
        return np.frombuffer(state, np.int8, self.cell_count, _HEADER.size)


def unpack_header(state: bytes) -> tuple[int, int]:
    """Return the turn and the status."""
    turn, status = _HEADER.unpack_from(state)
    return turn, status


def _round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit
