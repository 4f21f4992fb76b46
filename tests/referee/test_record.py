import csv
import json
import os
import random
import subprocess
import sys

import pytest

from moveserver import Game, GameSpec, MoveserverError
from moveserver.game.position import GameConfig
from moveserver.jobs import Jobs
from moveserver.referee import Budget, Match, Player, Terms, report
from moveserver.referee.record import open_record
from moveserver.referee.replay import read_replays
from tests.support.paths import DATA
from tests.support.refereeing import (
    MOVESERVER,
    count_lines,
    has_exited,
    list_descendants,
    read_games,
    run_cli,
    start_process,
    wait_until,
)

SAMPLE = (DATA / "match-v1.jsonl").read_bytes()
TERMS = json.loads(SAMPLE.splitlines()[0])["terms"] | {"memory_mb": 1024}
for player in TERMS["players"]:
    player.update(script=[], is_isolated=False, content="")
MATCH = ("match", "tictactoe", "-p", "lines depth=2", "-p", "random")


class RingGame(Game):
    def start(self):
        return 0

    def turn(self, state):
        return state

    def moves(self, state):
        return ["next"]

    def play(self, state, move):
        return 1 - state

    def result(self, state):
        return 0


@pytest.fixture
def record(tmp_path):
    return tmp_path / "record.jsonl"


def resume_match(record, *options):
    return run_cli(*MATCH, "-n4", "--record", record, *options)


def test_a_version_1_record_opens(record):
    record.write_bytes(SAMPLE)
    assert (
        "| 1 | lines depth=2 | +inf | [-291, +inf] | 100.0% | 4-0-0 |"
        in resume_match(record).stdout
    )
    assert record.read_bytes() == SAMPLE


def test_a_version_1_record_keeps_its_draw_and_takes_a_late_player(record):
    record.write_bytes(SAMPLE)
    assert resume_match(record, "-p", "none depth=1", "-n80").stdout.count("240 games") == 1
    assert record.read_bytes().startswith(SAMPLE)
    openings = {game["round"]: game["opening"] for game in read_games(record)}
    for round_index, opening in openings.items():
        rng, squares = random.Random(f"0 {round_index}"), [f + r for r in "321" for f in "abc"]
        first = rng.choices(squares)[0]
        assert opening == [first, rng.choices([each for each in squares if each != first])[0]]
    assert len(set(map(tuple, openings.values()))) < len(openings) == 40


def test_a_version_1_game_that_played_on_after_a_repetition_is_replayed(record):
    header, game = map(json.loads, SAMPLE.splitlines()[:2])
    game |= {"opening": [], "moves": ["next"] * 9, "ending": "length", "score": 0.5}
    record.write_text(f"{json.dumps(header)}\n{json.dumps(game)}\n")
    [replay] = read_replays(record).games
    positions = replay.list_positions(GameConfig(GameSpec("ring", RingGame)))
    assert [position.state for position in positions] == [0, 1] * 5
    assert replay.outcome == "draw by the ply limit"


@pytest.mark.parametrize("margin", ["1", "1.0", "0.5", "1e-05", "null"])
def test_a_version_1_record_round_trips_byte_for_byte(record, tmp_path, margin):
    content = SAMPLE.replace(b'"margin":1,', f'"margin":{margin},'.encode())
    content = content.replace(b'"detail":""', rb'"detail":"\u00e9"')
    record.write_bytes(content)
    copy_path = tmp_path / "copy"
    copy_path.write_bytes(content.splitlines(keepends=True)[0])
    with open_record(record, TERMS) as original, open_record(copy_path, TERMS) as copy:
        for game in original.games.values():
            copy.append_game(game)
    assert copy_path.read_bytes() == content
    resume_match(record, "--csv", csv_path := tmp_path / "games.csv")
    first_row = next(csv.DictReader(csv_path.read_text(encoding="utf-8").splitlines()))
    assert first_row["margin"] == margin.replace("null", "")


def test_the_lock_keeps_the_record_and_creates_no_file(record, tmp_path):
    record.write_bytes(SAMPLE)
    with open_record(record, TERMS):
        assert "in use by another match" in resume_match(record, "-n6").stderr
    assert record.read_bytes() == SAMPLE
    assert "6 games" in resume_match(record, "-n6").stdout
    assert list(tmp_path.iterdir()) == [record]


def test_only_a_record_imports_filelock_and_msgspec(record):
    command = [sys.executable, "-X", "importtime", "-m", "moveserver", *MATCH, "-n2"]
    for options, is_expected in [([], False), (["--record", record], True)]:
        log = subprocess.run([*command, *options], capture_output=True, check=True).stderr
        assert (b"filelock" in log, b"msgspec" in log) == (is_expected, is_expected)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + SAMPLE.replace(b"\n", b"\r\n"),
        SAMPLE.replace(b"\n", b"\n\n"),
        SAMPLE.rstrip(),
    ],
    ids=["windows", "blank lines", "no last newline"],
)
def test_a_record_saved_by_an_editor_is_extended(record, content):
    record.write_bytes(content)
    assert "6 games" in resume_match(record, "-n6").stdout
    assert record.read_bytes().startswith(content)
    assert record.read_bytes().count(b'"round"') == 6
    assert "6 games" in resume_match(record, "-n6").stdout


@pytest.mark.parametrize("end_offset", [0, 9, 300, -400, -30, -2])
def test_a_truncated_line_is_replayed(record, end_offset):
    resume_match(record)
    games = read_games(record)
    assert len(games) == 4
    record.write_bytes(record.read_bytes()[:end_offset])
    assert resume_match(record).exit_code == 0
    assert read_games(record) == games


@pytest.mark.parametrize(
    ("content", "options", "expected_error"),
    [
        (SAMPLE, ["--seed=1"], "'seed' was '0', and is now '1'"),
        (SAMPLE, ["size=4x4"], "'settings.size' was '3x3', and is now '4x4'"),
        (SAMPLE.replace(b'"depth":2', b'"depth":3'), [], "depth=2.budget.depth' was '3'"),
        (SAMPLE.replace(b'"version":1', b'"version":3'), [], "a record of version '3'"),
        (SAMPLE.replace(b'"round":1', b'"round":0'), [], "line 4 is invalid"),
        (SAMPLE.replace(b'"second":1', b'"second":2'), [], "line 2 is invalid"),
        (SAMPLE.replace(b'"rules"', b'"Rules"'), [], "line 2 is invalid"),
        (SAMPLE.replace(b'"second":1', b'"second":0'), [], "line 2 is invalid"),
        (SAMPLE.replace(b'"score":1.0', b'"score":0.25'), [], "$.score"),
        (SAMPLE.replace(b'"nodes":34', b'"nodes":-1'), [], "$.efforts[0].nodes"),
        (SAMPLE.replace(b'"a2"', rb'"\n"'), [], "non-printable"),
        (b"my notes", [], "not a match record"),
        (b"[" * 200_000, [], "not a match record"),
    ],
    ids=range(13),
)
def test_an_incompatible_file_is_rejected_and_unmodified(record, content, options, expected_error):
    record.write_bytes(content)
    result = resume_match(record, *options)
    assert result.exit_code == 1
    assert expected_error in result.stderr
    assert record.read_bytes() == content


def test_weights_are_identified_by_content_hash(record, tmp_path):
    weights = tmp_path / "my weights"
    train = ("train", "tictactoe", "--games=50", "--match-games=0", "--fresh", "-o", weights)
    match = ("match", "tictactoe", "-p", f"'{weights}' depth=1", "-p", "random", "--record", record)
    run_cli(*train)
    assert "my weights depth=1" in run_cli(*match, "-n2").stdout
    assert "4 games" in run_cli(*match, "-n4").stdout
    run_cli(*train, "--seed=1")
    assert "my weights depth=1 has changed" in run_cli(*match, "-n4").stderr
    assert len(read_games(record)) == 8


def test_a_fuzzed_record_is_loaded_or_rejected(record):
    rng, jobs, rejected_count = random.Random(5), Jobs(), 0
    players = (Player("lines depth=2", Budget(depth=2), "lines"), Player("random", random=True))
    fragments = [
        b"",
        b"\n",
        b"\xff",
        b"null",
        b"[]",
        b"{}",
        b"-1",
        b"1e999",
        b"NaN",
        b"true",
        b'""',
    ]
    fragments += [b'"\\ud800"', b"0.5", b"9" * 400]
    for _ in range(240):
        start = rng.choice([i + 1 for i, byte in enumerate(SAMPLE) if byte in b":[\n"])
        end = rng.choice([start + rng.randrange(4), SAMPLE.find(b",", start)])
        record.write_bytes(corrupted := SAMPLE[:start] + rng.choice(fragments) + SAMPLE[end:])
        try:
            standings = Match(Terms("tictactoe", players), 4, jobs).play(record)
        except MoveserverError:
            rejected_count += 1
            assert record.read_bytes() == corrupted
        else:
            assert report.format_games_csv(standings).count(b"\n") == 5
            assert "random" in report.format_cross_table(standings)
    assert 120 < rejected_count < 240


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_write_error_leaves_only_complete_lines(record):
    import resource

    resume_match(record, "-n2")
    size_limit = record.stat().st_size + 700
    result = subprocess.run(
        [*MOVESERVER, *MATCH, "--record", record],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, f"moveserver: {record}: File too large\n")
    assert len(read_games(record)) > 2
    assert "10 games" in resume_match(record, "-n10").stdout


def test_a_killed_match_resumes_with_the_same_games(record, tmp_path):
    with start_process(*MOVESERVER, *MATCH, "-n999999", "-j2", "--record", record) as match:
        wait_until(lambda: count_lines(record) > 20)
        assert "in use by another match" in resume_match(record).stderr
        worker_pids = list_descendants(match)
    assert len(worker_pids) >= 2
    wait_until(lambda: all(map(has_exited, worker_pids)))
    round_count = 1 + max(
        int(line.split(b",")[0][9:]) for line in record.read_bytes().split(b"\n")[1:-1]
    )
    for path in (record, tmp_path / "expected"):
        resume_match(path, "-n", 2 * round_count + 10)
    assert len(read_games(record)) == 2 * round_count + 10
    assert read_games(record) == read_games(tmp_path / "expected")
