"""2048's rules and heuristics, against reference implementations on lists."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver import SECOND, Engine, Limits, MoveserverError
from moveserver.game.notation import format_rows
from tests.support.oracle import SOLO_TERMINAL_SCORE, Oracle

ROWS = [range(start, start + 4) for start in range(0, 16, 4)]
COLUMNS = [range(start, 16, 4) for start in range(4)]
LINES = {
    "up": COLUMNS,
    "down": [line[::-1] for line in COLUMNS],
    "left": ROWS,
    "right": [line[::-1] for line in ROWS],
}
SNAKE = [0, 1, 2, 3, 7, 6, 5, 4, 8, 9, 10, 11, 15, 14, 13, 12]
LOST_BOARD = "0,8,16,32/64,128,256,512/8,16,32,64/128,256,512,1024"


def generate_boards(tiles):
    cells = st.lists(st.sampled_from(tiles), min_size=16, max_size=16)
    return cells.filter(lambda board: 0 < sum(board) <= 262140)


crowded_boards = generate_boards([0, 2, 4, 8, 16, 32, 64])
boards = (
    crowded_boards
    | generate_boards([0, 0, 0, 2, 2, 4])
    | generate_boards([0, *(2**n for n in range(1, 17))])
)


@pytest.fixture(scope="module")
def engine():
    return Engine("2048", heuristic="classic", hash_mb=1)


def format_tiles(board):
    return "/".join(",".join(str(board[cell]) for cell in row) for row in ROWS)


def slide_tiles(board, direction):
    after, points = [0] * 16, 0
    for line in LINES[direction]:
        tiles = [board[cell] for cell in line if board[cell]]
        for cell in line:
            if tiles:
                after[cell] = tiles.pop(0)
                if tiles and tiles[0] == after[cell]:
                    after[cell] += tiles.pop(0)
                    points += after[cell]
    return after, points


def compute_reference_scores(board):
    ranks = [max(0, tile.bit_length() - 1) for tile in board]
    lines = [[ranks[cell] for cell in line] for line in ROWS + COLUMNS]
    snake = sum((65536 >> n) * ranks[cell] for n, cell in enumerate(SNAKE) if board[cell] >= 8)
    corner = ranks[0] if board[0] == max(board) else 0

    def sum_increases(line):
        return sum(max(0, b - a) for a, b in pairwise(line))

    differences = [abs(a - b) for line in lines for a, b in pairwise(filter(None, line))]
    return {
        "empty": 100 * board.count(0),
        "corner": 100 * corner,
        "snake": snake,
        "classic": (snake + 65536 * corner) // (16 - board.count(0)),
        "monotonicity": -100
        * sum(min(sum_increases(line), sum_increases(line[::-1])) for line in lines),
        "smoothness": -100 * sum(differences),
    }


@given(boards)
def test_slides_and_points_match_reference(engine, board):
    start = engine.config.create_position(format_tiles(board))
    legal = [direction for direction in LINES if slide_tiles(board, direction)[0] != board]
    assert start.legal_moves() == legal
    assert start.is_over == (not legal)
    for direction in legal:
        after, (expected, points) = start.after(direction), slide_tiles(board, direction)
        assert format_rows(engine.game, after.state) == format_tiles(expected)
        assert after.point_difference == points
        assert engine.game.side_name(after.state) == "tile"


@given(boards.filter(lambda board: 0 in board and sum(board) < 262100))
def test_chance_moves_cover_all_empty_cells(engine, board):
    start, game = engine.config.create_position(format_tiles(board), "tile"), engine.game
    placements = [(cell, tile) for cell in range(16) if not board[cell] for tile in (2, 4)]
    for move, (cell, tile) in zip(game.moves(start.state), placements, strict=True):
        assert game.move_name(move) == f"{tile}@{'abcd'[cell % 4]}{4 - cell // 4}"
        assert game.weight(start.state, move) == {2: 9, 4: 1}[tile]
        expected = engine.config.create_position(
            format_tiles([*board[:cell], tile, *board[cell + 1 :]])
        )
        assert game.play(start.state, move) == expected.state


def test_maximum_tiles_merge(engine):
    engine.set_position("32768,32768,0,0/65536,0,0,0/0,0,0,0/0,0,0,0", moves=["left", "2@d1", "up"])
    assert format_rows(engine.game, engine.position.state) == "131072,0,0,2/0,0,0,0/0,0,0,0/0,0,0,0"
    assert engine.position.point_difference == 65536 + 131072


def test_maximum_board_is_terminal(engine):
    board = [2**rank for rank in range(17, 2, -1)] + [0]
    for tile in ("2@d1", "4@d1"):
        assert (
            engine.config.create_position(format_tiles(board), "tile", moves=[tile]).winner
            == SECOND
        )


@pytest.mark.parametrize(
    ("board", "side", "message"),
    [
        ("131072,131072,0,0/0,0,0,0/0,0,0,0/0,0,0,0", None, "at most 262140, not 262144"),
        ("3,0,0,0/0,0,0,0/0,0,0,0/0,0,0,0", None, "unknown mark"),
        ("0,0,0,0/0,0,0,0/0,0,0,0/0,0,0,0", None, "no tile"),
        ("2,2,2,2/2,2,2,2/2,2,2,2/2,2,2,2", "tile", "full"),
        ("2,2/0,0", None, "4x4"),
    ],
)
def test_invalid_board_is_rejected(engine, board, side, message):
    with pytest.raises(MoveserverError, match=message):
        engine.set_position(board, side)


def test_seed_determines_start_position(engine):
    def get_start_cells(seed):
        game = engine.config.spec.create({"seed": seed})
        return game.cells(game.start())

    starts = [get_start_cells(seed) for seed in range(500)]
    assert starts[7] == get_start_cells(7) != starts[8]
    assert all(cells.count(0) == 14 and max(cells) <= 2 for cells in starts)
    assert 70 < sum(cells.count(2) for cells in starts) < 130


@given(boards.filter(lambda board: 0 in board))
def test_heuristics_match_reference(engine, board):
    engine.set_position(format_tiles(board))
    for name, value in compute_reference_scores(board).items():
        engine.set_heuristic(name)
        assert engine.evaluate() == value, name


@pytest.mark.parametrize("heuristic", ["classic", "none"])
@pytest.mark.parametrize("algorithm", ["auto", "expectimax", "alphabeta", "minimax"])
@given(board=crowded_boards.filter(lambda board: 0 < board.count(0) < 4), depth=st.integers(1, 4))
def test_fixed_depth_score_matches_reference(engine, algorithm, heuristic, board, depth):
    engine.set_heuristic(heuristic)
    engine.set_algorithm(algorithm)
    engine.set_position(format_tiles(board))
    game, state = engine.game, engine.position.state
    counts_points = heuristic == "none"

    def evaluate_state(state):
        return (
            0
            if counts_points
            else compute_reference_scores(game.view(state).ravel().tolist())[heuristic]
        )

    adversary = SECOND if algorithm in ("alphabeta", "minimax") else None
    oracle = Oracle(game, evaluate_state, counts_points=counts_points, adversary=adversary)
    engine.search(Limits(nodes=2000))  # a selective search's table entries must not be reused
    result = engine.search(Limits(depth=depth))
    assert result.score == oracle.compute_score(state, depth)
    after = engine.position.after(result.move)
    child_score = oracle.compute_score(after.state, depth - 1)
    assert result.score == counts_points * after.point_difference + child_score


@pytest.mark.parametrize("algorithm", ["auto", "alphabeta", "minimax"])
@pytest.mark.parametrize("limits", [Limits(depth=5), Limits(nodes=1000)])
def test_search_returns_move_when_all_moves_lose(engine, algorithm, limits):
    engine.set_heuristic("classic")
    engine.set_algorithm(algorithm)
    engine.set_position(LOST_BOARD)
    result = engine.search(limits)
    assert result.move in ("up", "left")
    assert result.score == SOLO_TERMINAL_SCORE
