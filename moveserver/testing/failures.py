"""Collect one counterexample for each check, and tell new faults from effects of known ones."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from traceback import walk_tb
from types import CodeType

from moveserver.errors import MoveserverError
from moveserver.game.errors import ContractError
from moveserver.plugins import Plugins
from moveserver.testing.minimax import TreeTooLargeError
from moveserver.testing.playouts import GAME_ERRORS, Node, shrink_counterexample
from moveserver.testing.results import Failure, Skip

_MAX_POSITION_LENGTH, _TRUNCATED_LENGTH = 2000, 80
_REPRODUCTION_COUNT = 30

type NodeCheck = Callable[[Node], None]
"""Raises an exception of any type if the game violates the contract at the node."""


@dataclass(eq=False)
class Check:
    name: str
    function: NodeCheck
    subject: str = ""
    """Distinguishes checks with one `name`, as a heuristic's name does."""
    masked_by: tuple[str, ...] = ()
    """Basic checks. At a node where one of them fails, an error of this check is its effect."""
    counterexample: tuple[Node, BaseException] | None = field(default=None, init=False)
    root_cause: Check | None = field(default=None, init=False)
    """The failed check that left this one without a verdict at some node."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.subject})" if self.subject else self.name

    def find_error(self, node: Node) -> BaseException | None:
        try:
            with suppress(TreeTooLargeError):
                self.function(node)
        except GAME_ERRORS as error:
            return error
        return None


class _UnsafeNodeError(Exception):
    """`buffers` fails at a node, so no rule may be called on it without guard bytes."""


class FailureCollector:
    """`basic_checks` has `rules` and `purity`, and for a compiled game `buffers`."""

    def __init__(self, plugins: Plugins, basic_checks: list[Check]) -> None:
        self._plugins = plugins
        self._basic_checks = {check.name: check for check in basic_checks}
        self._checks_by_signature: dict[object, Check] = {}
        self._unreported: list[Check] = []
        self.failed_names: set[str] = set()

    def run_check(self, check: Check, node: Node) -> None:
        """Run `check` unless it has a counterexample already."""
        if not check.counterexample and (error := check.find_error(node)):
            self.record_error(check, node, error)

    def run_guards(self, node: Node) -> bool:
        """Run the checks that protect the process and the state. Return whether `node` is safe."""
        if (buffers := self._basic_checks.get("buffers")) and (error := buffers.find_error(node)):
            if not buffers.counterexample:
                self._set_counterexample(buffers, node, error)
            return False
        self.run_check(self._basic_checks["purity"], node)
        return True

    def record_error(self, check: Check, node: Node, error: BaseException) -> bool:
        """Make `node` the counterexample and return True, unless another failure explains it."""
        if root_cause := self._find_root_cause(check, node, error):
            check.root_cause = check.root_cause or root_cause
            return False
        self._set_counterexample(check, node, error)
        return True

    def report_check(self, check: Check) -> Failure | Skip | None:
        """Shrink the counterexample, if any. Return None if `check` passed."""
        if check.counterexample:
            with suppress(_UnsafeNodeError):
                shrink_counterexample(check.counterexample[0], partial(self._is_failing, check))
            self._unreported.remove(check)
            return self._create_failure(check, *check.counterexample)
        if check.root_cause:
            reason = f"inconclusive, because {check.root_cause.label} failed"
            return Skip(check.name, _add_subject(check, reason))
        return None

    def report_remaining(self) -> Iterator[Failure | Skip]:
        """Yield the failures that were first seen while shrinking those of later checks."""
        while self._unreported:
            if result := self.report_check(self._unreported[0]):
                yield result

    def _set_counterexample(self, check: Check, node: Node, error: BaseException) -> None:
        if not check.counterexample:
            self._unreported.append(check)
        check.counterexample = node, error
        self.failed_names.add(check.name)
        self._checks_by_signature.setdefault(self._get_signature(error), check)

    def _is_failing(self, check: Check, node: Node) -> bool:
        if check.name != "buffers" and not self.run_guards(node):
            raise _UnsafeNodeError
        error = check.find_error(node)
        return error is not None and self.record_error(check, node, error)

    def _find_root_cause(self, check: Check, node: Node, error: BaseException) -> Check | None:
        if check.name == "buffers":
            return None
        rules, purity = self._basic_checks["rules"], self._basic_checks["purity"]
        if (first := self._checks_by_signature.get(self._get_signature(error), check)) is not check:
            return first
        for mask in (self._basic_checks[name] for name in check.masked_by):
            if mask.counterexample and mask.find_error(node):
                return mask
        if check is not rules and self._is_caused_by_rules(node, error):
            return rules
        if check is not purity and purity.counterexample:
            return None if self._is_reproducible(check, node, error) else purity
        return None

    def _is_reproducible(self, check: Check, node: Node, error: BaseException) -> bool:
        """A `ContractError` may name another move each time, if the move order is random."""

        def identify_error(error: BaseException) -> object:
            if isinstance(error, ContractError):
                return error.location
            return self._get_signature(error)

        errors = (check.find_error(node) for _ in range(_REPRODUCTION_COUNT))
        return all(each and identify_error(each) == identify_error(error) for each in errors)

    def _is_caused_by_rules(self, node: Node, error: BaseException) -> bool:
        """Whether the state makes `rules` crash, or an invalid value crashed the check itself."""
        rules = self._basic_checks["rules"]
        if (rules_error := rules.find_error(node)) and not rules.counterexample:
            self.record_error(rules, node, rules_error)
        if not rules.counterexample:
            return False
        if rules_error and not isinstance(rules_error, ContractError):
            return True
        is_diagnosis = isinstance(error, ContractError | MoveserverError)
        return not (is_diagnosis or self._find_plugin_line(error))

    def _get_signature(self, error: BaseException) -> object:
        """Errors with one signature have one cause, even if their messages show other values."""
        line = self._find_plugin_line(error)
        return (type(error), line) if line else self._plugins.format_error(error)

    def _find_plugin_line(self, error: BaseException) -> tuple[CodeType, int] | None:
        """Return the code object and line number that raised `error`, if they are a plugin's."""
        *_, (frame, line) = walk_tb(error.__traceback__)
        is_plugin = f"{frame.f_code.co_filename}:{line}: " in self._plugins.format_error(error)
        return (frame.f_code, line) if is_plugin else None

    def _create_failure(self, check: Check, node: Node, error: BaseException) -> Failure:
        if len(position := str(node)) > _MAX_POSITION_LENGTH:
            position = f"{position[:_TRUNCATED_LENGTH].rpartition(' ')[0]} ... ({node.depth} moves)"
        message = _add_subject(check, self._plugins.format_error(error))
        return Failure(check.name, message, node.get_move_names(), position, error)


def _add_subject(check: Check, text: str) -> str:
    return f"{check.subject}: {text}" if check.subject else text
