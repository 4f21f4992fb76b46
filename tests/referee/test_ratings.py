import math
import random

import pytest

from moveserver.referee import MatchStats, Sprt
from moveserver.referee.ratings import compute_elo, compute_expected_score


@pytest.mark.parametrize(
    ("score", "elo"), [(0.5, 0), (0.75, 190.85), (1 / 11, -400), (0.64, 99.95)]
)
def test_elo_and_score_are_inverses(score, elo):
    assert compute_elo(score) == pytest.approx(elo, abs=0.01)
    assert compute_expected_score(elo) == pytest.approx(score, abs=1e-4)


def test_the_confidence_interval_uses_pair_variance():
    # The mean is 0.6 and the variance 0.09, so the score is 0.6 ± 1.96 × 0.3 / 10.
    assert MatchStats(pair_counts=[10, 0, 60, 0, 30]).elo == pytest.approx(
        (70.44, 28.69, 114.30), abs=0.01
    )


def test_split_pairs_narrow_the_interval():
    low_variance, high_variance = (
        MatchStats(pair_counts=[5, 0, 90, 0, 5]),
        MatchStats(pair_counts=[50, 0, 0, 0, 50]),
    )
    assert 0 < low_variance.elo.high < high_variance.elo.high / 3


def test_zero_variance_falls_back_to_the_clopper_pearson_bound():
    # Ten successes of ten have the exact lower bound 0.6915.
    assert str(MatchStats(pair_counts=[0, 0, 0, 0, 10]).elo) == "+inf [+140, +inf]"
    assert str(MatchStats(pair_counts=[0, 0, 10, 0, 0]).elo) == "+0 [-111, +111]"
    assert str(MatchStats()) == "+0 =0 -0, 50.0%, Elo +0 [-inf, +inf]"


def test_match_stats_count_games_and_pairs():
    stats = MatchStats()
    for pair in [(1, 1), (1, 0.5), (0.5, 0.5), (0, 1)]:
        stats.add_pair(*pair)
    assert stats == MatchStats(wins=4, draws=3, losses=1, pair_counts=[0, 0, 2, 1, 1])
    assert (stats.games, stats.score) == (8, 5.5 / 8)


@pytest.mark.parametrize(("loss_count", "win_count"), [(40, 60), (7, 1), (0, 5), (3, 0)])
def test_llr_matches_wald_with_two_outcomes(loss_count, win_count):
    llr = win_count * math.log(0.75 / 0.5) + loss_count * math.log(0.25 / 0.5)
    assert Sprt(0, compute_elo(0.75)).compute_llr(
        MatchStats(pair_counts=[loss_count, 0, 0, 0, win_count])
    ) == pytest.approx(llr)


def test_llr_matches_the_normal_approximation_with_many_pairs():
    stats = MatchStats(pair_counts=[1000, 4000, 9800, 4200, 1000])
    mean, alternative = 0.5025, compute_expected_score(5)
    variance = (2000 / 4 + 8200 / 16) / 20000 - 0.0025**2
    expected_llr = 20000 * (alternative - 0.5) * (2 * mean - 0.5 - alternative) / (2 * variance)
    assert Sprt(0, 5).compute_llr(stats) == pytest.approx(expected_llr, rel=0.002)
    assert Sprt(0, 5).bound == pytest.approx(2.944, abs=0.001)


@pytest.mark.parametrize("true_elo", [0, 150])
def test_sprt_meets_its_error_rate(true_elo):
    rng, sprt, error_count = random.Random(1), Sprt(0, 150), 0
    for _ in range(200):
        stats = MatchStats()
        while (accepted_elo := sprt.get_accepted_elo(stats)) is None:
            stats.add_pair(*(float(rng.random() < compute_expected_score(true_elo)) for _ in "ab"))
        error_count += accepted_elo != true_elo
    assert error_count <= 15
