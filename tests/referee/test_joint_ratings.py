import random
from itertools import combinations

import pytest

from moveserver.referee import MatchStats, Sprt
from moveserver.referee.joint_ratings import fit_ratings
from moveserver.referee.ratings import compute_expected_score
from tests.support.refereeing import run_cli


def simulate_round_robin(elos, pair_count, rng):
    head_to_head = {}
    for first, second in combinations(range(len(elos)), 2):
        stats = head_to_head[first, second] = MatchStats()
        expected = compute_expected_score(elos[first] - elos[second])
        for _ in range(pair_count):
            stats.add_pair(*(float(rng.random() < expected) for _ in "ab"))
        head_to_head[second, first] = MatchStats(pair_counts=stats.pair_counts[::-1])
    return head_to_head


@pytest.mark.parametrize("elos", [[100, 0, -100], [100, 0, -100, -9999, -9999]])
def test_the_fit_recovers_true_gaps(elos):
    ratings = fit_ratings(len(elos), simulate_round_robin(elos, 5000, random.Random(0)))
    values = [rating.value for rating in ratings]
    assert (values[0] - values[1], values[1] - values[2]) == pytest.approx((100, 100), abs=8)
    assert all(value < values[2] - 800 for value in values[3:])


@pytest.mark.parametrize(("player_count", "pair_count"), [(3, 30), (12, 1)])
def test_the_intervals_cover_the_true_ratings(player_count, pair_count):
    rng, covered = random.Random(1), []
    elos = [200 * index / (player_count - 1) - 100 for index in range(player_count)]
    for _ in range(200):
        ratings = fit_ratings(player_count, simulate_round_robin(elos, pair_count, rng))
        covered += [each.low <= elo <= each.high for each, elo in zip(ratings, elos, strict=True)]
    assert 0.92 < sum(covered) / len(covered) < 0.98


def test_a_player_with_no_games_has_a_wide_interval():
    ratings = fit_ratings(3, simulate_round_robin([0, 0], 50, random.Random(0)))
    assert ratings[0].high - ratings[0].low < 100 < 3000 < ratings[2].high - ratings[2].low


def test_repeated_pairs_decide_no_sprt():
    stats = MatchStats()
    for index in range(1000):
        stats.add_pair(1, 1, is_repeat=index > 0)
    single = MatchStats(pair_counts=[0, 0, 0, 0, 1])
    assert stats.elo == single.elo
    assert Sprt(0, 50).compute_llr(stats) == pytest.approx(Sprt(0, 50).compute_llr(single))


@pytest.mark.parametrize("players", [["mobility", "support"], ["mobility", "support", "none"]])
def test_repeated_games_do_not_narrow_the_interval(players):
    def list_intervals(game_count):
        options = [f"-p{name}" for name in players] + ["--opening-plies=0", "--depth=2"]
        output = run_cli("match", "clobber", *options, "-n", game_count).stdout
        assert ("narrow no interval" in output) == (game_count > 2)
        return [line.split("|")[4].strip() for line in output.splitlines()[2 : 2 + len(players)]]

    assert list_intervals(2) == list_intervals(40)
