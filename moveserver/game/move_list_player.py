"""Play a whole move list in one compiled call, for a game with compiled rules.

It accepts only exact names, spaced or joined, that can be read in one way. `Position` parses any
other list, and reports its errors.
"""

import ctypes
import re
from typing import Final

import numpy as np

from moveserver.game.base import SECOND, Game, Scoring, index_moves_by_name, normalize_move_name
from moveserver.game.scores import MAX_EVAL
from moveserver.game.vtable import RulesVTable, get_turn, is_terminal
from moveserver.native import Bytes, Int32s, Int64s, Struct, compile_entry_point, native

_CODE_COUNT: Final = 1 << 16
_MAX_NAME_BYTES: Final = 7
_LENGTH_SHIFT: Final = 8 * _MAX_NAME_BYTES
_UNMATCHABLE_NAME: Final = (1 << _LENGTH_SHIFT) + 0x100
"""Its length is 1, but its second byte is not 0."""
_SPACE: Final = ord(" ")
_REJECTED: Final = -(1 << 62)
_NEEDS_NAMES: Final = _REJECTED + 1
_SEPARATOR = re.compile(r"[,;.\s]")


class _NameTable(Struct):
    rules: RulesVTable
    has_points: int
    names: Int64s
    """For each move code, the bytes of its name below their count, or 0 until it is named."""
    start_names: Int64s
    """Those of the start position's moves, then 0. Such a word is never split into moves."""
    allows_joined: int


class MoveListPlayer:
    def __init__(self, game: Game[bytes, int], rules: RulesVTable) -> None:
        self._game, self._names = game, np.zeros(_CODE_COUNT, np.int64)
        self._table = _NameTable(
            rules=rules,
            has_points=game.scoring is not Scoring.WIN_LOSS,
            names=self._names,
            allows_joined=True,
        )
        start_names = self._add_names(game.start())
        self._table.update(start_names=np.array([*start_names, 0], np.int64))
        self._table_address = self._table._as_parameter_
        self._state_bytes = 8 * rules.state_word_count
        self._states_type = ctypes.c_char * (2 * self._state_bytes)
        self._moves_type = ctypes.c_int32 * rules.max_moves
        self._play_text = compile_entry_point(_play_text).call

    def play_moves(self, state: bytes, text: str) -> tuple[bytes, int] | None:
        """Return the last state and the change in the point difference, or None to decline."""
        if "\0" in text or not text.isascii():
            return None
        states, moves = self._states_type(), self._moves_type()  # threads may share a game
        while True:
            points = self._play_text(self._table_address, state, text.encode(), states, moves)
            last_state = states.raw[: self._state_bytes]
            if points != _NEEDS_NAMES:
                return None if points == _REJECTED else (last_state, points)
            self._add_names(last_state)

    def _add_names(self, state: bytes) -> list[int]:
        """Name the moves of `state`, and return the packed names."""
        moves, packed_names = list(self._game.moves(state)), []
        index_moves_by_name(self._game, state, moves)  # rejects ambiguous names
        for move in moves:
            packed_names.append(packed := _pack_name(name := self._game.move_name(move)))
            is_plain = name == normalize_move_name(name) and not _SEPARATOR.search(name)
            if packed == _UNMATCHABLE_NAME or not is_plain:
                self._table.allows_joined = False
            if 0 <= move < _CODE_COUNT:
                self._names[move] = packed
        return packed_names


def _pack_name(name: str) -> int:
    if not (0 < len(name) <= _MAX_NAME_BYTES and name.isascii() and name.isprintable()):
        return _UNMATCHABLE_NAME
    return len(name) << _LENGTH_SHIFT | int.from_bytes(name.encode(), "little")


@native
def _read_name(text: Bytes) -> int:
    """Pack the rest of a word, or as much of it as a name can hold."""
    length = packed = 0
    while length < _MAX_NAME_BYTES and text[length] | _SPACE != _SPACE:  # neither NUL nor space
        packed |= text[length] << 8 * length
        length += 1
    return length << _LENGTH_SHIFT | packed


def _play_text(table: _NameTable, start: Int64s, text: Bytes, state: Int64s, moves: Int32s) -> int:
    """Write the last state that is reached. `text` ends in NUL, and `state` holds two states."""
    rules, child, source = table.rules, state + table.rules.state_word_count, start
    point_difference, is_word_start = 0, True
    while True:
        for index in range(rules.state_word_count):
            state[index] = source[index]
        if text[0] == 0:
            return point_difference
        if is_terminal(state):
            return _REJECTED
        rest = _read_name(text)
        is_whole_word = is_word_start and text[rest >> _LENGTH_SHIFT] | _SPACE == _SPACE
        move = match_count = exact_move = exact_count = 0
        for index in range(rules.moves(rules.setup, state, moves)):
            code = moves[index]
            if not 0 <= code < _CODE_COUNT:
                return _REJECTED
            name = table.names[code]
            if name == 0:
                return _NEEDS_NAMES
            length = name >> _LENGTH_SHIFT
            is_prefix = name == length << _LENGTH_SHIFT | rest & (1 << 8 * length) - 1
            move, match_count = code if is_prefix else move, match_count + is_prefix
            exact_move = code if name == rest else exact_move
            exact_count += name == rest
        if is_whole_word and exact_count == 1:
            move = exact_move
        elif match_count != 1 or not table.allows_joined:
            return _REJECTED
        elif is_whole_word:
            start_name = table.start_names
            while start_name[0]:
                if start_name[0] == rest:
                    return _REJECTED
                start_name = start_name + 1
        points = rules.play(rules.setup, state, move, child) * table.has_points
        if not -MAX_EVAL <= points <= MAX_EVAL:
            return _REJECTED
        point_difference += -points if get_turn(state) == SECOND else points
        text = text + (table.names[move] >> _LENGTH_SHIFT)
        is_word_start = text[0] == _SPACE and text[1] != 0
        text, source = text + (1 if is_word_start else 0), child
