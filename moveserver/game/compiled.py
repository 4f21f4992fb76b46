"""Games with compiled rules, exposed to Python through the `Game` interface."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final

from moveserver.game.base import MOVE_PREDICATES, OVER, Game
from moveserver.game.errors import ContractError, attribute_errors
from moveserver.game.grid import GridGame
from moveserver.game.move_list_player import MoveListPlayer
from moveserver.game.vtable import RulesVTable, State
from moveserver.native import EntryPoint, Struct, compile_entry_point

type _Rule = Callable[..., Any]

MOVE_SUBSET_RULES: Final = ("tactical_moves", "forced_moves")
"""The optional move generators of timed searches. Each may list no move."""
_TURN_BYTE: Final = 0 if sys.byteorder == "little" else 7
_MOVE_LIST_METHODS: Final = ("parse_move", "moves", "play", "points", "turn", "is_over")
"""The methods that `MoveListPlayer` bypasses."""


@dataclass(frozen=True, kw_only=True)
class CompiledRules:
    """`native` functions, each of the game's setup and a state, then what is listed here."""

    state: type[State]
    moves: _Rule
    """(out: Int32s) -> int. Write the legal moves in natural order, and return their count."""
    play: _Rule
    """(move, child) -> int. Fill every field of the child, and return the points earned."""
    result: _Rule
    """() -> int. The terminal score, for the side `turn & 1`."""
    key: _Rule | None = None
    """() -> int. A 64-bit hash of all but the turn. By default all the state's words are hashed."""
    weight: _Rule | None = None
    """(move) -> int. The relative probability of a chance move. The default is uniform."""
    cells: _Rule | None = None
    """(out: Bytes) -> None. A grid game's `cells`. It may write up to 7 bytes past the last."""
    priority: _Rule | None = None
    """(move) -> int. Move ordering: higher is first. A difference of 24 outweighs any history."""
    is_progress: _Rule | None = None
    is_tactical: _Rule | None = None
    """(move) -> int. Nonzero where the `Game` method of the same name is true."""
    tactical_moves: _Rule | None = None
    """(out: Int32s) -> int. In place of `is_tactical`: write the tactical moves, and return their
    count. If there is only one legal move, write it and return SINGLE_REPLY."""
    forced_moves: _Rule | None = None
    """(out: Int32s) -> int. Write legal moves that include one with the best game-theoretic
    outcome, and return their count, or 0 for no restriction. Only timed searches use it."""
    study: _Rule | None = None
    """(facts: Facts) -> None. Interior-node recognizer: exact bounds of a nonterminal state."""
    candidates: _Rule | None = None
    """(out: Int32s, priorities: Int32s) -> int. After `study`: moves that include a best one."""
    estimate: _Rule | None = None
    """() -> int. After `study`: a slower `Facts.guess`, for a state that the table leaves open."""
    simplifies: bool = False
    """`study` may rewrite the state as one with the same outcome, so distances are lost."""


class CompiledGame(Game[bytes, int]):
    """A state is the bytes of a `State` struct, and a move is an integer from 0 to 2³¹ − 1."""

    def __init__(self, rules: CompiledRules, setup: Struct, max_moves: int, width: int = 1) -> None:
        """`setup` holds the constants, such as sizes and masks; `width` sizes each `Bits`."""
        self.compiled = rules
        self.setup = setup
        self.max_moves = max_moves
        self.width = width
        self._move_buffer_type = ctypes.c_int32 * max_moves
        self._moves_by_name: dict[str, int] = {}

    @cached_property
    def _state_buffer_type(self) -> type[ctypes.Array[ctypes.c_char]]:
        return ctypes.c_char * len(self.pack())

    def compile_entry_point(self, rule: _Rule) -> EntryPoint:
        with attribute_errors(rule):
            return compile_entry_point(rule, self.width)

    @cached_property
    def vtable(self) -> RulesVTable:
        """The rules without those of the solver, which `load_knowledge` adds."""
        vtable = RulesVTable(
            setup=self.setup, state_word_count=len(self.pack()) // 8, max_moves=self.max_moves
        )
        self._compile_rules(vtable, "moves", "play", "result", "key", "weight", "cells", "priority")
        self._compile_rules(vtable, *MOVE_PREDICATES, *MOVE_SUBSET_RULES)
        return vtable

    def load_knowledge(self) -> None:
        """Called before the first use of `study`. Override it to load tables into the setup."""
        self._compile_rules(self.vtable, "study", "candidates", "estimate")

    def worth_solving(self, state: bytes, seconds: float) -> bool:
        """Whether a search with this much time should first try to solve the position."""
        return False

    def _compile_rules(self, vtable: RulesVTable, *names: str) -> None:
        for name in names:
            if (rule := getattr(self.compiled, name)) and not getattr(vtable, name):
                setattr(vtable, name, self.compile_entry_point(rule))

    def pack(self, **fields: object) -> bytes:
        return bytes(self.compiled.state(self.width, **fields))

    def unpack(self, state: bytes) -> Any:
        return self.compiled.state.unpack(state, self.width)

    def turn(self, state: bytes) -> int:
        return state[_TURN_BYTE] & ~OVER

    def is_over(self, state: bytes) -> bool:
        return state[_TURN_BYTE] & OVER != 0

    def moves(self, state: bytes) -> list[int]:
        if self.is_over(state):
            return []
        out = self._move_buffer_type()
        moves: list[int] = out[: self._call_rule("moves", state, out)]
        return moves

    def play(self, state: bytes, move: int) -> bytes:
        child = self._state_buffer_type()
        self._call_rule("play", state, move, child)
        return child.raw

    def points(self, state: bytes, move: int) -> int:
        return self._call_rule("play", state, move, self._state_buffer_type())

    def result(self, state: bytes) -> int:
        return self._call_rule("result", state)

    def weight(self, state: bytes, move: int) -> int:
        return self._call_rule("weight", state, move) if self.compiled.weight else 1

    def is_progress(self, state: bytes, move: int) -> bool:
        return bool(self.compiled.is_progress and self._call_rule("is_progress", state, move))

    def is_tactical(self, state: bytes, move: int) -> bool:
        if self.compiled.tactical_moves:
            out = self._move_buffer_type()
            return move in out[: max(0, self._call_rule("tactical_moves", state, out))]
        return bool(self.compiled.is_tactical and self._call_rule("is_tactical", state, move))

    def defines_rule(self, name: str) -> bool:
        if name in MOVE_PREDICATES:
            return getattr(self.compiled, name) is not None
        return super().defines_rule(name)

    def get_rule(self, name: str) -> Any:
        rule = getattr(self.compiled, "play" if name == "points" else name, None)
        return rule or super().get_rule(name)

    def check_definition(self) -> None:
        super().check_definition()
        for name in MOVE_PREDICATES:
            if (method := getattr(type(self), name)) is not getattr(CompiledGame, name):
                raise ContractError(f"a compiled game's {name} belongs in CompiledRules", method)
        if self.compiled.is_tactical and (rule := self.compiled.tactical_moves):
            raise ContractError("define either is_tactical or tactical_moves, not both", rule)

    def parse_move(self, state: bytes, name: str) -> int:
        # Clients resend the whole game before each move, and naming every legal move is slow.
        if (move := self._moves_by_name.get(name)) is None or move not in self.moves(state):
            move = super().parse_move(state, name)
            if self.move_name(move) == name:
                self._moves_by_name[name] = move
        return move

    def _play_move_list(self, state: bytes, text: str) -> tuple[bytes, int] | None:
        player = self._move_list_player
        return player.play_moves(state, text) if player else None

    @cached_property
    def _move_list_player(self) -> MoveListPlayer | None:
        is_overridden = any(
            getattr(getattr(self, name), "__func__", None) is not getattr(CompiledGame, name)
            for name in _MOVE_LIST_METHODS
        )
        return (
            None if is_overridden or self.has_history_rules else MoveListPlayer(self, self.vtable)
        )

    def _call_rule(self, rule: str, state: bytes, *arguments: object) -> int:
        result: int = getattr(self.vtable, rule).call(self.setup._as_parameter_, state, *arguments)
        return result


class CompiledGridGame(CompiledGame, GridGame[bytes, int]):
    """A compiled game with a `cells` rule, from which its board is drawn."""

    def cells(self, state: bytes) -> bytes:
        cell_count = self.rows * self.columns
        out = ctypes.create_string_buffer(cell_count + 8)
        self._call_rule("cells", state, out)
        return out.raw[:cell_count]

    def board(self, state: bytes) -> Sequence[Sequence[str]]:
        marks = self._list_marks_by_code(state)
        cells = [marks[code] for code in self.cells(state)]
        return [cells[start : start + self.columns] for start in range(0, len(cells), self.columns)]
