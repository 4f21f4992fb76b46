"""The shapes of n-tuples, and their rotations and reflections."""

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple, Self

from moveserver.errors import MoveserverError, quote
from moveserver.game.grid import MAX_CELLS, Square

MAX_SHAPE_CELLS = 20


class Transform(NamedTuple):
    mirror: bool = False
    flip: bool = False
    transpose: bool = False

    def map_squares(self, squares: Iterable[Square], rows: int, columns: int) -> list[Square]:
        transposed = (square[::-1] if self.transpose else square for square in squares)
        return [
            (rows - 1 - row if self.flip else row, columns - 1 - column if self.mirror else column)
            for row, column in transposed
        ]

    def permute_cells(self, rows: int, columns: int) -> list[int]:
        """Return the image of each cell, in row-major order."""
        images = self.map_squares(product(range(rows), range(columns)), rows, columns)
        return [row * columns + column for row, column in images]


DIHEDRAL_GROUP = [Transform(bool(bits & 1), bool(bits & 2), bool(bits & 4)) for bits in range(8)]
SYMMETRY_GROUPS = {
    name: DIHEDRAL_GROUP[:order]
    for name, order in {"none": 1, "mirror": 2, "flips": 4, "all": 8}.items()
}


def get_board_transforms(symmetry: str, rows: int, columns: int) -> list[Transform]:
    """Return the transforms of `symmetry` that map the board onto itself."""
    return [each for each in SYMMETRY_GROUPS[symmetry] if rows == columns or not each.transpose]


class Shape(NamedTuple):
    squares: list[Square]
    is_anchored: bool
    """If true, the first square is the anchor."""

    @classmethod
    def from_diagram(cls, diagram: str) -> Self:
        if (
            len(diagram) > 2 * MAX_CELLS
            or not re.fullmatch(r"[#./]*@?[#./]*", diagram)
            or not 1 <= diagram.count("#") + diagram.count("@") <= MAX_SHAPE_CELLS
        ):
            raise MoveserverError(
                f"a shape must be a diagram such as ##./.##, with 1 to {MAX_SHAPE_CELLS} cells "
                f"and at most one @, not {quote(diagram)}"
            )
        squares = [
            (row, column)
            for symbol in "@#"
            for row, line in enumerate(diagram.split("/"))
            for column, character in enumerate(line)
            if character == symbol
        ]
        return cls(squares, "@" in diagram)

    def compute_image(self, transform: Transform) -> list[Square]:
        """Return the transformed squares, relative to the anchor or else to the bounding box."""
        squares = transform.map_squares(self.squares, 1, 1)
        top, left = squares[0] if self.is_anchored else map(min, zip(*squares, strict=True))
        return [(row - top, column - left) for row, column in squares]

    def list_orientations(self, symmetry: str) -> list[list[Square]]:
        """Return one image for each distinct set of squares."""
        images = map(self.compute_image, SYMMETRY_GROUPS[symmetry])
        return list({frozenset(image): image for image in images}.values())

    def list_permutations(self, symmetry: str) -> list[list[int]]:
        """Return the cells' permutation under each transform that maps the shape onto itself."""
        identity = self.compute_image(Transform())
        images = map(self.compute_image, SYMMETRY_GROUPS[symmetry])
        return [list(map(identity.index, image)) for image in images if set(image) == set(identity)]
