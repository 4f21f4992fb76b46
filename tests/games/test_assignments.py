import math
import random
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from moveserver import Engine
from moveserver_tictactoe.command import choose_move
from tests.support.command_line import get_error, get_output, run_command


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("algorithm", ["minimax", "alphabeta", "auto"])
@pytest.mark.parametrize(("size", "winner"), [("3x2", "W"), ("4x2", "B"), ("3x3", "B")])
def test_clobber_plays_small_boards_perfectly(algorithm, size, winner):
    game = get_output(f"clobber --size {size} --depth 10 --algorithm {algorithm}", stdin="not read")
    assert game.endswith(f"winner: {winner}\n")


def test_clobber_search_options_apply_per_player():
    flags = "--depth 1 --black-heuristic last_square --white-depth 4 --white-algorithm minimax"
    result = run_command(f"clobber --size 3x2 --show {flags}")
    first, second = (line for line in result.stdout.splitlines() if line[:2] in ("1.", "2."))
    assert first == "1. B a2a1, score: cp 7"
    assert second.startswith("2. W") and "mate" in second
    assert "Nodes: " in result.stderr


def test_clobber_side_selects_the_first_mover():
    assert get_output("clobber --side w", "B W\n") == "W _\nRounds: 1, winner: W\n"
    assert get_output("clobber", "Pp b - - 0 1\n") == "W _\nRounds: 1, winner: W\n"
    assert get_output("clobber --size 3x2 --side W --show").startswith("1. W ")
    assert get_error("clobber --side X", "B W\n").endswith("unknown side 'X'; choose from: B W")


def test_clobber_random_opponent_follows_the_seed():
    command = "clobber --size 4x4 --depth 1 --white-algorithm random --show --seed"
    first, repeated, other = (get_output(f"{command} {seed}") for seed in (1, 1, 2))
    assert first == repeated != other
    moves = [line for line in first.splitlines() if line[:1].isdigit()]
    assert all(line.endswith(", random") == (" W " in line) for line in moves) and moves[1]


def test_clobber_reads_its_own_output():
    output = get_output("clobber --size 3x2 --one-move")
    assert get_output("clobber --side W --show", output).startswith("1. W ")


def test_clobber_rejects_invalid_input():
    assert get_error("clobber", "B _ W\n") == "stdin: the game is over: B has no move"
    assert get_error("clobber") == "stdin: the input is empty"
    assert get_error("clobber missing.txt").startswith("missing.txt: No such file")
    assert get_error("clobber board.txt --size 3x3") == "give a board or --size, not both"


@cache
def compute_minimax(board, side, other):
    """Return the tic-tac-toe outcome for `side`, which is to move."""
    if has_line(board, other):
        return -1
    return max(
        (-compute_minimax(child, other, side) for _, child in list_children(board, side)), default=0
    )


def has_line(board, side):
    lines = [board[:3], board[3:6], board[6:], board[::3], board[1::3], board[2::3]]
    return 3 * side in [*lines, board[::4], board[2:7:2]]


def list_children(board, side, empty="_"):
    return [(i, board[:i] + side + board[i + 1 :]) for i, mark in enumerate(board) if mark == empty]


def test_tictactoe_chooses_first_immediate_win_or_first_optimal_move():
    engine, rng = Engine("tictactoe"), random.Random(1)
    checked_count = 0
    while checked_count < 400:
        board = "".join(rng.choices("XO_", k=9))
        difference = board.count("X") - board.count("O")
        if abs(difference) > 1 or has_line(board, "X") or has_line(board, "O") or "_" not in board:
            continue
        side, other = "OX" if difference > 0 else "XO"
        square, _ = max(
            list_children(board, side),
            key=lambda move: (has_line(move[1], side), -compute_minimax(move[1], other, side)),
        )
        engine.set_position([board[:3], board[3:6], board[6:]])
        assert choose_move(engine) == engine.game.square_name(divmod(square, 3))
        checked_count += 1


@pytest.mark.parametrize(
    "text", ["1 0 0 0 -1 0 0 0 1", "100\n0-10\n001", "+1,0,0\r\n0,−1,0\r\n0,0,1", "x..\n.o.\n..x"]
)
def test_tictactoe_reads_any_layout_and_may_save_in_place(text):
    Path("board").write_text(text, encoding="utf-8", newline="")
    get_output("tictactoe board board")
    assert Path("board").read_text() == "    1   -1    0\n    0   -1    0\n    0    0    1\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1 0\n0 0 0\n0 0 0", "line 1: impossible counts"),
        ("1 0 0\n0 2 0\n0 0 0", "line 2: unknown mark '2'"),
        ("X _ _\n_ 0 _\n_ _ _", "line 2: unknown mark '0'"),
        ("1 0 0\n0 0 0", "line 1: a tictactoe board is 3x3, not 3x2"),
    ],
)
def test_tictactoe_preserves_output_on_invalid_input(text, message):
    Path("in").write_text(text)
    Path("out").write_text("original")
    assert get_error("tictactoe in out").startswith(f"in, {message}")
    assert Path("out").read_text() == "original"


def test_tictactoe_rejects_a_finished_game():
    Path("in").write_text("1 1 1\n-1 -1 0\n0 0 0")
    assert get_error("tictactoe in out").startswith("in: the game is over")


def test_tictactoe_interactive_game_saves_final_board():
    Path("in").write_text("1 -1 0\n0 0 0\n0 0 0")
    assert "ended before" in get_error("tictactoe in out --play", "y\n1 1\n")
    assert not Path("out").exists()
    output = get_output("tictactoe in out --play", "maybe\nY\n0 0\n3 3\n1,1\n2 2\n")
    assert all(part in output for part in ("y or n", "is taken", "from 0 to 2", "X wins."))
    assert Path("out").read_text().split() == ["1", "-1", "-1", "0", "1", "0", "0", "0", "1"]


def test_plugin_heuristics_choose_the_move():
    flags = "--depth 1 --heuristic last_square"
    Path("in").write_text("0 0 0 0 0 0 0 0 0")
    assert get_output(f"tictactoe in out {flags}").startswith("X plays row 0, column 0")
    Path("input.txt").write_text("2\n..\n..")
    get_output(f"coloring {flags}")
    assert Path("output.txt").read_text() == "(0,0)(0,1)(1,0)0\n\n"


def get_largest_size(board, color):
    areas = []
    for square in (divmod(index, 3) for index, mark in enumerate(board) if mark == color):
        adjacent = [a for a in areas if any(math.dist(square, other) == 1 for other in a)]
        areas = [a for a in areas if a not in adjacent] + [{square}.union(*adjacent)]
    return max(map(len, areas), default=0)


def trace_alphabeta(board, turn, root, alpha, beta, lines):
    """A reference implementation of the coloring assignment's search, for 3×3."""
    other = {"r": "g", "g": "r"}
    if not (moves := list_children(board, turn, ".")):
        return get_largest_size(board, root) - get_largest_size(board, other[root])
    names, values = [f"<{index // 3},{index % 3}>" for index, _ in moves], []
    for searched, (_, child) in enumerate(moves, 1):
        values.append(trace_alphabeta(child, other[turn], root, alpha, beta, lines))
        alpha, beta = (max(alpha, *values), beta) if turn == root else (alpha, min(beta, *values))
        if alpha > beta and names[searched:]:
            lines.append(
                f"Player {turn}'s turn: alpha = {alpha}; beta = {beta}; all moves: "
                f"{','.join(names)}; pruned moves: {','.join(names[searched:])}; \n"
            )
            break
    return max(values) if turn == root else min(values)


@pytest.mark.parametrize("board", ["rg..r.g..", "r...g...r", "gg..r....", "r...g...."])
def test_coloring_trace_matches_reference_alphabeta(board):
    Path("input.txt").write_text(f"3\n{board[:3]}\n{board[3:6]}\n{board[6:]}\n")
    turn, lines = "g" if board.count("r") > board.count("g") else "r", []
    value = trace_alphabeta(board, turn, turn, -math.inf, math.inf, lines)
    assert get_output("coloring") == "".join(["\n\nRun 1 Pruning:\n\n", *lines])
    assert Path("output.txt").read_text().endswith(f"){value}\n\n")


def test_coloring_accepts_any_spacing_between_runs():
    Path("in").write_text("3\n\n1 2 0\n0 1 0\n2 0 0\n2,\nR,G\nG,R\n\n\n1\n.")
    assert get_output("coloring in out --quiet") == ""
    assert Path("out").read_text() == "(1,0)(1,2)(2,1)2\n\n0\n\n(0,0)1\n\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2\nrg\ngr\n\nrg\ngr\n", "line 1: the size is 2, but 4 rows follow"),
        ("3\nrg.\n...\n\n1\nr\n", "line 1: the size is 3, but 2 rows follow"),
        ("1\n.\n\n2\nrg.\n...\n", "line 5: the size is 2, but this row has 3 cells"),
        ("2\nrg\nb.\n", "line 3: unknown mark 'b"),
        ("1\n.\n\n2\n", "line 4: the size is 2, but 0 rows follow"),
    ],
)
def test_coloring_preserves_output_on_invalid_input(text, message):
    Path("input.txt").write_text(text)
    Path("output.txt").write_text("original")
    assert get_error("coloring").startswith(f"input.txt, {message}")
    assert Path("output.txt").read_text() == "original"


def test_coloring_validates_output_path_before_solving():
    Path("in").write_text("1\n.\n")
    assert "would replace the input" in get_error("coloring in in")
    assert "the directory nowhere does not exist" in get_error("coloring in nowhere/out")


def test_coloring_writes_output_and_exits_zero_on_broken_pipe():
    Path("input.txt").write_text("4\nrg..\n.rg.\ng..r\n....\n")
    command = [sys.executable, "-m", "moveserver", "coloring"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
    assert process.returncode == 0
    assert Path("output.txt").read_text().startswith("(")
