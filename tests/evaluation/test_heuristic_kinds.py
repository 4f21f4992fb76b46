"""A function of the view gives the same search in Python and compiled, and fails as clearly."""

import math

import pytest

from moveserver import Engine, Limits, Plugins
from tests.support.oracle import Oracle

SOURCE = """from moveserver import Heuristic, hookimpl

def weight(row):
    return 1.5 + 40 * row

def rows(board):
    total = 0.0
    for row in range(board.shape[0]):
        total += weight(row) * board[row].sum()
    board[0, 0] = 0
    return total

def failing(board):
    return {body}

@hookimpl
def moveserver_heuristics():
    return [
        Heuristic(name + "-compiled" * compiled, "clobber", function, compiled=compiled)
        for name, function in (("rows", rows), ("failing", failing))
        for compiled in (False, True)
    ]
"""


def load_engine(tmp_path, heuristic, body="0", **options):
    (file := tmp_path / "mine.py").write_text(SOURCE.format(body=body))
    plugins = Plugins([file])
    return Engine("clobber", size="4x3", heuristic=heuristic, plugins=plugins, **options)


@pytest.mark.parametrize("name", ["rows", "rows-compiled"])
def test_the_value_matches_minimax(tmp_path, name):
    engine = load_engine(tmp_path, name, threads=2)
    game, rows = engine.game, engine.heuristic.evaluate
    oracle = Oracle(game, lambda state: rows(game.view(state)))
    for move in ("a3b3", "a2a1"):
        expected = oracle.compute_score(engine.position.state, 3)
        assert engine.search(Limits(depth=3)).lines[0].value == expected
        engine.play(move)


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("board[3, 0]", 14, "IndexError: index 3 is out of bounds"),
        ("1 // (len(board) - 3)", 14, "ZeroDivisionError"),
        ("0.0 * 1e999", 13, "failing returned nan; expected a number"),
        ("len(open('x'))", 14, "Numba cannot compile this: Untyped global name 'open'"),
        ("board", 13, "expected a number"),
    ],
)
def test_a_compiled_heuristic_fails_with_its_line(tmp_path, body, line, cause):
    engine = load_engine(tmp_path, None, body)
    with pytest.raises(Exception) as raised:
        engine.set_heuristic("failing-compiled")
        engine.search(Limits(depth=30))
    message = engine.plugins.format_error(raised.value)
    assert f"mine.py:{line}: " in message
    assert cause in message
    assert "\n" not in message
    engine.set_heuristic("rows")
    assert engine.search(Limits(depth=2)).move


def test_a_failed_value_is_not_cached(tmp_path):
    engine = load_engine(tmp_path, "failing", "None")
    for _ in range(2):
        with pytest.raises(Exception, match="returned None"):
            engine.evaluate()


@pytest.mark.parametrize(
    ("body", "value", "score"),
    [
        ("1e999", math.inf, -(10**8)),
        ("-10**400", -(10**400), 10**8),
        ("board[0, 0] < 5", 1, -1),
        ("250.7", 250.7, -251),
    ],
    ids=range(4),
)
def test_a_value_is_exact_and_its_score_is_rounded_into_range(tmp_path, body, value, score):
    engine = load_engine(tmp_path, "failing", body)
    assert (engine.evaluate(), engine.search(Limits(depth=1)).score) == (value, score)
