"""Translate a function, and all that it calls, into functions that Numba can compile.

Attributes of objects and globals become constants, methods become functions, and generators are
inlined into the loops that consume them.
"""

import ast
from copy import replace
from typing import Any

from moveserver.native.translation import containers, idioms, source, syntax
from moveserver.native.translation.calls import BUFFER_WORDS, CallResolver
from moveserver.native.translation.flat_form import read_from_buffer
from moveserver.native.translation.intrinsics import allocate_words, widen_integer
from moveserver.native.translation.scopes import (
    Function,
    convert_function,
    find_function,
)
from moveserver.native.translation.syntax import Body, fill_template
from moveserver.native.translation.unit import TranslationUnit


def translate_function(unit: TranslationUnit, function: Any) -> Any:
    """Return a Numba function. Its first argument is `guards.get_stack_limit()`."""
    return unit.namespace[_GeneratorResolver.define_function(unit, convert_function(function))]


def stream_items(items: Any, *_ignored: object) -> Any:
    """Mark the iterable of a loop whose body cannot affect the call `items`.

    If that call returns a list, its items may then be produced one at a time.
    """
    return items


class _GeneratorResolver(CallResolver):
    """Inlines each generator: the body of its consumer replaces every `yield`."""

    def _resolve_expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Constant():
                return []
            case ast.Yield(value):
                return ast.Expr(ast.Yield(self._resolve(value or ast.Constant(None))))
            case ast.YieldFrom(items):
                name = self._unit.create_name("item")
                body = fill_template("yield item", item=name)
                target = ast.Name(name, ast.Store())
                return self._create_loop(target, items, body, [], is_delegation=True)
        return self._resolve_children(node)

    def _resolve_for(self, node: ast.For) -> Body:
        body, orelse = self.resolve_body(node.body), self.resolve_body(node.orelse)
        as_tuple = idioms.is_read_as_tuple(node.target, self._function.node)
        target = self._resolve(node.target)
        return self._create_loop(target, node.iter, body, orelse, is_read_as_tuple=as_tuple)

    def _create_loop(
        self,
        target: ast.expr,
        items: ast.expr,
        body: Body,
        orelse: Body,
        is_delegation: bool = False,
        is_read_as_tuple: bool = False,
    ) -> Body:
        """`items` is unresolved, and the other nodes are resolved."""
        is_streamed = is_delegation and self._function.is_streamed
        is_unpacked = is_streamed or isinstance(target, ast.Tuple) or is_read_as_tuple
        items = idioms.rewrite_iterable(items, self._evaluate, is_unpacked)
        if isinstance(items, ast.Tuple) and not items.elts:
            return orelse
        items = containers.make_lazy(items) if is_streamed else items
        if (generator := self._resolve_generator(items, is_streamed)) is None:
            if isinstance(target, ast.Name):
                widen = self._unit.add_global(widen_integer)
                body = [*fill_template("item = widen(item)", item=target.id, widen=widen), *body]
            return [ast.For(target, self._resolve(items), body, orelse)]
        label, continue_label = map(self._unit.create_name, ("has_stopped", "has_continued"))
        body, has_break = syntax.convert_to_exits(label, body, ast.Break)
        body = syntax.create_block(continue_label, body, ast.Continue)
        loop = syntax.replace_yields(generator, lambda value: [ast.Assign([target], value), *body])
        if not has_break:
            return loop + orelse
        ending = fill_template("if not flag: body", flag=label, body=orelse) if orelse else []
        return [syntax.Block(label=label, body=loop), *ending]  # type: ignore[call-arg]

    def _resolve_generator(self, node: ast.expr, is_streamed: bool) -> Body | None:
        """Return statements that yield the items of `node`, if it creates a generator."""
        if isinstance(node, ast.GeneratorExp):
            shadows = {*source.list_targets(node)} & {
                *source.list_free_names(node.generators[0].iter)
            }
            if shadows:
                self._fail(f"the loop variable {min(shadows)} hides another variable; rename it")
            return self._inline_generator(
                self._create_closure(idioms.convert_comprehension(node)), []
            )
        if not isinstance(node, ast.Call):
            return None
        is_marked = self._evaluate(node.func) is stream_items
        call: Any = node.args[0] if is_marked else node
        function = find_function(self._evaluate(call.func))
        if not function or not (is_marked or source.is_generator(function.node)):
            return None
        function, arguments = self._bind_arguments(function, call)
        if not source.is_generator(function.node):
            function = replace(function, node=containers.convert_to_generator(function.node))
        elif function.identity in self._unit.active_generators:
            return self._call_recursive_generator(function, arguments)
        return self._inline_generator(
            replace(function, is_streamed=is_streamed or is_marked), arguments
        )

    def _inline_generator(self, function: Function, arguments: list[ast.expr]) -> Body:
        resolver = _GeneratorResolver(self._unit, function, self._line)
        self._unit.active_generators.append(function.identity)
        body = resolver.resolve_body(function.node.body)
        self._unit.active_generators.pop()
        targets: list[ast.expr] = [ast.Name(name, ast.Store()) for name in resolver.parameters]
        if ast.Starred in map(type, arguments):
            targets, arguments = [ast.Tuple(targets, ast.Store())], [ast.Tuple(arguments)]
        prologue = [
            ast.Assign([target], value) for target, value in zip(targets, arguments, strict=True)
        ]
        return [
            *prologue,
            *syntax.create_block(self._unit.create_name("has_returned"), body, ast.Return),
        ]

    def _call_recursive_generator(self, function: Function, arguments: list[ast.expr]) -> Body:
        """It cannot be inlined, so it runs to its end first, and its items are buffered."""
        buffer, index = map(self._unit.create_name, ("buffer", "index"))
        template = (
            f"buffer = allocate({BUFFER_WORDS}); buffer[0] = index = 1; call\n"
            "while index < buffer[0]:\n yield read(buffer + index)\n index += buffer[index] + 1"
        )
        return fill_template(  # type: ignore[no-any-return]
            template,
            buffer=buffer,
            index=index,
            allocate=self._unit.add_global(allocate_words),
            read=self._unit.add_global(read_from_buffer),
            call=self._call_function(function, arguments, ast.Name(buffer)),
        )
