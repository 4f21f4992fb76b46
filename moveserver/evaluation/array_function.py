"""Evaluators for an array game's heuristics, which are compiled in the same way as its rules."""

from collections.abc import Callable
from typing import Any

from moveserver.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    store_number,
    validate_number,
)
from moveserver.evaluation.python_function import create_interpreted_evaluator
from moveserver.game.array.compiler import get_compiler
from moveserver.game.array.game import ArrayGame
from moveserver.game.base import CHANCE
from moveserver.game.binding.array import ArrayBinding
from moveserver.game.binding.base import Binding
from moveserver.game.errors import ContractError, attribute_errors
from moveserver.native import Int64s
from moveserver.native.translation.errors import fall_back_to_interpreter
from moveserver.native.translation.guards import get_stack_limit


class _ArrayContext(EvaluatorContext):
    report_error: Callable[[Int64s], int]


def create_array_evaluator(function: Callable[..., Any], binding: Binding) -> Evaluator:
    """`function` takes (board, player)."""
    game = binding.game
    assert isinstance(game, ArrayGame)

    def evaluate_state(state: bytes) -> float:
        board, player = game.unpack(state)
        with attribute_errors(function):
            value = validate_number(function, function(board, player))
        return value * player if game.turn(state) == CHANCE else value

    if isinstance(binding, ArrayBinding):
        with fall_back_to_interpreter():
            return _compile_evaluator(function, evaluate_state, binding)
    return create_interpreted_evaluator(evaluate_state, binding, takes_state=True)


def _compile_evaluator(
    function: Callable[..., Any], evaluate_state: Callable[[bytes], float], binding: ArrayBinding
) -> Evaluator:
    compiler = get_compiler(binding.game)

    def evaluate(context: _ArrayContext, state: Int64s) -> int:
        try:
            return store_number(context, +translated(get_stack_limit(), state))
        except Exception:
            pass
        return context.report_error(state)

    def raise_error(address: int) -> int:
        state = binding.read_state(address)
        binding.raise_interpreted_error(lambda: evaluate_state(state), function)

    def create_context() -> _ArrayContext:
        return _ArrayContext(
            report_error=binding.error_handler.create_callback(raise_error, function)
        )

    try:
        translated = compiler.translate_heuristic(function)
        return Evaluator(binding, compiler.compile(evaluate), create_context)
    except ContractError:
        evaluate_state(binding.game.start())  # an error that Python raises too is clearer
        raise
