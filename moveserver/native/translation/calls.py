"""Translate calls: each callee becomes a function of its own, specialized for constant objects."""

import ast
from copy import replace
from typing import Any, Final

from moveserver.native.translation import guards, idioms, source, syntax
from moveserver.native.translation.containers import make_lazy, rewrite_empty_returns
from moveserver.native.translation.errors import InterpreterRequiredError
from moveserver.native.translation.flat_form import append_to_buffer
from moveserver.native.translation.idioms import Value, create_call
from moveserver.native.translation.resolver import STACK_LIMIT, Resolver
from moveserver.native.translation.scopes import (
    UNKNOWN,
    Function,
    find_function,
    is_data,
)
from moveserver.native.translation.syntax import fill_expression, fill_template
from moveserver.native.translation.unit import TranslationUnit

BUFFER: Final = "buffer"
"""The second parameter of a recursive generator, which appends its items to that."""
BUFFER_WORDS: Final = 1024


class CallResolver(Resolver):
    @classmethod
    def define_function(cls, unit: TranslationUnit, function: Function) -> str:
        """Return the generated name. It is not in the namespace yet if the call is recursive."""
        key = function.identity, *[(name, id(value)) for name, value in function.bound.items()]
        if key not in unit.definitions:
            name = unit.create_name(function.node.name)
            unit.definitions[key] = name, function
            node = rewrite_empty_returns(function.node)
            resolver = cls(unit, replace(function, node=node))
            is_generator = source.is_generator(function.node)
            resolver.grows_tuples |= is_generator
            unit.active_generators.append(function.identity)
            body = resolver.resolve_body(node.body)
            unit.active_generators.pop()
            if is_generator:
                append = unit.add_global(append_to_buffer)
                template = f"append({BUFFER}, {BUFFER_WORDS}, value)"
                body = syntax.replace_yields(
                    body, lambda value: fill_template(template, append=append, value=value)
                )
            hidden = [STACK_LIMIT, *[BUFFER] * is_generator, *function.list_captured()]
            unit.define_function(
                name, hidden + resolver.parameters, body, function.list_scalar_defaults()
            )
        return unit.definitions[key][0]

    def _resolve_call(self, node: ast.Call) -> Any:
        if (view := self._evaluate(node)) is not UNKNOWN:  # of a constant dict
            return self._embed_constant(view, node)
        callee = self._evaluate(node.func)
        if callee is print or callee is breakpoint:
            self._fail(f"it calls {callee.__name__}", InterpreterRequiredError)
        if function := find_function(callee):
            if source.is_generator(function.node):
                return self._reduce_items(list, node)
            return self._call_function(*self._bind_arguments(function, node))
        if idioms.is_reduction(callee) and len(node.args) in (1, 1 + (callee is next)):
            items, *default = node.args
            match items:
                case ast.Call(inner, [operand], []) if self._evaluate(inner) is list:
                    items = operand
            is_lazy = self._is_generator(items) or isinstance(items, ast.ListComp)
            if (is_lazy or callee in (any, all, sum)) and not node.keywords:
                return self._reduce_items(callee, items, *default)
        if rewritten := idioms.rewrite_call(node, callee):
            return self._resolve(rewritten)
        return self._resolve_children(node)

    def _bind_arguments(self, function: Function, call: ast.Call) -> tuple[Function, list[Any]]:
        """Specialize `function` for the arguments that are objects, and resolve the others."""
        name, parameters = function.node.name, function.parameters
        if ast.Starred in map(type, call.args):
            if call.keywords:
                self._fail(f"pass the arguments of {name} by position, as one has a *")
            return function, [self._resolve_argument(each, function, call) for each in call.args]
        arguments: dict[Any, Any] = {n: Value(value=v) for n, v in function.defaults.items()}  # type: ignore[call-arg]
        if function.identity is function.node:
            arguments |= zip(parameters[::-1], function.node.args.defaults[::-1], strict=False)
        arguments |= zip(parameters, call.args, strict=False)
        arguments |= {keyword.arg: keyword.value for keyword in call.keywords}
        if len(call.args) > len(parameters) or arguments.keys() != set(parameters):
            self._fail(f"{name} takes the arguments ({', '.join(parameters)})")
        values = {name: self._evaluate(arguments[name]) for name in parameters}
        bound = {n: v for n, v in values.items() if v is not UNKNOWN and not is_data(v)}
        function = replace(function, bound={**function.bound, **bound})
        return function, [self._resolve(arguments[name]) for name in function.parameters]

    def _resolve_argument(self, node: ast.expr, function: Function, call: ast.Call) -> Any:
        """Numba spreads only a tuple, so unpack any other sequence if its length is implied."""
        is_only_star = [*map(type, call.args)].count(ast.Starred) == 1
        if not (isinstance(node, ast.Starred) and is_only_star) or function.node.args.defaults:
            return self._resolve(node)
        count = len(function.parameters) - len(call.args) + 1
        names = "".join(f"item__{index}, " for index in range(count))
        body = fill_template(f"({names}) = items; return ({names})", items=node.value)
        closure = self._create_closure(
            ast.FunctionDef("unpack__", ast.arguments(), body, lineno=self._line)
        )
        return ast.Starred(self._call_function(closure, []))

    def _call_function(
        self, function: Function, arguments: list[ast.expr], *buffer: ast.expr
    ) -> ast.expr:
        name = self.define_function(self._unit, function)
        limit: ast.expr = ast.Name(STACK_LIMIT)
        if name not in self._unit.namespace:
            check = self._unit.add_global(guards.check_stack_limit)
            limit = fill_expression("check(limit)", check=check, limit=limit)
        captured = map(ast.Name, function.list_captured())
        return ast.Call(ast.Name(name), [limit, *buffer, *captured, *arguments])

    def _is_generator(self, node: ast.expr) -> bool:
        function = isinstance(node, ast.Call) and find_function(self._evaluate(node.func))
        return source.is_generator(function.node) if function else type(node) is ast.GeneratorExp

    def _reduce_items(self, function: Any, items: ast.expr, default: Any = None) -> ast.expr:
        closure = self._create_closure(idioms.create_reduction(function, make_lazy(items), default))
        closure.node.lineno = self._line
        return self._call_function(closure, [])

    def _resolve_generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> ast.expr:
        return self._reduce_items(list, node)

    _resolve_listcomp = _resolve_generatorexp

    def _resolve_setcomp(self, node: ast.SetComp) -> Any:
        return self._resolve(create_call(set, ast.ListComp(node.elt, node.generators)))
