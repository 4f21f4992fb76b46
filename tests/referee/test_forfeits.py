import os
import signal
import sys

import pytest

from tests.support.refereeing import (
    MOVESERVER,
    format_command_player,
    format_mock_player,
    has_exited,
    list_descendants,
    read_games,
    run_cli,
    start_process,
    wait_until,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs process groups")


def play_match(output_directory, player, *options):
    record = output_directory / "record"
    players = ("-p", player, "-p", "random")
    return run_cli("match", "tictactoe", *players, "-n2", "--record", record, *options)


def read_pids(output_directory):
    return [int(path.stem) for path in output_directory.glob("*.pid")]


@pytest.mark.parametrize(
    ("failure_mode", "option", "termination", "detail"),
    [
        ("crash", "--depth=1", "crash", "exited with status 3"),
        ("hang", "--timeout=1", "hang", "no bestmove within 1"),
        ("hang", "--clock=1", "time", "no bestmove within 1 s"),
        ("flood", "--depth=1", "flood", "100001 lines"),
        ("endless-line", "--depth=1", "flood", "16777216 bytes"),
        ("illegal", "--depth=1", "illegal move", r"played '=cmd|\x1b[2J'"),
        ("missing-move", "--depth=1", "illegal move", "played ''"),
    ],
)
def test_a_failure_forfeits_one_game(tmp_path, failure_mode, option, termination, detail):
    result = play_match(tmp_path, format_mock_player(failure_mode, tmp_path), option)
    forfeited, next_game = read_games(tmp_path / "record")
    assert result.exit_code == 0
    assert f"mock forfeited 1: {termination}" in result.stdout
    assert (forfeited["ending"], forfeited["score"]) == (termination, 0)
    assert detail in forfeited["detail"]
    assert next_game["ending"] == "rules"
    assert len(read_pids(tmp_path)) == 2
    assert all(map(has_exited, read_pids(tmp_path)))
    assert (
        play_match(tmp_path, format_mock_player(failure_mode, tmp_path), option).stdout
        == result.stdout
    )


def test_commands_sent_to_a_uci_engine(tmp_path):
    play_match(
        tmp_path,
        f"{format_mock_player('none', tmp_path)} 'option.skill level=3' clock=60+0.5 nodes=9",
    )
    game, _ = read_games(tmp_path / "record")
    commands = (tmp_path / "stdin.log").read_text().splitlines()
    assert commands[:8] == [
        "uci",
        "setoption name Skill Level value 3",
        "setoption name UCI_Variant value tictactoe",
        "isready",
        "ucinewgame",
        "isready",
        "position fen 3/3/3[PPPPPpppp] w - - 0 1 moves P@{} P@{}".format(*game["opening"]),
        "go nodes 9 wtime 60000 winc 500 btime 60000 binc 500",
    ]
    assert commands[-1] == "quit"
    assert game["efforts"][0]["nodes"] == 7 * game["efforts"][0]["moves"]


def test_commands_sent_to_a_ugi_engine(tmp_path):
    play_match(
        tmp_path,
        f"{format_mock_player('none', tmp_path)} protocol=ugi",
        "--clock=60",
        "--opening-plies=0",
    )
    assert (tmp_path / "stdin.log").read_text().splitlines()[:7] == [
        "ugi",
        "setoption name Game value tictactoe",
        "isready",
        "uginewgame",
        "isready",
        "position startpos",
        "go p1time 60000 p1inc 0 p2time 60000 p2inc 0",
    ]


def test_a_startup_failure_aborts_before_any_game(tmp_path):
    engine = format_mock_player("none", tmp_path)
    for player, options, expected_error in [
        ("cmd=no-such-program", [], "cannot run no-such-program"),
        (format_command_player(sys.executable, "-c", ""), [], "exited with status 0 before uciok"),
        (f"{engine} hash=4", [], "unknown option 'Hash'"),
        (engine, ["size=4x4"], "no known variant matches tictactoe size=4x4"),
        (f"{format_command_player(*MOVESERVER)} nonsense", [], "unknown heuristic"),
    ]:
        result = play_match(tmp_path, player, *options)
        assert result.exit_code == 1
        assert expected_error in result.stderr
        assert not (tmp_path / "record").read_text()
    assert len(read_pids(tmp_path)) == 2
    assert all(map(has_exited, read_pids(tmp_path)))


def test_a_command_runs_without_a_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    player = (
        format_mock_player("none", tmp_path).removesuffix("'") + " > created ; $(touch created)'"
    )
    assert play_match(tmp_path, player).stdout.endswith("2 games\n")
    assert not (tmp_path / "created").exists()


@posix_only
@pytest.mark.parametrize(("jobs", "signal_name"), [(1, "SIGKILL"), (2, "SIGKILL"), (2, "SIGINT")])
def test_no_process_outlives_a_match(tmp_path, jobs, signal_name):
    players = ("-p", format_mock_player("hang-with-child", tmp_path), "-p", "random")
    command = [*MOVESERVER, "match", "tictactoe", *players, "-n99999", "-j", jobs]
    with start_process(*command, process_group=0) as match:
        wait_until((tmp_path / "hanging").exists)
        descendant_pids = list_descendants(match)
        if signal_name == "SIGINT":
            os.killpg(match.pid, signal.SIGINT)  # as a terminal sends it
            assert (match.communicate()[1], match.returncode) == ("", 130)
    assert len(descendant_pids) >= 3
    wait_until(lambda: all(map(has_exited, descendant_pids + read_pids(tmp_path))))
