"""Relative codes, a form of tile downgrading, which `Patterns.relative` selects.

The *gap* is the lowest code from the threshold on that is absent from the board. The codes above it
are renumbered consecutively: with a threshold of 6, the codes 3, 6, 9, 9 and 14 become 3, 6, 8, 8
and 9. Order and equality are preserved, and boards that differ only in higher gaps share weights.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from moveserver.evaluation.cell_words import write_cell_words
from moveserver.native import Int64s, lowest_bit, native, subroutine


@cache
def create_relative_writer(threshold: int, cell_count: int) -> Callable[[Any, Int64s], None]:
    """Return a `native` function that writes a state's relative codes to an `Accumulator`."""

    @native
    def write_relative_codes(context: Any, state: Int64s) -> None:
        write_cell_words(context, state)
        cells, code_map, code_set = context.cells, context.code_map, 0
        for cell in range(cell_count):
            code_set |= 1 << cells[cell]
        if code_set >> threshold != context.mapped_code_set:
            _update_code_map(context, code_set >> threshold, threshold)
        for cell in range(cell_count):
            cells[cell] = code_map[cells[cell]]

    return write_relative_codes


@subroutine
def _update_code_map(context: Any, code_set: int, threshold: int) -> None:
    """Bit 0 of `code_set` is the code `threshold`."""
    context.mapped_code_set = code_set
    gap, index = lowest_bit(~code_set), 0
    while code_set:
        context.code_map[threshold + lowest_bit(code_set)] = threshold + index + (index >= gap)
        code_set, index = code_set & code_set - 1, index + 1
