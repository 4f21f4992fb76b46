"""Run the console examples of the pages on subcommands, where `...` stands for any text."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command_line import get_output
from tests.support.paths import ROOT

DOCS = ROOT / "docs"
EXAMPLES = [
    block
    for page in ("analysis", "assignments", "commands", "notation", "solving", "training")
    for block in re.findall(r"```console\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.S)
]


@pytest.mark.skipif(not shutil.which("sh"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda block: block[2:40])
def test_example(example, tmp_path):
    lines = example.splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    expected = "\n".join(line for line in lines if not line.startswith("$ "))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"}
    process = subprocess.run(
        ["sh", "-c", f"exec 2>&1\n{script}"], cwd=tmp_path, env=environment, stdout=subprocess.PIPE
    )
    output = re.sub("moveserver: compiling.*\n", "", process.stdout.decode())
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(expected, output, flags), output


def test_the_table_lists_every_bundled_subcommand():
    listed = set(re.findall(r"\[`(\w+)`\]\(", (DOCS / "commands.md").read_text("utf-8")))
    commands = re.findall(
        r"^  (\w+)  ", get_output("--help").partition("Commands:")[2], re.MULTILINE
    )
    assert "clobber" in commands and listed >= set(commands)
