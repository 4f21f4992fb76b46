"""Raise `UnboundLocalError` as Python does, where Numba would read a zero or a null pointer."""

import ast
import dis
from collections.abc import Callable
from types import CodeType
from typing import Any

from moveserver.native.compiler import native
from moveserver.native.structs import Int64s
from moveserver.native.translation.intrinsics import allocate_words
from moveserver.native.translation.syntax import Body, fill_expression, fill_template, map_children

_FLAGS = "assignment_flags"
_CHECKED_LOAD = dis.opmap["LOAD_FAST_CHECK"]


def find_unassigned_reads(code: CodeType) -> list[str]:
    """Return the variables that CPython cannot prove to be assigned wherever they are read."""
    if _CHECKED_LOAD not in code.co_code[::2]:
        return []
    loads = (each for each in dis.get_instructions(code) if each.opcode == _CHECKED_LOAD)
    return sorted({each.argval for each in loads})


def add_assignment_checks(
    body: Body, names: list[str], add_global: Callable[[object], ast.Name]
) -> Body:
    allocate, set_flag, require_flag = map(add_global, (allocate_words, _set_flag, _require_flag))

    def create_call(function: ast.Name, name: str) -> ast.expr:
        return fill_expression(f"function({_FLAGS}, {names.index(name)})", function=function)

    def set_flags(*targets: ast.expr) -> Body:
        nodes = [node for target in targets for node in ast.walk(target)]
        stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        return [ast.Expr(create_call(set_flag, name)) for name in stored if name in names]

    def convert(node: Any) -> Any:
        if isinstance(node, ast.Lambda):
            return node
        new = ast.copy_location(map_children(node, convert), node)
        match new:
            case ast.Name(name, ast.Load()) if name in names:
                return ast.IfExp(create_call(require_flag, name), new, new)
            case ast.NamedExpr(ast.Name(name)) if name in names:
                return ast.IfExp(create_call(set_flag, name), new, new)
            case ast.AugAssign(ast.Name(name)) if name in names:
                return [ast.Expr(create_call(require_flag, name)), new]
            case ast.Assign(targets):
                return [new, *set_flags(*targets)]
            case ast.For(target):
                new.body[:0] = set_flags(target)
        return new

    clears = [f"{_FLAGS}[{index}] = 0" for index in range(len(names))]
    template = "\n".join([f"{_FLAGS} = allocate({len(names)})", *clears, "body"])
    converted = map_children(ast.Module(body), convert).body
    result: Body = fill_template(template, allocate=allocate, body=converted)
    return result


@native
def _set_flag(flags: Int64s, index: int) -> bool:
    flags[index] = 1
    return True


@native
def _require_flag(flags: Int64s, index: int) -> bool:
    if not flags[index]:
        raise UnboundLocalError
    return True
