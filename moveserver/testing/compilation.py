"""Compare an array game's compiled rules and heuristics with the interpreted ones."""

import ctypes
import math
from typing import Any

from moveserver.evaluation.evaluator import Evaluator
from moveserver.game.array.game import ArrayGame
from moveserver.game.base import CHANCE
from moveserver.game.binding.array import ArrayBinding
from moveserver.game.vtable import SINGLE_REPLY
from moveserver.testing.playouts import Node
from moveserver.testing.rules import assert_contract

_RELATIVE_TOLERANCE = 1e-9


def check_compiled_rules(binding: ArrayBinding, node: Node) -> None:
    game, state, rules = binding.game, node.state, binding.rules
    if node.is_over:
        return
    codes, moves = binding.generate_codes(state), game.moves(state)
    decoded = [binding.decode_move(code, lambda: state) for code in codes]
    _require_equal(game.generate_moves, "the move list", decoded, moves)

    def call_rule(rule: Any, *arguments: object) -> int:
        with binding.error_handler:
            result: int = rule.call(rules.setup, state, *arguments)
        return result

    for code, move in zip(codes, moves, strict=True):
        name, child = game.move_name(move), ctypes.create_string_buffer(len(state))
        points, expected = call_rule(rules.play, code, child), game.play(state, move)
        if child.raw != expected:
            positions = (_describe_state(game, each) for each in (child.raw, expected))
            _require_equal(game.make_move, f"the position after {name}", *positions)
        _require_equal(game.get_points, f"the points of {name}", points, game.points(state, move))
        if rules.weight and game.turn(state) == CHANCE:
            weights = call_rule(rules.weight, code), game.weight(state, move)
            _require_equal(game.get_weight, f"the weight of {name}", *weights)
        if game.defines_rule("is_progress"):
            values = bool(call_rule(rules.is_progress, code)), game.is_progress(state, move)
            _require_equal(game.is_progress_move, f"is_progress of {name}", *values)

    if binding.has_tactical_moves:
        out = (ctypes.c_int32 * rules.max_moves)()
        count = call_rule(rules.tactical_moves, out)
        is_single_reply = count == SINGLE_REPLY and out[0] == codes[0]
        _require_equal(
            game.generate_moves, "the single reply test", is_single_reply, len(moves) == 1
        )
        rule, subject = game.make_move, "the capture test"
        if game.defines_rule("is_tactical"):
            rule, subject = game.get_rule("is_tactical"), "is_tactical"
        for code, move in [] if is_single_reply else zip(codes, moves, strict=True):
            values = code in out[:count], game.is_tactical(state, move)
            _require_equal(rule, f"{subject} of {game.move_name(move)}", *values)


def check_compiled_heuristic(
    source: object, compiled: Evaluator, interpreted: Evaluator, node: Node
) -> None:
    if not node.is_over:
        values = compiled.evaluate(node.state), interpreted.evaluate(node.state)
        if not math.isclose(*values, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_RELATIVE_TOLERANCE):
            _require_equal(source, "the heuristic's value", *values)


def _describe_state(game: ArrayGame, state: bytes) -> str:
    board, _ = game.unpack(state)
    status = f"result {game.result(state)}" if game.is_over(state) else game.side_name(state)
    variables = [f"{name}={getattr(board, name)}" for name in game.variables]
    return " ".join(["/".join(map("".join, game.board(state))), status, *variables])


def _require_equal(source: object, subject: str, compiled: object, interpreted: object) -> None:
    message = f"{subject} is {compiled} when compiled, but {interpreted} when interpreted"
    assert_contract(compiled == interpreted, source, message)
