"""The optional members of `GridGame`, and the text formats of positions."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from moveserver import FIRST, SECOND, Engine, GameSpec, MoveserverError, Plugins
from moveserver.game.notation import format_fen, format_rows
from moveserver.game.position import GameConfig
from moveserver.testing import ConformanceError, check_game
from moveserver.training.ntuple.default_patterns import create_default_patterns
from tests.support import grid_games
from tests.support.command_line import GRID_PLUGIN
from tests.support.grid_games import BoardGame, HeapGame, HexagonGame, JumpGame, PitGame

SPECS = {spec.name: spec for spec in grid_games.moveserver_games()}


def create_config(game_class=HexagonGame, **members):
    subclass = type("Subclass", (game_class,), members)
    return GameConfig(GameSpec("subclass", subclass, settings={"size": "2x2"}))


def test_sides_follow_marks_unless_assigned():
    assert BoardGame.sides == ("X", "O") and JumpGame.sides == JumpGame().sides == ("b", "w")
    assert PitGame().sides == ("first", "second")
    game = BoardGame()
    game.marks = (".", "r", "g")
    assert game.sides == ("r", "g")
    game.sides = ("red", "green")
    assert game.sides == ("red", "green") and BoardGame().sides == ("X", "O")
    assert create_config(sides=("a", "b"), marks=("_", "c", "d")).game.sides == ("a", "b")


def test_view_is_signed_by_owner():
    position = GameConfig(SPECS["letters"]).create_position("PpN/k_#", "p")
    assert position.game.view(position.state).tolist() == [[-1, 1, -2], [3, 0, 7]]


@pytest.mark.parametrize(
    ("game", "name", "expected"),
    [
        (JumpGame("8x8"), "11-15", ((2, 5), (3, 4))),
        (JumpGame("8x8"), "9x18x27", ((2, 1), (4, 3), (6, 5))),
        (JumpGame("8x8"), "33", ()),
        (HexagonGame("11"), "b1a11", ((0, 1), (10, 0))),
        (HexagonGame("3"), "a10", ()),
        (HexagonGame("3"), "swap", ()),
        (BoardGame("3"), "2@a1", ((2, 0),)),
        (PitGame("6x1"), "ca", ((0, 2), (0, 0))),
        (PitGame("6x1"), "pass", ()),
        (create_config(square_name=lambda *_: "").game, "a1", ()),
    ],
)
def test_move_squares_are_found_in_the_name(game, name, expected):
    assert game.move_squares(None, (name,)) == expected


@pytest.mark.parametrize(
    ("marks", "piece_types", "board"),
    [
        (("_", "b", "w", "B", "W"), 2, "bB/Ww"),
        (("_", "x", "X"), 1, "xX/_x"),
        (("_", "P", "p", "K", "k"), 2, "Pp/pP"),
        (("0", "1", "2"), 1, "12/01"),
        (("0", "1", "2"), 0, "12/01"),
        (("0", "1", "2", "3"), 1, "12/03"),
        (("-", "red", "blue"), 1, "red,-/-,blue"),
    ],
)
@pytest.mark.parametrize("turn", [FIRST, SECOND])
def test_board_and_fen_round_trip(marks, piece_types, board, turn):
    config = create_config(marks=marks, piece_types=piece_types)
    game, side = config.game, config.game.sides[turn]
    state = config.create_position(board, side).state
    assert (format_rows(game, state), game.turn(state)) == (board, turn)
    for fen in (format_fen(game, state), f"{board} {side}"):
        assert config.create_position(fen=fen).state == state


def test_numeric_marks_preserve_the_case_of_marks():
    config = create_config(JumpGame, numeric_marks=(0, 1, -1, 2, -2))
    states = [config.create_position(board).state for board in ("bB/Ww", "1 2\n-2 -1")]
    assert states == [((("b", "B"), ("W", "w")), FIRST)] * 2


def test_move_name_precedes_drop_notation():
    game = SPECS["letters"].create()
    moves = game.moves(game.start())[::-1]
    game.moves = lambda _: moves
    assert game.move_name(game.parse_move(game.start(), "p@a1")) == "P@a1"


@pytest.mark.skipif(not shutil.which("fairy-stockfish"), reason="needs Fairy-Stockfish")
@pytest.mark.parametrize("moves", ["", "a2a3", "b2b3 c7c6 b3b4 c6c5 b4c5"])
def test_fen_matches_fairy_stockfish_breakthrough(moves):
    config = GameConfig(SPECS["pawns"])
    position = config.create_position(moves=moves.split())
    fen = format_fen(config.game, position.state)
    commands = ["setoption name UCI_Variant value breakthrough", f"position fen {fen}", "d"]
    commands += [f"position startpos moves {moves}", "d", "quit\n"]
    output = subprocess.check_output(["fairy-stockfish"], input="\n".join(commands), text=True)
    echoed, played = (line[5:] for line in output.splitlines() if line.startswith("Fen: "))
    assert echoed == fen and played.split()[:4] == fen.split()[:4]
    assert config.create_position(fen=played) == replace(position, history=())


def test_fen_round_trips_before_and_after_a_pass():
    config = GameConfig(SPECS["flips"])
    before = config.create_position("OX__/____/____/____")
    for position in (before, before.after("pass")):
        parsed = config.create_position(fen=format_fen(config.game, position.state))
        assert parsed == replace(position, history=())


@pytest.mark.parametrize(
    ("game", "fen", "move", "expected"),
    [("heap", " 5\tsecond", "2", "3 first"), ("customfen", "O [X_|__]", "b2", "X [X_|_O]")],
)
def test_custom_position_text_is_the_fen(game, fen, move, expected):
    engine = Engine(game, plugins=Plugins([GRID_PLUGIN]), hash_mb=1)
    engine.set_position(fen=fen, moves=[move])
    with pytest.raises(MoveserverError, match=r"^invalid position '2/2 w': "):
        engine.set_position(fen="2/2 w")
    assert format_fen(engine.game, engine.position.state) == expected


def test_other_errors_of_parse_position_are_not_input_errors():
    with pytest.raises(ZeroDivisionError):
        create_config(parse_position=lambda *_: 1 // 0).create_position(fen="1")


@pytest.mark.parametrize("game", ["flips", "hexagons", "letters", "pits", "customfen", "heap"])
def test_stand_in_passes_conformance_checks(game):
    settings = {"size": "2x2"} if game == "letters" else {}
    check_game(game, settings, plugins=Plugins([GRID_PLUGIN]), playouts=3)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"parse_position": lambda _, text: (int(text.split()[0]), FIRST)}, "changes the text"),
        ({"format_position": lambda *_: "7 first"}, "changes the turn"),
        ({"format_position": lambda *_: "7"}, "rejects the game's own FEN '7'"),
        ({"format_position": lambda *_: "7 moves"}, "without `moves`"),
        ({"format_position": lambda *_: "7\nfirst"}, "one line"),
    ],
)
def test_check_detects_position_text_that_does_not_round_trip(monkeypatch, members, message):
    plugins = Plugins()
    plugins.add(grid_games, "grid_games")
    for name, member in members.items():
        monkeypatch.setattr(HeapGame, name, member)
    with pytest.raises(ConformanceError, match=message):
        check_game("heap", plugins=plugins, playouts=3)


def test_default_patterns_cover_every_piece_type():
    assert create_default_patterns(JumpGame("6x6"), None).codes == 5
    assert (
        create_default_patterns(Plugins().get_game("hex").create({"size": "3"}), None).symmetry
        == "none"
    )
