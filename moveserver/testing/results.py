"""The result of each check, and the exception that lists the failures."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Success:
    check: str
    position_count: int


@dataclass(frozen=True)
class Skip:
    """The check has no verdict, because of another check's failure."""

    check: str
    reason: str

    def __str__(self) -> str:
        return f"{self.check}: {self.reason}"


@dataclass(frozen=True)
class Failure:
    check: str
    message: str
    moves: list[str]
    """The shortest move list found that reproduces the failure."""
    position: str
    """`moves` as the argument of the protocol's `position`, truncated if it is very long."""
    error: BaseException

    def __str__(self) -> str:
        return f"{self.check}: {self.message}\nposition {self.position}"


type CheckResult = Success | Skip | Failure


class ConformanceError(AssertionError):
    """A game has `failures`. `check` and `moves` are those of the first."""

    def __init__(self, failures: Sequence[Failure], skips: Sequence[Skip] = ()) -> None:
        self.failures, self.skips = list(failures), list(skips)
        self.check, self.moves = failures[0].check, failures[0].moves
        super().__init__("\n".join([*map(str, failures), *(f"skipped {skip}" for skip in skips)]))


def raise_on_failure(results: Sequence[CheckResult]) -> None:
    """Raise `ConformanceError`, chained to every failure's exception, if there is a failure."""
    if failures := [result for result in results if isinstance(result, Failure)]:
        errors = [failure.error for failure in failures]
        cause = BaseExceptionGroup("failed checks", errors) if len(errors) > 1 else errors[0]
        skips = [result for result in results if isinstance(result, Skip)]
        raise ConformanceError(failures, skips) from cause
