"""Find a function's syntax tree, and query syntax trees."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache, lru_cache
from types import CodeType
from typing import Any

from moveserver.native.translation.errors import TranslationError

COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
_SCOPES = ast.FunctionDef, ast.Lambda, ast.ClassDef


def parse_function(code: CodeType) -> ast.FunctionDef:
    """Raise `TranslationError` unless the source text still compiles to `code`."""
    location = code.co_filename, code.co_firstlineno
    try:
        definitions, codes = _parse_module("".join(inspect.findsource(code)[0]))
    except OSError:
        message = f"the source of {code.co_name} is not available; define it in a file"
        raise TranslationError(message, location) from None
    except SyntaxError:
        definitions, codes = {}, set()
    if code not in codes:
        message = f"the source of {code.co_name} differs from the imported code; restart"
        raise TranslationError(message, location)
    if (definition := definitions.get((code.co_name, code.co_firstlineno))) is None:
        raise TranslationError("a lambda cannot be called here; use def", location)
    return definition


@lru_cache(32)
def _parse_module(text: str) -> tuple[dict[tuple[str, int], ast.FunctionDef], set[CodeType]]:
    definitions, statements = {}, [*(module := ast.parse(text)).body]
    for node in statements:
        if isinstance(node, ast.FunctionDef):
            definitions[
                node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])
            ] = node
        for field in ("body", "orelse", "handlers", "finalbody"):
            statements += getattr(node, field, ())
    codes = [compile(module, "", "exec", dont_inherit=True)]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return definitions, set(codes)


@cache
def list_own_nodes(function: ast.FunctionDef) -> list[ast.AST]:
    """Return the nodes of a function's body, without the bodies of its nested functions."""
    nodes: list[ast.AST] = [*function.body]
    for node in nodes:
        if not isinstance(node, _SCOPES):
            nodes += ast.iter_child_nodes(node)
    return nodes


def is_generator(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in list_own_nodes(function))


def is_directly_recursive(function: ast.FunctionDef) -> bool:
    for node in list_own_nodes(function):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(), name)) if (
                name == function.name
            ):
                return True
    return False


def list_assigned_names(function: ast.FunctionDef) -> list[str]:
    nodes = list_own_nodes(function)
    loops = [node for node in nodes if isinstance(node, ast.comprehension)]
    excluded = {target for loop in loops for target in ast.walk(loop.target)}
    names = (node for node in nodes if isinstance(node, ast.Name) and node not in excluded)
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def list_parameters(arguments: ast.arguments) -> list[str]:
    return [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def iterate_names(node: ast.AST) -> Iterator[str]:
    return (each.id for each in ast.walk(node) if isinstance(each, ast.Name))


def list_free_names(node: ast.AST) -> list[str]:
    """Return the names that `node` uses, and does not bind in a scope of its own."""
    if isinstance(node, ast.Name):
        return [node.id]
    bound: list[str] = []
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        bound += list_parameters(node.args)
    if isinstance(node, ast.FunctionDef):
        bound += list_assigned_names(node)
    if isinstance(node, COMPREHENSIONS):
        bound += list_targets(node)
    children = ast.iter_child_nodes(node)
    return [name for child in children for name in list_free_names(child) if name not in bound]


def list_targets(comprehension: Any) -> list[str]:
    return [name for loop in comprehension.generators for name in iterate_names(loop.target)]
