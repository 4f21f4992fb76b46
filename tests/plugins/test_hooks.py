"""pluggy dispatches every hook, and each plugin file imports its own sibling modules."""

import pytest

from moveserver import Engine, Plugins
from tests.support.server_process import filter_errors, parse_best_moves, run_script

HEADER = "from moveserver import *\n"


def run_with_hook(tmp_path, source, script):
    (file := tmp_path / "hook.py").write_text(HEADER + source)
    return run_script(script, "--plugin", file)[0]


@pytest.mark.parametrize(
    "source",
    [
        "@hookimpl(wrapper=True)\ndef moveserver_command():\n return (yield)",
        "@hookimpl(wrapper=True)\ndef moveserver_command():\n yield",
        "@hookimpl(hookwrapper=True)\ndef moveserver_command():\n yield",
        "@hookimpl(wrapper=True)\ndef moveserver_games():\n return (yield)",
        "@hookimpl\ndef moveserver_command():\n return False",
    ],
)
def test_a_pass_through_hook_changes_nothing(tmp_path, source):
    lines = run_with_hook(tmp_path, source, "newgame tictactoe\nundefined\ngo depth 1\n")
    assert filter_errors(lines) == [
        "info string error: unknown command 'undefined'; help lists the commands"
    ]
    assert parse_best_moves(lines) == ["b2"]


@pytest.mark.parametrize("body", ["1 / 0; yield", "yield; 1 / 0"])
def test_an_exception_in_a_wrapper_is_reported_once(tmp_path, body):
    source = f"@hookimpl(wrapper=True)\ndef moveserver_command():\n {body}"
    lines = run_with_hook(tmp_path, source, "newgame tictactoe\ngo depth 1\n")
    [error] = filter_errors(lines)
    assert "hook.py:4: ZeroDivisionError" in error
    assert parse_best_moves(lines) == ["b2"]


def test_a_wrapper_runs_around_the_command(tmp_path):
    source = (
        "@hookimpl(wrapper=True)\ndef moveserver_command(session, name):\n"
        " session.send('before')\n result = yield\n session.send('after')\n return result"
    )
    assert run_with_hook(tmp_path, source, "query p1turn\n") == ["before", "response true", "after"]


def test_a_wrapper_may_filter_what_other_plugins_supply(tmp_path):
    (file := tmp_path / "filter.py").write_text(
        HEADER + "@hookimpl(wrapper=True)\ndef moveserver_heuristics():\n"
        " return [[h for h in items if h.name != 'learned'] for items in (yield)]"
    )
    plugins = Plugins([file])
    assert not plugins.load_errors
    assert Engine("clobber", plugins=plugins).heuristic.name == "mobility"


PLUGIN_TEMPLATE = """
import features, package.part

def evaluate_with_lazy_import(board):
    import helpers
    return helpers.SCORE

@hookimpl
def moveserver_heuristics():
    return [
        Heuristic("{name}1", "clobber", lambda board: features.SCORE),
        Heuristic("{name}2", "clobber", lambda board: package.part.SCORE),
        Heuristic("{name}3", "clobber", evaluate_with_lazy_import),
        Heuristic("{name}4", "clobber", "helpers:evaluate"),
    ]
"""


def test_each_plugin_file_gets_its_own_sibling_modules(tmp_path):
    arguments = []
    for name, score in (("a", 111), ("b", 222)):
        (directory := tmp_path / name / "package").mkdir(parents=True)
        (directory / "__init__.py").touch()
        (directory / "part.py").write_text("from helpers import SCORE")
        (tmp_path / name / "features.py").write_text("from helpers import SCORE")
        (tmp_path / name / "helpers.py").write_text(f"SCORE = {score}\nevaluate = lambda _: SCORE")
        (tmp_path / name / "custom.py").write_text(HEADER + PLUGIN_TEMPLATE.format(name=name))
        arguments += ["--plugin", tmp_path / name / "custom.py"]
    script = "".join(f"heuristic {name}{number}\neval\n" for name in "ab" for number in "1234")
    for working_directory in (tmp_path, tmp_path / "b"):
        lines, _ = run_script(script, *arguments, cwd=working_directory)
        assert lines == ["eval 111"] * 4 + ["eval 222"] * 4
