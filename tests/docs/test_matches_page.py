"""The examples in docs/matches.md. All output but the ms/move column must match exactly."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import ROOT

PAGE = (ROOT / "docs" / "matches.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^\$ (.*)\n((?:(?!\$|```).*\n)*)", PAGE, re.MULTILINE)


def mask_timings(text):
    """Mask ms/move: the only cell with two decimals."""
    return re.sub(r"\| +\d+\.\d\d \|", "| ms |", text)


def test_every_example_is_collected():
    assert len(EXAMPLES) == PAGE.count("\n$ ") == 7


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize(("command", "expected"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_command_example(command, expected, tmp_path):
    if "fairy-stockfish" in command and not shutil.which("fairy-stockfish"):
        pytest.skip("needs Fairy-Stockfish")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        command,
        shell=True,
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "forfeit" not in result.stdout
    if expected:
        assert mask_timings(result.stdout) == mask_timings(expected)
    else:
        game_count = re.search(r"(?:--games|-n) (\d+)", command)[1]
        assert result.stdout.endswith(f"\n{game_count} games\n")


def test_python_example():
    [source] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(source, namespace := {})
    assert namespace["stats"].games == 40
