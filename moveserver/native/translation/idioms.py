"""Rewrite idioms that Numba lacks, or that would allocate. The results are still unresolved."""

import ast
import itertools
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from moveserver.native.translation import masks
from moveserver.native.translation.boards import copy_value
from moveserver.native.translation.int_tuples import concatenate_tuples, convert_to_tuple
from moveserver.native.translation.syntax import fill_expression, fill_template

type Evaluate = Callable[[ast.expr], Any]
"""Returns the value of an expression, if that is known at compile time."""

_SYMBOLS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MASK_REDUCTIONS = {
    "sum": masks.count_true,
    "count_nonzero": masks.count_true,
    "any": masks.is_any_true,
    "all": masks.are_all_true,
}
_REDUCTIONS: dict[Any, str] = {
    any: "for item__ in items:\n if item__: return True\nreturn False",
    all: "for item__ in items:\n if not item__: return False\nreturn True",
    sum: "total__ = 0\nfor item__ in items: total__ += item__\nreturn total__",
    len: "total__ = 0\nfor item__ in items: total__ += 1\nreturn total__",
    list: "list__ = []\nfor item__ in items: list__.append(item__)\nreturn list__",
    next: "for item__ in items: return item__\nraise ValueError",
}


class Value(ast.expr):
    """An object that is known at compile time."""

    _fields = ("value",)
    value: Any


def create_call(function: object, *arguments: ast.expr) -> ast.Call:
    return ast.Call(Value(value=function), list(arguments))  # type: ignore[call-arg]


def is_reduction(function: object) -> bool:
    return any(function is each for each in _REDUCTIONS)


def create_reduction(function: Any, items: ast.expr, default: ast.expr | None) -> ast.FunctionDef:
    """Return `function(items)` as a loop, into which a generator can be inlined."""
    body = fill_template(_REDUCTIONS[function], items=items)
    if default:
        body[-1] = ast.Return(default)
    return ast.FunctionDef(f"{function.__name__}__", ast.arguments(), body)


def rewrite_call(node: ast.Call, function: Any) -> ast.expr | None:
    """`function` is the callee, if that is known at compile time."""
    match node:
        case ast.Call(ast.Attribute(value, "copy"), [], []):
            return create_call(copy_value, value)
        case ast.Call(ast.Attribute(operand, name), [], []) if name in _MASK_REDUCTIONS:
            pass
        case ast.Call(_, [operand], []) if function is tuple:
            return create_call(convert_to_tuple, operand)
        case ast.Call(ast.Attribute(array, "diagonal"), offset, []):
            return create_call(np.diag, array, *offset)
        case ast.Call(_, operands, []) if function is deque:
            return create_call(list, *operands) if operands else ast.List([])
        case ast.Call(ast.Attribute(queue, "popleft"), [], []):
            return fill_expression("queue.pop(0)", queue=queue)
        case ast.Call(ast.Attribute(queue, "appendleft"), [item], []):
            return fill_expression("queue.insert(0, item)", queue=queue, item=item)
        case ast.Call(_, [callee, items], []) if function is map:
            return fill_expression("(f(item__) for item__ in items)", f=callee, items=items)
        case ast.Call(_, [operand], []) if _is_numpy_function(function, *_MASK_REDUCTIONS):
            name = function.__name__
        case _:
            return None
    if name == "sum" and not isinstance(operand, ast.Compare):
        return None
    return create_call(_MASK_REDUCTIONS[name], _create_mask(operand))


def rewrite_iterable(node: ast.expr, evaluate: Evaluate, is_unpacked: bool) -> ast.expr:
    """Rewrite what a loop iterates over. With `is_unpacked`, an item may be any sequence."""
    match node:
        case ast.List(items):
            return ast.Tuple(items)
        case ast.Call(ast.Attribute(table), [], []) if isinstance(evaluate(table), Mapping):
            return node
        case ast.Call(ast.Attribute(table, "keys"), [], []):
            return table
        case ast.Call(ast.Attribute(table, "items"), [], []):
            return fill_expression(
                "((k__, t__[k__]) for t__ in (table,) for k__ in t__)", table=table
            )
        case ast.Call(callee, [operand], []) if is_unpacked and evaluate(callee) is np.argwhere:
            return create_call(masks.find_true, _create_mask(operand))
        case ast.Call(callee, [ast.Starred(ast.Call(inner, [operand], []))], []) if (
            evaluate(callee) is zip and _is_numpy_function(evaluate(inner), "where", "nonzero")
        ) and is_unpacked:
            return create_call(masks.find_true, _create_mask(operand))
        case ast.Call(callee, factors, keywords) if evaluate(callee) is itertools.product:
            count = evaluate(keywords[0].value) if keywords else 1
            if isinstance(count, int):
                return _create_product(factors * count)
        case ast.Call(callee, [operand], []) if evaluate(callee) is reversed:
            if not (isinstance(operand, ast.Call) and evaluate(operand.func) is range):
                return fill_expression("items[::-1]", items=operand)
            source = "(r__.start + r__.step * i__ for r__ in (r,) for i__ in f(g(r__) - 1, -1, -1))"
            return fill_expression(source, r=operand, f=operand.func, g=create_call(len).func)
    return node


def is_read_as_tuple(target: ast.expr, function: ast.FunctionDef) -> bool:
    """Whether no use of the loop variable `target` can tell a row of an array from a tuple."""
    name, uses = getattr(target, "id", None), {target}
    for node in ast.walk(function):
        match node:
            case (
                ast.Call(ast.Name("tuple"), [use])
                | ast.Subscript(use, ast.Constant(int()), ast.Load())
                | ast.Assign([ast.Tuple()], use)
                | ast.Starred(use)
            ):
                uses.add(use)
    return all(n in uses for n in ast.walk(function) if isinstance(n, ast.Name) and n.id == name)


def rewrite_concatenation(node: ast.expr) -> ast.expr:
    """Give a tuple that is extended a length that varies, so that its type stays the same."""
    match node:
        case ast.BinOp(left, ast.Add(), right) if ast.Tuple in (type(left), type(right)):
            return create_call(concatenate_tuples, left, right)
        case ast.Tuple(items, ast.Load()) if ast.Starred in map(type, items):
            parts: list[ast.expr] = []
            for item in items:
                if isinstance(item, ast.Starred):
                    parts.append(item.value)
                elif parts and isinstance(parts[-1], ast.Tuple):
                    parts[-1] = ast.Tuple([*parts[-1].elts, item])
                else:
                    parts.append(ast.Tuple([item]))
            result, *rest = parts if len(parts) > 1 else [*parts, ast.Tuple([])]
            for part in rest:
                result = create_call(concatenate_tuples, result, part)
            return result
    return node


def rewrite_starred_assignment(targets: list[Any], value: ast.expr) -> list[ast.stmt]:
    """Rewrite `first, *rest = value`, for a sequence of integers."""
    star = [*map(type, targets)].index(ast.Starred)
    after_count = len(targets) - star - 1
    template = f"items__ = items\nif len(items__) < {len(targets) - 1}: raise ValueError"
    body: list[ast.stmt] = fill_template(
        template, items=create_call(concatenate_tuples, value, ast.Tuple([]))
    )
    for index, target in enumerate(targets):
        position = index if index < star else index - len(targets)
        key = f"{star}:{-after_count or ''}" if index == star else position
        body.append(
            ast.Assign(
                [target.value if index == star else target], fill_expression(f"items__[{key}]")
            )
        )
    return body


def convert_comprehension(node: ast.GeneratorExp | ast.ListComp) -> ast.FunctionDef:
    """Return the equivalent generator function."""
    body: list[ast.stmt] = [ast.Expr(ast.Yield(node.elt))]
    for loop in reversed(node.generators):
        for condition in reversed(loop.ifs):
            body = [ast.If(condition, body)]
        body = [ast.For(loop.target, loop.iter, body)]
    return ast.FunctionDef("generator__", ast.arguments(), body)


def _create_product(factors: list[ast.expr]) -> ast.expr:
    names = [f"factor__{index}" for index in range(len(factors))]
    targets = [ast.Name(name, ast.Store()) for name in names]
    loops = [ast.comprehension(*pair, [], 0) for pair in zip(targets, factors, strict=True)]
    return ast.GeneratorExp(ast.Tuple([ast.Name(name) for name in names]), loops)


def _is_numpy_function(function: object, *names: str) -> bool:
    return any(function is getattr(np, name) for name in names)


def _create_mask(node: ast.expr) -> ast.expr:
    match node:
        case ast.Compare(left, [operator], [right]) if type(operator) in _SYMBOLS:
            match left, right:
                case ast.BinOp(board, ast.Mult(), factor), ast.Constant(0):
                    left = create_call(masks.scale_signs, board, factor)
            return create_call(masks.get_comparison(_SYMBOLS[type(operator)]), left, right)
    return create_call(masks.get_comparison("!="), node, ast.Constant(0))
