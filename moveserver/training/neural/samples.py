"""Training samples, and the replay buffer that holds the latest ones.

A sample is a row of int32 words: the words below, then the cells in the orientation of its view.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from moveserver.errors import MoveserverError
from moveserver.evaluation.neural.architecture import Architecture
from moveserver.evaluation.neural.layers import unpack_feature

CANDIDATE_COUNT: Final = 16
"""The most moves that self-play searches in a position."""
TARGET, VIEW, MOVE_COUNT, FEATURES = range(4)
"""The features of the candidate moves start at FEATURES, with the best move's."""
CELLS: Final = FEATURES + CANDIDATE_COUNT
TARGET_SCALE: Final = 1 << 12
"""The target is the expected result, from -1 to 1, times this."""

_MIN_WINDOW: Final = 20_000
_MAX_BUFFER_BYTES: Final = 256 << 20


def count_sample_words(cell_count: int) -> int:
    return CELLS + -(-cell_count // 4)


def validate_samples(rows: NDArray[np.int32], architecture: Architecture) -> None:
    """Compiled code uses the fields as indexes."""
    _, sources, targets = unpack_feature(rows[:, FEATURES:CELLS])  # type: ignore[arg-type]
    for name, values, limit in (
        ("view", rows[:, VIEW], max(architecture.views)),
        ("move count", rows[:, MOVE_COUNT], CANDIDATE_COUNT * architecture.has_policy),
        ("cell", np.maximum(sources, targets), architecture.cell_count - 1),
        ("code", rows.view(np.uint8)[:, 4 * CELLS :], architecture.codes - 1),
    ):
        if not 0 <= np.min(values, initial=0) <= np.max(values, initial=0) <= limit:
            raise MoveserverError(f"expected each sample's {name} to be from 0 to {limit}")


class ReplayBuffer:
    """A ring buffer: sample n is in row n modulo the capacity."""

    def __init__(self, cell_count: int) -> None:
        word_count = count_sample_words(cell_count)
        self.capacity = _MAX_BUFFER_BYTES // (4 * word_count)
        self.rows = np.empty((self.capacity, word_count), np.int32)
        self.total_count = 0

    @property
    def window(self) -> int:
        """The number of recent samples to train on. Older ones come from weaker play."""
        return min(self.capacity, self.total_count, _MIN_WINDOW + self.total_count // 4)

    def append(self, samples: NDArray[np.int32]) -> None:
        self.total_count += len(samples)
        self.rows[self._list_last_indexes(len(samples))] = samples

    def get_window(self) -> NDArray[np.int32]:
        return self.rows[self._list_last_indexes(self.window)]

    def _list_last_indexes(self, count: int) -> NDArray[np.int64]:
        return np.arange(self.total_count - count, self.total_count) % self.capacity
