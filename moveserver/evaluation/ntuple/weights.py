"""Weights files of n-tuple networks: weights quantized to 16 bits, in units of `Patterns.step`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moveserver.evaluation import storage
from moveserver.evaluation.ntuple.network import EMPTY_SLOT, NTupleNetwork
from moveserver.evaluation.ntuple.storage import SparseTable, read_patterns, read_table, write_table
from moveserver.game.patterns import Patterns

_MAX_WEIGHT: Final = np.iinfo(np.int16).max


class Weights(NamedTuple):
    network: NTupleNetwork
    values: NDArray[np.int16]
    """For each side, the weight of each index."""


def quantize_weights(patterns: Patterns, table: SparseTable) -> tuple[Patterns, SparseTable]:
    """The step is raised if a value would overflow 16 bits."""
    max_magnitude = float(np.abs(table.rows).max(initial=0)) + patterns.pessimism
    step = max(patterns.step, max_magnitude / _MAX_WEIGHT)
    values = np.rint(table.rows / step).astype(np.int16)
    return replace(patterns, step=step), SparseTable(
        table.indexes[values != 0], values[values != 0]
    )


def save_weights(
    path: Path, header: storage.Header, patterns: Patterns, table: SparseTable
) -> None:
    patterns, (slots, values) = quantize_weights(patterns, table)
    encoded = SparseTable(slots, storage.encode_zigzag(values))
    write_table(path, "weights", header, patterns, encoded, storage.WEIGHTS_COMPRESSION_LEVEL)


def load_weights(path: Path) -> Weights:
    status = path.stat()
    return _read_weights(path, (status.st_ino, status.st_size, status.st_mtime_ns))


def expand_weights(network: NTupleNetwork, tables: Iterable[SparseTable]) -> Weights:
    """`tables` have the quantized weight of each slot, before `pessimism` is subtracted."""
    values = np.zeros((network.side_count, network.slot_count), np.int16)
    for indexes, rows in tables:
        values.ravel()[indexes] = rows
    if penalty := round(network.patterns.pessimism / network.patterns.step):
        values -= min(penalty, _MAX_WEIGHT)
    if network.sliding_slot_count:
        values[:, EMPTY_SLOT] = 0
        sliding, fixed = np.hsplit(values, [network.sliding_slot_count])
        signed = np.hstack([sliding, -sliding[:, :0:-1]])  # a negative slot indexes from the end
        values = np.hstack([signed.take(network.slots, axis=1), fixed])
    return Weights(network, values)


@lru_cache(maxsize=4)
def _read_weights(path: Path, _revision: object) -> Weights:
    with storage.open_container(path, "weights") as container:
        network = NTupleNetwork(read_patterns(container))
        capacity = network.side_count * network.slot_count
        tables = read_table(container, capacity, np.dtype("<u2"))
        decoded = (SparseTable(slots, storage.decode_zigzag(rows)) for slots, rows in tables)
        return expand_weights(network, decoded)
