"""Find the rotations and reflections under which a game's rules are invariant.

A random game is played beside its image: each move must have an equivalent, to the end.
"""

from itertools import batched
from typing import Annotated, Any, Final

import numpy as np

from moveserver.evaluation.neural.move_features import swap_color
from moveserver.game.base import CHANCE, OVER, SECOND
from moveserver.game.binding.base import Binding
from moveserver.game.diagram import list_square_names
from moveserver.game.grid import MAX_CELLS, AnyGridGame
from moveserver.game.sampling import sample_uniform
from moveserver.game.shapes import DIHEDRAL_GROUP, Transform, get_board_transforms
from moveserver.game.vtable import CELLS_PADDING, RulesVTable, get_side, get_turn, is_terminal
from moveserver.native import Bytes, Int32s, Int64s, Struct, compile_entry_point, native

_COMPILED_PLAYOUTS: Final = 100
_PYTHON_PLAYOUTS: Final = 30
_MAX_PLIES: Final = 500


class _Comparison(Struct):
    rules: RulesVTable
    cell_count: int
    piece_types: int
    permutation: Int32s
    swaps_colors: int
    generator: Annotated[Int64s, 1]
    states: Int64s
    """The last two states of the game, then of its image."""
    moves: Int32s
    cells: Annotated[Bytes, MAX_CELLS + CELLS_PADDING]
    image_cells: Annotated[Bytes, MAX_CELLS + CELLS_PADDING]


def list_symmetries(binding: Binding, *, swap_colors: bool = False) -> list[int]:
    """Return indexes of `DIHEDRAL_GROUP`. The start need not be symmetric, if the game can be set
    up from a board. Only then can a symmetry swap the colors."""
    game: AnyGridGame = binding.game  # type: ignore[assignment]
    return [
        index
        for index, transform in enumerate(DIHEDRAL_GROUP)
        if (game.rows == game.columns or not transform.transpose)
        and (
            not (index or swap_colors)
            or any(
                is_invariant(binding, transform, image, swap_colors)
                for image in _list_start_images(game, transform, swap_colors)
            )
        )
    ]


def list_board_transforms(game: AnyGridGame) -> list[Transform]:
    """Return the transforms that map the named squares, which are those in play, to each other."""
    is_named = [bool(name) for row in list_square_names(game) for name in row]
    return [
        transform
        for transform in get_board_transforms("all", game.rows, game.columns)
        if [is_named[cell] for cell in transform.permute_cells(game.rows, game.columns)] == is_named
    ]


def find_side_swap(binding: Binding) -> Transform:
    """Return the reflection that, with the colors swapped, gives the second side the first's
    direction. It is the identity if the rules need none, or have none."""
    game: AnyGridGame = binding.game  # type: ignore[assignment]
    for transform in list_board_transforms(game):
        if any(
            is_invariant(binding, transform, image, True)
            for image in _list_start_images(game, transform, True)
        ):
            return transform
    return Transform()


def is_invariant(
    binding: Binding, transform: Transform, image: Any, swaps_colors: bool, start: Any = None
) -> bool:
    """`image` is the state that corresponds to `start`, by default the game's."""
    game: AnyGridGame = binding.game  # type: ignore[assignment]
    rules, compare_playout = binding.rules, compile_entry_point(_compare_playout).call
    states = np.zeros((4, rules.state_word_count), np.int64)
    comparison = _Comparison(
        rules=rules,
        cell_count=game.rows * game.columns,
        piece_types=game.piece_types,
        permutation=np.array(transform.permute_cells(game.rows, game.columns), np.int32),
        swaps_colors=swaps_colors,
        states=states,
        moves=np.empty(rules.max_moves, np.int32),
    )
    start = game.start() if start is None else start
    for _ in range(_COMPILED_PLAYOUTS if binding.is_compiled else _PYTHON_PLAYOUTS):
        with binding.error_handler:
            binding.write_state(start, states[0].ctypes.data)
            binding.write_state(image, states[2].ctypes.data)
            if not compare_playout(comparison):
                return False
    return True


def _list_start_images(game: AnyGridGame, transform: Transform, swaps_colors: bool) -> list[Any]:
    start, images = game.start(), [] if swaps_colors else [game.start()]
    marks = [mark for row in game.board(start) for mark in row]
    permuted = marks.copy()
    for mark, cell in zip(marks, transform.permute_cells(game.rows, game.columns), strict=True):
        code = game.marks.index(mark)
        permuted[cell] = game.marks[swap_color(code, game.piece_types) if swaps_colors else code]
    if swaps_colors or permuted != marks:
        side = int((game.turn(start) == SECOND) != swaps_colors)
        try:
            images.insert(
                0, game.from_board(tuple(batched(permuted, game.columns, strict=True)), side)
            )
        except Exception:  # the game has no such position, however it says so
            return images
    return images


def _compare_playout(comparison: _Comparison) -> int:
    rules, moves = comparison.rules, comparison.moves
    state, size = comparison.states, rules.state_word_count
    child, image, image_child = state + size, state + 2 * size, state + 3 * size
    rules.cells(rules.setup, state, comparison.cells)
    if not _is_image(comparison, state, image):
        return 0
    for _ in range(_MAX_PLIES):
        if is_terminal(state):
            break
        count = rules.moves(rules.setup, state, moves)
        index = int(sample_uniform(comparison.generator) * count)
        weight = _get_weight(rules, state, moves[index])
        points = rules.play(rules.setup, state, moves[index], child)
        rules.cells(rules.setup, child, comparison.cells)
        if rules.moves(rules.setup, image, moves) != count:
            return 0
        for index in range(count):
            image_points = rules.play(rules.setup, image, moves[index], image_child)
            is_equally_likely = _get_weight(rules, image, moves[index]) == weight
            if (
                image_points == points
                and is_equally_likely
                and _is_image(comparison, child, image_child)
            ):
                break
        else:
            return 0
        state, child, image, image_child = child, state, image_child, image
    return 1


@native
def _get_weight(rules: RulesVTable, state: Int64s, move: int) -> int:
    is_weighted = get_turn(state) == CHANCE and bool(rules.weight)
    return rules.weight(rules.setup, state, move) if is_weighted else 1


@native
def _is_image(comparison: _Comparison, state: Int64s, image: Int64s) -> bool:
    """`comparison.cells` must be those of `state`."""
    rules, turn = comparison.rules, get_turn(state)
    is_opposite = get_side(state) ^ get_side(image) != comparison.swaps_colors
    if turn & (OVER | CHANCE) != get_turn(image) & (OVER | CHANCE):
        return False
    if is_terminal(state):
        sign = -1 if is_opposite else 1
        if rules.result(rules.setup, state) != sign * rules.result(rules.setup, image):
            return False
    elif is_opposite and turn != CHANCE:
        return False
    rules.cells(rules.setup, image, comparison.image_cells)
    for cell in range(comparison.cell_count):
        code = comparison.cells[cell]
        expected = swap_color(code, comparison.piece_types) if is_opposite else code
        if comparison.image_cells[comparison.permutation[cell]] != expected:
            return False
    return True
