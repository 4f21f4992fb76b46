"""Compiled heuristics never crash or run stale code, with any kind of helper function."""

import os
import sys

import pytest

from moveserver import Engine, Limits, Plugins
from moveserver.compiled import compile_entry_point, subroutine
from moveserver.native import compiler, fingerprint, linking
from tests.support.server_process import filter_errors, run_script

FOOTER = """
from moveserver import Heuristic, hookimpl

@hookimpl
def moveserver_heuristics():
    return [Heuristic("custom", "clobber", evaluate, compiled=True)]
"""
HEADER = "import os, numba, numpy as np\nfrom numba.extending import overload, register_jitable\n"


def write_plugin(directory, source):
    (file := directory / "custom.py").write_text(HEADER + source + FOOTER)
    return file


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("def evaluate(board):\n return board.flat[10**9 * len(board)]", 4, "IndexError"),
        ("def evaluate(board):\n board.flat[-13] = 1\n return 0", 4, "IndexError"),
        ("def evaluate(board):\n return board[0][np.array([10**9])].sum()", 4, "IndexError"),
        (
            "@numba.njit\ndef read(board):\n return board[10**9, 0]\n"
            "def evaluate(board):\n return read(board)",
            5,
            "IndexError",
        ),
        (
            "TABLE = np.arange(2)\n@numba.vectorize\ndef read(cell):\n return TABLE[cell + 10**9]\n"
            "def evaluate(board):\n return read(board).sum()",
            6,
            "IndexError",
        ),
        (
            "def recurse(board, n):\n if n < 0: return 0\n return recurse(board, n + 1)\n"
            "def evaluate(board):\n return recurse(board, 0)",
            5,
            "RecursionError",
        ),
        ("def evaluate(board):\n if len(board) > 9:\n  return 1", 3, "returned None"),
    ],
    ids=["flat", "flat assignment", "fancy index", "njit", "vectorize", "recursion", "no return"],
)
def test_an_error_is_reported_with_its_line(tmp_path, source, line, cause):
    plugins = Plugins([write_plugin(tmp_path, source)])
    with pytest.raises(Exception, match=r".") as raised:
        Engine("clobber", size="4x3", heuristic="custom", plugins=plugins).search(Limits(depth=2))
    assert f"custom.py:{line}: " in plugins.format_error(raised.value)
    assert cause in plugins.format_error(raised.value)


def test_helpers_in_modules_and_closures_are_compiled(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "checked_helpers.py").write_text("def read_last(board):\n return board.flat[-1]")
    source = (
        "import checked_helpers\n"
        "def create(factor):\n"
        " def scale(n): return factor * n\n"
        " return lambda board: scale(checked_helpers.read_last(board))\n"
        "evaluate = create(7)"
    )
    plugins = Plugins([write_plugin(tmp_path, source)])
    assert Engine("clobber", size="4x3", heuristic="custom", plugins=plugins).evaluate() == -7


MUTUAL_RECURSION = """
def count_even(n, total):
    if n == 0:
        return total
    return count_odd(n - 1, total + 1)

def count_odd(n, total):
    if n == 0:
        return total
    return count_even(n - 1, total)

def evaluate(board):
    return count_even(board.size, 0) + count_odd(4, 0)
"""


def evaluate_in_new_process(plugin, **environment):
    environment = os.environ | {"MOVESERVER_CACHE": str(plugin.parent / "cache")} | environment
    lines, stderr = run_script("heuristic custom\neval\n", "--plugin", plugin, env=environment)
    assert not filter_errors(lines)
    return lines[-1], "compiling" in stderr


def test_a_recursive_heuristic_loads_from_the_cache(tmp_path):
    plugin = write_plugin(tmp_path, MUTUAL_RECURSION)
    assert evaluate_in_new_process(plugin, NUMBA_DISABLE_JIT="1") == ("eval 17", True)
    assert evaluate_in_new_process(plugin) == ("eval 17", False)


@pytest.mark.parametrize(
    "helper",
    [
        "@numba.vectorize\ndef scale(n): return n * WEIGHT",
        "@numba.vectorize(['int16(int64)'])\ndef scale(n): return n * WEIGHT + 0.5",
        "@numba.njit('int16(int64)')\ndef scale(n): return n * WEIGHT + 0.5",
        "@numba.njit\ndef scale(n): return n * WEIGHT",
        "@register_jitable\ndef scale(n): return n * WEIGHT",
        "def scale(n): pass\n@overload(scale)\ndef implement(n): return lambda n: n * WEIGHT",
        "@numba.experimental.jitclass([])\nclass Scaler:\n def __init__(self): pass\n"
        " def apply(self, n): return n * WEIGHT\ndef scale(n): return Scaler().apply(n)",
    ],
    ids=[
        "vectorize",
        "typed vectorize",
        "typed njit",
        "njit",
        "register_jitable",
        "overload",
        "jitclass",
    ],
)
def test_an_edited_helper_is_recompiled(tmp_path, helper):
    for weight in (100, 700):
        source = f"WEIGHT = {weight}\n{helper}\ndef evaluate(board): return scale(board[0, 0])"
        plugins = Plugins([write_plugin(tmp_path, source)])
        assert (
            Engine("clobber", size="2x2", heuristic="custom", plugins=plugins).evaluate() == weight
        )


@subroutine
def compute_fibonacci(n: int) -> int:
    return n if n < 2 else compute_fibonacci(n - 1) + compute_fibonacci(n - 2)


def call_fibonacci(n: int) -> int:
    return compute_fibonacci(n)


def test_a_library_exports_only_its_entry_point(tmp_path, monkeypatch):
    monkeypatch.setenv("MOVESERVER_CACHE", str(tmp_path))
    linkages = []

    def record_linkages(module):
        linkages.extend(each.linkage.name for each in module.functions if not each.is_declaration)
        return linking.emit_object_code(module)

    monkeypatch.setattr(compiler, "emit_object_code", record_linkages)
    assert compile_entry_point(call_fibonacci).call(10) == 55
    assert linkages.count("external") == 1
    assert set(linkages) == {"external", "internal"}


@pytest.mark.parametrize("library", ["numba", "llvmlite", "np"])
def test_the_cache_key_depends_on_each_library_version(monkeypatch, library):
    original = fingerprint.compute_fingerprint(call_fibonacci)
    monkeypatch.setattr(
        fingerprint, "_serialize_toolchain", fingerprint._serialize_toolchain.__wrapped__
    )
    assert fingerprint.compute_fingerprint(call_fibonacci) == original
    monkeypatch.setattr(getattr(fingerprint, library), "__version__", "0")
    assert fingerprint.compute_fingerprint(call_fibonacci) != original


def test_a_missing_zstd_module_is_reported(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['_zstd'] = None")
    script = "go depth 1\nheuristic mobility\ngo depth 1\n"
    lines, _ = run_script(script, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    [error] = filter_errors(lines)
    assert "this Python was built without compression.zstd" in error
    assert lines[-1] != "bestmove (none)"
