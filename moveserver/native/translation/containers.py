"""Rewrite the statements that fill a list or a set."""

import ast
from copy import replace
from functools import cache

from moveserver.native.translation.idioms import Value, create_call
from moveserver.native.translation.int_tuples import concatenate_tuples
from moveserver.native.translation.source import iterate_names, list_own_nodes, list_parameters
from moveserver.native.translation.syntax import Body, fill_template, replace_statements

_NEW_LISTS = ast.List, ast.ListComp, ast.Call, ast.BinOp
"""Expressions whose list may be copied, as no variable of the function refers to it too."""


@cache
def find_containers(function: ast.FunctionDef) -> dict[str, str]:
    """Map each variable that is assigned a new list or set to the method that adds an item."""
    pairs: list[tuple[ast.expr, ast.expr | None]] = []
    for node in list_own_nodes(function):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs += zip(targets, values, strict=False)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
                pairs.append((target, value))
    methods = {}
    for pair in pairs:
        match pair:
            case ast.Name(name), ast.List() | ast.ListComp() | ast.IfExp(orelse=ast.List()):
                methods[name] = "append"
            case ast.Name(name), ast.Set() | ast.SetComp() | ast.Call(ast.Name("set")):
                methods[name] = "add"
    return methods


def rewrite_extension(node: ast.stmt, function: ast.FunctionDef) -> Body | None:
    """Add items one at a time, as only that lets Numba infer the type of an empty container."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append") as append, [item], [])) if (
            type(item) is not ast.Call or type(item.func) is not Value
        ) and _has_mixed_lengths(function, name):
            return [
                ast.Expr(ast.Call(append, [create_call(concatenate_tuples, item, ast.Tuple([]))]))
            ]
        case ast.Assign([ast.Name(name)], ast.IfExp(test, items, ast.List([]))) if (
            name not in iterate_names(node.value) and type(items) in _NEW_LISTS
        ):
            return [
                ast.Assign(node.targets, ast.List([])),
                ast.If(test, fill_template("x += y", x=name, y=items)),
            ]
        case ast.AugAssign(ast.Name(name), ast.Add() | ast.BitOr(), items) | ast.Expr(
            ast.Call(ast.Attribute(ast.Name(name), "extend" | "update"), [items], [])
        ) if name in find_containers(function) and name not in iterate_names(items):
            template = f"for item__ in items: container.{find_containers(function)[name]}(item__)"
            body: Body = fill_template(template, container=name, items=make_lazy(items))
            return body
    return None


@cache
def _has_mixed_lengths(function: ast.FunctionDef, list_name: str) -> bool:
    lengths = set()
    for node in list_own_nodes(function):
        added = _get_added_items(node, list_name)
        items = [added.elt] if hasattr(added, "elt") else getattr(added, "elts", [])  # type: ignore[union-attr]
        lengths |= {len(item.elts) for item in items if isinstance(item, ast.Tuple)}
    return len(lengths) > 1


def rewrite_empty_returns(function: ast.FunctionDef) -> ast.FunctionDef:
    """Return a list in place of `return []`, by way of a variable that other returns fill."""

    def convert(node: ast.stmt) -> Body | None:
        if not (isinstance(node, ast.Return) and node.value):
            return None
        body: Body = fill_template("result__ += items; return result__", items=node.value)
        is_empty = isinstance(node.value, ast.List) and not node.value.elts
        return [ast.copy_location(each, node) for each in body[is_empty:]]

    values = [node.value for node in list_own_nodes(function) if isinstance(node, ast.Return)]
    new_lists = find_containers(function).keys() - list_parameters(function.args)
    are_new = all(type(v) in _NEW_LISTS or getattr(v, "id", None) in new_lists for v in values)
    if not (are_new and any(isinstance(value, ast.List) and not value.elts for value in values)):
        return function
    return replace(
        function,
        body=[*fill_template("result__ = []"), *replace_statements(function.body, convert)],
    )


def make_lazy(items: ast.expr) -> ast.expr:
    return ast.GeneratorExp(items.elt, items.generators) if type(items) is ast.ListComp else items


def convert_to_generator(function: ast.FunctionDef) -> ast.FunctionDef:
    """Yield the items that `function` returns. A list that is only filled is never built."""
    list_name = _find_write_only_list(function)

    def convert(node: ast.stmt) -> Body | None:
        match node:
            case ast.Return(None | ast.Constant(None)):
                body: Body = [ast.Raise()]
            case ast.Return(ast.Name(name)) if name == list_name:
                body = [ast.Return()]
            case ast.Return(value) if value:
                body = [*_yield_items(value), ast.Return()]
            case _ if list_name and (items := _get_added_items(node, list_name)):
                body = _yield_items(items)
            case _:
                return None
        return [ast.copy_location(each, node) for each in body]

    return replace(function, body=replace_statements([*function.body, ast.Return()], convert))


def _yield_items(items: ast.expr) -> Body:
    """Each part is yielded apart, so that their items may differ in type."""
    match items:
        case ast.BinOp(left, ast.Add(), right):
            return [*_yield_items(left), *_yield_items(right)]
        case ast.List(elements) if ast.Starred not in map(type, elements):
            return [ast.Expr(ast.Yield(element)) for element in elements]
    return [ast.Expr(ast.YieldFrom(items))]


def _get_added_items(node: ast.AST, list_name: str) -> ast.expr | None:
    """Return what the statement `node` assigns or adds to the list."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item])):
            items: ast.expr | None = ast.List([item])
        case (
            ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "extend"), [items]))
            | ast.AugAssign(ast.Name(name), ast.Add(), items)
            | ast.Assign([ast.Name(name)], items)
            | ast.AnnAssign(ast.Name(name), _, items)
        ):
            pass
        case _:
            return None
    return items if name == list_name else None


def _find_write_only_list(function: ast.FunctionDef) -> str | None:
    """Return the name of a list that is created once, only added to, and always returned."""
    match function.body[-1]:
        case ast.Return(ast.Name(name)) if find_containers(function).get(name) == "append":
            nodes = list_own_nodes(function)
        case _:
            return None
    writes = [node for node in nodes if _get_added_items(node, name)]
    creations = [node for node in writes if isinstance(node, ast.Assign | ast.AnnAssign)]
    if len(creations) != 1 or creations[0] not in function.body:
        return None
    rest = function.body[function.body.index(creations[0]) :]
    returns = [n for n in list_own_nodes(replace(function, body=rest)) if isinstance(n, ast.Return)]
    is_always_returned = all(getattr(node.value, "id", None) == name for node in returns)
    use_count = [*iterate_names(function)].count(name)
    return name if is_always_returned and use_count == len(writes) + len(returns) else None
