import shutil
from pathlib import Path

import pytest

from moveserver import MoveserverError
from moveserver.referee.uci_options import DeclaredOptions
from tests.support.refereeing import read_games, run_cli

OPTIONS = DeclaredOptions(
    [
        "option name Skill Level type spin default 20 min -20 max 20",
        "option name Ponder type check default false",
        "option name Style type combo default Solid var Solid var Very Risky",
        "option name Clear Hash type button",
        "option name Book type string default <empty>",
    ]
)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("skill level", "-20", "Skill Level value -20"),
        ("ponder", "True", "Ponder value true"),
        ("Style", "very risky", "Style value Very Risky"),
        ("Clear Hash", "", "Clear Hash"),
        ("Book", "my book", "Book value my book"),
    ],
)
def test_a_value_is_sent_in_the_engines_spelling(name, value, expected):
    assert OPTIONS.format_command(name, value) == f"setoption name {expected}"


@pytest.mark.parametrize(
    ("name", "value", "expected_error"),
    [
        ("Skill Level", "21", "from -20 to 20"),
        ("Skill Level", "high", "a whole number"),
        ("Ponder", "yes", "choose from: true false"),
        ("Style", "Very", "choose from: Solid Very Risky"),
        ("Clear Hash", "1", "is a button"),
    ],
)
def test_a_value_outside_the_declaration_is_an_error(name, value, expected_error):
    with pytest.raises(MoveserverError, match=expected_error):
        OPTIONS.format_command(name, value)


@pytest.mark.skipif(not shutil.which("fairy-stockfish"), reason="needs Fairy-Stockfish")
def test_variant_path_is_sent_before_the_variant():
    def play_match(options):
        players = "-p", f"cmd=fairy-stockfish depth=2 {options}", "-p", "random"
        return run_cli("match", "clobber", "size=4x4", *players, "-n2", "--record=record")

    variant = "[small:clobber]\nmaxRank = 4\nmaxFile = d\nstartFen = PpPp/pPpP/PpPp/pPpP w 0 1\n"
    Path("variants.ini").write_text(variant)
    assert "unknown value of option UCI_Variant" in play_match("option.UCI_Variant=small").stderr
    assert "no such file 'other.ini'" in play_match("option.VariantPath=other.ini").stderr
    play_match("option.UCI_Variant=small option.VariantPath=variants.ini")
    assert [game["ending"] for game in read_games(Path("record"))] == ["rules"] * 2
