import pytest

from moveserver import MoveserverError, Plugins
from moveserver.console import BoardFile
from moveserver.game.notation import format_fen
from moveserver.game.position import GameConfig
from tests.support.command_line import GRID_PLUGIN


@pytest.fixture
def parse_openings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def parse_openings(game, text, **settings):
        (tmp_path / "book").write_text(text)
        config = GameConfig(Plugins([GRID_PLUGIN]).get_game(game), settings)
        return [
            (number, format_fen(start.game, start.state).removesuffix(" - - 0 1"), moves)
            for number, start, moves in BoardFile("book").parse_openings(config)
        ]

    return parse_openings


MIXED_OPENINGS = """\
Openings for lab 3
# move lists
A2-B2 c1c2
a2b2c1c2
moves b1a1

PpP/pPp b - - bm b2a2; id "one";
position board BWB/WB_ W moves b2a2
BW_ W
BWB B

White to move
B W B
W B _
Second board
B W _
W B W

2 B W B
1 _ B W
  a b c
board BWB/_BW W

[['B', 'W', '_'],
 ['_', 'B', 'W']]
"""


def test_all_forms_may_be_mixed(parse_openings):
    assert parse_openings("clobber", MIXED_OPENINGS, size="3x2") == [
        (3, "PpP/pPp w", ["a2b2", "c1c2"]),
        (4, "PpP/pPp w", ["a2b2", "c1c2"]),
        (5, "PpP/pPp w", ["b1a1"]),
        (7, "PpP/pPp b", []),
        (8, "PpP/pP1 b", ["b2a2"]),
        (9, "Pp1 b", []),
        (10, "PpP w", []),
        (13, "PpP/pP1 b", []),
        (16, "Pp1/pPp w", []),
        (19, "PpP/1Pp b", []),
        (24, "Pp1/1Pp w", []),
    ]


def test_column_numbers_are_labels_only_next_to_a_row(parse_openings):
    text = "1 2 3 4\n\n_ _ _ _\nX _ _ _\n1 2 3 4\n\n4433\n2\n"
    openings = parse_openings("connect4", text, size="4x2")
    assert [(number, "".join(moves)) for number, _, moves in openings] == [
        (1, "1234"),
        (3, ""),
        (7, "4433"),
        (8, "2"),
    ]


def test_double_spaced_boards_are_split_at_wider_gaps(parse_openings):
    text = "B W\n\nW B\n\n\nB W\n\nW _\n"
    assert parse_openings("clobber", text, size="2") == [(1, "Pp/pP w", []), (6, "Pp/p1 w", [])]


def test_games_with_position_text(parse_openings):
    expected = [(1, "4 second", []), (3, "7 first", ["1", "2"])]
    assert parse_openings("heap", "4 second\n# moves\n1 2\n") == expected
    assert parse_openings("customfen", "O [X_|__]\n") == [(1, "O [X_|__]", [])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# none\n", "book: the input has no positions"),
        ("b1a1\nz9z9 c1d1\n", "book, line 2: illegal move 'z9z9'"),
        ("b1a1\nb1a\n", "book, line 2: "),
        ("b1a1\nstartpoz moves b1a1\n", "book, line 2: "),
        ("b1a1\n\nBWB\n", "book, line 3: this may be one row of a larger board"),
        ("B W\n\nW B\n\nB W\n\nW _\n", "book, line 1: these 4 double-spaced rows could be several"),
        ("BW\nWB\nW to move\nBW\nW_\n", "book, line 3: this side could belong to the board above"),
        ("W to move\nBW/WB\n", "book, line 1: write the side of a one-line position"),
        ("B\n" * 40_000, "book, line 32769: the position is longer than 65536"),
        ("[;]\n", "book, line 1: the list has no items"),
        ("BW\nWB\n\nBW\nWQ\n", "book, line 5: unknown mark 'q'"),
    ],
    ids=lambda text: text[:30],
)
def test_error_names_the_line(parse_openings, text, message):
    with pytest.raises(MoveserverError, match=f"^{message}"):
        parse_openings("clobber", text)
