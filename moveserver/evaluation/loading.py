"""Create the evaluator for each kind of heuristic."""

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from types import MethodType
from typing import Any, get_type_hints

from moveserver.errors import MoveserverError
from moveserver.evaluation import python_function
from moveserver.evaluation.evaluator import Evaluator, EvaluatorContext, store_real_value
from moveserver.evaluation.weights_file import load_weights_evaluator
from moveserver.files import read_format_name
from moveserver.game.array.game import ArrayGame
from moveserver.game.base import Heuristic
from moveserver.game.binding.base import Binding
from moveserver.game.compiled import CompiledGame
from moveserver.game.errors import (
    ContractError,
    attribute_errors,
    calls_plugin,
    create_return_value_error,
)
from moveserver.game.shapes import Transform
from moveserver.native import Int64s, compile_entry_point, is_native


def load_evaluator(heuristic: Heuristic, binding: Binding) -> Evaluator:
    with attribute_errors(heuristic):
        if heuristic.evaluate is None:
            function = compile_entry_point(_return_zero)
            evaluator = Evaluator(binding, function, future_points=True, is_zero=True)
        elif isinstance(heuristic.evaluate, Path):
            evaluator = _load_file(heuristic.evaluate, heuristic.game, binding)
        else:
            evaluator = _load_function(heuristic, binding)
            evaluator = replace(evaluator, future_points=heuristic.future_points)
    return replace(evaluator, priors=heuristic.priors or evaluator.priors)


def _load_file(path: Path, game_name: str, binding: Binding) -> Evaluator:
    """`path` is a model file, or a directory of them for several board sizes."""
    path.stat()  # raises the error for a missing file
    if "weights" not in map(read_format_name, path.iterdir() if path.is_dir() else [path]):
        raise MoveserverError(f"{path}: this is not a weights file")
    return load_weights_evaluator(path, game_name, binding)


@calls_plugin
def _load_function(heuristic: Heuristic, binding: Binding) -> Evaluator:
    source, game = heuristic.evaluate, binding.game
    function: Any = resolve_name(source) if isinstance(source, str) else source
    if not callable(function):
        raise TypeError(f"the heuristic {heuristic.name} is not a function")
    if not is_native(function):
        if isinstance(game, ArrayGame) and len(names := _list_required_parameters(function)) > 1:
            from moveserver.evaluation.array_function import create_array_evaluator

            is_method = len(names) > 2 or names[0] == "self"
            return create_array_evaluator(
                MethodType(function, game) if is_method else function, binding
            )
        transform = Transform()
        if heuristic.is_oriented and python_function.has_grid_view(game):
            from moveserver.evaluation.symmetry import find_side_swap

            transform = find_side_swap(binding)
        if heuristic.compiled:
            return python_function.create_compiled_evaluator(function, binding, transform)
        return python_function.create_interpreted_evaluator(function, binding, transform=transform)
    if not isinstance(game, CompiledGame):
        raise ContractError(f"{heuristic.name} is @native, so it requires a CompiledGame", function)
    evaluate = game.compile_entry_point(function)
    if get_type_hints(function.py_func)["return"] is not float:
        return Evaluator(binding, evaluate, lambda: game.setup)

    def raise_nan_error() -> int:
        raise create_return_value_error(function, math.nan, "a number")

    def create_context() -> _FloatContext:
        reject_nan = binding.error_handler.create_callback(raise_nan_error)
        return _FloatContext(setup=game.setup, evaluate=evaluate, reject_nan=reject_nan)

    return Evaluator(binding, compile_entry_point(_evaluate_float), create_context)


def _list_required_parameters(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


class _FloatContext(EvaluatorContext):
    """Adapts a native heuristic that returns a float."""

    setup: Int64s
    evaluate: Callable[[Int64s, Int64s], float]
    reject_nan: Callable[[], int]


def _evaluate_float(context: _FloatContext, state: Int64s) -> int:
    value = context.evaluate(context.setup, state)
    return store_real_value(context, value) if value == value else context.reject_nan()


def _return_zero(_context: Int64s, _state: Int64s) -> int:
    return 0
