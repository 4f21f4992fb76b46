"""Move lists as people write them: with commas, with move numbers, or joined without spaces."""

import re
from collections.abc import Iterable
from typing import Any, Protocol, Self

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import AnyGame, normalize_move_name
from moveserver.game.errors import attribute_errors

MOVE_NUMBER = re.compile(r"^[0-9]+\.+")

_MAX_SPLIT_NODES = 2000


class _Position(Protocol):
    @property
    def game(self) -> AnyGame: ...
    @property
    def state(self) -> Any: ...
    def after(self, *names: str) -> Self: ...
    def legal_moves(self) -> list[str]: ...


def parse_move_list(start: _Position, words: Iterable[str]) -> list[str]:
    """Return the canonical names of the moves that `words` play from `start`."""
    position, moves = start, list[str]()
    pending = list(words)[::-1]
    while pending:
        word = pending.pop()
        try:
            child = position.after(word)
        except MoveserverError as error:
            parts = MOVE_NUMBER.sub("", word).replace(",", " ").replace(";", " ").split()
            if parts != [word] and word:
                pending += reversed(parts)
                continue
            names = _split_joined_moves(position, word, error)
            child = position.after(*names)
        else:
            with attribute_errors(type(game := position.game)):
                names = [game.move_name(game.parse_move(position.state, word))]
        position = child
        moves += names
    return moves


def _split_joined_moves(start: _Position, word: str, error: MoveserverError) -> list[str]:
    """Return the only sequence of legal moves that spells `word`, by depth-first search.

    `error` is that of `word` as one move. It stands if `word` names a move of the start position,
    so that `12` for a full column is not played as 1 and 2.
    """
    text, game = normalize_move_name(word), start.game
    with attribute_errors(type(game)):
        if not text or word in map(game.move_name, game.moves(game.start())):
            raise error
    splits: list[list[str]] = []
    stack, furthest = [(start, 0, list[str]())], (0, list[str]())
    for _ in range(_MAX_SPLIT_NODES):
        if not stack or len(splits) > 1:
            break
        position, offset, names = stack.pop()
        furthest = max(furthest, (offset, names))
        if offset == len(text):
            splits.append(names)
            continue
        for name in dict.fromkeys(position.legal_moves()):
            if name and text.startswith(prefix := normalize_move_name(name), offset):
                stack.append((position.after(name), offset + len(prefix), [*names, name]))
    else:
        raise MoveserverError(f"cannot split {quote(word)}; write spaces between the moves")
    if len(splits) > 1:
        first, second = (quote(" ".join(names)) for names in splits)
        cause = f"{quote(word)} could be the moves {first} or {second}"
        raise MoveserverError(f"{cause}; write spaces between them")
    offset, names = furthest
    if not splits and len(names) > 1:
        cause = f"as joined moves, {quote(text[offset:])} cannot follow the first {len(names)}"
        raise MoveserverError(f"illegal move {quote(word)}; {cause}")
    if not splits:
        raise error
    return splits[0]
