"""Rotations and reflections of positions."""

import ctypes
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched, chain
from typing import Any

from moveserver.evaluation.symmetry import is_invariant, list_board_transforms
from moveserver.game.base import AnyGame
from moveserver.game.binding.base import Binding
from moveserver.game.binding.factory import create_binding
from moveserver.game.compiled import CompiledGame
from moveserver.game.grid import AnyGridGame, GridGame
from moveserver.game.position import Position
from moveserver.game.scores import WIN
from moveserver.game.shapes import DIHEDRAL_GROUP
from moveserver.game.vtable import Facts

_STATE_CACHE_BYTES = 1 << 24


class Orientations:
    """The images of a game's positions under the transforms `symmetries` of `DIHEDRAL_GROUP`."""

    def __init__(self, game: AnyGame, symmetries: Sequence[int]) -> None:
        self._game: AnyGridGame = game  # type: ignore[assignment]
        self._permutations = [
            DIHEDRAL_GROUP[index].permute_cells(self._game.rows, self._game.columns)
            for index in symmetries
        ]

    def get_canonical_form(self, position: Position) -> object:
        """Return a value that only images of each other share."""
        if position.history or not (marks := self._read_marks(position.state)):
            return None, position.state, position.history
        images = (tuple([marks[cell] for cell in cells]) for cells in self._permutations)
        return position.turn, min(marks, *images)

    def transform_position(self, position: Position) -> Position | None:
        """Apply the first transform. Return None if the game cannot set up the image."""
        images, targets = [], self._permutations[0]
        sources = sorted(range(len(targets)), key=targets.__getitem__)
        for state in (position.state, *position.history):
            if not (marks := self._read_marks(state)):
                return None
            images.append(self._create_state([marks[n] for n in sources], state))
        if any(image is None for image in images):
            return None
        return replace(position, state=images[0], history=tuple(images[1:]))

    def _read_marks(self, state: Any) -> tuple[str, ...]:
        """Return no marks unless there is a transform, and the board determines `state`."""
        if not self._permutations:
            return ()
        marks = tuple(chain.from_iterable(self._game.board(state)))
        return marks if self._create_state(marks, state) == state else ()

    def _create_state(self, marks: Sequence[str], original: Any) -> Any:
        game = self._game
        try:
            rows = tuple(batched(marks, game.columns, strict=True))
            return game.from_board(rows, game.get_board_side(original))
        except Exception:  # the game has no such position, however it says so
            return None


def list_transforms(game: AnyGame) -> list[int]:
    """Return the transforms that map the board onto itself, and move a cell."""
    if not isinstance(game, GridGame):
        return []
    identity = list(range(game.rows * game.columns))
    return [
        DIHEDRAL_GROUP.index(transform)
        for transform in list_board_transforms(game)
        if transform.permute_cells(game.rows, game.columns) != identity
    ]


def find_symmetric_image(binding: Binding, position: Position, symmetry: int) -> Position | None:
    """Return the image of `position`, if random games from it are invariant under `symmetry`."""
    image = Orientations(position.game, [symmetry]).transform_position(position)
    transform = DIHEDRAL_GROUP[symmetry]
    return (
        image
        if image and is_invariant(binding, transform, image.state, False, position.state)
        else None
    )


def find_symmetries(root: Position) -> list[int]:
    """Return the transforms, other than the identity, that the rules have from `root` on."""
    binding = create_binding(root.game, _STATE_CACHE_BYTES)
    return [
        each for each in list_transforms(root.game) if find_symmetric_image(binding, root, each)
    ]


def find_declared_symmetries(root: Position) -> tuple[int, ...]:
    """Return the symmetries that the game's `study` also applies to its keys, near `root`."""
    positions = [root, *map(root.after, root.legal_moves())]

    def is_declared(position: Position, index: int) -> bool:
        image = Orientations(root.game, [index]).transform_position(position)
        if not image or image.state == position.state or not (key := study_position(image).key):
            return False
        return key == study_position(position).key

    return tuple(
        index
        for index in (find_symmetries(root) if _has_study(root.game) else ())
        if any(is_declared(position, index) for position in positions)
    )


def study_position(position: Position) -> Facts:
    """Return the facts of the game's `study`, if it has one."""
    game: CompiledGame = position.game  # type: ignore[assignment]
    facts = Facts(lower=1 - WIN, upper=WIN - 1, target=1)
    if _has_study(game) and not position.is_over:
        game.load_knowledge()
        study: Any = game.vtable.study
        study.call(game.setup, ctypes.create_string_buffer(position.state), facts)
    return facts


def _has_study(game: AnyGame) -> bool:
    return isinstance(game, CompiledGame) and game.compiled.study is not None
