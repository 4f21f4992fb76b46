"""Resolve the names in a function: make its variables unique, and embed its constants."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from numbers import Integral
from types import BuiltinMethodType, FunctionType
from typing import Any, Final, NoReturn

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.np.ufunc.dufunc import DUFunc

from moveserver.native.checked import compile_with_checks
from moveserver.native.compiler import is_native
from moveserver.native.translation import containers, guards, idioms, source, syntax
from moveserver.native.translation.errors import TranslationError
from moveserver.native.translation.extensions import select_items
from moveserver.native.translation.idioms import Value
from moveserver.native.translation.intrinsics import widen_integer
from moveserver.native.translation.scopes import (
    UNKNOWN,
    Function,
    Local,
    Scope,
    find_function,
    is_data,
)
from moveserver.native.translation.syntax import Body, fill_template
from moveserver.native.translation.tables import MAX_RECORD_LENGTH, convert_constant, load_constant
from moveserver.native.translation.unit import TranslationUnit

STACK_LIMIT: Final = "stack_limit"
"""The first parameter of every translated function."""

_UNSUPPORTED: dict[type[ast.AST], str] = {
    ast.Try: "try is not supported; test the condition with if",
    ast.With: "with is not supported; remove it",
    ast.Match: "match is not supported; use if and elif",
    ast.Delete: "del is not supported; use pop for a list",
    ast.Global: "globals are constants; pass and return the value, or use `variables`",
    ast.Nonlocal: "nonlocal is not supported; return the value, or keep it in an array",
    ast.Import: "move the import to the top of the file",
    ast.ImportFrom: "move the import to the top of the file",
    ast.ClassDef: "a class is not supported here; use tuples",
    ast.Yield: "yield must be a statement of its own",
    ast.YieldFrom: "yield from must be a statement of its own",
}


class Resolver:
    """Resolves one copy of a function's body. It returns new nodes, and mutates none."""

    def __init__(self, unit: TranslationUnit, function: Function, line: int = 0) -> None:
        self._unit, self._function = unit, function
        node = function.node
        self._line = getattr(node, "lineno", line)
        if node.args.vararg or node.args.kwarg:
            self._fail(f"{node.name} takes *args or **kwargs; name each parameter")
        self._scope: Scope = function.scope.new_child()
        self._declare_locals(*function.parameters, *source.list_assigned_names(node))
        self._scope.update(function.bound)
        for nested in source.list_own_nodes(node):
            if isinstance(nested, ast.FunctionDef):
                self._scope[nested.name] = self._create_closure(nested)
        self.parameters: list[str] = [self._scope[name].name for name in function.parameters]
        self.grows_tuples = source.is_directly_recursive(node)

    def resolve_body(self, body: Body) -> Body:
        resolved = map(self._resolve, body)
        return [each for item in resolved for each in (item if type(item) is list else [item])]

    def _resolve(self, node: Any) -> Any:
        if isinstance(node, ast.expr_context | ast.operator | ast.cmpop | ast.unaryop):
            return node
        outer_line, self._line = self._line, getattr(node, "lineno", self._line)
        if message := _UNSUPPORTED.get(type(node)):
            self._fail(message)
        if extension := containers.rewrite_extension(node, self._function.node):
            with self._enter_scope(*["item__"] * isinstance(extension[0], ast.For)):
                body = self.resolve_body(extension)
            self._line = outer_line
            return body
        if self.grows_tuples and isinstance(node, ast.expr):
            node = idioms.rewrite_concatenation(node)
        result = getattr(self, f"_resolve_{type(node).__name__.lower()}", self._resolve_children)(
            node
        )
        for each in result if type(result) is list else [result]:
            if not hasattr(each, "lineno"):
                self._unit.set_location(each, (self._function.file, self._line))
        self._line = outer_line
        return result

    def _resolve_children(self, node: ast.AST) -> Any:
        return syntax.map_children(node, self._resolve)

    def _fail(self, message: str, error_type: type = TranslationError) -> NoReturn:
        raise error_type(message, (self._function.file, self._line))

    def _declare_locals(self, *names: str) -> None:
        self._scope.update({name: Local(self._unit.create_name(name)) for name in names})

    @contextmanager
    def _enter_scope(self, *names: str) -> Iterator[None]:
        self._scope = self._scope.new_child()
        self._declare_locals(*names)
        yield
        self._scope = self._scope.parents

    def _create_closure(self, node: ast.FunctionDef) -> Function:
        return Function(node, self._scope, self._function.file, identity=node)

    # Constants

    def _evaluate(self, node: ast.expr) -> Any:
        """Return the value of an expression that reads no variable and calls no function."""
        try:
            match node:
                case Value() | ast.Constant():
                    return node.value
                case ast.Name(name):
                    if (value := self._scope.get(name, UNKNOWN)) is UNKNOWN:
                        raise NameError(f"name {name!r} is not defined")
                    if isinstance(value, FunctionType):
                        return self._unit.substitutes.get(value, value)
                    return UNKNOWN if isinstance(value, Local) else value
                case ast.Attribute(ast.Call(ast.Name("super"), []), name):
                    instance = next(iter(self._function.bound.values()))
                    return getattr(super(self._scope["__class__"], instance), name)
                case ast.Call(ast.Attribute(owner, "keys" | "values" | "items" as name), [], []):
                    value = self._evaluate(owner)
                    return [*getattr(value, name)()] if isinstance(value, Mapping) else UNKNOWN
                case ast.Attribute(owner, name):
                    value = self._evaluate(owner)
                    return UNKNOWN if value is UNKNOWN else getattr(value, name)
            for each in ast.walk(node):
                is_variable = isinstance(each, ast.Name) and self._evaluate(each) is UNKNOWN
                if is_variable or isinstance(each, (ast.Call, Value, *source.COMPREHENSIONS)):
                    return UNKNOWN
            expression = ast.Expression(syntax.strip_locations(node))
            return eval(compile(ast.fix_missing_locations(expression), "", "eval"), {}, self._scope)
        except TranslationError:
            raise
        except Exception as error:
            self._fail(f"{type(error).__name__}: {error}")

    def _embed_constant(self, value: Any, node: ast.expr) -> ast.expr:
        if isinstance(value, Enum) and not isinstance(value, Integral):
            return self._unit.add_global(value)
        if value is None or isinstance(value, bool | float | str):
            return ast.Constant(value)
        if isinstance(value, Integral):
            return ast.Constant(int(value))
        if isinstance(value, np.ndarray):
            return self._unit.add_global(np.ascontiguousarray(value))
        if isinstance(value, np.generic) or not is_data(value):
            return self._unit.add_global(self._convert_object(value, node))
        is_record = type(value) is tuple and len(value) <= MAX_RECORD_LENGTH
        if is_record and all(type(item) is int for item in value):
            return ast.Constant(value)
        try:
            constant = self._unit.add_global(convert_constant(value))
        except TypeError as error:
            advice = "use numbers, or tuples, lists and dicts of them"
            self._fail(f"{ast.unparse(node)} cannot be compiled, as {error}; {advice}")
        return ast.Call(self._unit.add_global(load_constant), [constant])

    def _convert_object(self, value: Any, node: ast.expr) -> Any:
        if isinstance(value, Dispatcher | DUFunc) and not is_native(value):
            return compile_with_checks(value)
        if find_function(value) or not (
            callable(value) or isinstance(value, np.generic | np.dtype)
        ):
            advice = "call it, read its attributes, or pass it to a function"
            self._fail(f"{ast.unparse(node)} does not exist at run time; {advice}")
        return value

    def _resolve_value(self, node: Value) -> ast.expr:
        return self._embed_constant(node.value, ast.Name("a default value"))

    def _resolve_name(self, node: ast.Name) -> Any:
        if isinstance(local := self._scope.get(node.id), Local):
            return ast.Name(local.name, node.ctx)
        return self._resolve_attribute(node)

    def _resolve_attribute(self, node: ast.Name | ast.Attribute | ast.Subscript) -> Any:
        if isinstance(node.ctx, ast.Store):
            if self._evaluate(getattr(node, "value", node)) is not UNKNOWN:
                advice = "use a local variable, or `variables` for a part of the position"
                self._fail(f"{ast.unparse(node)} is a constant in compiled code; {advice}")
            return self._resolve_children(node)
        value = self._evaluate(node)
        is_data_method = isinstance(value, BuiltinMethodType) and isinstance(node, ast.Attribute)
        if value is UNKNOWN or (is_data_method and is_data(self._evaluate(node.value))):  # type: ignore[union-attr]
            return self._resolve_children(node)
        return self._embed_constant(value, node)

    def _resolve_subscript(self, node: ast.Subscript) -> Any:
        if isinstance(node.slice, ast.Compare) and isinstance(node.ctx, ast.Load):
            return self._resolve(idioms.create_call(select_items, node.value, node.slice))
        if isinstance(node.slice, ast.List):  # fancy indexing
            node = ast.Subscript(node.value, idioms.create_call(np.array, node.slice), node.ctx)
        if isinstance(result := self._resolve_attribute(node), ast.Subscript):
            is_load = isinstance(node.ctx, ast.Load)
            return ast.Call(self._unit.add_global(widen_integer), [result]) if is_load else result
        return result

    def _resolve_compare(self, node: ast.Compare) -> Any:
        if isinstance(value := self._evaluate(node), bool):
            return ast.Constant(value)
        match node:
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.List(items) | ast.Set(items)]):
                node = ast.Compare(left, node.ops, [ast.Tuple(items)])
        return self._resolve_children(node)

    def _resolve_namedexpr(self, node: ast.NamedExpr) -> Any:
        """Numba loses a temporary that is both stored and used, unless it comes from a branch."""
        value = self._resolve(node.value)
        branches = ast.IfExp(ast.Name(STACK_LIMIT), value, value)
        return ast.NamedExpr(self._resolve(node.target), branches)

    def _resolve_boolop(self, node: ast.BoolOp) -> Any:
        """Fold a constant first operand, so that a setting can exclude code."""
        first, *rest = node.values
        if (value := self._evaluate(first)) is UNKNOWN:
            return self._resolve_children(node)
        if bool(value) == isinstance(node.op, ast.Or):
            return self._resolve(first)
        return self._resolve(ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0])

    def _resolve_if(self, node: ast.If) -> Any:
        if (value := self._evaluate(node.test)) is UNKNOWN:
            if not isinstance(test := self._resolve(node.test), ast.Constant):
                return ast.If(test, self.resolve_body(node.body), self.resolve_body(node.orelse))
            value = test.value
        return self.resolve_body(node.body if value else node.orelse)

    def _resolve_ifexp(self, node: ast.IfExp) -> Any:
        if (value := self._evaluate(node.test)) is UNKNOWN:
            return self._resolve_children(node)
        return self._resolve(node.body if value else node.orelse)

    # Statements

    def _resolve_functiondef(self, _node: ast.FunctionDef) -> Body:
        return []

    def _resolve_raise(self, _node: ast.Raise) -> Any:
        """The interpreter runs the code again, to get the real exception."""
        return ast.Raise(ast.Name("ValueError"))

    def _resolve_assert(self, node: ast.Assert) -> Any:
        return self._resolve(ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Raise()]))

    def _resolve_annassign(self, node: ast.AnnAssign) -> Any:
        return self._resolve(ast.Assign([node.target], node.value)) if node.value else []

    def _resolve_assign(self, node: ast.Assign) -> Any:
        match node.targets:
            case [ast.Tuple(targets)] if ast.Starred in map(type, targets):
                with self._enter_scope("items__"):
                    return self.resolve_body(idioms.rewrite_starred_assignment(targets, node.value))
            case [ast.Name(name)] if name in source.iterate_names(node.value):
                node = ast.Assign(node.targets, idioms.rewrite_concatenation(node.value))
        return self._resolve_children(node)

    def _resolve_augassign(self, node: ast.AugAssign) -> Any:
        match node:
            case ast.AugAssign(ast.Name(name), ast.Add(), ast.Tuple()):
                return self.resolve_body(fill_template("x = x + y", x=name, y=node.value))
        return self._resolve_children(node)

    def _resolve_while(self, node: ast.While) -> Any:
        counter = self._unit.create_name("iteration_count")
        guard = f"count += 1\nif count > {guards.MAX_ITERATIONS}: raise RuntimeError"
        loop = self._resolve_children(node)
        loop.body[:0] = fill_template(guard, count=counter)
        return [*fill_template("count = 0", count=counter), loop]

    def _resolve_dictcomp(self, node: ast.DictComp) -> Any:
        with self._enter_scope(*source.list_targets(node)):
            return self._resolve_children(node)

    def _resolve_lambda(self, node: ast.Lambda) -> Any:
        with self._enter_scope(*(names := source.list_parameters(node.args))):
            parameters = [ast.arg(self._scope[name].name) for name in names]
            return ast.Lambda(ast.arguments(args=parameters), self._resolve(node.body))
