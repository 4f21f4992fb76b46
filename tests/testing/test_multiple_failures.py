"""One run reports each independent fault once, and skips the checks that a failure rules out."""

import pytest

from moveserver import Plugins
from moveserver.testing import ConformanceError, check_game
from tests.support.command_line import run_command
from tests.testing.examples import NO_REPETITION, add_method, add_rule, write_example

INVALID_NAME = add_method("move_name(self, m): return str(m)")
IMPORT_RANDOM = ("@hookimpl", "from random import Random\nrandom = Random(0)\n@hookimpl")
MUTABLE_STATE = [
    ("(3, 4, 5), FIRST", "[[3, 4, 5], FIRST]"),
    (
        "return (*heaps[:heap], heaps[heap] - n, *heaps[heap + 1 :]), 1 - turn",
        "heaps[heap] -= n\n        state[1] = 1 - turn\n        return state",
    ),
]


def add_heuristics(game, **expressions):
    items = "".join(
        f"        Heuristic({name!r}, {game!r}, lambda state: {expression}),\n"
        for name, expression in expressions.items()
    )
    hook = f"def moveserver_heuristics():\n    return [\n{items}    ]\n"
    return "@hookimpl", f"from moveserver import Heuristic\n@hookimpl\n{hook}@hookimpl"


def override_method(definition):
    return "    def start(self", f"    def {definition}\n\n    def start(self"


def collect_failures(tmp_path, game, *replacements):
    """Return the `ConformanceError`, and the names of the checks that passed."""
    plugins, passed = Plugins([write_example(tmp_path, game, *replacements)]), []
    with pytest.raises(ConformanceError) as raised:
        check_game(game, plugins=plugins, playouts=6, report=lambda name, _: passed.append(name))
    return raised.value, passed


def get_check_names(results):
    return [result.check for result in results]


def test_independent_faults_are_all_reported(tmp_path):
    error, passed = collect_failures(
        tmp_path,
        "fastnim",
        IMPORT_RANDOM,
        ("{move % HEAPS}-{", "{move % HEAPS} {"),
        override_method("result(self, state): return -random.randrange(1, 10**6)"),
        add_heuristics("fastnim", crashing="1 // 0", textual="'text'", valid="1"),
        *add_rule("key", "", "return state.sizes[0]"),
    )
    expected = ["purity", "notation", "heuristics", "heuristics", "key"]
    assert get_check_names(error.failures) == expected
    assert [len(failure.moves) for failure in error.failures[:4]] == [3, 0, 0, 0]
    assert [each.message.split(":")[0] for each in error.failures[2:4]] == ["crashing", "textual"]
    assert passed == ["buffers", "rules", "ending"]
    assert get_check_names(error.skips) == ["knowledge", "search", "solving"]
    assert (error.check, error.moves) == ("purity", error.failures[0].moves)
    assert all(str(failure) in str(error) for failure in error.failures)
    assert len(error.__cause__.exceptions) == len(expected)


CASES = {
    "invalid result": ("nim", [("return -1", "return None")], ["rules"]),
    "crash in moves": ("nim", [("size + 1)]", "size + 1 + 0 // (size - 1))]")], ["rules"]),
    "crash in play": ("nim", [("1 - turn", "1 - turn + 0 // (n - 2)")], ["purity"]),
    "play returns None": ("nim", [("return (*heaps", "_ = (*heaps")], ["rules"]),
    "crash in move_name": ("nim", [add_method("move_name(self, m): return m[2]")], ["notation"]),
    "array state": (
        "nim", [("(3, 4, 5), FIRST", "__import__('numpy').arange(3), FIRST")], ["rules"]
    ),
    "random moves": (
        "nim",
        [IMPORT_RANDOM, ("size + 1)]", "size + 1) if n == 1 or random.random() < 0.7]")],
        ["purity"],
    ),
    "random move order and invalid name": (
        "nim",
        [IMPORT_RANDOM, ("return [(heap", "return sorted([(heap"), INVALID_NAME,
         ("size + 1)]", "size + 1)], key=lambda _: random.random())")],
        ["purity", "notation"],
    ),
    "random result with a valid symmetric key": (
        "fastnim",
        [
            IMPORT_RANDOM,
            override_method("result(self, state): return random.choice([-1, 1])"),
            *add_rule("key", "", "return " + "+".join(f"4 ** state.sizes[{n}]" for n in range(3))),
        ],
        ["purity"],
    ),
    "heuristics that share a broken view": (
        "nim",
        [add_method("view(self, s): return s[2]"), add_heuristics("nim", a="1", b="2")],
        ["heuristics"],
    ),
    "heuristic that does not load": (
        "nim",
        [add_heuristics("nim", a="1", b="None"), ("lambda state: 1", "'missing_module:f'")],
        ["heuristics", "heuristics"],
    ),
    "mutable state": ("nim", MUTABLE_STATE, ["rules", "purity"]),
    "mutable state and invalid name": (
        "nim", [*MUTABLE_STATE, INVALID_NAME], ["rules", "purity", "notation"]
    ),
    "duplicate moves and crashing heuristic": (
        "nim",
        [("size + 1)]", "size + 1)] * 2"), add_heuristics("nim", a="1 // 0")],
        ["rules", "heuristics"],
    ),
    "repetition and invalid name": (
        "nim", [("range(1, size", "range(size"), NO_REPETITION, INVALID_NAME],
        ["notation", "ending"],
    ),
    "ambiguous names and wrong bounds": (
        "fastnim",
        [("{move % HEAPS}-{", "{"), (" ^ state.sizes[2]", "")],
        ["notation", "knowledge"],
    ),
    "ambiguous names and valid bounds": ("fastnim", [("{move % HEAPS}-{", "{")], ["notation"]),
}  # fmt: skip


@pytest.mark.parametrize(("game", "replacements", "expected"), CASES.values(), ids=CASES)
def test_each_fault_is_reported_once(tmp_path, game, replacements, expected):
    error, _ = collect_failures(tmp_path, game, *replacements)
    assert get_check_names(error.failures) == expected, str(error)


def test_no_check_runs_after_a_buffer_overflow(tmp_path):
    error, passed = collect_failures(tmp_path, "fastnim", ("HEAPS * setup.largest", "11"))
    assert get_check_names(error.failures) == ["buffers"]
    assert not passed
    assert {"rules", "heuristics", "knowledge", "solving"} < set(get_check_names(error.skips))
    assert all("could crash" in skip.reason for skip in error.skips)


def test_the_searches_run_without_a_broken_default_heuristic(tmp_path):
    error, passed = collect_failures(tmp_path, "nim", add_heuristics("nim", a="1 // 0"))
    assert get_check_names(error.failures) == ["heuristics"]
    assert passed[-2:] == ["search", "solving"]


def test_the_command_prints_a_row_for_every_check(tmp_path):
    file = write_example(tmp_path, "nim", ("return -1", "return None"), INVALID_NAME)
    result = run_command(["check", "nim", "--playouts", 4, "--plugin", file])
    assert result.exit_code == 1
    rows = [line.split()[:2] for line in result.stdout.splitlines()]
    assert [" ".join(row) for row in rows] == [
        "FAILED rules:", "position startpos", "ok purity", "FAILED notation:", "position startpos",
        "ok ending", "ok heuristics", "skipped search:", "skipped solving:",
    ]  # fmt: skip
    assert "skipped search: it depends on rules, notation, which failed" in result.stdout
    result = run_command(["check", "nim", "--playouts", 4, "--plugin", file, "--debug"])
    assert isinstance(result.exception, ConformanceError)
