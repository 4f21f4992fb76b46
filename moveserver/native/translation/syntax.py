"""Build and rewrite syntax trees. No function here mutates a node, so nodes may be shared."""

import ast
from collections.abc import Callable
from copy import replace
from functools import cache
from typing import Any

type Body = list[ast.stmt]


def map_children[Node: ast.AST](node: Node, function: Callable[[Any], Any]) -> Node:
    """Return a copy without a location. In a list, `function` may replace a node by several."""
    fields = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            items = [function(item) if isinstance(item, ast.AST) else item for item in value]
            value = [each for item in items for each in (item if type(item) is list else [item])]
        elif isinstance(value, ast.AST):
            value = function(value)
        fields[name] = value
    return type(node)(**fields)


def strip_locations(node: Any) -> Any:
    return map_children(node, strip_locations)


def fill_template(source: str, **placeholders: Any) -> Any:
    """Parse statements, and replace names: a string renames, and a list replaces a statement."""

    def fill(node: ast.AST) -> Any:
        if isinstance(node, ast.Expr) and type(body := fill(node.value)) is list:
            return body
        if isinstance(node, ast.Name) and node.id in placeholders:
            value = placeholders[node.id]
            return ast.Name(value, node.ctx) if isinstance(value, str) else value
        return map_children(node, fill)

    return fill(_parse_template(source)).body


def fill_expression(source: str, **placeholders: Any) -> ast.expr:
    expression: ast.expr = fill_template(source, **placeholders)[0].value
    return expression


_parse_template = cache(ast.parse)


def replace_statements(
    body: Body, get_replacement: Callable[[ast.stmt], Body | None], enters_loops: bool = True
) -> Body:
    """Replace statements at any depth. A replacement is not searched again."""
    result = []
    for node in body:
        if (replacement := get_replacement(node)) is None:
            is_skipped = isinstance(node, ast.For | ast.While) and not enters_loops
            names = () if isinstance(node, ast.FunctionDef) else ("body", "orelse")[is_skipped:]
            fields: dict[str, Any] = {
                name: replace_statements(getattr(node, name), get_replacement, enters_loops)
                for name in names
                if hasattr(node, name)
            }
            replacement = [replace(node, **fields)]
        result += replacement
    return result


def replace_yields(body: Body, create_body: Callable[[ast.expr], Body]) -> Body:
    def get_replacement(node: ast.stmt) -> Body | None:
        match node:
            case ast.Expr(ast.Yield(value)) if value:
                return create_body(value)
        return None

    return replace_statements(body, get_replacement)


class Block(ast.stmt):
    """A labeled block, which `Exit` leaves from any depth."""

    _fields = "label", "body"
    label: str
    body: Body


class Exit(ast.stmt):
    _fields = ("label",)
    label: str


def create_block(label: str, body: Body, exit_type: type[ast.stmt]) -> Body:
    """Return `body`, in which each statement of `exit_type` jumps to its end."""
    converted, has_exit = convert_to_exits(label, body, exit_type)
    return [Block(label=label, body=converted)] if has_exit else body  # type: ignore[call-arg]


def convert_to_exits(label: str, body: Body, exit_type: type[ast.stmt]) -> tuple[Body, bool]:
    exits: Body = []

    def convert(node: ast.stmt) -> Body | None:
        if not isinstance(node, exit_type):
            return None
        exits.append(Exit(label=label))  # type: ignore[call-arg]
        return exits[-1:]

    return replace_statements(body, convert, enters_loops=exit_type is ast.Return), bool(exits)


def lower_blocks(body: Body) -> tuple[Body, list[str]]:
    """Turn labeled blocks into loops and flags. Also return the labels that `body` jumps to."""
    result: Body = []
    labels: list[str] = []
    for node in body:
        if isinstance(node, Exit):
            result += fill_template("flag = True; break", flag=node.label)
            labels.append(node.label)
            continue
        if not hasattr(node, "body"):
            result.append(node)
            continue
        inner, inner_labels = lower_blocks(node.body)
        if isinstance(node, Block):
            source = "flag = False\nwhile True:\n body\n break"
            result += fill_template(source, flag=node.label, body=inner)
            inner_labels = [label for label in inner_labels if label != node.label]
        else:
            orelse, else_labels = lower_blocks(node.orelse)  # type: ignore[attr-defined]
            fields: dict[str, Any] = {"body": inner or [ast.Pass()], "orelse": orelse}
            result.append(replace(node, **fields))
            labels += else_labels
        labels += inner_labels
        if not isinstance(node, ast.If):
            for label in dict.fromkeys(inner_labels):
                result += fill_template("if flag: break", flag=label)
    return result, labels
