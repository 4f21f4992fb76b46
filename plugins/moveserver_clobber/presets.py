"""The n-tuple networks of `moveserver train clobber`."""

from dataclasses import replace

from moveserver import Patterns

_SMALL = Patterns(sliding=("###/#@#/###", "..#../.###./##@##/.###./..#.."), trace=0.2)
# On a large board, a tempo bonus in every tuple would sum to more than all the other terms.
_LARGE = replace(_SMALL, symmetry="all", opposed=True, exploration=0.05, step=0.5)
_MIN_LARGE_CELLS = 40


def get_presets(cell_count: int) -> dict[str, Patterns]:
    """The first preset is the default."""
    if cell_count < _MIN_LARGE_CELLS:
        return {"small": _SMALL, "large": _LARGE}
    return {"large": _LARGE, "small": _SMALL}
