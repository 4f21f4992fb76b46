import csv
import shutil
from collections import Counter

import pytest

from moveserver import Plugins
from moveserver.game.position import GameConfig
from moveserver.jobs import Jobs
from moveserver.referee import Budget, Match, Player, Terms, duel
from moveserver.referee.players import parse_player
from tests.support.random_games import RandomDagPlugin
from tests.support.refereeing import MOVESERVER, format_command_player, read_games, run_cli

ENGINE_PLAYERS = ("-p", "mobility", "-p", "support")
RANDOM_PLAYERS = ("-p", "random", "-p", "random")


def test_a_round_robin_pairs_its_openings_and_follows_the_rules(tmp_path):
    record = tmp_path / "record"
    result = run_cli(
        "match", "clobber", *ENGINE_PLAYERS, "-p", "random", "--depth=3", "-n7", "--record", record
    )
    games = read_games(record)
    assert result.exit_code == 0
    assert "24 games" in result.stdout
    assert "| 3 | random " in result.stdout
    assert set(Counter((game["first"], game["second"]) for game in games).values()) == {4}
    assert len({(game["round"], *game["opening"]) for game in games}) == 4
    assert len({tuple(game["opening"]) for game in games}) == 4
    start = GameConfig(Plugins().get_game("clobber")).create_position()
    for game in games:
        assert start.after(*game["opening"], *game["moves"]).winner == 1 - game["score"]
        assert sum(stats["moves"] for stats in game["efforts"]) == len(game["moves"])


def test_games_do_not_depend_on_the_jobs_but_do_on_the_seed(tmp_path):
    players = ("-p", "mobility nodes=3000", "-p", "support depth=3", "-p", "random")
    for name, option in [("serial", "-j1"), ("parallel", "-j2"), ("reseeded", "--seed=1")]:
        run_cli("match", "clobber", *players, "-n12", option, "--record", tmp_path / name)
    serial_games = read_games(tmp_path / "serial")
    assert len(serial_games) == len(read_games(tmp_path / "reseeded")) == 36
    assert serial_games == read_games(tmp_path / "parallel") != read_games(tmp_path / "reseeded")


@pytest.mark.parametrize("protocol", ["uci", "ugi"])
def test_external_moveserver_matches_the_in_process_engine(tmp_path, protocol):
    external = f"{format_command_player(*MOVESERVER)} protocol={protocol} hash=4"
    for name, player in [("in_process", ""), ("external", external)]:
        players = ("-p", f"{player} none depth=3", "-p", "random")
        run_cli(
            "match", "tictactoe", "size=5x4", "k=3", *players, "-n4", "--record", tmp_path / name
        )
    assert len(read_games(tmp_path / "in_process")) == 4
    assert read_games(tmp_path / "in_process") == read_games(tmp_path / "external")


@pytest.mark.skipif(not shutil.which("fairy-stockfish"), reason="needs Fairy-Stockfish")
@pytest.mark.parametrize("size", ["5x6", "10"])
def test_fairy_stockfish_completes_games(tmp_path, size):
    players = ("-p", "cmd=fairy-stockfish depth=2 hash=1", "-p", "random")
    run_cli("match", "clobber", f"size={size}", *players, "-n2", "--record", tmp_path / "record")
    assert [game["ending"] for game in read_games(tmp_path / "record")] == ["rules"] * 2


def test_repeated_turns_margins_and_chance():
    plugins = Plugins()
    plugins.add(RandomDagPlugin(), "dag")
    settings = {"seed": "39", "state_count": "40", "scoring": "MARGIN", "chance": "True"}
    players = (Player("deep", Budget(depth=3)), Player("random", random=True))
    games = Match(Terms("dag", players, settings), 20, Jobs(plugins=plugins)).play().games
    coverage = Counter()
    for game in games:
        position = GameConfig(plugins.get_game("dag"), settings).create_position(moves=game.opening)
        move_counts = Counter()
        for move in game.moves:
            move_counts[position.turn] += 1
            position = position.after(move)
        assert position.is_over
        assert game.margin == position.margin
        assert game.score == (1 + (game.margin > 0) - (game.margin < 0)) / 2
        assert [stats.moves for stats in game.search_stats] == [move_counts[0], move_counts[1]]
        coverage.update(chance=move_counts[2], uneven=abs(move_counts[0] - move_counts[1]) > 1)
    assert coverage["chance"] and coverage["uneven"]


def test_max_plies_adjudicates_a_draw():
    assert "0-2-0" in run_cli("match", "clobber", *RANDOM_PLAYERS, "-n2", "--max-plies=5").stdout


def test_an_expired_clock_forfeits_unless_within_the_margin():
    result = run_cli("match", "clobber", "-p", "name=late clock=0", "-p", "random", "-n2")
    assert "late forfeited 2: time" in result.stdout
    result = run_cli(
        "match", "clobber", *ENGINE_PLAYERS, "-n2", "--clock=0", "--time-margin=600000"
    )
    assert result.stdout.endswith("2 games\n")


def test_sprt_stops_early():
    result = run_cli(
        "match", "clobber", "-p", "depth=3", "-p", "random", "--sprt", 0, 100, "-n9999"
    )
    assert result.stdout.endswith("accepted +100 Elo\n")
    assert int(result.stdout.splitlines()[-2].split()[0]) < 100


def test_duel_returns_stats_and_reports_progress():
    game_counts = []
    stats = duel(
        "clobber",
        {},
        heuristic="mobility",
        baseline="none",
        games=40,
        budget=Budget(depth=2),
        progress=lambda game_count, _: game_counts.append(game_count),
    )
    assert stats.wins > stats.losses
    assert game_counts == list(range(2, 41, 2))


def test_player_names_are_escaped_in_every_output(tmp_path):
    csv_path, plot_path = tmp_path / "games.csv", tmp_path / "elo.svg"
    players = ("-p", "random name==1+1", "-p", r"random name=[red]:smile:|$\x$")
    result = run_cli("match", "clobber", *players, "-n2", "--csv", csv_path, "--plot", plot_path)
    assert r"[red]:smile:\|$\x$" in result.stdout
    assert r"[red]:smile:|$\x$" in plot_path.read_text()
    rows = list(csv.DictReader(csv_path.read_text().splitlines()))
    assert (rows[0]["first"], rows[1]["second"]) == ("'=1+1", "'=1+1")
    assert {row["margin"] for row in rows} <= {"1", "-1"}


def test_player_limits_replace_the_default_budget():
    default_budget = Budget(depth=4)
    assert parse_player("support", default_budget) == Player("support", default_budget, "support")
    assert parse_player("clock=1+0.5", default_budget).budget == Budget(clock=1, increment=0.5)
    assert parse_player(
        r"""cmd='"C:\a b\x" -v' 'option.Skill Level=3' movetime=50""", default_budget
    ) == (
        Player(
            r"C:\a b\x movetime=50",
            Budget(movetime=0.05),
            command=(r"C:\a b\x", "-v"),
            options=(("Skill Level", "3"),),
        )
    )


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        (["2048", *RANDOM_PLAYERS], "2048 is a single-player game"),
        (["clobber", "-p", "random"], "two or more players"),
        (["clobber", *ENGINE_PLAYERS, "-p", "mobilty"], "unknown heuristic 'mobilty'"),
        (["clobber", *ENGINE_PLAYERS, "-p", "dept=3"], "unknown player setting 'dept'"),
        (["clobber", *ENGINE_PLAYERS, "-p", "algorithm=best"], "unknown algorithm"),
        (["clobber", *ENGINE_PLAYERS, "-p", "depth=1 depth=2"], "two values of depth"),
        (["clobber", *ENGINE_PLAYERS, "-p", "random depth=1"], "only a name"),
        (["clobber", *ENGINE_PLAYERS, "-p", "option.Hash=1"], "needs cmd="),
        (["clobber", *ENGINE_PLAYERS, "-p", "cmd=x 'option.A=1\nquit'"], "non-printable character"),
        (["clobber", *ENGINE_PLAYERS, "-p", "name='a"], "unterminated quote"),
        (["clobber", *ENGINE_PLAYERS, "--clock", "1+nan"], "a clock is SECONDS"),
        (["clobber", *ENGINE_PLAYERS, "--sprt", 5, 5], "ELO0 < ELO1"),
        (["clobber", *ENGINE_PLAYERS, *RANDOM_PLAYERS, "--sprt", 0, 5], "needs two players"),
        (["clobber", *ENGINE_PLAYERS, "--record", "a", "--csv", "./a"], "use different paths"),
        (["clobber", "size=1x2", *RANDOM_PLAYERS], "opening of 2 plies ends the game"),
    ],
)
def test_invalid_input_yields_a_one_line_error(arguments, expected_error):
    result = run_cli("match", *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert expected_error in result.stderr
    assert result.stderr.count("\n") == 1
