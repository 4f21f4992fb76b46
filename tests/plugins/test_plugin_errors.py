"""A plugin's error is reported in one line, with its name, file and line, and is isolated."""

import subprocess
import sys

import pytest

from moveserver import Engine, Limits, Plugins

HEADER = "from moveserver import *\n"
HOOK = "@hookimpl\ndef moveserver_games():\n    return "
COUNTDOWN = """
class Countdown(Game):
    def start(self): return 9, FIRST
    def turn(self, state): return state[1]
    def moves(self, state): return [n for n in (1, 2) if n <= state[0]]
    def play(self, state, move): return state[0] - move, 1 - state[1]
    def result(self, state): return -1

def evaluate(state): return 0

@hookimpl
def moveserver_games(): return [GameSpec("countdown", Countdown)]

@hookimpl
def moveserver_heuristics(): return [Heuristic("evaluate", "countdown", evaluate)]
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path.resolve() / "custom.py"


def load_plugin(file, source):
    file.write_text(HEADER + source)
    return Plugins([file])


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("x = = 1", 2, "SyntaxError: invalid syntax"),
        ("import no_such_module", 2, "ModuleNotFoundError"),
        ("import sys\nsys.exit(3)", 3, "SystemExit: 3"),
        ("raise ValueError('two\\nlines')", 2, "ValueError: two lines"),
        ("x = 1", 1, "no function is marked with @hookimpl"),
        ("def moveserver_games(): return []", 2, "is not marked @hookimpl"),
        ("@hookimpl\ndef moveserver_game(): return []", 2, "did you mean moveserver_games?"),
        ("@hookimpl\ndef moveserver_games(extra): return []", 2, "extra"),
        (HOOK + "1 / 0", 4, "ZeroDivisionError"),
        (HOOK + "None", 2, "returned None; expected a list of GameSpec"),
        (HOOK + "['nim']", 2, "expected a list of GameSpec"),
        (HOOK + "GameSpec('nim', Game)", 2, "expected a list of GameSpec"),
        (HOOK + "[GameSpec('two words', Game)]", 2, "names of one word"),
        (HOOK + "[GameSpec('nim', Game, settings=['size'])]", 2, "as dicts"),
        (HOOK + "[GameSpec('nim', Game, {'size': '3'})]", 2, "summaries that are strings"),
        (HOOK + "[GameSpec('clobber', Game)]", 2, "the name clobber is taken by clobber"),
        ("print('hello')\n" + HOOK + "[]", 2, "printed 'hello'"),
        (
            "@hookimpl\ndef moveserver_heuristics(): return [Heuristic('h', 'clober', len)]",
            2,
            "unknown game 'clober'",
        ),
    ],
)
def test_a_load_error_is_reported_with_its_line(file, capsys, source, line, cause):
    plugins = load_plugin(file, source)
    [error] = plugins.load_errors
    assert error.startswith(f"plugin custom.py: {file}:{line}: ")
    assert cause in error
    assert "\n" not in error
    assert plugins.get_origin(plugins.get_game("clobber")) == "clobber"
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("state[0] - move,", "state[0] - move + 0 // (state[0] - 5),", 7, "ZeroDivisionError"),
        ("(state): return 0", "(state): raise SystemExit", 10, "SystemExit"),
        ("(state): return 0", "(state): open('no such file')", 10, "FileNotFoundError"),
        ("(state): return 0", "(state): pass", 10, "evaluate returned None; expected a number"),
        ("(state): return 0", "(state): return '3'", 10, "evaluate returned '3'"),
        ("(state): return 0", "(state): return float('nan')", 10, "evaluate returned nan"),
        ("(state): return 0", "(): return 0", 10, "TypeError"),
        ("return -1", "return 'lost'", 8, "Countdown.result returned 'lost'"),
        ("1 - state[1]", "state[1] + 1", 5, "Countdown.turn returned 2"),
        ("state[0] - move, 1 - state[1]", "[state[0] - move, 1 - state[1]]", 7, "hashable"),
        ("Countdown(Game)", "Countdown", 3, "subclass of Game"),
        ("def result", "def outcome", 3, "abstract method 'result'"),
        ('"countdown", Countdown', '"countdown", "no_such_module:Game"', 12, "no_such_module"),
    ],
)
def test_a_runtime_error_is_reported_with_its_line(file, old, new, line, cause):
    assert old in COUNTDOWN
    plugins = load_plugin(file, COUNTDOWN.replace(old, new))
    assert not plugins.load_errors
    with pytest.raises((Exception, SystemExit)) as raised:
        Engine("countdown", plugins=plugins).search(Limits(depth=9))
    message = plugins.format_error(raised.value)
    assert message.startswith(f"plugin custom.py: {file}:{line}: ")
    assert cause in message


@pytest.mark.parametrize("debug", [False, True])
def test_prints_in_a_search_are_reported_once_and_other_output_passes(file, capsys, debug):
    plugins = load_plugin(
        file, COUNTDOWN.replace("(state): return 0", "(state): return print('hi') or 0")
    )
    reports = []
    with plugins.intercept_prints(reports.append, debug=debug):
        Engine("countdown", plugins=plugins).search(
            Limits(depth=3), lambda result: print(result.depth)
        )
    [report] = reports
    assert report.startswith(f"plugin custom.py: {file}:10: printed 'hi'")
    stdout, stderr = capsys.readouterr()
    assert stdout == "1\n"
    assert ("hi\nhi\n" in stderr) == debug


def test_files_may_share_a_name_repeat_and_import_sibling_modules(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    files = [tmp_path / directory / "custom.py" for directory in "ab"]
    for name, file in zip("ab", files, strict=True):
        file.parent.mkdir()
        file.with_name(f"sibling_{name}.py").write_text(f"NAME = '{name}'")
        source = f"{HEADER}from sibling_{name} import NAME\n{HOOK}[GameSpec(NAME, Game)]"
        file.write_text(source, encoding="utf-8-sig", newline="\r\n")
    plugins = Plugins([*files, files[0]])
    assert not plugins.load_errors
    assert {"a", "b"} < plugins.games.keys()


def test_the_server_continues_after_a_command_hook_raises(file):
    file.write_text(HEADER + "@hookimpl\ndef moveserver_command(name):\n    return 1 / 0")
    command = [sys.executable, "-m", "moveserver", "--plugin", file]
    output = subprocess.check_output(command, input="isready\nisready\nundefined\n", text=True)
    error = f"info string error: plugin custom.py: {file}:4: ZeroDivisionError: division by zero"
    assert output.splitlines() == ["readyok", error, "readyok", error]
