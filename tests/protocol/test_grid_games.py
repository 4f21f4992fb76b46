"""Diagrams and FENs of games with the optional members of `GridGame`, or with position text."""

import pytest

from tests.support import array_games
from tests.support.command_line import GRID_PLUGIN
from tests.support.server_process import Server

DIAGRAMS = {
    "flips": """\
  a b c d
1 _ _ _ _
2 _ O X _
3 _ X O _
4 _ _ _ _
board ____/_OX_/_XO_/____ X""",
    "hexagons size=3x2": r"""    a b c
   ------
1 \ _ _ _ \
 2 \ _ _ _ \
    ------
Goals: X top and bottom, O left and right
board ___/___ X""",
    "jumps size=4x4": """\
  _ b _ b      1   2
  _ _ _ _    3   4
  _ _ _ _      5   6
  w _ w _    7   8
board _b_b/____/____/w_w_ b""",
    "pits size=4x1": """\
    0  4  8 12
    a  b  c  d
board 0,4,8,12 first""",
    "heap": "fen 7 first\nboard (7,0) first",
}


@pytest.fixture(scope="module")
def server():
    with Server("--plugin", str(GRID_PLUGIN)) as server:
        yield server


@pytest.mark.parametrize("game", DIAGRAMS)
def test_diagram(server, game):
    assert server.run_commands(f"newgame {game}", "d") == DIAGRAMS[game].splitlines()


@pytest.mark.parametrize("form", ["board", "fen"])
def test_marks_that_differ_by_case_round_trip(server, form):
    position = f"position {form} _b_B/____/____/w_W_ w"
    lines = server.run_commands("newgame jumps", position, "d", "query fen")
    assert lines[-2:] == ["board _b_B/____/____/w_W_ w", "response _b_B/____/____/w_W_ w"]


def test_invalid_position_text_changes_nothing(server):
    lines = server.run_commands(
        "newgame heap", "position fen 5 second moves 1", "position fen 5 third", "query fen"
    )
    error = "invalid position '5 third': the side must be first or second"
    assert lines == [f"info string error: {error}", "response 4 first"]


def test_variant_with_custom_fen_has_no_drops(server):
    variant, legal = server.run_commands("setoption name UCI_Variant value customfen", "legal")
    assert variant.endswith(" pocket 0 template fairy startpos X [__|__]")
    assert legal == "legal a1 b1 a2 b2"


@pytest.mark.parametrize(
    ("game", "moves", "expected"),
    [
        ("arrayauction", "2", "board __X_ O last_bid=2"),
        ("arraydice", "2", "board ____ X roll=2"),
        ("arraydice", "2 1", "board _X__ O"),
    ],
)
def test_variables_and_chance_nodes_read_back(game, moves, expected):
    with Server("--plugin", array_games.__file__) as server:
        *diagram, fen = server.run_commands(
            f"newgame {game}", f"position startpos moves {moves}", "d", "query fen"
        )
        assert diagram[-1] == expected
        fen = fen.removeprefix("response ")
        for commands in ([f"position {expected}"], [f"position fen {fen}"], diagram):
            assert server.run_commands("newgame", *commands, "d") == diagram
