import shutil
from collections import Counter
from pathlib import Path

import pytest

from moveserver import Plugins
from moveserver.game.position import GameConfig
from moveserver.referee.openings import OpeningBook, RoundOpening
from moveserver.referee.replay import read_replays
from tests.support.refereeing import (
    MOVESERVER,
    format_command_player,
    read_games,
    run_cli,
    write_heuristic,
)

RECORD = Path("record.jsonl")


def draw_openings(game, settings, count, ply_count):
    config = GameConfig(Plugins().get_game(game), settings)
    book = OpeningBook(
        config, [RoundOpening()], 0, ply_count, may_lengthen=True, has_replacement=False
    )
    openings = [book.get_opening(index) for index in range(count)]
    positions = [opening.create_position(config) for opening in openings]
    assert not any(position.is_over for position in positions)
    return [len(opening.moves) for opening in openings], [each.state for each in positions]


def test_openings_are_distinct_positions_and_lengthen_when_they_run_out():
    lengths, states = draw_openings("tictactoe", {}, 9 + 72 + 252 + 1, 1)
    assert lengths == [1] * 9 + [2] * 72 + [3] * 252 + [4]
    assert len(set(states)) == len(states)


def test_a_game_with_no_more_positions_repeats_them_evenly():
    _, states = draw_openings("tictactoe", {"size": "3x1", "k": "3"}, 27, 1)
    assert list(Counter(states).values()) == [3] * 9


def play_match(text, *options, players=("random", "random"), game="tictactoe"):
    Path("openings.txt").write_text(text)
    arguments = ["--openings=openings.txt", "--record", RECORD, *(f"-p{each}" for each in players)]
    return run_cli("match", game, *arguments, *options)


def test_a_file_is_used_in_order_and_then_lengthened():
    text = "# Openings\nb2 a3\nP2/3/3 b - - 0 1\n_X_/___/___\nb2a3\n\nX O .\n. . .\n. . X\n"
    players = write_heuristic("a.py", "return 0"), format_command_player(*MOVESERVER)
    assert play_match(text, "-n10", "--depth=1", players=players).stdout.endswith("10 games\n")
    games = [game for game in read_games(RECORD) if game["first"] == 0]
    assert [game["opening"][:2] for game in games] == [["b2", "a3"], [], [], [], ["b2", "a3"]]
    assert len(games[4]["opening"]) == 3
    assert [game.get("fen", "").partition("[")[0] for game in games[:4]] == [
        *("", "P2/3/3", "1P1/3/3", "Pp1/3/2P")
    ]
    config = GameConfig(Plugins().get_game("tictactoe"))
    assert all(game.list_positions(config)[-1].is_over for game in read_replays(RECORD).games)
    assert "'openings' was" in play_match("b2", "--depth=1", players=players).stderr


@pytest.mark.skipif(not shutil.which("fairy-stockfish"), reason="needs Fairy-Stockfish")
def test_a_variant_engine_starts_from_a_board():
    board = "BWB__/WBW__/BWBW_/_____/_BW__/_____ W"
    play_match(board, "-n2", players=("cmd=fairy-stockfish depth=2", "random"), game="clobber")
    assert [game["ending"] for game in read_games(RECORD)] == ["rules"] * 2


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("b2\nXXX/OO_/___\n", "openings.txt, line 2: the game is over"),
        ("X___/____/____/____\n", "line 1: the board's size differs"),
        ("Corner: a1b2\nb2\n", "line 1: this could be a title or a named position"),
        ("b2\nCorner a1b2\n", "line 2: this could be a title or a named position"),
        ("b2\nb2 b2\n", "line 2: illegal move 'b2'"),
    ],
)
def test_an_invalid_opening_names_its_line(text, expected_error):
    assert expected_error in play_match(text).stderr


def test_numeric_moves_are_not_a_numeric_board():
    play_match("Opening 4\n1\n1 2\n2 2 4\n4453\n", "-n8", game="connect4")
    openings = ["".join(game["opening"]) for game in read_games(RECORD)[::2]]
    assert openings == ["1", "12", "224", "4453"]
