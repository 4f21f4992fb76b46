"""The evaluator interface: a static evaluation for compiled code and Python, and move priors."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Final

import numpy as np

from moveserver.evaluation.search_settings import TimedAlgorithm
from moveserver.game.binding.base import Binding
from moveserver.game.errors import attribute_errors, calls_plugin, create_return_value_error
from moveserver.native import EntryPoint, Struct, native

REAL_VALUE: Final = -0x7B3F_52C6_9D41_0E87
"""An evaluator returns this sentinel in place of an integer if its context holds a real value."""

_LINEAR_LIMIT: Final = 2.0**1000
_LOG_LINEAR_LIMIT: Final = math.log(_LINEAR_LIMIT)
_COMPRESSED_INFINITY: Final = 2.0**1016


class EvaluatorContext(Struct):
    """The base of the context of every evaluator that can return `REAL_VALUE`."""

    real_value: float
    """The result of `compress_value`."""
    uncompressed_value: float


@dataclass(frozen=True)
class Evaluator:
    """A heuristic or a trained model, loaded for one game."""

    binding: Binding
    function: EntryPoint
    """(context, state) -> any int64 or `REAL_VALUE`, for the side `turn & 1`."""
    create_context: Callable[[], object] = lambda: None
    """Creates one thread's mutable state, such as an accumulator for incremental updates."""
    _: KW_ONLY
    future_points: bool = False
    """In a solo game: it estimates the points still to come."""
    is_zero: bool = False
    """The value is always 0, as it is for the heuristic `none`."""
    futility_margin: int = 0
    """The typical change of the value in one ply. If it is set, timed searches prune by it."""
    python_function: Callable[[Any], float] | None = None
    """The value of a Python state, if `function` calls Python and so gains nothing from threads."""
    priors: Callable[[Any, list[str]], Iterable[float]] | None = None
    """A plugin's policy: (view, move names) -> a non-negative weight for each move."""
    policy: EntryPoint | None = None
    """A learned policy: (context, state, moves: Int32s, count, logits: Floats) -> None. The priors
    are the softmax of `logits`. `moves` must be from the last list generated for `state`."""
    policy_reduction: int = 0
    """Timed PVS reduces a move by this many hundredths of a ply for each unit of -ln(prior)."""
    is_learned: bool = False
    """The value estimates the result. See `LOGIT_SCALE` for a win-or-loss game."""
    timed_algorithm: TimedAlgorithm | None = None
    """What `auto` runs for a time or node limit, if training has chosen it."""

    @calls_plugin
    def evaluate(self, state: Any) -> float:
        """Return the value of a nonterminal state as it is written: an int or a float."""
        if self.python_function:
            return self.python_function(state)
        context, _, address = self._scratch_memory
        with self.binding.error_handler:
            self.binding.write_state(state, address)
            value: int = self.function.call(context, address)
        return context.uncompressed_value if value == REAL_VALUE else value

    def compute_priors(self, state: Any, moves: Sequence[Any]) -> list[float]:
        if not self.priors:
            return [1 / len(moves) for _ in moves]
        game = self.binding.game
        with attribute_errors(self.priors):
            weights = list(map(float, self.priors(game.view(state), [*map(game.move_name, moves)])))
        total = sum(weights)
        if len(weights) != len(moves) or min(weights) < 0 or not 0 < total < math.inf:
            expected = f"{len(moves)} non-negative weights with a positive sum"
            raise create_return_value_error(self.priors, weights, expected)
        return [weight / total for weight in weights]

    @cached_property
    def _scratch_memory(self) -> tuple[Any, object, int]:
        state = np.zeros(self.binding.rules.state_word_count, np.int64)
        return self.create_context(), state, state.ctypes.data


def validate_number(function: Any, value: Any) -> float:
    """Return a value of any integer type as an int, and any other number as a float."""
    if hasattr(value, "__index__") or isinstance(value, np.bool_):
        with suppress(TypeError):  # an array has the method, whatever it holds
            return int(value) if isinstance(value, np.bool_) else operator.index(value)
    try:
        number = float(value)
    except OverflowError:  # a Fraction
        return int(value)
    except TypeError, ValueError:
        number = math.nan
    if number != number or isinstance(value, str | bytes):
        raise create_return_value_error(function, value, "a number")
    return number


@native
def compress_value(value: float) -> float:
    """Map a number monotonically to a float that can be averaged and exceeded without overflow.

    Magnitudes above 2¹⁰⁰⁰, which include infinity and Python's largest ints, grow logarithmically.
    """
    if abs(value) <= _LINEAR_LIMIT:
        return float(value)
    magnitude = _LINEAR_LIMIT * (1 + math.log(abs(value)) - _LOG_LINEAR_LIMIT)
    return min(magnitude, _COMPRESSED_INFINITY) * (1 if value > 0 else -1)


def decompress_value(value: float) -> float:
    """Invert `compress_value`. A magnitude beyond the range of a float becomes infinity."""
    if abs(value) <= _LINEAR_LIMIT:
        return value
    exponent = min(abs(value) / _LINEAR_LIMIT - 1, _LOG_LINEAR_LIMIT)
    return math.copysign(_LINEAR_LIMIT * math.exp(exponent), value)


@native
def store_real_value(context: EvaluatorContext, value: float) -> int:
    """Return what an evaluator returns for a `value` that is not NaN."""
    context.real_value, context.uncompressed_value = compress_value(value), value
    return REAL_VALUE


@native
def store_number(context: EvaluatorContext, value: Any) -> int:
    """Return what an evaluator returns for a number of any Numba type, or raise for NaN."""
    integer, real = np.int64(value), float(value)
    if real != real:
        raise ValueError
    is_real = isinstance(value, (float, np.float32)) or real > 0 > integer  # or a uint64
    return store_real_value(context, real) if is_real else int(integer)


@native
def load_real_value(context: EvaluatorContext, returned: int) -> float:
    """Convert what an evaluator has just returned to a compressed float."""
    return context.real_value if returned == REAL_VALUE else float(returned)
