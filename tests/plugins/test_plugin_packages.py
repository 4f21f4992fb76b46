"""Plugins as strangers make them: written by `new`, installed by pip, found by entry point."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from moveserver.cli import main
from tests.support.paths import ROOT

EXAMPLE = ROOT / "plugins" / "example"


def python(site, *arguments, text=""):
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_and_test(project, site):
    offline = ["--no-index", "--no-build-isolation", "--no-deps"]
    python(site, "pip", "install", *offline, "--target", site, project)
    assert "passed" in python(site, "pytest", "-p", "no:cacheprovider", project / "tests")


def test_kalah_installs_and_plays(tmp_path):
    install_and_test(EXAMPLE, tmp_path)
    script = "newgame kalah\nposition startpos moves 3\nquery p1turn\n"
    script += "newgame kalah pits=4 seeds=2\ngo solve\n"
    lines = python(tmp_path, "moveserver", text=script).splitlines()
    assert lines[0] == "response true"
    assert lines[-2].startswith("solved win margin")


def test_a_new_package_installs_and_passes_its_tests(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["new", "my-game"]).exit_code == 0
    install_and_test(tmp_path / "my-game", tmp_path / "site")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("../up", "a name is"), ("My Game", "a name is"), ("clobber", "taken"), ("work", "exists")],
)
def test_new_refuses_and_writes_nothing(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "README.md").write_text("mine")
    result = CliRunner().invoke(main, ["new", name])
    assert result.exit_code == 1
    assert cause in result.stderr
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["mine"]


def test_an_installed_plugin_that_is_broken_leaves_the_others(tmp_path, monkeypatch):
    (tmp_path / "bad-1.dist-info").mkdir()
    (tmp_path / "bad-1.dist-info" / "METADATA").write_text("Name: bad\nVersion: 1")
    (tmp_path / "bad-1.dist-info" / "entry_points.txt").write_text("[moveserver]\nbad = bad.hooks")
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "__init__.py").write_text("")
    (tmp_path / "bad" / "hooks.py").write_text("\nimport missing")
    monkeypatch.syspath_prepend(tmp_path)
    result = CliRunner().invoke(main, ["plugins"])
    assert result.exit_code == 1
    assert result.stderr == (
        f"moveserver: plugin bad: {tmp_path / 'bad' / 'hooks.py'}:2: "
        "ModuleNotFoundError: No module named 'missing'\n"
    )
    rows = [line.split()[:3] for line in result.stdout.splitlines()]
    assert ["clobber", "game", "clobber"] in rows
    assert ["size=5x6", "setting", "clobber"] in rows
    assert ["mobility", "heuristic", "clobber"] in rows
    assert "Traceback" in CliRunner().invoke(main, ["plugins", "--debug"]).stderr


def test_every_subcommand_takes_a_plugin_file():
    context = main.make_context("moveserver", [])
    for name in main.list_commands(context):
        assert "--plugin" in CliRunner().invoke(main, [name, "--help"]).stdout, name
