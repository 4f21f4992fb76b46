"""Run-time limits, which turn an infinite loop or recursion into an exception."""

from typing import Final

from moveserver.native.compiler import native
from moveserver.native.translation.intrinsics import get_stack_address

MAX_ITERATIONS: Final = 1 << 20
"""For each run of a `while` loop."""

_STACK_BYTES: Final = 512 << 10
_MIN_FRAME_BYTES: Final = 64


@native
def get_stack_limit() -> int:
    return get_stack_address() - _STACK_BYTES


@native
def check_stack_limit(stack_limit: int) -> int:
    """Return the limit for a recursive call. It rises, as a tail call does not grow the stack."""
    if get_stack_address() < stack_limit:
        raise RecursionError
    return stack_limit + _MIN_FRAME_BYTES
