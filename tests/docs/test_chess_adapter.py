"""The python-chess plugin of docs/adapters.md."""

import random

import pytest

from moveserver import Engine, Limits, Plugins
from tests.docs.adapter_support import write_adapter
from tests.support.server_process import Server, filter_errors

chess = pytest.importorskip("chess")

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
EN_PASSANT_AND_PROMOTION = "1n2k3/P7/8/3pP3/8/8/8/4K2R w K d6 0 1"
KNIGHT_CYCLE = ["g1f3", "g8f6", "f3g1", "f6g8"]

# In each FEN, the only capture is a knight's, of a defended pawn.
LOSING_CAPTURES = [
    ("r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3", "f3e5"),
    ("rnbqkb1r/pppp1ppp/5n2/4p3/4P3/2N5/PPPP1PPP/R1BQKBNR b KQkq - 2 3", "f6e4"),
    ("rnbqkbnr/ppp2ppp/4p3/3p4/8/2N1P3/PPPP1PPP/R1BQKBNR w KQkq - 0 3", "c3d5"),
    ("4k3/pp6/4p3/3p4/8/2N5/PP6/4K3 w - - 0 1", "c3d5"),
]


@pytest.fixture(scope="module")
def plugin_path(tmp_path_factory):
    return write_adapter(tmp_path_factory.mktemp("plugins"), "chess_adapter.py")


@pytest.fixture(scope="module")
def server(plugin_path):
    with Server("--plugin", plugin_path) as server:
        assert server.run_commands("newgame chess") == []
        yield server


@pytest.fixture
def engine(plugin_path):
    return Engine("chess", plugins=Plugins([plugin_path]), hash_mb=1)


def query_result(server, fen, moves=()):
    [line] = server.run_commands(f"position fen {fen} moves {' '.join(moves)}", "query result")
    return line.removeprefix("response ")


def generate_reversible_moves(fen, ply_count):
    """Return `ply_count` moves without a capture, a pawn move, a check or a repetition."""
    board, generator = chess.Board(fen), random.Random(0)
    while len(board.move_stack) < ply_count:
        board.push(generator.choice(list(board.legal_moves)))
        if board.halfmove_clock == 0 or board.is_check() or board.is_repetition(2):
            board.pop()
    return [move.uci() for move in board.move_stack]


@pytest.mark.parametrize(
    ("fen", "expected"),
    [
        (KIWIPETE, KIWIPETE),
        (EN_PASSANT_AND_PROMOTION, EN_PASSANT_AND_PROMOTION),
        ("4k3/8/8/8/8/8/8/R3K3 b Q - 37 52", "4k3/8/8/8/8/8/8/R3K3 b Q - 0 1"),
        ("4k3/8/8/8/4P3/8/8/4K3 b - e3 0 1", "4k3/8/8/8/4P3/8/8/4K3 b - - 0 1"),
    ],
)
def test_a_fen_is_printed_in_canonical_form(server, fen, expected):
    assert server.run_commands(f"position fen {fen}", "query fen") == [f"response {expected}"]


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("4k3/8/8/4K3 w - - 0 1", "8 rows"),
        ("4k3/8/8/8/8/8/8/R3K3 x - - 0 1", "'w' or 'b'"),
        ("8/8/8/8/8/8/8/R3K3 w - - 0 1", "missing king"),
        ("4k3/8/8/8/8/8/4R3/4K3 w - - 0 1", "opposite check"),
        ("4k3/8/8/8/8/8/8/R3K3 w K - 0 1", "invalid castling rights"),
        ("4k3/8/8/8/8/8/8/R3K3 w - e6 0 1", "invalid ep square"),
    ],
)
def test_an_invalid_fen_is_rejected(server, fen, cause):
    lines = server.run_commands(f"position fen {KIWIPETE}", f"position fen {fen}", "query fen")
    [error] = filter_errors(lines)
    assert "invalid position" in error
    assert cause in error
    assert lines[-1] == f"response {KIWIPETE}"


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "4k3/8/8/8/8/8/8/R3K3 w - - 9 30", True),
        ("4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "4k3/8/8/8/8/8/8/R3K3 b - - 0 1", False),
        ("4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "4k3/8/8/8/8/8/8/R3K3 w Q - 0 1", False),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", "4k3/8/8/3pP3/8/8/8/4K3 w - - 0 1", False),
        ("k3r3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", "k3r3/8/8/3pP3/8/8/8/4K3 w - - 0 1", True),
    ],
    ids=["counters", "side", "castling", "legal en passant", "pinned en passant"],
)
def test_state_equality_follows_the_repetition_rule(engine, first, second, is_equal):
    assert (engine.game.parse_position(first) == engine.game.parse_position(second)) == is_equal


@pytest.mark.parametrize("fen", [KIWIPETE, EN_PASSANT_AND_PROMOTION])
def test_play_returns_the_state_of_the_resulting_fen(engine, fen):
    game, board = engine.game, chess.Board(fen)
    state = game.parse_position(fen)
    for move in game.moves(state):
        board.push(move)
        assert game.play(state, move) == game.parse_position(board.fen(en_passant="fen"))
        board.pop()


@pytest.mark.parametrize(
    ("fen", "depth", "expected"),
    [
        (chess.STARTING_FEN, 3, 8902),
        (KIWIPETE, 2, 2039),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 3, 2812),
        ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 3, 9467),
    ],
)
def test_perft(engine, fen, depth, expected):
    engine.set_position(fen=fen)
    assert sum(engine.perft(depth).values()) == expected


def test_threefold_repetition_is_a_draw(server):
    moves = KNIGHT_CYCLE * 2
    assert query_result(server, chess.STARTING_FEN, moves[:-1]) == "none"
    assert query_result(server, chess.STARTING_FEN, moves) == "draw"


def test_the_fifty_move_rule_is_a_draw(server):
    fen = "r3k3/7p/8/8/8/8/7P/1R2K3 w - - 0 1"
    moves = generate_reversible_moves(fen, 100)
    assert query_result(server, fen, moves[:-1]) == "none"
    assert query_result(server, fen, moves) == "draw"


def test_a_pawn_move_resets_the_fifty_move_count(server):
    moves = ["h7h6", *generate_reversible_moves("r3k3/8/7p/8/8/8/7P/1R2K3 w - - 0 1", 100)]
    fen = "r3k3/7p/8/8/8/8/7P/1R2K3 b - - 0 1"
    assert query_result(server, fen, moves[:-1]) == "none"
    assert query_result(server, fen, moves) == "draw"


@pytest.mark.parametrize(
    ("fen", "move", "expected"),
    [
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "f1f8", "p1win"),
        ("5q2/8/8/8/8/6k1/8/7K b - - 0 1", "f8f1", "p2win"),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "f1f7", "draw"),
        ("7k/8/8/8/8/8/1r6/KN6 w - - 0 1", "a1b2", "draw"),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 99 80", "f1f2", "none"),
    ],
    ids=["white mates", "black mates", "stalemate", "insufficient material", "discarded clock"],
)
def test_the_result_after_a_move(server, fen, move, expected):
    assert query_result(server, fen, [move]) == expected


def test_tactical_moves_and_progress_moves(engine):
    game = engine.game
    state = game.parse_position(EN_PASSANT_AND_PROMOTION)
    moves = {game.move_name(move): move for move in game.moves(state)}
    expected = {"e5d6", *(f"a7{file}8{piece}" for file in "ab" for piece in "qrbn")}
    assert {name for name in moves if game.is_tactical(state, moves[name])} == expected
    assert {name for name in moves if game.is_progress(state, moves[name])} == expected | {"e5e6"}


@pytest.mark.parametrize(("side", "expected"), [("w", 1000), ("b", -1000)])
def test_material_is_scored_for_the_side_to_move(engine, side, expected):
    engine.set_position(fen=f"r3k3/8/8/8/8/8/8/1NBQK3 {side} - - 0 1")
    assert engine.evaluate() == expected


@pytest.mark.parametrize(("fen", "capture"), LOSING_CAPTURES)
def test_depth_1_captures_a_defended_pawn(engine, fen, capture):
    engine.set_position(fen=fen)
    assert engine.search(Limits(depth=1)).move == capture


@pytest.mark.parametrize(("fen", "capture"), LOSING_CAPTURES)
@pytest.mark.parametrize("node_limit", [100, 200, 500, 1000, 2000, 5000])
def test_a_node_limited_search_does_not_lose_a_knight_for_a_pawn(engine, fen, capture, node_limit):
    engine.set_position(fen=fen)
    assert engine.search(Limits(nodes=node_limit)).move != capture
