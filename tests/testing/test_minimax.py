"""The oracle equals minimax over `Position.after`, and memoizes where history has no effect."""

from itertools import islice

import pytest

from moveserver import Plugins
from moveserver.game.base import get_side_sign
from moveserver.game.position import Position
from moveserver.search.scale import BY_MARGIN, Scale
from moveserver.testing.cycles import CycleDetector
from moveserver.testing.minimax import HistoryMinimax, is_next_depth_too_large
from moveserver.testing.playouts import Node, run_playout
from tests.testing.cyclic_games import COUNTER, TRACK, load_game
from tests.testing.examples import write_example

REPETITION_RESULT = "def repetition_result(self, state): return 7 - 5 * state[0]"
RULES = {
    "threefold repetition": [REPETITION_RESULT],
    "twofold repetition": ["repetition_limit = 2", REPETITION_RESULT],
    "no-progress limit": ["repetition_limit = None", "no_progress_limit = 5"],
    "both limits and points": [
        "no_progress_limit = 6",
        REPETITION_RESULT,
        "def is_progress(self, state, move): return state[0] == 2 and move == 'forward'",
        "def points(self, state, move): return 4 * self.is_progress(state, move)",
    ],
}


def evaluate_track(state):
    return 3 * state[0] - 2 * state[1] + 1


def compute_margin(position, depth):
    """Return the first player's score."""
    sign = get_side_sign(position.turn)
    if position.is_over:
        return position.margin
    if depth == 0:
        return position.point_difference + sign * evaluate_track(position.state)
    children = map(position.after, position.legal_moves())
    return sign * max(sign * compute_margin(child, depth - 1) for child in children)


@pytest.mark.parametrize("members", RULES.values(), ids=RULES)
@pytest.mark.parametrize("seed", range(4))
def test_the_oracle_equals_minimax_over_positions(tmp_path, members, seed):
    plugins = load_game(tmp_path, TRACK, "scoring = Scoring.MARGIN", *members)
    game = plugins.get_game("sample").create({})
    oracle = HistoryMinimax(Scale(BY_MARGIN), evaluate_track, None, CycleDetector())
    for node in islice(run_playout(Node(game, game.start()), [], seed), 12):
        position = Position(game, game.start()).after(*node.get_move_names())
        assert node.adjudication == position.adjudication
        for depth in (5, 2):  # the first search starts before any cycle is known
            expected = compute_margin(position, depth) - position.point_difference
            assert oracle.compute_score(node, depth) == get_side_sign(position.turn) * expected


def test_the_oracle_memoizes_a_game_that_does_not_declare_its_lack_of_cycles(tmp_path):
    game = Plugins([write_example(tmp_path, "nim")]).get_game("nim").create({})
    oracle = HistoryMinimax(Scale(), lambda _: 0, None, cycles := CycleDetector())
    # Without transpositions, this tree exceeds the oracle's node limit.
    assert oracle.compute_score(Node(game, game.start()), 12) > 0
    assert not cycles.has_cycle


def test_a_cycle_is_detected_across_separate_paths(tmp_path):
    game = load_game(tmp_path, COUNTER).get_game("sample").create({})
    root, cycles = Node(game, 0), CycleDetector()
    cycles.add_path(root.make_move(2).make_move(1))
    cycles.add_path(root.make_move(1).make_move(1))
    assert not cycles.has_cycle
    cycles.add_path(root.make_move(3).make_move(-2))
    assert cycles.has_cycle


def test_a_depth_is_skipped_only_if_its_tree_is_far_above_the_limit():
    assert not is_next_depth_too_large([], move_count=400)
    assert not is_next_depth_too_large([16, 256], move_count=16)
    assert is_next_depth_too_large([27, 729], move_count=27)
    assert not is_next_depth_too_large([0, 729], move_count=3)  # the first depth was in the cache
