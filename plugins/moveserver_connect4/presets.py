"""The n-tuple network of `moveserver train connect4`, for the standard board."""

from itertools import product

from moveserver import Patterns

STANDARD_SIZE = 7, 6


def _translate_shape(shape: str, top: int, left: int) -> str:
    return "/".join(["."] * top + ["." * left + row for row in shape.split("/")])


# Groups with the squares below them, which determine when they are playable; and column pairs.
# The tuples are fixed, not sliding, so that they learn row parity.
_SHAPES = (
    *(_translate_shape("####/####", *offset) for offset in product(range(5), range(2))),
    *(_translate_shape("#/##/.##/..##/...#", *offset) for offset in product(range(2), range(4))),
    *(_translate_shape("#/##/.##/..##", 2, left) for left in range(4)),
    *(_translate_shape("##/##/##/##/##/##", 0, left) for left in range(3)),
)

PRESETS = {
    "lines": Patterns(
        fixed=_SHAPES, symmetry="mirror", by_side=True, trace=0.2, exploration=0.15, step=2
    )
}
