"""An n-tuple network in a container: its patterns, and the rows of a sparse table."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moveserver.errors import MoveserverError
from moveserver.evaluation.storage import NTUPLE_VERSION, Container, Header, write_container
from moveserver.game.patterns import Patterns, validate_patterns

_DELTA_DTYPE: Final = np.dtype("<u4")
_OPTIONAL_FIELDS: Final = ("relative", "horizon", "rewind", "pessimism", "coarsen_below")
"""Omitted unless they are set, as release 0.1.0 rejects a file that has one."""


class SparseTable(NamedTuple):
    indexes: NDArray[Any]
    """Those of `rows`, in ascending order."""
    rows: NDArray[Any]


def write_table(
    path: Path, kind: str, header: Header, patterns: Patterns, table: SparseTable, level: int
) -> None:
    stored = asdict(patterns)
    for name in _OPTIONAL_FIELDS:
        if not stored[name]:
            del stored[name]
    fields = {"patterns": stored, "used": len(table.indexes)}
    deltas = np.diff(table.indexes, prepend=-1).astype(_DELTA_DTYPE)
    write_container(path, (kind, NTUPLE_VERSION), header, fields, (deltas, table.rows), level)


def read_patterns(container: Container) -> Patterns:
    arguments: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in dict(container.fields["patterns"]).items()
    }
    return validate_patterns(Patterns(**arguments))


def read_table(container: Container, capacity: int, dtype: np.dtype[Any]) -> Iterator[SparseTable]:
    """Yield the table in parts, and free each in turn. The indexes must be below `capacity`."""
    if not 0 <= (row_count := container.get_field("used", int)) <= capacity:
        raise MoveserverError(f"expected 0 to {capacity:,} weights, found {row_count:,}")
    deltas, rows = (container.read_chunks(row_count, each) for each in (_DELTA_DTYPE, dtype))
    container.require_end(row_count)
    if not all(chunk.all() for chunk in deltas):
        raise MoveserverError("expected ascending slots, found a duplicate")
    if (last_index := sum(chunk.sum(dtype=np.int64) for chunk in deltas) - 1) >= capacity:
        raise MoveserverError(f"expected slots below {capacity:,}, found {last_index:,}")
    previous_index = -1
    while deltas:
        indexes = previous_index + np.cumsum(deltas.popleft(), dtype=np.int64)
        previous_index = indexes[-1]
        yield SparseTable(indexes, rows.popleft())
