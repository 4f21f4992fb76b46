"""Each row of Clobber's solved boards has a proof whose top tree is complete."""

import re

import pytest

from tests.support.command_line import get_output
from tests.support.paths import ROOT

PAGE = (ROOT / "docs" / "clobber.md").read_text("utf-8")
ROWS = re.findall(
    r"^\| .*\[`(\d+x\d+)`\]\((\S+)\) \| (Win|Loss) \| `?(\w*)`? ?\|", PAGE, re.MULTILINE
)


def test_the_table_has_every_finished_proof():
    assert len(ROWS) == len(re.findall(r"\| (?:Win|Loss) \|", PAGE)) > 0


@pytest.mark.parametrize(("size", "path", "outcome", "move"), ROWS)
def test_a_row_matches_its_proof(size, path, outcome, move):
    lines = get_output(["verify", ROOT / "docs" / path, "--sample=0"]).splitlines()
    assert lines[0] == f"Position: clobber size={size} startpos"
    assert lines[1] == f"Result: B {'wins' if outcome == 'Win' else 'loses'}"
    assert move in lines[2]
