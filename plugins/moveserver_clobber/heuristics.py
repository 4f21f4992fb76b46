"""Hand-written heuristics for Clobber. Both sides always have the same number of moves."""

from moveserver.compiled import Bits, Grid, Stones, flood_fill, native, neighbors, popcount
from moveserver_clobber.rules import get_movable


@native
def evaluate_mobility(grid: Grid, state: Stones) -> int:
    mine, theirs = state.mine, state.theirs
    return popcount(get_movable(grid, mine, theirs)) - popcount(get_movable(grid, theirs, mine))


@native
def evaluate_material(grid: Grid, state: Stones) -> int:
    """A monochrome group can neither move nor be captured, so its stones do not count."""
    live = flood_fill(grid, get_movable(grid, state.mine, state.theirs), state.mine | state.theirs)
    return popcount(state.mine & live) - popcount(state.theirs & live)


@native
def _count_supported(grid: Grid, stones: Bits, enemies: Bits) -> int:
    return popcount(get_movable(grid, stones, enemies) & neighbors(grid, stones))


@native
def evaluate_support(grid: Grid, state: Stones) -> int:
    """If a stone that is adjacent to a friendly stone is captured, that stone can recapture."""
    mine, theirs = state.mine, state.theirs
    return _count_supported(grid, mine, theirs) - _count_supported(grid, theirs, mine)


@native
def evaluate_adaptive(grid: Grid, state: Stones) -> int:
    """Tapered evaluation: `phase` is the percentage of squares that are occupied."""
    phase = 100 * popcount(state.mine | state.theirs) // (grid.columns * grid.rows)
    return phase * evaluate_mobility(grid, state) + (100 - phase) * evaluate_support(grid, state)
