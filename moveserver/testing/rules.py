"""Checks of any game's methods, one position at a time."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from moveserver.errors import MoveserverError, quote
from moveserver.game.base import CHANCE, MOVE_PREDICATES, AnyGame, Scoring
from moveserver.game.binding.python import MAX_MOVES
from moveserver.game.compiled import CompiledGame
from moveserver.game.errors import ContractError, create_return_value_error
from moveserver.game.grid import GridGame
from moveserver.game.notation import (
    format_fen,
    format_rows,
    has_custom_parser,
    has_fen,
    parse_fen,
    parse_rows,
    parse_side,
)
from moveserver.game.validation import (
    get_validated_result,
    get_validated_turn,
    require_hashable,
    validate_integer,
)
from moveserver.testing.playouts import Node, get_move_name


def assert_contract(condition: object, source: Any, message: str) -> None:
    """Unless `condition` is true, report `message` at the file and line that define `source`."""
    if not condition:
        raise ContractError(message, source)


def check_return_values(node: Node) -> None:
    game, state = node.game, node.state
    require_hashable(game.get_rule("play" if node.parent else "start"), state)
    turn, rule = get_validated_turn(game, state), game.get_rule("moves")
    moves = list(game.moves(state))
    for move in moves:
        require_hashable(rule, move)
    count, limit = len(moves), game.max_moves if isinstance(game, CompiledGame) else MAX_MOVES
    unique_moves = {(move, get_move_name(game, move)) for move in moves}
    assert_contract(len(unique_moves) == count, rule, "moves returned a duplicate move")
    assert_contract(count <= limit, rule, f"moves returned {count} moves; the limit is {limit}")
    if game.is_over(state):
        assert_contract(not moves, rule, f"is_over is true, but moves returned {count} moves")
        get_validated_result(game, state)
    else:
        assert_contract(moves, rule, "is_over is false, but moves returned no moves")
    if _is_repetition(node):
        get_validated_result(game, state, is_repetition=True)
    for move in moves:
        points = validate_integer(rule := game.get_rule("points"), game.points(state, move))
        if points and game.scoring is Scoring.WIN_LOSS:
            raise create_return_value_error(rule, points, "0, without Scoring.MARGIN or SOLO")
        if turn == CHANCE:
            validate_integer(game.get_rule("weight"), game.weight(state, move), 1)


def _is_repetition(node: Node) -> bool:
    """Whether the state has recurred, so that it can reach `repetition_limit`."""
    return bool(node.game.repetition_limit and node.previous_occurrence)


def check_purity(node: Node, other_game: AnyGame) -> None:
    """`other_game` is a second instance of the game, with a different history of calls."""
    game, original, state = node.game, node.state, deepcopy(node.state)
    assert_contract(original == state, game.start, "a state differs from its copy; define __eq__")

    def compare_calls(name: str, *arguments: Any) -> None:
        results = [getattr(instance, name)(*arguments) for instance in (game, other_game)]
        first, second = map(list, results) if name == "moves" else results
        rule = game.get_rule(name)
        assert_contract(state == original, rule, f"{name} mutates its state argument")
        assert_contract(first == second, rule, f"{name} is not deterministic")

    if not node.parent:
        compare_calls("start")
    compare_calls("turn", state)
    compare_calls("moves", state)
    if node.is_over:
        compare_calls("result", state)
    if _is_repetition(node):
        compare_calls("repetition_result", state)
    names = ["play", "points", *filter(game.defines_rule, MOVE_PREDICATES)]
    for move in node.generate_moves():
        for name in names:
            compare_calls(name, state, move)


def check_notation(node: Node) -> None:
    """Moves, boards and FENs round-trip through their text formats."""
    game, state = node.game, node.state
    for move in node.generate_moves():
        name = game.move_name(move)
        if not isinstance(name, str) or name.split() != [name]:
            raise create_return_value_error(game.move_name, name, "one word")
        message = f"the move name {quote(name)} parses as a different move"
        assert_contract(game.parse_move(state, name) == move, game.move_name, message)
    if isinstance(game, GridGame):
        _check_board(game, state)
    if has_custom_parser(game) and has_fen(game):
        _check_position_text(game, state)


def _check_position_text(game: AnyGame, state: Any) -> None:
    words = (text := format_fen(game, state)).split()
    if " ".join(words) != text or "moves" in words or '"' in text or text == "startpos":
        expected = "words joined by single spaces, without `moves`, `startpos` or double quotes"
        raise create_return_value_error(game.format_position, text, expected)
    try:
        parsed = game.parse_position(text)
    except (ValueError, MoveserverError) as error:
        message = f"parse_position rejects the game's own FEN {quote(text)}: {error}"
        raise ContractError(message, game.parse_position) from None
    require_hashable(game.parse_position, parsed)
    observers: dict[str, Callable[[Any], object]] = {
        "text": lambda each: format_fen(game, each),
        "turn": game.turn,
        "legal moves": lambda each: set(map(game.move_name, game.moves(each))),
        "result": lambda each: game.result(each) if game.is_over(each) else None,
    }
    for name, observe in observers.items():
        message = f"parse_position changes the {name} of {quote(text)}"
        assert_contract(observe(parsed) == observe(state), game.parse_position, message)


def _check_board(game: GridGame[Any, Any], state: Any) -> None:
    rows, side = tuple(map(tuple, game.board(state))), game.side_name(state)
    message = f"board must return {game.rows} rows of {game.columns} columns"
    assert_contract(list(map(len, rows)) == [game.columns] * game.rows, game.board, message)
    unknown = {mark for row in rows for mark in row}.difference(game.marks)
    assert_contract(not unknown, game.board, f"board returned {unknown}, not in `marks`")
    if type(game).from_board is GridGame.from_board or side not in game.sides:
        return
    states = []
    if not (fields := game.format_fen_fields(state)):
        text_rows = parse_rows(game, format_rows(game, state).split("/"))
        states.append(game.from_board(text_rows, parse_side(game, side)))
    if not has_custom_parser(game):
        parsed = game.from_board(*parse_fen(game, format_fen(game, state)))
        states.append(game.apply_fen_fields(parsed, fields))
    for parsed in states:
        is_same = tuple(map(tuple, game.board(parsed))) == rows and game.side_name(parsed) == side
        assert_contract(is_same, game.from_board, "from_board changes the board or the turn")
        is_same = game.is_over(parsed) == game.is_over(state)
        assert_contract(is_same, game.from_board, "from_board changes the value of is_over")
