"""Bounds on the size of one color's largest area at the end of the game."""

from moveserver.compiled import Bits, Grid, flood_fill, native, neighbors, popcount


@native
def compute_lower_bound(
    grid: Grid, area: Bits, colored: Bits, empty: Bits, moves_first: bool
) -> tuple[int, int]:
    """Return a lower bound on the final size of `area`, and its size with all areas one move away.

    Pairing strategy: the owner replies in the pair that the opponent enters. Two squares that each
    link to another area secure that area, and any other two border squares secure one square.
    Moving first also secures the largest area that has a single link.
    """
    secured_links = single_link_gain = 0
    seen = area
    while True:
        border = neighbors(grid, area) & empty
        unseen = neighbors(grid, border) & colored & ~seen
        if not unseen:
            break
        other = flood_fill(grid, unseen & -unseen, colored)
        links = neighbors(grid, other) & border
        other_links = links & links - 1
        if other_links:
            empty ^= links & -links | other_links & -other_links
            secured_links += 1
            area |= other
            seen, single_link_gain = area, 0  # the border has changed
        else:
            seen |= other
            single_link_gain = max(single_link_gain, popcount(other))
    size = popcount(area) + secured_links
    if moves_first:
        return size + single_link_gain + (popcount(border) + 1) // 2, popcount(seen)
    return size + popcount(border) // 2, popcount(seen)


@native
def compute_upper_bound(grid: Grid, colored: Bits, empty: Bits, move_count: int) -> int:
    """An area lies in one region of `colored | empty`, with at most `move_count` new squares."""
    bound, remaining = 0, colored | empty
    while popcount(remaining) > bound:
        region = flood_fill(grid, remaining & -remaining, remaining)
        remaining ^= region
        bound = max(bound, popcount(region & colored) + min(popcount(region & empty), move_count))
    return bound
