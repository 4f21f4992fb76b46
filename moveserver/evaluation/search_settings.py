"""How a timed search uses an evaluator. Training chooses this, and the weights file holds it."""

from dataclasses import dataclass
from typing import Literal, get_args

from moveserver.errors import create_unknown_name_error, whole_number
from moveserver.game.scores import MAX_EVAL

type TimedAlgorithm = Literal["pvs", "mcts", "playouts"]
"""PVS, or expectimax with chance; MCTS with the learned value; MCTS with random playouts."""

TIMED_ALGORITHMS: tuple[TimedAlgorithm, ...] = get_args(TimedAlgorithm.__value__)
_MAX_POLICY_REDUCTION = 1000


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """The field names are keys of the file format. `Evaluator` describes them."""

    timed_algorithm: TimedAlgorithm
    futility_margin: int
    policy_reduction: int

    def __post_init__(self) -> None:
        if self.timed_algorithm not in TIMED_ALGORITHMS:
            name = str(self.timed_algorithm)
            raise create_unknown_name_error("algorithm", name, TIMED_ALGORITHMS)
        for name, limit in (
            ("futility_margin", MAX_EVAL),
            ("policy_reduction", _MAX_POLICY_REDUCTION),
        ):
            vars(self)[name] = whole_number(name, getattr(self, name), 0, limit)
