"""The configuration of an n-tuple network: its tuples, and the training hyperparameters."""

from dataclasses import dataclass
from typing import Final, Literal

from moveserver.errors import MoveserverError, quote, whole_number
from moveserver.game.scores import MAX_EVAL

type Symmetry = Literal["none", "mirror", "flips", "all"]

MAX_RELATIVE_CODES: Final = 63
"""With `Patterns.relative`, a set of codes is a non-negative word."""

_LAYOUT_FIELDS = (
    "sliding",
    "fixed",
    "symmetry",
    "codes",
    "relative",
    "opposed",
    "by_side",
    "optimism",
)
_INTEGER_RANGES = {
    "relative": (0, MAX_RELATIVE_CODES - 1),
    "horizon": (0, 1_000_000),
    "rarest": (1, 1_000_000),
    "coarsen_below": (0, 1_000_000),
}
_HYPERPARAMETER_RANGES = {
    "seconds": (0.001, 1e9),
    "rate": (1e-6, 1),
    "warmup": (0, 1),
    "trace": (0, 1),
    "exploration": (0, 1),
    "replay": (0, 0.99),
    "rewind": (0, 1e9),
    "optimism": (-MAX_EVAL, MAX_EVAL),
    "pessimism": (0, MAX_EVAL),
    "step": (1e-6, MAX_EVAL),
}


@dataclass(frozen=True, kw_only=True)
class Patterns:
    """An n-tuple network. Each shape (n-tuple) indexes a lookup table, and the weights are summed.

    A shape is a diagram: rows joined by `/`, with `#` for a cell and `.` for a gap.
    """

    sliding: tuple[str, ...] = ()
    """Translation-invariant tuples, placed wherever they fit on a board of any size. One with an
    anchor, `@`, is placed on every piece instead, and cells off the board count as empty."""
    fixed: tuple[str, ...] = ()
    """Location-dependent tuples, drawn from the top left. Their weights fit one board size."""
    symmetry: Symmetry | None = None
    """The symmetry group for weight sharing: "mirror" swaps left and right, "flips" also top and
    bottom, and "all" also rows and columns. By default it is detected from the rules."""
    codes: int | None = None
    """The alphabet size: codes of `cells` are clamped to `codes - 1`. By default, `len(marks)`."""
    relative: int = 0
    """If positive: above the first absent code from this one on, a board's codes are renumbered
    consecutively, before the clamping. It suits games whose situations recur at every scale."""
    opposed: bool = False
    """Color antisymmetry: swapping the colors in a sliding tuple negates its weight, so the tempo
    counts once, and not once per region. It suits games that decompose into independent regions."""
    by_side: bool = False
    """Side-to-move tables: a separate set of weights for each turn."""
    horizon: int = 0
    """If positive: learn the risk that a solo game ends, in place of the future points. An end
    after n more moves is discounted by (1 - 1 / `horizon`)ⁿ."""

    seconds: float = 120
    """The default time budget of training."""
    rate: float = 1.0
    """The learning rate. Temporal coherence learning scales it down for each weight."""
    warmup: float = 0.0
    """The warm-up: the fraction of the budget that uses a constant learning rate of `rate` / 10."""
    trace: float = 0.5
    """The trace decay, λ, of TD(λ): 0 bootstraps from the next state, and 1 is Monte Carlo."""
    exploration: float = 0.1
    """The ε of the epsilon-greedy policy: the probability of a random move."""
    replay: float = 0.0
    """The restart probability: the fraction of games that start at a random ply of the last one."""
    rewind: float = 0.0
    """If positive, a restart is this many plies before the end of the last game, on average."""
    optimism: float = 0.0
    """Optimistic initialization: the initial value of a state. A high one drives exploration."""
    pessimism: float = 0.0
    """In a solo game: the penalty on a saved weight that was never updated. It fades with the
    updates, and keeps a search from the boards that self-play has avoided."""
    step: float = 1.0
    """The quantization step of saved weights, as a score. A larger step makes a smaller file."""
    rarest: int = 1
    """The pruning threshold: a weight with fewer updates than this is not saved."""
    coarsen_below: int = 0
    """A weight's quantization step doubles for each factor of 4 by which its updates are fewer."""


def get_layout(patterns: Patterns) -> dict[str, object]:
    """Return what the meaning of the weights depends on. The length of a horizon may change."""
    fields = {name: getattr(patterns, name) for name in _LAYOUT_FIELDS}
    return fields | {"objective": "survival" if patterns.horizon else "result"}


def validate_patterns(patterns: Patterns) -> Patterns:
    """Check types and ranges. `NTupleNetwork` checks the contents of the shapes."""
    for name, (minimum, maximum) in (_HYPERPARAMETER_RANGES | _INTEGER_RANGES).items():
        validate_range(name, getattr(patterns, name), minimum, maximum)
    for name, (minimum, maximum) in _INTEGER_RANGES.items():
        whole_number(name, getattr(patterns, name), minimum, maximum)
    for shapes in (patterns.sliding, patterns.fixed):
        if not isinstance(shapes, tuple) or not all(isinstance(shape, str) for shape in shapes):
            raise MoveserverError(f"shapes must be a tuple of strings, not {quote(shapes)}")
    return patterns


def validate_range(name: str, value: object, minimum: float, maximum: float) -> None:
    if not isinstance(value, int | float) or not minimum <= value <= maximum:
        raise MoveserverError(
            f"{name} must be a number from {minimum:g} to {maximum:g}, not {quote(value)}"
        )
