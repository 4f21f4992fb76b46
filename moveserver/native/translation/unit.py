"""A translation unit: generated functions, with their globals and their source locations."""

import ast
import os
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import types
from numba.core.errors import LoweringError

from moveserver.native.checked import CheckingLower
from moveserver.native.compiler import UnlinkedDispatcher
from moveserver.native.pipeline import create_compiler_class
from moveserver.native.translation.boards import BoardType
from moveserver.native.translation.errors import TranslationError, summarize_numba_error
from moveserver.native.translation.intrinsics import emit_narrowing, widen_type
from moveserver.native.translation.syntax import Body, lower_blocks
from moveserver.native.translation.unassigned import add_assignment_checks, find_unassigned_reads

_CORE_DIRECTORY = f"{Path(__file__).parents[2]}{os.sep}"
_FILE_NAME = "<translated>"
_OPTIONS = {
    "nopython": True,
    "boundscheck": True,
    "error_model": "python",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,
}


class TranslationUnit:
    """A generated line number is an index into a list of the locations in the real files."""

    def __init__(self, substitutes: Mapping[Any, Any]) -> None:
        self.substitutes = substitutes
        """Maps Python functions to the intrinsics that replace them."""
        self.definitions: dict[object, tuple[str, object]] = {}
        """Generated names. Each is kept with its function, whose objects' ids are in the key."""
        self.active_generators: list[object] = []
        self.namespace: dict[str, Any] = {"__name__": __name__}
        self.errors: list[tuple[Exception, int]] = []
        """Numba's errors in the calls that have failed, innermost first, with the callee's line."""
        self._locations: list[tuple[str, int] | None] = [None, None]
        self._serial_numbers = count()

    def create_name(self, hint: str) -> str:
        return f"{hint}__{next(self._serial_numbers)}"

    def add_global(self, value: object, hint: str = "") -> ast.Name:
        name = self.create_name(hint or re.sub(r"\W", "", getattr(value, "__name__", "value")))
        self.namespace[name] = value
        return ast.Name(name)

    def set_location(self, node: Any, location: tuple[str, int]) -> None:
        if location[0].startswith(_CORE_DIRECTORY):
            return  # the node inherits the location of its parent
        if location != self._locations[-1]:
            self._locations.append(location)
        node.lineno = node.end_lineno = len(self._locations) - 1
        node.col_offset = node.end_col_offset = 0

    def define_function(
        self, name: str, parameters: list[str], body: Body, defaults: list[Any]
    ) -> None:
        arguments = ast.arguments(
            args=list(map(ast.arg, parameters)), defaults=list(map(ast.Constant, defaults))
        )
        body = lower_blocks(body)[0] or [ast.Pass()]

        def create_function(statements: Body) -> Any:
            definition = ast.copy_location(ast.FunctionDef(name, arguments, statements), body[0])
            module = ast.fix_missing_locations(ast.Module([definition]))
            exec(compile(module, _FILE_NAME, "exec"), self.namespace)
            return self.namespace[name]

        function = create_function(body)
        if names := find_unassigned_reads(function.__code__):
            function = create_function(add_assignment_checks(body, names, self.add_global))
        self.namespace[name] = _Dispatcher(function, self)

    def convert_error(self, error: Exception) -> TranslationError:
        """Describe the innermost cause of an error that Numba raised while compiling this unit."""
        error, first_line = self.errors[0] if self.errors else (error, 0)
        text = str(error) or type(error).__name__
        lines = [*re.findall(rf'{_FILE_NAME}(?:", line | \()(\d+)', text), first_line]
        location = next(filter(None, (self._locations[int(line)] for line in lines)), None)
        return TranslationError(summarize_numba_error(text), location)


class _Dispatcher(UnlinkedDispatcher):
    def __init__(self, function: FunctionType, unit: TranslationUnit) -> None:
        super().__init__(function, targetoptions=dict(_OPTIONS), pipeline_class=_Compiler)
        self._unit = unit

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        error_count = len(errors := self._unit.errors)
        try:
            # Otherwise each constant argument would compile a copy of the function.
            template = super().get_call_template(tuple(map(widen_type, arguments)), keywords)
        except Exception as error:
            errors.append((error, self.py_func.__code__.co_firstlineno))
            raise
        del errors[error_count:]  # type inference has retried those calls with other types
        return template


class _Lower(CheckingLower):
    def lower_inst(self, instruction: Any) -> None:
        try:
            super().lower_inst(instruction)
        except (AssertionError, NotImplementedError) as error:  # which have no location
            raise LoweringError(f"Numba failed with {error!r}", instruction.loc) from error

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        """Like NumPy, reject an integer that does not fit in a board's dtype."""
        board, value_type = self.typeof(target.name), self.typeof(value.name)
        if isinstance(board, BoardType) and isinstance(value_type, types.Integer):
            item = board.dtype
            if isinstance(item, types.Integer) and item.bitwidth < value_type.bitwidth:
                arguments = self.loadvar(value.name), self.context.get_value_type(item), item.signed
                emit_narrowing(self.context, self.builder, *arguments)
        return super().lower_setitem(target, index, value, signature)


_Compiler = create_compiler_class(_Lower)
