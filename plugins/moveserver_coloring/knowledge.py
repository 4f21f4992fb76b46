"""Coloring's interior node recognizer, dominated move pruning and move ordering."""

from moveserver.compiled import (
    Bits,
    Facts,
    Grid,
    Int16s,
    Int32s,
    Stones,
    flood_fill,
    list_bits,
    lowest_bit,
    mix,
    mix_pair,
    native,
    neighbors,
    popcount,
    single_bit,
    subroutine,
)
from moveserver_coloring.bounds import compute_lower_bound, compute_upper_bound
from moveserver_coloring.rules import get_largest_size

_MAX_SYMMETRY_SQUARES = 10
"""With more colored squares, symmetric transpositions are too rare to repay the hashing."""
_BORDER_SALT = 0x1E3779B97F4A7C15
"""Prevents a shifted border's hash from being a multiple of the original's."""

# Move ordering weights, tuned to minimize the node count.
_LOWER_WEIGHT, _UPPER_WEIGHT, _NEARBY_WEIGHT, _AREA_WEIGHT, _BORDER_WEIGHT = 10, 15, 17, 9, 7
_NEIGHBOR_PRIORITY, _EMPTY_PRIORITY = 7, 6


class Board(Grid):
    symmetry_count: int
    images: Int16s
    """The image of each bit under each symmetry."""


@native
def _hash_areas(board: Board, colored: Bits, empty: Bits) -> tuple[Bits, int]:
    """Return the largest area, and a hash of its size and of each area's size and empty border.

    The areas' shapes do not affect the result, so they are not hashed.
    """
    largest = colored & 0
    max_size = digest = 0
    while colored:
        area = flood_fill(board, colored & -colored, colored)
        colored ^= area
        size = popcount(area)
        border = neighbors(board, area) & empty
        digest += size * mix(border ^ _BORDER_SALT) if border else 0
        if size > max_size:
            largest, max_size = area, size
    return largest, digest + max_size


@native
def _apply_symmetry(board: Board, squares: Bits, symmetry: int) -> Bits:
    image = squares & 0
    while squares:
        index = lowest_bit(squares) * board.symmetry_count + symmetry
        image |= single_bit(image, board.images[index])
        squares &= squares - 1
    return image


@subroutine
def _compute_symmetric_key(board: Board, state: Stones, salt: int) -> int:
    key = 0
    for symmetry in range(board.symmetry_count):
        mine = _apply_symmetry(board, state.mine, symmetry)
        key += mix_pair(mine ^ salt, _apply_symmetry(board, state.theirs, symmetry))
    return key


@native
def recognize_position(board: Board, state: Stones, facts: Facts) -> None:
    mine, theirs = state.mine, state.theirs
    empty = board.squares ^ mine ^ theirs
    move_count = popcount(empty)

    my_area, my_digest = _hash_areas(board, mine, empty)
    my_lower, near_mine = compute_lower_bound(board, my_area, mine, empty, True)
    their_upper = compute_upper_bound(board, theirs, empty, move_count // 2)
    facts.lower = my_lower - their_upper
    if facts.lower >= facts.target:
        return

    their_area, their_digest = _hash_areas(board, theirs, empty)
    their_lower, near_theirs = compute_lower_bound(board, their_area, theirs, empty, False)
    my_upper = compute_upper_bound(board, mine, empty, (move_count + 1) // 2)
    facts.upper = my_upper - their_lower
    if facts.upper < facts.target:
        return

    if popcount(mine | theirs) <= min(move_count, _MAX_SYMMETRY_SQUARES):
        facts.key = _compute_symmetric_key(board, state, facts.salt)
    else:
        facts.key = mix_pair(mix_pair(empty ^ facts.salt, my_digest), their_digest)
    facts.guess = (
        _LOWER_WEIGHT * (my_lower - their_lower)
        + _UPPER_WEIGHT * (my_upper - their_upper)
        + _NEARBY_WEIGHT * (near_mine - near_theirs)
        + _AREA_WEIGHT * (popcount(my_area) - popcount(their_area))
        + _BORDER_WEIGHT * popcount(neighbors(board, mine) & empty)
        - _BORDER_WEIGHT * popcount(neighbors(board, theirs) & empty)
    )


@native
def get_priority(grid: Grid, state: Stones, move: int) -> int:
    adjacent = neighbors(grid, single_bit(state.mine, move)) & grid.squares
    empty = adjacent & ~(state.mine | state.theirs)
    return _NEIGHBOR_PRIORITY * popcount(adjacent) + _EMPTY_PRIORITY * popcount(empty)


@native
def _find_live_regions(grid: Grid, colored: Bits, empty: Bits) -> Bits:
    """Return the regions in which `colored` could still exceed its largest area."""
    largest = get_largest_size(grid, colored)
    regions, remaining = empty & 0, empty
    while remaining:
        region = flood_fill(grid, remaining & -remaining, colored | empty)
        remaining &= ~region
        if popcount(region) > largest:
            regions |= region
    return regions


@native
def _find_dominating(grid: Grid, square: Bits, moves: Bits, colored: Bits, regions: Bits) -> Bits:
    """Return the `moves` that connect, for `colored`, everything that `square` connects."""
    if not square & regions:
        return moves
    moves &= regions
    adjacent = neighbors(grid, square) & regions
    while adjacent and moves:
        joined = flood_fill(grid, adjacent & -adjacent, colored)
        moves &= joined | neighbors(grid, joined)
        adjacent &= adjacent - 1
    return moves


@native
def generate_candidates(grid: Grid, state: Stones, out: Int32s, priorities: Int32s) -> int:
    """Prune each square that another square dominates for both colors."""
    kept = remaining = empty = grid.squares ^ state.mine ^ state.theirs
    my_regions = _find_live_regions(grid, state.mine, empty)
    their_regions = _find_live_regions(grid, state.theirs, empty)
    while remaining:
        square = remaining & -remaining
        remaining ^= square
        moves = _find_dominating(grid, square, kept ^ square, state.mine, my_regions)
        if _find_dominating(grid, square, moves, state.theirs, their_regions):
            kept ^= square
    count = list_bits(kept, out)
    for index in range(count):
        priorities[index] = get_priority(grid, state, out[index])
    return count
