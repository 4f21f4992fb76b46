"""Find the files beside a Python file that it depends on, without running it."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

_MODULE_REFERENCE = re.compile(r"(\w+)(\.\w+)*:[\w.]+")
_MAX_FILE_NAME_LENGTH = 200
_WRITE_MODE = re.compile("[wax][bt+]*")
_WRITER_NAME = re.compile("write_.*|save.*|to_.*|basicConfig|.*FileHandler")


def list_source_files(file: Path) -> list[Path]:
    """Return `file`, then the modules and packages beside it that it imports, at any depth."""
    files = [file]
    for source in files:
        for name in sorted(set(_generate_imported_names(source)) - sys.stdlib_module_names):
            modules = [file.with_name(f"{name}.py"), *sorted(file.with_name(name).rglob("*.py"))]
            files += [module for module in modules if module.is_file() and module not in files]
    return files


def list_data_files(file: Path) -> list[Path]:
    """Return the input files beside `file` whose relative path is a string in its code."""
    nodes = _list_nodes(file)
    names = _collect_strings(nodes) - _collect_output_names(nodes)
    names = {name for name in names if len(name) <= _MAX_FILE_NAME_LENGTH}
    paths = [file.parent / name for name in sorted(names) if not Path(name).is_absolute()]
    return [path for path in paths if path.is_file() and not is_log_file(path)]


def is_log_file(path: Path) -> bool:
    return path.suffix.lower() == ".log"


def _collect_output_names(nodes: list[ast.AST]) -> set[str]:
    """Return the strings that reach a call that writes a file, directly or through a variable."""
    operands = [each for node in nodes if _is_write_call(node) for each in ast.walk(node)]
    variables = {each.id for each in operands if isinstance(each, ast.Name)}
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) if name in variables:
                operands += ast.walk(value)
    return _collect_strings(operands)


def _is_write_call(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments, keywords):
            modes = _collect_strings([*arguments, *(keyword.value for keyword in keywords)])
            is_opened = name == "open" and any(map(_WRITE_MODE.fullmatch, modes))
            return is_opened or bool(_WRITER_NAME.fullmatch(name))
    return False


def _generate_imported_names(file: Path) -> Iterator[str]:
    for node in _list_nodes(file):
        match node:
            case ast.Import(aliases):
                yield from (alias.name.partition(".")[0] for alias in aliases)
            case ast.ImportFrom(str(module), level=0):
                yield module.partition(".")[0]
            case ast.Constant(str(text)) if reference := _MODULE_REFERENCE.fullmatch(text):
                yield reference[1]


def _collect_strings(nodes: list[ast.AST]) -> set[str]:
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return {value for value in values if isinstance(value, str)}


def _list_nodes(file: Path) -> list[ast.AST]:
    """A file that is not valid Python has none; running it reports the cause."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(ast.walk(ast.parse(file.read_bytes()))) if file.suffix == ".py" else []
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return []
