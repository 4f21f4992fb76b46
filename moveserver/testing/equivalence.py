"""Compare two implementations of one game in lockstep, by move names."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from moveserver.game.base import CHANCE, FIRST, SECOND, AnyGame, Scoring, get_side_sign
from moveserver.game.compiled import CompiledGame
from moveserver.game.errors import ContractError
from moveserver.game.grid import AnyGridGame, GridGame
from moveserver.game.notation import format_rows
from moveserver.game.position import Adjudication, Position
from moveserver.game.scores import get_sign
from moveserver.game.validation import get_validated_turn, validate_integer
from moveserver.testing.buffers import check_buffers, pad_move_buffer
from moveserver.testing.playouts import Node, get_move_name

_TURN_NAMES = {FIRST: "the first player", SECOND: "the second player", CHANCE: "chance"}
_OUTCOME_NAMES = {1: "a win", 0: "a draw", -1: "a loss"}
_OPTIONAL_RULES = ("repetition_result", "is_progress")
_MAX_LISTED_MOVES = 8


class _Replay:
    """One game's position after a move list. `points` is the first player's net total so far."""

    def __init__(self, node: Node, points: int = 0) -> None:
        self.game: Any = node.game
        self.node, self.state, self.points = node, node.state, points

    @cached_property
    def moves(self) -> dict[str, Any]:
        return {get_move_name(self.game, move): move for move in self.node.generate_moves()}

    @property
    def turn(self) -> int:
        return get_validated_turn(self.game, self.state)

    def make_move(self, name: str) -> _Replay:
        game, move = self.game, self.moves[name]
        points = validate_integer(game.get_rule("points"), game.points(self.state, move))
        total = self.points + points * get_side_sign(self.turn)
        return _Replay(self.node.make_move(move), total)

    def format_status(self) -> str:
        if adjudication := self.node.adjudication:
            return f"over by {adjudication}"
        return "over" if self.node.is_over else "not over"

    def format_result(self, adjudication: Adjudication | None) -> str:
        margin = Position(self.game, self.state, self.points, adjudication=adjudication).margin
        is_outcome = self.game.scoring is Scoring.WIN_LOSS
        return _OUTCOME_NAMES[get_sign(margin)] if is_outcome else str(margin)

    def format_recurrence(self) -> str:
        previous = self.node.previous_occurrence
        return f"after ply {previous.depth}" if previous else "none"

    def format_progress(self, name: str) -> str:
        return str(bool(self.game.is_progress(self.state, self.moves[name])))

    def compute_probabilities(self) -> dict[str, Fraction]:
        rule = self.game.get_rule("weight")
        weights = {
            name: validate_integer(rule, self.game.weight(self.state, move), 1)
            for name, move in self.moves.items()
        }
        total = sum(weights.values())
        return {name: Fraction(weight, total) for name, weight in weights.items()}


type _Pair = tuple[_Replay, _Replay]
type _Difference = tuple[str, str, list[str]]
"""What differs, the method that determines it (or ""), and each game's value as text."""


class EquivalenceChecker:
    """A difference is reported with `labels`, at the source of `game`."""

    def __init__(self, game: AnyGame, other_game: AnyGame, labels: tuple[str, str]) -> None:
        self._games, self._labels = (game, other_game), labels
        self._pairs: dict[Node, _Pair | None] = {}
        for each in self._games:
            if isinstance(each, CompiledGame):
                pad_move_buffer(each)

    def check_node(self, node: Node) -> None:
        """Compare the games after the moves that lead to `node`, which may be of any game.

        If either game lacks one of those moves, the difference belongs to an ancestor of `node`.
        """
        pair = self._replay_path(node)
        if pair and (difference := next(_find_differences(pair), None)):
            (subject, method, values), game = difference, self._games[0]
            sides = "; ".join(map("{}: {}".format, self._labels, values, strict=True))
            is_default = method in _OPTIONAL_RULES and not game.defines_rule(method)
            source = game.get_rule(method) if method and not is_default else type(game)
            raise ContractError(f"the games differ in {subject}. {sides}", source)

    def _replay_path(self, node: Node) -> _Pair | None:
        missing: list[Node] = []
        ancestor: Node | None = node
        while ancestor and ancestor not in self._pairs:
            missing.append(ancestor)
            ancestor = ancestor.parent
        for each in reversed(missing):
            self._pairs[each] = self._replay_move(each)
        return self._pairs[node]

    def _replay_move(self, node: Node) -> _Pair | None:
        if node.parent is None:
            first, second = (_Replay(Node(game, game.start())) for game in self._games)
        else:
            parents, name = self._pairs[node.parent], get_move_name(node.game, node.move)
            if not (parents and all(name in parent.moves for parent in parents)):
                return None
            first, second = (parent.make_move(name) for parent in parents)
        for replay in (first, second):
            # The `buffers` check guards only the game of `node`.
            if isinstance(replay.game, CompiledGame) and replay.game is not node.game:
                check_buffers(replay.game, replay.node)
        return first, second


def _find_differences(pair: _Pair) -> Iterator[_Difference]:
    """Only the first is meaningful: each comparison assumes that the earlier ones found none."""

    def compare(subject: str, method: str, read: Callable[[_Replay], str]) -> Iterator[_Difference]:
        if (values := [read(replay) for replay in pair])[0] != values[1]:
            yield subject, method, values

    first, second = pair
    yield from compare("the scoring", "", lambda each: each.game.scoring.name)
    if all(isinstance(each.game, GridGame) for each in pair):
        yield from compare("the size", "", lambda each: f"{each.game.columns}x{each.game.rows}")
        if _index_board(first.game, first.state) != _index_board(second.game, second.state):
            yield "the board", "play", [format_rows(each.game, each.state) for each in pair]
    # A limit has an effect only in a game that repeats a state, or that reaches the limit.
    has_rules = any(each.game.has_history_rules for each in pair)
    is_repetition = has_rules and any(each.node.previous_occurrence for each in pair)
    if is_repetition:
        yield from compare("repetition_limit", "", lambda each: str(each.game.repetition_limit))
    if is_repetition or any(each.node.adjudication for each in pair):
        yield from compare("no_progress_limit", "", lambda each: str(each.game.no_progress_limit))
    if is_repetition and first.game.repetition_limit:
        yield from compare("the state's previous occurrence", "play", _Replay.format_recurrence)
        read = partial(_Replay.format_result, adjudication="repetition")
        yield from compare("the repetition result for the first player", "repetition_result", read)
    yield from compare("the terminal test", "moves", _Replay.format_status)
    # Either side may be to move at the end, as the result is relative to it.
    if (adjudication := first.node.adjudication) or first.node.is_over:
        read = partial(_Replay.format_result, adjudication=adjudication)
        yield from compare("the result for the first player", "result", read)
        return
    yield from compare("the side to move", "turn", lambda each: _TURN_NAMES[each.turn])
    if first.moves.keys() != second.moves.keys():
        values = [_format_extra_moves(first, second), _format_extra_moves(second, first)]
        yield "the legal moves", "moves", values
    if any(each.game.defines_rule("is_progress") for each in pair):
        for name in first.moves:
            read = partial(_Replay.format_progress, name=name)
            yield from compare(f"is_progress of {name}", "is_progress", read)
    if first.turn == CHANCE:
        probabilities = [each.compute_probabilities() for each in pair]
        for name in first.moves:
            if probabilities[0][name] != probabilities[1][name]:
                values = [str(each[name]) for each in probabilities]
                yield f"the probability of {name}", "weight", values


def _index_board(game: AnyGridGame, state: Any) -> list[list[int]]:
    return [[game.marks.index(mark) for mark in row] for row in game.board(state)]


def _format_extra_moves(replay: _Replay, other: _Replay) -> str:
    names = [name for name in replay.moves if name not in other.moves]
    listed = " ".join(names[:_MAX_LISTED_MOVES]) + " ..." * (len(names) > _MAX_LISTED_MOVES)
    total = f"{len(replay.moves)} in total"
    return f"{total}, with {listed} that the other lacks" if names else total
