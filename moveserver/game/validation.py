"""Validate the return values of a game's methods against the contract."""

from collections.abc import Callable
from numbers import Real
from typing import Any

from moveserver.game.base import CHANCE, FIRST, SECOND, AnyGame, Scoring
from moveserver.game.errors import create_return_value_error
from moveserver.game.scores import MAX_EVAL


def require_hashable(rule: Callable[..., Any], *values: object) -> None:
    for value in values:
        try:
            hash(value)
        except TypeError:
            parts = value if isinstance(value, tuple) else [value]
            has_array = any(hasattr(part, "__array__") and not part.__hash__ for part in parts)
            hint = "array.tobytes(), not a NumPy array" if has_array else "tuples, not lists"
            raise create_return_value_error(rule, value, f"hashable values: {hint}") from None


def get_validated_turn(game: AnyGame, state: Any) -> int:
    turn = game.turn(state)
    if turn in (FIRST, SECOND) or (turn == CHANCE and game.has_chance):
        return int(turn)
    raise create_return_value_error(
        game.turn, turn, "FIRST or SECOND, or CHANCE with has_chance set"
    )


def get_validated_result(game: AnyGame, state: Any, is_repetition: bool = False) -> int:
    rule = game.repetition_result if is_repetition else game.result
    result: Any = rule(state)
    if game.scoring is Scoring.WIN_LOSS and isinstance(result, Real) and result == result:
        return 0 if result == 0 else -1 if result < 0 else 1
    return validate_integer(game.get_rule("repetition_result") if is_repetition else rule, result)


def validate_integer(rule: Callable[..., Any], value: Any, minimum: int = -MAX_EVAL) -> int:
    """Return `rule`'s return `value` as an integer from `minimum` to `MAX_EVAL`."""
    is_number = type(value) is int or isinstance(value, Real)  # the first test is a fast path
    if not (is_number and minimum <= value <= MAX_EVAL and value == int(value)):
        raise create_return_value_error(rule, value, f"an integer from {minimum} to {MAX_EVAL}")
    return int(value)
