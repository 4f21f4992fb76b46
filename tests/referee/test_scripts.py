import sys
from pathlib import Path

import pytest

from moveserver import Plugins
from moveserver.game.position import GameConfig
from moveserver.referee import Budget
from moveserver.referee.players import parse_player
from moveserver.referee.replay import read_replays
from tests.support.refereeing import read_games, run_cli

RECORD = Path("record.jsonl")
READ_ROWS = "import os, sys\nrows = [line.split() for line in sys.stdin]\n"
FIND_EMPTY = READ_ROWS + (
    "r, c = next((r, c) for r in range(3) for c in range(3) if rows[r][c] == '0')\n"
    "is_second = os.environ['MOVESERVER_SIDE'] == 'second'\n"
    "assert sum(int(x) for row in rows for x in row) == -is_second\n"
    "rows[r][c] = '1'\n"
)
ADVANCE_PAWN = READ_ROWS + (
    "mine, size = {mark!r}, len(rows)\n"
    "r, c, d = next((r, c, d) for r in range(1, size) for c in range(size)\n"
    "    for d in (c - 1, c + 1)\n"
    "    if rows[r][c] == mine and 0 <= d < size and rows[r - 1][d] != mine)\n"
    "rows[r][c], rows[r - 1][d] = '_', mine\n"
)
PRINT_BOARD = "for row in rows: print(*row)"


def play_script(source, *arguments):
    Path("my bot.py").write_text(source)
    players = "-p", "script='my bot.py'", "-p", "random"
    return run_cli("match", *arguments, *players, "-n2", "--record", RECORD)


@pytest.mark.parametrize(
    "reply",
    [
        "print('abc'[c] + str(3 - r))",
        "print('thinking'); print('bestmove', 'ABC'[c] + str(3 - r)); print()",
        "print((r, c))",
        "print(r, c)",
        f"rows[r][c] = '0'\n{PRINT_BOARD}\nprint((r, c))",
        PRINT_BOARD,
        "print('depth reached: 3')\n" + PRINT_BOARD,
    ],
)
def test_a_script_prints_a_move_or_the_board_after_it(reply):
    assert "| my bot " in play_script(FIND_EMPTY + reply, "tictactoe").stdout
    config = GameConfig(Plugins().get_game("tictactoe"))
    assert [game["ending"] for game in read_games(RECORD)] == ["rules"] * 2
    for side, game in enumerate(read_replays(RECORD).games):
        for position, move in list(zip(game.list_positions(config), game.moves, strict=False))[2:]:
            assert position.turn != side or move == position.legal_moves()[0]


@pytest.mark.parametrize(
    "reply", [PRINT_BOARD, "print(f'{chr(97 + c)}{size - r} {chr(97 + d)}{size - r + 1}')"]
)
def test_the_second_side_gets_the_first_sides_direction(reply):
    mark = GameConfig(Plugins().get_game("breakthrough")).game.marks[1]
    play_script(ADVANCE_PAWN.format(mark=mark) + reply, "breakthrough", "size=6x6")
    assert [game["ending"] for game in read_games(RECORD)] == ["rules"] * 2


def test_a_checkers_script_sees_the_board_rotated():
    arguments = "checkers", "--opening-plies=0", "--max-plies=2"
    play_script("print('11-15')", *arguments)
    first, second = read_games(RECORD)
    assert (first["moves"][0], second["moves"][1]) == ("11-15", "22-18")


def test_a_file_that_a_script_writes_is_no_edit():
    Path("bot.py").write_text(FIND_EMPTY + "print(r, c, file=open(sys.argv[1], 'a')); print(r, c)")
    players = "-p", "script='bot.py moves.log'", "-p", "random"
    for _ in range(2):
        assert run_cli("match", "tictactoe", *players, "-n2", "--record", RECORD).stderr == ""
    assert len(read_games(RECORD)) == 2


@pytest.mark.parametrize(
    ("source", "termination", "detail"),
    [
        ("\n1 // 0", "error", "my bot.py:2: ZeroDivisionError"),
        ("print(", "error", "my bot.py:1: SyntaxError"),
        ("import sys; sys.exit('no board')", "crash", "exited with status 1: no board"),
        ("while True: pass", "hang", "no move within"),
        ("while True: print()", "flood", "no move in 100001 lines"),
        ("", "illegal move", "printed nothing"),
        ("print('z9')", "illegal move", "printed 'z9'"),
        (READ_ROWS + PRINT_BOARD, "illegal move", "printed the board"),
    ],
    ids=range(8),
)
def test_a_failure_forfeits_and_names_its_cause(source, termination, detail):
    result = play_script(source, "tictactoe", f"--timeout={0.5 if termination == 'hang' else 60}")
    assert f"my bot forfeited 2: {termination}: {detail}" in result.stdout


def test_a_missing_program_forfeits():
    result = run_cli("match", "clobber", "-p", "script=no-such-program", "-p", "random", "-n2")
    assert "forfeited 2: crash: cannot run no-such-program" in result.stdout


def test_a_script_runs_without_a_shell_and_its_stderr_is_kept():
    Path("bot.py").write_text("import sys; print(sys.argv[1:], file=sys.stderr)")
    player = f"""name=../bob script='"{sys.executable}" bot.py > created'"""
    run_cli("match", "clobber", "-p", player, "-p", "random", "-n2")
    assert Path("match.logs", "_bob.log").read_text().count("['>', 'created']\n") == 2
    assert not Path("created").exists()


@pytest.mark.parametrize("text", ["cmd='{} -v'", """cmd='"{}" -v'"""])
def test_a_program_path_may_have_spaces(text):
    (path := Path("my  engines", "big fish")).parent.mkdir()
    path.touch()
    assert parse_player(text.format(path), Budget()).command == (str(path), "-v")
