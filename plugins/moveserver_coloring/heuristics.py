"""A static evaluation for boards too large to solve."""

from moveserver.compiled import Bits, Grid, Stones, flood_fill, native, neighbors, popcount


@native
def _compute_max_reach(grid: Grid, colored: Bits, empty: Bits) -> int:
    """Weight an area's squares 4, those that one move joins to it 2, and those of two moves 1."""
    best, remaining = 0, colored
    while remaining:
        area = flood_fill(grid, remaining & -remaining, colored)
        near = flood_fill(grid, area | neighbors(grid, area) & empty, colored)
        far = flood_fill(grid, near | neighbors(grid, near) & empty, colored)
        best = max(best, 2 * popcount(area) + popcount(near) + popcount(far))
        remaining ^= area
    return best


@native
def evaluate_reach(grid: Grid, state: Stones) -> int:
    empty = grid.squares ^ state.mine ^ state.theirs
    my_reach = _compute_max_reach(grid, state.mine, empty)
    return my_reach - _compute_max_reach(grid, state.theirs, empty)
