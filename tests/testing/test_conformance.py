"""`check_game` passes valid games, and reports each kind of bug with a minimal move list."""

import re

import pytest
from click.testing import CliRunner

from moveserver import Plugins
from moveserver.cli import main
from moveserver.game.scores import CHANCE_WIN
from moveserver.testing import ConformanceError, check_game
from moveserver.testing.minimax import HistoryMinimax
from tests.testing.examples import NO_REPETITION, add_generator, add_method, add_rule, write_example


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("clobber", {"size": "4x3"}),
        ("tictactoe", {}),
        ("coloring", {"size": 3}),
        ("connect4", {"size": "4x4"}),
        ("2048", {}),
    ],
)
def test_a_bundled_game_passes(game, settings):
    position_counts = check_game(game, settings, playouts=3)
    assert {"buffers", "rules", "purity", "notation", "ending", "search"} <= position_counts.keys()
    assert all(position_counts.values())


NO_BOUNDS = ("    if xor:\n", "    if xor < 99:\n        facts.key = 0\n    elif xor:\n")
FIRST_CANDIDATE_ONLY = add_rule(
    "candidates", ", out: Int32s, _: Int32s", "return min(1, moves(setup, state, out))"
)

# The game, its replacements, the failing check, its message, and the minimal number of moves.
BUGS = [
    ("nim", [("range(1, size + 1)", "range(size + 1)"), NO_REPETITION],
     "ending", "position repeats", 2),
    ("nim", [("range(1, size + 1)]", "range(1, size + 1)] * 2")], "rules", "duplicate move", 0),
    ("nim", [("return -1", "return None")], "rules", "Nim.result returned None", 3),
    ("nim", [("1 - turn", "1 - turn + 0 // (n - 5)")], "purity", "ZeroDivisionError", 0),
    ("nim", [add_method("is_over(self, s): return s[0] == (0, 0, 5)")],
     "rules", "is_over is true", 2),
    ("nim", [add_method("points(self, s, m): return 1")], "rules", "points returned 1", 0),
    ("nim", [add_method("move_name(self, m): return str(m)")], "notation", "one word", 0),
    ("nim", [add_method("move_name(self, m): return str(m[1])")],
     "notation", "are both named", 0),
    ("nim", [("return -1", "return next(N)"), ("class", "N = iter(range(999))\nclass")],
     "purity", "not deterministic", 3),
    ("domineering", [("side or FIRST", "FIRST")], "notation", "board or the turn", 1),
    ("domineering", [("self.sides[turn]", "'#'")], "notation", "not in `marks`", 1),
    ("race", [("else 3", "else 0.6")], "rules", "Race.weight returned 0.6", 1),
    ("race", [("[] if theirs <= 0 else ", "")], "ending", "has not ended", 2000),
    ("fastnim", [("HEAPS * setup.largest", "11")], "buffers", "outside its buffer", 0),
    ("fastnim", [("    left = 0\n", "    left = child.sizes[HEAPS] = 0\n")],
     "buffers", "outside the child", 0),
    ("fastnim", [("    left = 0\n", "    left = state.turn = 0\n")],
     "buffers", "mutates its", 1),
    ("fastnim", [("child.sizes[heap] = s", "child.sizes[heap % 2] = s")],
     "buffers", "field uninitialized", 0),
    ("fastnim", add_rule("priority", ", move: int", "return 1 << 20"),
     "buffers", "priority returned", 0),
    ("fastnim", add_rule("key", "", "return state.sizes[0]"), "key", "key collides", None),
    ("fastnim", [(" ^ state.sizes[2]", "")], "knowledge", "study bounds", 1),
    ("fastnim", [NO_BOUNDS, ("key = 0", "key = 1")], "knowledge", "the key of", None),
    ("fastnim", [NO_BOUNDS, ("facts.key = 0", "state.sizes[0] = 1")],
     "knowledge", "study rewrites", 0),
    ("fastnim", [NO_BOUNDS, *FIRST_CANDIDATE_ONLY], "knowledge", "omits every best move", 0),
    ("fastnim", add_generator("forced_moves", "return -1"), "buffers", "returned -1", 0),
    ("fastnim", add_generator("forced_moves", "out[0] = 999; return 1"),
     "knowledge", "forced_moves writes an illegal move", 0),
    ("fastnim", add_generator("forced_moves", "return min(1, moves(setup, state, out))"),
     "knowledge", "every move with the best outcome", 0),
    ("fastnim", add_generator("tactical_moves", "out[0] = out[1] = HEAPS; return 2"),
     "knowledge", "tactical_moves writes a duplicate move", 0),
    ("fastnim", add_generator("tactical_moves", "return 0"), "knowledge", "SINGLE_REPLY", 3),
]  # fmt: skip


@pytest.mark.parametrize(
    ("game", "replacements", "check", "message", "plies"), BUGS, ids=[bug[3] for bug in BUGS]
)
def test_a_bug_is_detected(tmp_path, monkeypatch, game, replacements, check, message, plies):
    if plies == 2000:
        monkeypatch.setattr("moveserver.testing.playouts._SHRINK_TIMEOUT_SECONDS", 0)
    plugins = Plugins([write_example(tmp_path, game, *replacements)])
    with pytest.raises(ConformanceError, match=message) as raised:
        check_game(game, plugins=plugins, playouts=4)
    assert raised.value.check == check
    assert re.search(r"plugin game.py: \S+game.py:\d+: ", str(raised.value))
    assert plies in (None, len(raised.value.moves))


HEURISTIC_HOOK = """
from moveserver import Heuristic

@hookimpl
def moveserver_heuristics():
    return [Heuristic("scaled", "{game}", lambda state: {expression})]
"""


@pytest.mark.parametrize(
    ("game", "expression", "is_real"),
    [
        ("nim", "sum(state[0]) / 7 - 0.3 * state[0][0]", True),
        ("race", "(state[1] - state[0]) * 10**7 + 1", False),
        ("race", "(state[1] - state[0]) * 10**15 + 1", True),
        ("race", "(state[1] - state[0]) * 10**400 + 1", True),
    ],
    ids=["float", "above the chance win score", "above 48 bits", "above any float"],
)
def test_a_heuristic_passes_at_any_scale(tmp_path, monkeypatch, game, expression, is_real):
    scales = []

    def create_oracle(scale, *arguments):
        scales.append(scale)
        return HistoryMinimax(scale, *arguments)

    monkeypatch.setattr("moveserver.testing.searches.HistoryMinimax", create_oracle)
    file = write_example(tmp_path, game)
    hook = HEURISTIC_HOOK.format(game=game, expression=expression)
    file.write_text(file.read_text("utf-8") + hook, "utf-8")
    position_counts = check_game(game, plugins=Plugins([file]), playouts=10)
    assert position_counts["heuristics"] > 0
    assert position_counts["search"] > 0
    # The searches used the heuristic, as only its values widen the scale.
    assert any(scale.is_real for scale in scales) == is_real
    assert any(scale.terminal_value > CHANCE_WIN for scale in scales) == (game == "race")


def test_a_game_with_numpy_results_passes(tmp_path):
    replacements = [("return -1", "return numpy.int64(-1)"), ("class", "import numpy\nclass")]
    plugins = Plugins([write_example(tmp_path, "nim", *replacements)])
    assert check_game("nim", plugins=plugins, playouts=3)["solving"] > 0


def test_a_search_that_differs_from_minimax_is_detected(tmp_path):
    # The states are equal, and so share table entries, although their heaps differ.
    lossy_state = "class Heaps(tuple):\n    def __eq__(a, b): return sum(a) == sum(b)\n"
    lossy_state += "    def __hash__(a): return sum(a)\nclass Nim"
    replacements = [
        ("class Nim", lossy_state),
        ("return (*heaps[:heap]", "return Heaps((*heaps[:heap]"),
    ]
    file = write_example(tmp_path, "nim", *replacements, ("1 :]), 1 - turn", "1 :])), 1 - turn"))
    with pytest.raises(ConformanceError, match=r"scores \S+, but minimax scores"):
        check_game("nim", plugins=Plugins([file]), playouts=10)


def test_the_command_prints_the_counterexample_as_a_position(tmp_path):
    file = write_example(tmp_path, "nim", ("return -1", "return None"))
    result = CliRunner().invoke(main, ["check", "nim", "--plugin", str(file)])
    assert result.exit_code == 1
    line = file.read_text("utf-8").partition("def result")[0].count("\n") + 1
    expected = f"FAILED  rules: plugin game.py: {file}:{line}: Nim.result returned"
    assert result.stdout.startswith(expected)
    moves = result.stdout.splitlines()[1].removeprefix("position startpos moves ").split()
    assert sorted(moves) == ["0-3", "1-4", "2-5"]
