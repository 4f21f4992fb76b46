"""Canonical forms of short partizan games. A game is an id, and equal games share one."""

from collections.abc import Iterable
from functools import cache
from typing import Final

import numpy as np

from moveserver.compiled import Int32s, Int64s, Struct, compile_entry_point, mix, subroutine

type Options = frozenset[int]

ZERO: Final = 0

_POOL_SIZE: Final = 1 << 27
_CACHE_SIZE: Final = 1 << 23
_REMOTE_STAR: Final = 8
_MAX_INTEGER: Final = 16


class _Arena(Struct):
    pool: Int32s
    """At a game's id: its Left option count, its Right option count, then the options."""
    cache: Int64s
    """A direct-mapped cache of comparisons: both ids, then the result bit."""


@subroutine
def _compare_games(arena: _Arena, low: int, high: int) -> int:
    """low ≤ high, unless a Left option of low is ≥ high, or a Right option of high is ≤ low."""
    if low == high:
        return 1
    pair = low << 31 | high
    slot = mix(pair) & _CACHE_SIZE - 1
    if arena.cache[slot] >> 1 == pair:
        return arena.cache[slot] & 1
    pool, result = arena.pool, 1
    for index in range(pool[low]):
        if result and _compare_games(arena, high, pool[low + 2 + index]):
            result = 0
    for index in range(pool[high + 1]):
        if result and _compare_games(arena, pool[high + 2 + pool[high] + index], low):
            result = 0
    arena.cache[slot] = pair << 1 | result
    return result


class Forms:
    def __init__(self) -> None:
        self._pool, self._pool_end = np.zeros(_POOL_SIZE, np.int32), 2
        self._arena = _Arena(pool=self._pool, cache=np.zeros(_CACHE_SIZE, np.int64))
        self._compare = compile_entry_point(_compare_games).call
        empty: Options = frozenset()
        self.options = {ZERO: (empty, empty)}
        self.negative = {ZERO: ZERO}
        self._games = {(empty, empty): ZERO}
        self._add_cached = cache(self._add_nonzero)
        self.get_atomic_weight = cache(self._compute_atomic_weight)

        self.integers = {0: ZERO}
        for number in range(1, _MAX_INTEGER + 1):
            self.integers[number] = self.simplify_form([self.integers[number - 1]], [])
            self.integers[-number] = self.negative[self.integers[number]]
        self.nimbers = [ZERO]
        for _ in range(_REMOTE_STAR):
            self.nimbers.append(self.simplify_form(self.nimbers, self.nimbers))

    def is_at_most(self, low: int, high: int) -> bool:
        return bool(self._compare(self._arena, low, high))

    def simplify_form(self, left: Iterable[int], right: Iterable[int]) -> int:
        """Return the canonical form of {left | right}."""
        form = frozenset(left), frozenset(right)
        if form not in self._games:
            # Right's options are simplified as the Left options of the negative.
            negated = self._negate_all(form[1]), self._negate_all(form[0])
            own, other = self._remove_dominated(form[0]), self._remove_dominated(negated[0])
            own, other = self._bypass_reversible(own, other), self._bypass_reversible(other, own)
            game = self._games[form] = self._intern_form(own, self._negate_all(other))
            self._games[negated] = self.negative[game]
        return self._games[form]

    def add_games(self, first: int, second: int) -> int:
        return self._add_cached(*sorted((first, second))) if first and second else first or second

    def get_required_options(self, game: int, left: Iterable[int]) -> Options:
        """Reduce `left`, Left's options in a form of `game`, to a subset that keeps the value."""
        canonical, right = self.options[game]
        if canonical <= (left := frozenset(left)):
            return canonical
        kept = self._remove_dominated(left)
        for option in sorted(kept - canonical):
            if self.is_at_most(game, self._allocate_form(kept - {option}, right)):
                kept -= {option}
        return kept

    def _add_nonzero(self, first: int, second: int) -> int:
        left, right = (
            [self.add_games(option, second) for option in ours]
            + [self.add_games(first, option) for option in others]
            for ours, others in zip(self.options[first], self.options[second], strict=True)
        )
        return self.simplify_form(left, right)

    def _compute_atomic_weight(self, game: int) -> int:
        """The atomic weight calculus for an all-small game. The weight is itself a game."""
        if game == ZERO:
            return ZERO
        remote, integers = self.nimbers[-1], self.integers
        assert game != remote, "_REMOTE_STAR is too small"
        left, right = (
            [self.add_games(self.get_atomic_weight(option), integers[shift]) for option in options]
            for options, shift in zip(self.options[game], (-2, 2), strict=True)
        )
        weight = self.simplify_form(left, right)
        if weight not in integers.values():
            return weight
        if self.is_at_most(remote, game):
            return integers[min(map(self.get_ceiling, right)) - 1]
        if self.is_at_most(game, remote):
            return integers[max(map(self.get_floor, left)) + 1]
        return ZERO

    def get_floor(self, game: int) -> int:
        return -self.get_ceiling(self.negative[game])

    def get_ceiling(self, game: int) -> int:
        """Return the least integer that is ≥ `game`."""
        numbers = range(-_MAX_INTEGER, _MAX_INTEGER + 1)
        return next(number for number in numbers if self.is_at_most(game, self.integers[number]))

    def _remove_dominated(self, left: Options) -> Options:
        return frozenset(
            option
            for option in left
            if not any(self.is_at_most(option, other) for other in left if other != option)
        )

    def _bypass_reversible(self, left: Options, negated_right: Options) -> Options:
        game = self._allocate_form(left, self._negate_all(negated_right))
        pending, kept = list(left), set()
        while pending:
            option = pending.pop()
            replies = (reply for reply in self.options[option][1] if self.is_at_most(reply, game))
            if (reply := next(replies, None)) is None:
                kept.add(option)
            else:
                pending += self.options[reply][0]
        return left if kept == left else self._remove_dominated(frozenset(kept))

    def _negate_all(self, options: Options) -> Options:
        return frozenset([self.negative[option] for option in options])

    def _intern_form(self, left: Options, right: Options) -> int:
        sides = (left, right), (self._negate_all(right), self._negate_all(left))
        for options in sides:
            if options not in self._games:
                self._games[options] = game = self._allocate_form(*options)
                self.options[game] = options
        game, negative = self._games[sides[0]], self._games[sides[1]]
        self.negative[game], self.negative[negative] = negative, game
        return game

    def _allocate_form(self, left: Options, right: Options) -> int:
        """Store a form in the pool, so that it can be compared. It need not be canonical."""
        game, record = self._pool_end, [len(left), len(right), *left, *right]
        self._pool_end += len(record)
        self._pool[game : self._pool_end] = record
        return game
