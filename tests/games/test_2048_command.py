import csv
import re
from itertools import pairwise

import pytest
from click.testing import CliRunner

from moveserver import Engine
from moveserver.cli import main
from moveserver_2048.command import GameRecord, format_summary

SHALLOW_SEARCH = ["--heuristic", "classic", "--depth", "1"]
BOARD = "2 4 8 16\n0 0 0 0\n0 0 0 0\n0 0 0 0\n"


def run_2048(*arguments, stdin=None):
    return CliRunner().invoke(main, ["2048", *arguments], input=stdin)


def strip_timing(result):
    assert result.exit_code == 0, result.output
    return result.stdout.partition("Time per move")[0]


def test_summary_format():
    records = [GameRecord(5000, 512, 400, 0.5), GameRecord(25000, 2048, 1600, 0.5)]
    assert list(format_summary(records)) == [
        "  Tile  Reached  Ended on",
        "   512   100.0%     50.0%",
        "  1024    50.0%      0.0%",
        "  2048    50.0%     50.0%",
        "Games: 2, moves: 2000",
        "Mean score: 15000 (standard error 10000)",
        "Time per move: 0.500 ms",
    ]


def test_results_depend_only_on_seed():
    games = strip_timing(run_2048("--games", "3", "--seed", "5", *SHALLOW_SEARCH))
    assert "Games: 3," in games
    assert games == strip_timing(
        run_2048("--games", "3", "--seed", "5", "--jobs", "2", *SHALLOW_SEARCH)
    )
    assert games != strip_timing(run_2048("--games", "3", "--seed", "6", *SHALLOW_SEARCH))


def test_seed_does_not_ignore_a_piped_board():
    assert run_2048("--seed", "3", *SHALLOW_SEARCH, stdin=BOARD).stdout == "down\n"
    assert (
        "Games: 1," in run_2048("--seed", "3", "--games", "1", "--depth", "1", stdin=BOARD).stdout
    )


def test_csv_has_a_row_for_each_game(tmp_path):
    arguments = ["--games", "3", "--seed", "5", *SHALLOW_SEARCH, "--csv"]
    summary = strip_timing(run_2048(*arguments, str(path := tmp_path / "games.csv")))
    saved, printed = (
        [row | {"seconds": ""} for row in csv.DictReader(text.splitlines())]
        for text in (path.read_text(), run_2048(*arguments).stdout)
    )
    assert saved == printed and [row["seed"] for row in saved] == ["5", "6", "7"]
    assert f"moves: {sum(int(row['moves']) for row in saved)}\n" in summary
    assert f"Mean score: {sum(int(row['score']) for row in saved) / 3:.0f} " in summary


def test_adversary_changes_the_search_but_not_the_game():
    engine = Engine("2048", tiles="2")
    engine.set_position("2,4,8,16/4,8,16,32/8,16,32,64/0,0,4,2", "tile")
    assert engine.position.legal_moves() == ["2@a1", "2@b1"]
    arguments = ["--heuristic", "classic", "--algorithm", "alphabeta", "--depth", "3", "--watch"]
    output = strip_timing(run_2048(*arguments, "--adversary", "2"))
    assert output != strip_timing(run_2048(*arguments))
    boards = [block.split("\n", 1)[1] for block in output.split("\n\n")[:-1]]
    sums = [sum(map(int, board.split())) for board in boards]
    assert {after - before for before, after in pairwise(sums)} == {2, 4}


def test_watch_prints_every_move():
    output = strip_timing(run_2048("--watch", *SHALLOW_SEARCH))
    moves, score = re.findall(r"Move (\d+): \w+, score (\d+)", output)[-1]
    assert output.count("Move ") == int(moves)
    assert output.endswith(f"moves: {moves}\nMean score: {score}\n")
    assert output.endswith(strip_timing(run_2048("--games", "1", *SHALLOW_SEARCH)))


@pytest.mark.parametrize(
    "content",
    [BOARD, BOARD.replace(" ", ","), "\ufeff\r\n" + BOARD.replace(" ", "\t").replace("\n", "\r\n")],
)
def test_board_input_prints_best_move(content, tmp_path):
    (file := tmp_path / "board.txt").write_bytes(content.encode())
    assert (
        run_2048(*SHALLOW_SEARCH, stdin=content.encode()).stdout
        == run_2048(str(file), *SHALLOW_SEARCH).stdout
        == "down\n"
    )


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ([], "", "stdin: the input is empty"),
        ([], BOARD.replace("8", "7"), "line 1: unknown mark"),
        ([], BOARD[:-3], "line 4: this row has 3 cells"),
        ([], "2 4 2 4\n4 2 4 2\n" * 2, "the game is over"),
        (["missing.txt"], "", "missing.txt"),
        (["-", "--games", "2"], BOARD, "omit BOARD"),
        (["--watch", "--jobs", "2"], "", "one game at a time"),
        (["--games", "1", "--heuristic", "missing"], "", "unknown heuristic"),
        (["--games", "1", "--algorithm", "missing"], "", "unknown algorithm"),
    ],
)
def test_invalid_input_prints_one_error_line(arguments, stdin, message):
    result = run_2048(*SHALLOW_SEARCH, *arguments, stdin=stdin)
    assert result.exit_code != 0
    assert not result.stdout
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
