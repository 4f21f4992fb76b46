"""Find the names of a game's squares in the name of a move."""

import re
from collections.abc import Mapping

_NOT_BETWEEN_DIGITS = "(?!(?<=[0-9])[0-9])"


class SquareNameIndex[Square]:
    """The longest name matches first, and a match never splits a number: `a1` is not in `a10`."""

    def __init__(self, squares_by_name: Mapping[str, Square]) -> None:
        self._squares = {name: square for name, square in squares_by_name.items() if name}
        names = "|".join(map(re.escape, sorted(self._squares, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(f"{_NOT_BETWEEN_DIGITS}(?:{names}){_NOT_BETWEEN_DIGITS}")

    def find_squares(self, move_name: str) -> tuple[Square, ...]:
        """A word such as `pass` has no squares, unless it consists entirely of their names."""
        names = self._pattern.findall(move_name)
        if move_name.isalpha() and "".join(names) != move_name:
            return ()
        return tuple([self._squares[name] for name in names])
