"""The m,n,k-game's forced and tactical moves, against minimax and against their definitions."""

import ctypes
import random
from functools import cache

import pytest

from moveserver import Engine, Limits
from moveserver.compiled import SINGLE_REPLY
from moveserver_tictactoe.game import TicTacToe

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
WIN = 1000


class Reference:
    """The rules over sets of squares, which are numbered as the game's moves are."""

    def __init__(self, game):
        self.squares = frozenset(game.moves(game.start()))
        numbers = {game.square(square): square for square in self.squares}
        runs = (
            [numbers.get((row + i * down, column + i * across)) for i in range(game.setup.k)]
            for row, column in numbers
            for down, across in DIRECTIONS
        )
        self.lines = [frozenset(run) for run in runs if None not in run]
        self.compute_score = cache(self.compute_score)

    def list_gaps(self, mine, theirs, size):
        """The distinct sets of `size` empty squares that complete a line of `mine`."""
        gaps = (line - mine for line in self.lines if line.isdisjoint(theirs))
        return {gap for gap in gaps if len(gap) == size}

    def find_fours(self, mine, theirs):
        return set().union(*self.list_gaps(mine, theirs, 2))

    def list_acceptable_forced_moves(self, mine, theirs):
        """Each item is a set of moves that `forced_moves` may write."""
        if wins := self.list_gaps(mine, theirs, 1) or self.list_gaps(theirs, mine, 1):
            return list(wins)
        if double_fours := find_double_fours(self.list_gaps(mine, theirs, 2)):
            return [{square} for square in double_fours]
        pairs = self.list_gaps(theirs, mine, 2)
        if not (threats := find_double_fours(pairs)):
            return [set()]
        defenses = {
            square
            for square in set().union(*pairs)
            if not find_double_fours({pair for pair in pairs if square not in pair})
        }
        moves = defenses | self.find_fours(mine, theirs)
        return [moves] if moves else [{square} for square in threats]

    def compute_move_score(self, mine, theirs, move):
        if any(line <= mine | {move} for line in self.lines):
            return WIN
        score = -self.compute_score(theirs, mine | {move})
        return score - (score > 0) + (score < 0)

    def compute_score(self, mine, theirs):
        moves = self.squares - mine - theirs
        return max((self.compute_move_score(mine, theirs, move) for move in moves), default=0)


def find_double_fours(pairs):
    squares = [square for pair in pairs for square in pair]
    return {square for square in squares if squares.count(square) > 1}


def call_generator(game, name, state):
    out = (ctypes.c_int32 * game.max_moves)()
    count = getattr(game.vtable, name).call(game.setup, state, out)
    return count, out[: abs(count)]


def generate_positions(game, playout_count):
    """Yield nonterminal states, each with the mover's squares and the opponent's."""
    rng = random.Random(0)
    for _ in range(playout_count):
        state, mine, theirs = game.start(), frozenset(), frozenset()
        while not game.is_over(state):
            yield state, mine, theirs
            # Some forced moves make the game longer, and so its threats more numerous.
            _, forced = call_generator(game, "forced_moves", state)
            move = rng.choice(forced if forced and rng.random() < 0.5 else game.moves(state))
            state, mine, theirs = game.play(state, move), theirs, mine | {move}


@pytest.mark.parametrize(
    ("size", "k"),
    [
        ("3x3", 3),
        ("2x2", 1),
        ("3x2", 2),
        ("1x9", 3),
        ("9x1", 4),
        ("4x3", 3),
        ("4x4", 4),
        ("5x4", 4),
    ],
)
def test_forced_moves_keep_the_minimax_score_and_distance(size, k):
    game = TicTacToe(size, str(k))
    reference, forced_count = Reference(game), 0
    for state, mine, theirs in generate_positions(game, 30):
        _, moves = call_generator(game, "forced_moves", state)
        if moves and len(game.moves(state)) <= 8:
            forced_count += 1
            best_score = max(reference.compute_move_score(mine, theirs, move) for move in moves)
            assert best_score == reference.compute_score(mine, theirs)
    assert forced_count > 0


@pytest.mark.parametrize(
    ("size", "k", "playout_count"),
    [
        ("15x15", 5, 12),
        ("3x3", 3, 20),
        ("1x1", 1, 1),
        ("20x20", 1, 1),
        ("20x20", 2, 5),
        ("7x7", 4, 30),
        ("9x9", 6, 5),
        ("26x4", 3, 10),
        ("1x200", 4, 10),
        ("10x2", 9, 10),
    ],
)
def test_threats_match_their_definitions(size, k, playout_count):
    game = TicTacToe(size, str(k))
    reference = Reference(game)
    for state, mine, theirs in generate_positions(game, playout_count):
        count, moves = call_generator(game, "forced_moves", state)
        assert count == len(set(moves))
        assert set(moves) in reference.list_acceptable_forced_moves(mine, theirs)
        legal_moves, fours = game.moves(state), sorted(reference.find_fours(mine, theirs))
        expected = (SINGLE_REPLY, legal_moves) if len(legal_moves) == 1 else (len(fours), fours)
        assert call_generator(game, "tactical_moves", state) == expected
        assert game.from_board(game.board(state), game.turn(state)) == state


def test_quiescence_proves_a_victory_by_continuous_fours():
    """After O's move, X has the closed threes d8-f8 and g5-g7, which meet at g8."""
    engine = Engine("tictactoe", heuristic="lines", hash_mb=1)
    engine.new_game(size="15x15")
    engine.play(*"d8 c8 e8 g4 f8 a1 g5 a15 g6 o1 h2 o15 g7".split())  # noqa: SIM905
    assert engine.search(Limits(nodes=1, searchmoves=["m13"])).lines[0].mate == -2


def test_timed_search_proves_only_true_results():
    engine = Engine("tictactoe", hash_mb=1)
    engine.new_game(size="5x4", k="4")
    game, proven_count = engine.game, 0
    reference = Reference(game)
    for state, mine, theirs in generate_positions(game, 30):
        if len(game.moves(state)) == 8:
            engine.set_position(["".join(row) for row in game.board(state)], game.side_name(state))
            line = engine.search(Limits(nodes=1)).lines[0]
            if line.mate:
                proven_count += 1
                assert line.mate * reference.compute_score(mine, theirs) > 0
    assert proven_count > 0
