"""The accepted layouts of boards and move lists, and the inputs that must not be guessed at."""

import random
import re
from functools import cache

import pytest

from moveserver import CHANCE, GameSpec, MoveserverError, Plugins
from moveserver.console import format_board, render_board
from moveserver.game.notation import (
    format_assignment_board,
    format_board_fields,
    format_fen,
    parse_board_text,
)
from moveserver.game.position import GameConfig
from tests.support.grid_games import HexagonGame

BUNDLED_GAMES = [
    *["clobber", "tictactoe", "coloring", "connect4", "2048"],
    *["breakthrough", "othello", "hex", "checkers"],
]
SIDE_TITLES = [
    *["White moves first", "Next player: W", "Current player = white", "Player: W", "W starts"],
    *["Player W moves next", "W to go", "turn W", "W\N{RIGHT SINGLE QUOTATION MARK}s turn"],
]
OTHELLO_START = "/".join(["_" * 8] * 3 + ["___OX___", "___XO___"] + ["_" * 8] * 3) + " X"


@cache
def get_config(game):
    name, *settings = game.split()
    return GameConfig(Plugins().get_game(name), dict(each.split("=") for each in settings))


def format_position(position):
    return " ".join(format_board_fields(position.game, position.state))


@pytest.mark.parametrize(
    "text",
    [
        "Board 1\nB W B\nW B .",
        "Lab 3, exercise 2\n=======\n\nBWB\nWB_\n\nRounds: 0, winner: none",
        "# from the lab\nB W B  # top\nW B _",
        "B W B\n\nW B _\n\n",
        "2 B W B\n1 W B _\n  a b c",
        "  0 1 2\n0 B W B\n1 W B _",
        "  1 2 3\n1 B W B\n2 W B _",
        "  1 2 3\nA B W B\nB W B _",
        "1: BWB\n2: WB_",
        "  abc\n2 BWB 2\n1 WB_ 1\n  abc",
        ",0,1,2\n0,B,W,B\n1,W,B,_",
        "+---+---+---+\n| B | W | B |\n+---+---+---+\n| W | B | _ |\n+---+---+---+",
        "B | W | B\n--+---+--\nW | B | _",
        "| | a | b | c |\n|--|--|:-:|--|\n| 2 | B | W | B |\n| 1 | W | B | _ |",
        "┌─┬─┬─┐\n│B│W│B│2\n│W│B│·│1\n└─┴─┴─┘",
        "[B][W][B]\n[W][B][ ]",
        "[['B', 'W', 'B'], ['W', 'B', '_']]",
        "board = [\n  ['B', 'W', 'B'],  # top\n  ['W', 'B', None],\n]",
        "['B', 'W', 'B']\n['W', 'B', ' ']",
        "['BWB', 'WB_']",
        "[['B' 'W' 'B']\n ['W' 'B' '_']]",
        "array([['B', 'W', 'B'],\n       ['W', 'B', '_']], dtype='<U1')",
        "[B W B\n W B _]",
        "B W B / W B _",
        "// saved\n((B, W, B), (W, B, _))",
        "BWB/WB1",
        "PpP/pP1 w - - 0 1",
        'PpP/pP1 w - - bm a2b2; id "a=1";',
        ["BWB", "W B _"],
        [["B", "W", "B"], ["W", "B", "_"]],
    ],
)
def test_layout_is_accepted(text):
    assert format_position(get_config("clobber").create_position(text)) == "BWB/WB_ B"


@pytest.mark.parametrize(
    ("game", "text", "expected"),
    [
        ("clobber", "White to move\nB W\nW _", "BW/W_ W"),
        ("clobber", "B W\nW _\n\nW> ", "BW/W_ W"),
        ("clobber", "BW/W1 w - - 0 1", "BW/W_ W"),
        *[("clobber", f"B W\nW _\n{title}", "BW/W_ W") for title in SIDE_TITLES],
        ("clobber", "Player: Alice\nThe game starts\nB W\nW _", "BW/W_ B"),
        ("clobber", "[[ 1 -1]\n [-1  0]]", "BW/W_ B"),
        ("clobber", "B,W,,\nW,B,,\n,,,", "BW/WB B"),
        ("othello", "White to move\nX O\nO _", "XO/O_ O"),
        ("othello", "-" * 27 + "OX------XO" + "-" * 27, OTHELLO_START),
        ("connect4", "0 0 0 0\n0 0 0 0\n0 2 0 0\n0 1 1 0", "____/____/_O__/_XX_ O"),
        ("tictactoe", "X - O\n- - -\n- X -", "X_O/___/_X_ O"),
        ("tictactoe", "X-O\n---\n-X-", "X_O/___/_X_ O"),
        ("clobber", "Pp/p1 b", "BW/W_ W"),
        ("clobber", "Pp1 b", "BW_ W"),
        ("clobber", "Board\nBWBWB\nWBWBW", "BWBWB/WBWBW B"),
        ("tictactoe", "    1   -1    0\n    0    0    0\n    0    0    1", "XO_/___/__X O"),
        ("tictactoe", "[[ 1. -1.  0.]\n [ 0. -0.  0.]\n [ 0.  0.  1.]]", "XO_/___/__X O"),
        ("tictactoe", "[np.int64(1), -1, 0, 0, 0, 0, 0, 0, 1]", "XO_/___/__X O"),
        ("tictactoe", "1.0e+00 -1.0e+00\n0.0e+00 0.0e+00", "XO/__ X"),
        ("tictactoe", "0 1 -1 0\n1 0 0 0\n2 0 0 1", "XO_/___/__X O"),
        ("tictactoe", "1,-1,0/0,0,0/0,0,1", "XO_/___/__X O"),
        ("tictactoe", "XO1/3/2X b - - 0 1", "XO_/___/__X O"),
        ("tictactoe", "3/3/3", "___/___/___ X"),
        ("coloring", "2\n12\n00", "rg/.. r"),
        ("coloring", "3\n0 1 2\n1 0 0\n2 0 0", ".rg/r../g.. r"),
        ("coloring", "3\n0 1 2 0\n1 0 0 0\n2 0 0 0", "rg./.../... r"),
        ("coloring", "  0 1 2\n0 1 2 0\n1 0 0 0\n2 0 0 0", "rg./.../... r"),
        ("coloring", "r1g/1r1/g1r", "r.g/.r./g.r g"),
        ("2048", "4 . . .\n2 . . .\n. . . .\n. . . 8", "4,0,0,0/2,0,0,0/0,0,0,0/0,0,0,8 player"),
        ("2048", "[4, 0, 0, 0,\n 2" + ", 0" * 11 + "]", "4,0,0,0/2,0,0,0/0,0,0,0/0,0,0,0 player"),
        ("checkers", "1B6/8/8/8/8/8/8/w7 w", "_B______/" + "________/" * 6 + "w_______ w"),
    ],
)
def test_game_specific_spelling_and_side_are_read(game, text, expected):
    assert format_position(get_config(game).create_position(text)) == expected


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        ("clobber", "  a b c\n1 B W B\n2 W B _", "line 2: the ranks count from the top"),
        ("othello", "2 X O\n1 O X", "line 1: the ranks count from the bottom"),
        ("clobber", "c b a\nB W B\nW B _", "line 1: the file labels run from right to left"),
        ("clobber", "a b c d\nB W B\nW B _", "line 1: there are 4 file labels"),
        ("clobber", "4 B W\n3 W B\n1 B W", "line 1: the rank labels 4 3 1 do not count"),
        ("clobber", "A B\nW B\nB W", "line 1: unknown mark 'a'"),
        ("clobber", "V E V\nW B _", "line 1: unknown mark 'v'.*start it with #"),
        ("clobber", "VEV\nWB_", "line 1: 'VEV' could be a title or a mistyped row"),
        ("clobber", "B W B\nW B _ <- my last move", "line 2: .* could be a title or a mistyped"),
        ("clobber", "B W\nW B\n\nB W\nW _", "line 4: more text follows a blank line"),
        ("clobber", "B W\n\nW B\n\n\nB W\n\nW _", "line 6: more text follows a blank line"),
        ("clobber", "B W\nW B\n-----\nB W\nW _", "line 4: more text follows a rule line"),
        ("clobber", "B W\nW B\nBoard 2\nB W\nW _", "line 4: more rows follow a title"),
        ("clobber", "BW/WB\nBW/W_", "line 2: this is a second position"),
        ("clobber", "2 B W\n1 W _\n  a b\nboard BW/WB B", "line 4: this line differs"),
        ("clobber", "W to move\nBW/WB B", "line 1: the text names two different sides"),
        ("clobber", "BW/WB B a2b2", "unexpected 'a2b2'"),
        ("clobber", "[['B', 'W'],\n ['W', 'B']", "line 1: the brackets .* are unbalanced"),
        ("clobber", "nothing here", "expected rows of _ B W, not 'nothing here'"),
        ("clobber", "B W\n" * 20_000, "the position is longer than 65536"),
        ("hex", "Black to move\nX O\nO _", "line 1: unknown side 'Black'; choose from: X O"),
        ("tictactoe", "X,O,X\nO,X,O\n,,", "line 1: blank cells at the edge"),
        ("tictactoe", "XOX\nOXO\n   \nO to move", "line 1: blank cells at the edge"),
        ("tictactoe", "X\tO\t\nO\tX\t\nX\tO\t\n", "line 1: blank cells at the edge"),
        ("tictactoe", "XO..X....", "these 9 cells could be one row or a 3x3 board"),
        ("tictactoe", "XO__X____", "these 9 cells could be one row or a 3x3 board"),
        ("tictactoe", "XOX\n---\n---", "line 2: these dashes could be a rule line or a row"),
        ("tictactoe", "X |   | O\n_ | _ | _", "line 1: two separators with no mark between"),
        ("tictactoe", "X | O |\nO | X |", "line 1: a bar at the row's edge"),
        ("tictactoe", "  | X |\n  | O |", "line 1: a bar at the row's edge"),
        ("tictactoe", "1,0,0\n0,(1),0\n0,0,0", "line 2: unknown mark '\\('"),
        ("clobber", "#VALUE!,W,B\nW,B,W\nB,W,B", "line 1: .* could be a title or a mistyped row"),
        ("tictactoe", "X0_/___/___", "unknown mark in row 1, '0'"),
        ("tictactoe", "0 0 0\n1 0 0\n2 0 0", "line 3: unknown mark '2'"),
        ("coloring", "0 1 2 0\n1 0 1 0\n2 2 0 0", "line 1: .* marks or labels.* 4x3 or 3x3"),
        ("coloring", "3\nrg.\n...", "line 1: the size is 3, but 2 rows follow"),
        ("2048", str([2] * 15), "a 2048 board is 4x4, not 15x1"),
    ],
    ids=lambda value: value[:30],
)
def test_ambiguous_or_invalid_board_is_rejected(game, text, message):
    with pytest.raises(MoveserverError, match=f"^{message}"):
        get_config(game).create_position(text)


@pytest.mark.parametrize(
    "game", [*BUNDLED_GAMES, "clobber size=2x1", "hex size=2", "coloring size=2", "hex size=12x3"]
)
def test_printed_boards_read_back(game):
    config, generator = get_config(game), random.Random(game)
    position = config.create_position()
    for _ in range(25):
        game, state = position.game, position.state
        rows = tuple(map(tuple, game.board(state)))
        texts = [format_board(position), render_board(position).plain]
        for text in [*texts, format_assignment_board(game, rows)]:
            assert parse_board_text(game, text) == rows, text
            assert parse_board_text(game, text.replace("\n", "\r\n\r\n")) == rows, text
        for text in (format_fen(game, state), f"board {format_position(position)}"):
            assert format_position(config.create_position(text)) == format_position(position)
        if position.is_over:
            position = config.create_position()
        position = position.after(generator.choice(position.legal_moves()))


@pytest.mark.parametrize("game", BUNDLED_GAMES)
def test_mutated_diagram_never_crashes_or_loses_a_row(game):
    config, generator = get_config(game), random.Random(game)
    position = config.create_position()
    for original in (render_board(position).plain, format_board(position)):
        for _ in range(150):
            offset = generator.randrange(len(original))
            character = generator.choice("q7 |#[]()-/:,>'\n")
            text = original[:offset] + character + original[offset + generator.randrange(2) :]
            try:
                rows = parse_board_text(position.game, text)
            except MoveserverError:
                continue
            is_comment = re.search("(^|\\s)#", text)
            assert is_comment or len(rows) == position.game.rows, text


def test_assignment_formats():
    boards = {"tictactoe": "XO/__", "coloring": "rg/..", "clobber": "BW/_W"}
    assert [
        format_assignment_board(game := get_config(name).game, parse_board_text(game, text))
        for name, text in boards.items()
    ] == ["    1   -1\n    0    0\n", "2\nrg\n..\n", "B W\n_ W\n"]


def test_fen_of_a_chance_node_round_trips():
    config = GameConfig(GameSpec("chance", type("Chance", (HexagonGame,), {"has_chance": True})))
    position = config.create_position("X___/____/____/____", "chance")
    assert position.turn == CHANCE
    assert config.create_position(fen=format_fen(position.game, position.state)) == position


@pytest.mark.parametrize(
    ("game", "text", "expected"),
    [
        ("connect4", "4453", "4 4 5 3"),
        ("connect4 size=12x6", "11 345", "11 3 4 5"),
        ("tictactoe size=15x15 k=5", "h8g8a1a10", "h8 g8 a1 a10"),
        ("clobber", "B1-A1", "b1a1"),
        ("clobber", "1. b1-a1, c1d1 2.a2b2", "b1a1 c1d1 a2b2"),
        ("clobber", "b1a1c1-d1", "b1a1 c1d1"),
        ("othello", "F5D6C3", "f5 d6 c3"),
        ("checkers", "11-1523-19", "11-15 23-19"),
    ],
)
def test_move_list_is_split(game, text, expected):
    start = get_config(game).create_position()
    assert start.after_move_list(text) == start.after(*expected.split())


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        ("connect4 size=12x6", "112", "'112' could be the moves .* write spaces"),
        ("connect4 size=12x2", "12 12 12", "illegal move '12'"),
        ("connect4", "4483", "illegal move '4483'; as joined moves, '83' cannot follow"),
        ("connect4 size=15x15", "123" * 40 + "x", "cannot split"),
        ("checkers", "1115", "illegal move '1115'"),
    ],
)
def test_move_list_without_a_unique_split_is_rejected(game, text, message):
    with pytest.raises(MoveserverError, match=message):
        get_config(game).create_position(moves=text.split())


def test_a_single_move_is_never_split():
    with pytest.raises(MoveserverError, match="illegal move '44'"):
        get_config("connect4").create_position().after("44")
