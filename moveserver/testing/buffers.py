"""Detect buffer overflows in compiled rules, by calling them on buffers with guard bytes."""

import ctypes
from typing import Any

from moveserver.game.base import CHANCE, MOVE_PREDICATES
from moveserver.game.compiled import MOVE_SUBSET_RULES, CompiledGame, CompiledGridGame
from moveserver.game.vtable import CELLS_PADDING, MAX_PRIORITY, SINGLE_REPLY
from moveserver.testing.playouts import Node
from moveserver.testing.rules import assert_contract

_GUARD_SIZE = 1 << 14
_CANARY, _INVERTED_CANARY = b"\xa5", b"\x5a"


class CanaryBuffer:
    """A ctypes argument: `data`, padded to `size` with `canary`, between two guard regions."""

    def __init__(
        self, name: str, data: bytes = b"", size: int = 0, canary: bytes = _CANARY
    ) -> None:
        self.name, self._guard = name, canary * _GUARD_SIZE
        self._memory = bytearray(self._guard + data.ljust(size, canary) + self._guard)
        self._as_parameter_ = ctypes.byref(ctypes.c_char.from_buffer(self._memory, _GUARD_SIZE))

    @property
    def data(self) -> bytes:
        return bytes(self._memory[_GUARD_SIZE:-_GUARD_SIZE])

    @property
    def is_intact(self) -> bool:
        return self._memory.startswith(self._guard) and self._memory.endswith(self._guard)


def call_rule(game: CompiledGame, name: str, state: bytes | CanaryBuffer, *arguments: Any) -> Any:
    """Call the rule `name`, which may write only within the arguments that are a `CanaryBuffer`."""
    rule = getattr(game.compiled, name)
    guarded = state if isinstance(state, CanaryBuffer) else CanaryBuffer("the state", state)
    result = getattr(game.vtable, name).call(game.setup, guarded, *arguments)
    for buffer in (guarded, *arguments):
        if isinstance(buffer, CanaryBuffer):
            assert_contract(buffer.is_intact, rule, f"{name} writes outside {buffer.name}")
    assert_contract(state in (guarded, guarded.data), rule, f"{name} mutates its state argument")
    return result


def call_move_generator(game: CompiledGame, name: str, state: bytes) -> list[int]:
    """Return the moves that the rule `name` writes. For SINGLE_REPLY, that is one move."""
    return call_counted_generator(game, name, state)[1]


def call_counted_generator(game: CompiledGame, name: str, state: bytes) -> tuple[int, list[int]]:
    """Return the value that the rule `name` returns, and the moves that it writes."""
    limit, rule = game.max_moves, getattr(game.compiled, name)
    label, size = f"its buffer of max_moves = {limit}", limit * ctypes.sizeof(ctypes.c_int32)
    buffers = [CanaryBuffer(label, size=size) for _ in range(2 if name == "candidates" else 1)]
    returned = call_rule(game, name, state, *buffers)
    count = 1 if name == "tactical_moves" and returned == SINGLE_REPLY else returned
    minimum = 0 if name in MOVE_SUBSET_RULES else 1
    message = f"{name} returned {count}; expected {minimum} to {limit}"
    assert_contract(minimum <= count <= limit, rule, message)
    moves = memoryview(buffers[0].data).cast("i")[:count].tolist()
    message = f"{name} counts a negative or uninitialized move"
    assert_contract(min(moves, default=0) >= 0, rule, message)
    return returned, moves


def pad_move_buffer(game: CompiledGame) -> None:
    """A game's `start` may generate moves, and an overflow must not crash before it is checked."""
    game._move_buffer_type = ctypes.c_int32 * (game.max_moves + _GUARD_SIZE)


def check_buffers(game: CompiledGame, node: Node) -> None:
    rules, state = game.compiled, node.state
    if isinstance(game, CompiledGridGame):
        count = game.rows * game.columns
        call_rule(game, "cells", state, out := CanaryBuffer("`out`", size=count + CELLS_PADDING))
        is_valid = max(out.data[:count]) < len(game.marks)
        assert_contract(is_valid, rules.cells, "cells must set every cell to an index of `marks`")
    if node.is_over:
        call_rule(game, "result", state)
        return
    if rules.key:
        call_rule(game, "key", state)
    for name in MOVE_SUBSET_RULES:
        if getattr(rules, name):
            call_move_generator(game, name, state)
    for move in call_move_generator(game, "moves", state):
        children = set()
        for canary in (_CANARY, _INVERTED_CANARY):
            child = CanaryBuffer("the child", size=len(state), canary=canary)
            call_rule(game, "play", state, move, child)
            children.add(child.data)
        assert_contract(len(children) == 1, rules.play, "play leaves a child field uninitialized")
        if rules.weight and game.turn(state) == CHANCE:
            call_rule(game, "weight", state, move)
        for name in filter(game.defines_rule, MOVE_PREDICATES):
            call_rule(game, name, state, move)
        if rules.priority:
            priority = call_rule(game, "priority", state, move)
            message = f"priority returned {priority}; expected a value within ±{MAX_PRIORITY}"
            assert_contract(abs(priority) <= MAX_PRIORITY, rules.priority, message)
