"""The examples of the README and of the plugin guides run as they are printed."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from functools import reduce
from itertools import product
from operator import xor
from pathlib import Path

import pytest

from moveserver import FIRST, Engine, Limits, Plugins, Position
from moveserver.testing import check_game
from tests.support.paths import ROOT
from tests.support.server_process import run_script

README = (ROOT / "README.md").read_text("utf-8")
GUIDE = README + "".join(
    (ROOT / "docs" / page).read_text("utf-8")
    for page in ("plugins.md", "array-rules.md", "adapters.md", "student.md", "teacher.md")
)


def find_code_blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_readme_protocol_example():
    [transcript] = find_code_blocks(README, "text")
    lines, _ = run_script("".join(re.findall(r"^> (?!quit)(.*\n)", transcript, re.MULTILINE)))
    expected = re.sub(r"^> .*\n", "", transcript, flags=re.MULTILINE)
    assert doctest.OutputChecker().check_output(expected, "\n".join(lines) + "\n", doctest.ELLIPSIS)


def test_the_guide_nim_is_short_and_follows_the_xor_rule(tmp_path):
    [source] = [block for block in find_code_blocks(GUIDE, "python") if "class Nim(" in block]
    assert len(source.splitlines()) <= 25
    (tmp_path / "nim.py").write_text(source)
    engine = Engine("nim", plugins=Plugins([tmp_path / "nim.py"]), hash_mb=1)
    for heaps in filter(any, product(range(4), range(5), range(6))):
        engine.position = Position(engine.game, (heaps, FIRST))
        result = engine.search(Limits(solve=True))
        assert result.outcome == ("win" if reduce(xor, heaps) else "loss")
        if result.outcome == "win":
            assert reduce(xor, engine.position.after(result.move).state[0]) == 0


def test_the_readme_game_is_short_and_passes_every_check(tmp_path):
    [source] = find_code_blocks(README, "python")
    assert len(list(filter(None, source.splitlines()))) <= 30
    (tmp_path / "knights.py").write_text(source)
    plugins = Plugins([tmp_path / "knights.py"])
    assert check_game("knights", {"size": "3x5"}, plugins=plugins, playouts=5)["compiled"] > 0


EXAMPLES = re.findall(
    r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(find_code_blocks(GUIDE, "console")), re.MULTILINE
)


@pytest.mark.skipif(not shutil.which("sh"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(("command", "expected"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_of_the_guide(tmp_path, command, expected):
    for library in ("chess", "easyAI", "pyspiel"):
        if f"{library.lower()}_adapter.py" in command:
            pytest.importorskip(library, exc_type=ImportError)
    for source in find_code_blocks(GUIDE, "python"):
        (file := tmp_path / source.split()[1]).parent.mkdir(exist_ok=True)
        file.write_text(source, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["sh", "-c", command], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
    )
    assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output
