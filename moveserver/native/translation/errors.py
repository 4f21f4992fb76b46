"""Errors of translation, and the advice for each kind of code that Numba rejects."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager


class TranslationError(Exception):
    def __init__(self, message: str, location: tuple[str, int] | None) -> None:
        super().__init__(message)
        self.location = location


class InterpreterRequiredError(TranslationError):
    """The code is being debugged: it calls `print` or `breakpoint`."""


@contextmanager
def fall_back_to_interpreter() -> Iterator[None]:
    """Log and suppress `InterpreterRequiredError`."""
    try:
        yield
    except InterpreterRequiredError as error:
        message = "moveserver: %s:%d: this code runs interpreted, and slowly, as %s"
        logging.getLogger("moveserver").warning(message, *error.location or ("", 0), error)


_ADVICE = {
    r"Cannot infer the type|imprecise type|undefined|Type of variable": (
        "add items to an empty list or set in the function that creates it, or yield them"
    ),
    r"list\.append|set\.add|add\(list": (
        "give all items of a list or set one type, and yield moves that differ in length"
    ),
    r"Cannot unify|Can't unify": "give each variable, and each function's result, a single type",
    r"runaway recursion": "put a return that does not recurse first",
    r"setitem\((Uni)?Tuple": "a tuple cannot change, so use a list",
    r"setitem\((readonly|table|dict\()|'(append|pop|add|sort)' of type table": (
        "attributes and globals are constants, so change a local copy, or use `variables`"
    ),
    r"Cannot resolve setattr: \(board": ("declare it in the game's `variables`"),
    r"Unknown attribute .* of type board": "write it with loops, or declare it in `variables`",
    r"require_number": "return a number from a rule, and not a bool or any other value",
    r"axis=": "only sum takes an axis here, so loop over the rows or columns",
    r"Dict\.|DictType": "write it with if and elif, or make the dict a constant",
    r"unicode_type|Literal\[str\]": "use integers in place of strings",
    r"getitem\(Tuple|getiter": "give all items of a tuple one type",
    r"tuple of integers|flat tuples|only integers": "yield a flat tuple, or () for a pass",
}
_DEFAULT_ADVICE = "write it with loops, integers, tuples, lists and NumPy arrays"
_MAX_CAUSE_LENGTH = 160


def summarize_numba_error(text: str) -> str:
    """Return the cause in the message of a Numba error, and what to write instead."""
    text = re.sub(r"\x1b\[\d*m|Failed in \w+ mode.*|__+\d+(\.\d+)?", "", text).strip()
    cause = text.partition("\n")[0].partition(", defined at")[0]
    cause = re.sub(r", operation: .*|<iv=None>|: %.*", "", cause)
    cause = re.sub(r"Untyped global name '(\w+)'.*", r"\1 is not supported", cause)
    if signature := re.search(r">>> (.*)", text):
        raised = re.search(r"raised a specific error:\s+TypingError: (\w.*)", text)
        is_own = raised and "integers" in raised[1]
        cause = (
            raised[1]
            if raised and is_own
            else f"{signature[1].replace('<iv=None>', '')} is not supported"
        )
    matches = (advice for pattern, advice in _ADVICE.items() if re.search(pattern, cause))
    return f"{cause[:_MAX_CAUSE_LENGTH].rstrip('. ')}; {next(matches, _DEFAULT_ADVICE)}"
