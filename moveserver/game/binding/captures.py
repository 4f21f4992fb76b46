"""Decide by random playouts whether quiescence search should extend an array game's captures."""

import random
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from moveserver.game.array.game import ArrayGame
from moveserver.game.array.layout import unpack_header
from moveserver.game.base import OVER
from moveserver.game.binding.callbacks import CallbackErrorHandler
from moveserver.game.vtable import RulesVTable

_SAMPLE_COUNT = 600
_MAX_CAPTURE_FRACTION = 0.2
"""If more moves capture, as in Clobber and Othello, no position is quiet."""


def are_captures_occasional(
    game: ArrayGame,
    rules: RulesVTable,
    error_handler: CallbackErrorHandler,
    write_state: Callable[[bytes, int], None],
    read_state: Callable[[int], bytes],
) -> bool:
    """Play through `rules`, and count each random move once for each legal move of its state."""
    generator, move_total, capture_total = random.Random(0), 0, 0
    state, child = np.full((2, rules.state_word_count), OVER, np.int64)
    moves = np.empty(rules.max_moves, np.int32)
    entry_points: Any = rules
    # A search reports an error of the rules, if it reaches that position.
    with suppress(Exception), error_handler:
        for _ in range(_SAMPLE_COUNT):
            address, child_address = state.ctypes.data, child.ctypes.data
            if state[0] & OVER:
                write_state(game.start(), address)
            if state[0] & OVER or error_handler.has_failed:
                break
            count = entry_points.moves.call(rules.setup, address, moves.ctypes.data)
            move = int(moves[generator.getrandbits(32) % count])
            entry_points.play.call(rules.setup, address, move, child_address)
            move_total += count
            if not child[0] & OVER:
                capture_total += count * _is_capture(
                    game, read_state(address), read_state(child_address)
                )
            state, child = child, state
    return 0 < capture_total <= _MAX_CAPTURE_FRACTION * move_total


def _is_capture(game: ArrayGame, state: bytes, child: bytes) -> bool:
    _, player = unpack_header(state)
    return game.driver.is_capture(
        game.layout.read_cells(child), game.layout.read_cells(state), player
    )
