import csv
import json
import random

import pytest

from moveserver import Engine, Limits
from tests.support.refereeing import MOVESERVER, run_cli, start_process


@pytest.fixture
def run_analysis(tmp_path):
    def run_analysis(content, *arguments):
        (file := tmp_path / "a=b.txt").write_bytes(content)
        result = run_cli("analyze", *arguments, file, "--depth=3")
        return result, list(csv.DictReader(result.stdout.splitlines()))

    return run_analysis


def test_every_position_format_matches_the_engine_result(run_analysis):
    lines = [
        "\ufeffstartpos moves a2b2",
        "# a comment\r\n\r\n  moves\tA2B2  ",
        "position board BWB/WBW B moves a2b2",
        '"_,B,B/W,B,W W",,',
        "_BB/WBW\tW",
        "PpP/pPp w - - 0 1 moves a2b2",
        "fen 1PP/pPp b",
    ]
    result, rows = run_analysis("\r\n".join(lines).encode(), "clobber", "size=3x2")
    engine = Engine("clobber", size="3x2")
    engine.play("a2b2")
    best = engine.search(Limits(depth=3)).lines[0]
    assert result.exit_code == 0
    assert [int(row["line"]) for row in rows] == [1, 4, 5, 6, 7, 8, 9]
    results = {(row["move"], int(row["score"]), row["pv"]) for row in rows}
    assert results == {(best.moves[0], best.score, " ".join(best.moves))}


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_an_invalid_line_does_not_abort_the_batch(run_analysis, jobs):
    lines = [b"=1+1", b"moves z9", b"X" * 200_000, b"\xff\x00", b"XXX/OO_/___", b"XX_/OO_/___ X"]
    result, rows = run_analysis(b"\n".join(lines), "tictactoe", jobs)
    assert (result.exit_code, result.stderr) == (1, "moveserver: 4 of 6 rows have an error\n")
    expected_errors = ["unknown mark", "illegal move 'z9'", "longer than 65536", "not UTF-8"]
    assert all(
        expected_error in row["error"]
        for expected_error, row in zip(expected_errors, rows, strict=False)
    )
    assert rows[0]["position"] == "'=1+1"
    assert [(row["line"], row["move"], row["mate"]) for row in rows[4:]] == [
        ("5", "(none)", ""),
        ("6", "c3", "1"),
    ]


@pytest.mark.parametrize("content", [b"BWB\nWB_\n", b"B W\nW B\n", b"B,W,B\nW,B,_\n"])
def test_rows_of_one_board_are_not_positions(run_analysis, content):
    result, rows = run_analysis(content, "clobber")
    assert result.exit_code == 1
    assert ["one row of a larger board" in row["error"] for row in rows] == [True, True]


@pytest.mark.parametrize(
    ("game", "lines"),
    [
        ("clobber", ["BWB B", "position board BWB", "PpP w", "['B', 'W', 'B'] B"]),
        ("connect4", ["moves 4 4 5 3", "4453", "4,4,5,3", "1. 4 4 2. 5 3", "startpos moves 44 53"]),
        ("2048", ["2,2,0,0/0,0,0,0/0,0,0,0/0,0,0,0", str([2, 2] + [0] * 14), "2 2" + " 0" * 14]),
        (
            "tictactoe",
            [
                "X__/_O_/___",
                "1 0 0 0 -1 0 0 0 0",
                '[["X", " ", ""], [null, "O", "_"], ["_", "_", "_"]]',
                'P2/1p1/3 w - - bm a1; c0 "no moves here, a=1";',
                "X2/3/3 O moves b2",
                "a3b2",
            ],
        ),
    ],
)
def test_equivalent_lines_in_utf16_give_one_result(run_analysis, game, lines):
    result, rows = run_analysis("\r\n".join(lines).encode("utf-16"), game)
    assert result.exit_code == 0, rows
    assert len(rows) == len(lines) and len({(row["score"], row["pv"]) for row in rows}) == 1


def test_each_fuzzed_line_yields_one_row(run_analysis):
    rng = random.Random(3)
    tokens = [*"BW_/Pp19[],-\x1b", " ", " ", "moves", "fen ", "board ", " w", " W", "a1b1", "BW/WB"]
    lines = ["B" + "".join(rng.choices(tokens, k=rng.randrange(6))) for _ in range(300)]
    _, rows = run_analysis(
        "\n".join(line[rng.randrange(2) :] + "W" for line in lines).encode(), "clobber"
    )
    assert [int(row["line"]) for row in rows] == list(range(1, 301))
    assert all(bool(row["move"]) != bool(row["error"]) for row in rows)
    assert not [row for row in rows if "Error" in row["error"]]


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_rows_are_streamed_and_a_closed_pipe_exits_cleanly(jobs):
    with start_process(*MOVESERVER, "analyze", "tictactoe", "--depth=2", "--json", jobs) as process:
        for side, move in [("X", "c3"), ("O", "c2")]:
            print("XX_/OO_/___", side, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["move"] == move
        process.stdout.close()
        print("startpos", file=process.stdin, flush=True)
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_invalid_arguments_yield_no_rows(run_analysis):
    for content, arguments, expected_error in [
        (b"BW", ["--heuristic=best"], "unknown heuristic"),
        (b"BW", ["sise=3"], "unknown setting"),
        (b"BW", ["other.txt"], "one file"),
        (b"\n# nothing\n", [], "no positions"),
    ]:
        result, _ = run_analysis(content, "clobber", *arguments)
        assert (result.exit_code, result.stdout) == (1, "")
        assert expected_error in result.stderr


def get_columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_fastest_writes_the_outcome_and_the_distance(run_analysis, jobs):
    lines = b"XO_/___/___\nmoves b2\nmoves b2 a2 a3\nXXX/OO_/___\nXOX/XOO/OXX\nmoves z9"
    result, rows = run_analysis(lines, "tictactoe", "--solve", "--fastest", jobs)
    assert get_columns(rows, "outcome", "score", "mate", "plies") == [
        ("win", "1999999995", "3", "5"),
        ("draw", "0", "", ""),
        ("loss", "-1999999996", "-2", "4"),
        ("loss", "-2000000000", "0", "0"),
        ("draw", "0", "", ""),
        ("", "", "", ""),
    ]
    assert len(rows[0]["pv"].split()) == 5 and rows[3]["move"] == "(none)"
    assert result.exit_code == 1 and "illegal move 'z9'" in rows[5]["error"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["clobber", "size=3x2"], ("loss", "-1000000000", "")),
        (["coloring", "size=3"], ("win", "1", "")),
        (["connect4", "--nodes=500"], ("unknown", "", "")),
    ],
)
def test_solve_writes_a_move_and_only_an_exact_score(run_analysis, arguments, expected):
    result, rows = run_analysis(b"startpos", *arguments, "--solve")
    assert (result.exit_code, get_columns(rows, "outcome", "score", "plies")) == (0, [expected])
    assert rows[0]["move"]


@pytest.mark.parametrize("option", ["--fastest", "--depth=3"])
def test_rows_do_not_depend_on_order_batches_or_jobs(run_analysis, option):
    rng = random.Random(5)
    lines = ["".join(rng.choices("12345", k=rng.randrange(4, 12))) for _ in range(400)]
    padding = "\r\n" + " " * 500  # so that the input takes several reads
    arguments = "connect4", "size=5x4", option
    _, forward = run_analysis(padding.join(lines).encode(), *arguments)
    _, backward = run_analysis("\n".join(lines[::-1]).encode("utf-16"), *arguments, "-j2")
    assert [int(row["line"]) for row in forward] == list(range(1, 401))
    names = "position", "score", "nodes", "pv", "error"
    assert get_columns(forward, *names) == get_columns(backward, *names)[::-1]
    assert sum(bool(row["pv"]) for row in forward) > 200
