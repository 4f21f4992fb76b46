"""A state's cells as 64-bit words, in which an incremental evaluator finds those that changed.

A context is a struct with the fields `rules`, `word_count`, and those of `create_cell_fields`.
"""

from math import ceil
from typing import Any

import numpy as np

from moveserver.game.vtable import CELLS_PADDING
from moveserver.native import Int64s, lowest_bit, native
from moveserver.native.lowering import WORD_BYTES


def create_cell_fields(cell_count: int) -> dict[str, object]:
    words = np.zeros(ceil((cell_count + CELLS_PADDING) / WORD_BYTES), np.int64)
    last_word_mask = (1 << 8 * (cell_count % WORD_BYTES)) - 1 or -1
    return {"cells": words.view(np.uint8), "cell_words": words, "last_word_mask": last_word_mask}


@native
def write_cell_words(context: Any, state: Int64s) -> None:
    context.rules.cells(context.rules.setup, state, context.cells)
    context.cell_words[context.word_count - 1] &= context.last_word_mask


@native
def pop_changed_cell(changed: int) -> tuple[int, int]:
    """Return the shift of the lowest nonzero byte, and `changed` without that byte."""
    shift = lowest_bit(changed) & ~7
    return shift, changed & ~(0xFF << shift)
