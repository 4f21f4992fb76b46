"""Quiescence search and extensions: a timed search has them, and a fixed-depth search does not."""

import pytest

from moveserver import FIRST, SECOND, Engine, GameSpec, Limits
from moveserver.game.scores import MAX_DEPTH
from moveserver_breakthrough.game import Breakthrough
from tests.support.cyclic_games import Edge, Node, Rules, start_graph_game
from tests.support.engines import create_engine


class UnmarkedBreakthrough(Breakthrough):
    def defines_rule(self, name):
        return name != "is_tactical" and super().defines_rule(name)


class QuietBreakthrough(Breakthrough):
    def is_tactical_move(self, board, player, move):
        return False


class MarkedBreakthrough(Breakthrough):
    def is_tactical_move(self, board, player, move):
        return board[move[2], move[3]] == -player


class FailingBreakthrough(Breakthrough):
    def is_tactical_move(self, board, player, move):
        return board[move[2], move[3] + 1] == -player


class InterpretedBreakthrough(UnmarkedBreakthrough):
    is_interpreted = True


class AlwaysCapturing(UnmarkedBreakthrough):
    def generate_moves(self, board, player):
        for row in range(self.rows):
            for column in range(self.columns):
                if board[row, column] == -player:
                    yield row, column, row, column

    def is_win_at(self, board, row, column):
        return False


def create_breakthrough_engine(rules):
    return create_engine("variant", specs=[GameSpec("variant", rules, settings={"size": "6x6"})])


@pytest.mark.parametrize(
    "rules",
    [
        Breakthrough,
        UnmarkedBreakthrough,
        MarkedBreakthrough,
        InterpretedBreakthrough,
        QuietBreakthrough,
    ],
)
def test_timed_search_sees_a_capture_past_depth_one(rules):
    """c3c4 is the best move by the heuristic, and b5 then captures."""
    engine = create_breakthrough_engine(rules)
    engine.set_position("O____O/_O____/______/__X___/______/X____X", "X")
    fixed = engine.search(Limits(depth=1, searchmoves=["c3c4"]))
    timed = engine.search(Limits(nodes=1, searchmoves=["c3c4"]))
    assert timed.depth == 1
    if rules is QuietBreakthrough:
        assert timed.score == fixed.score
    else:
        assert timed.score < fixed.score - 100


@pytest.mark.parametrize(
    ("game", "expected"),
    [("breakthrough", True), ("checkers", True), ("othello", False), ("hex", False)],
)
def test_captures_are_extended_only_where_they_are_occasional(game, expected):
    assert Engine(game, hash_mb=1).pool.binding.has_tactical_moves == expected


def test_capture_detection_is_not_compiled_for_a_game_that_does_not_use_it():
    engine = Engine("othello", hash_mb=1)
    engine.search(Limits(nodes=100))
    assert engine.pool.binding.rules.tactical_moves is None


def test_error_in_the_compiled_tactical_test_is_raised_by_the_interpreted_one():
    with pytest.raises(IndexError, match="index 6 is out of bounds"):
        create_breakthrough_engine(FailingBreakthrough).search(Limits(nodes=100))


def test_game_in_which_every_move_captures_has_no_quiescence():
    assert not create_breakthrough_engine(AlwaysCapturing).pool.binding.has_tactical_moves


@pytest.mark.parametrize("is_compiled", [False, True])
def test_marked_moves_and_single_replies_are_extended(is_compiled):
    """Move 0 looks best, but loses to a tactical move, a single reply and a tactical move."""
    quiet = Edge(5)
    nodes = (
        Node(FIRST, (Edge(1), Edge(6))),
        Node(SECOND, (quiet, Edge(2, is_tactical=True)), -9),
        Node(FIRST, (Edge(3),), -20),
        Node(SECOND, (quiet, Edge(4, is_tactical=True)), -9),
        Node(FIRST, (), -1),
        Node(FIRST, (), 1),
        Node(SECOND, (quiet, quiet), -1),
    )
    engine = start_graph_game(Rules(nodes, has_tactical_moves=True), is_compiled)
    assert engine.search(Limits(depth=1)).move == "0"
    assert engine.search(Limits(nodes=1)).move == "1"
    assert engine.search(Limits(nodes=1, searchmoves=["0"])).lines[0].mate == -2


@pytest.mark.parametrize("has_tactical_moves", [False, True])
def test_extensions_stay_within_the_stacks(has_tactical_moves):
    nodes = [Node(index % 2, (Edge(index + 1, is_tactical=True),), 1) for index in range(2000)]
    rules = Rules((*nodes, Node(FIRST, ())), has_tactical_moves=has_tactical_moves)
    result = start_graph_game(rules, is_compiled=True).search(Limits(infinite=True))
    assert result.depth == MAX_DEPTH >= len(result.lines[0].moves)


def test_independent_threats_are_not_searched_in_every_order():
    """X has six closed threes, and so twelve fours, none of which leads to another."""
    board = [["_"] * 20 for _ in range(20)]
    for row in (0, 7, 14):
        board[row][:4], board[row + 2][16:] = "OXXX", "XXXO"
    engine = Engine("tictactoe", hash_mb=1)
    engine.new_game(size="20x20")
    engine.set_position(["".join(row) for row in board], "O")
    # The root and its move, and then each four and its reply, made to order and to search.
    assert engine.search(Limits(nodes=1, searchmoves=["j1"])).nodes == 2 + 12 * 4
