import csv
import json
import os
import random
from collections import Counter
from itertools import permutations
from pathlib import Path

import psutil
import pytest

from moveserver import Engine, Limits, MoveserverError
from moveserver.jobs import Jobs
from moveserver.referee import Budget, Match, Player, Terms, schedule
from moveserver.referee.submissions import find_submissions
from tests.support.refereeing import (
    MOVESERVER,
    format_command_player,
    has_exited,
    list_descendants,
    read_games,
    run_cli,
    start_process,
    wait_until,
    write_heuristic,
)

RECORD = Path("record.jsonl")
PLUGIN = """from moveserver import Heuristic, hookimpl
@hookimpl
def moveserver_heuristics():
    return [Heuristic(name, "clobber", lambda board: {body}) for name in {names}]
"""


def write_plugin(path, *names, body="board[0].sum()"):
    Path(path).write_text(PLUGIN.format(names=names, body=body))
    return path


def play_match(*players, options=(), game_count=2):
    arguments = [argument for player in players for argument in ("-p", player)]
    options = ("--depth=2", "-n", game_count, "--record", RECORD, *options)
    return run_cli("match", "clobber", "size=4x4", *arguments, *options)


def evaluate_start(heuristic):
    return Engine("clobber", heuristic=heuristic, size="3x1").evaluate()


def test_a_file_is_a_heuristic():
    Path("mine.py").write_text("def evaluate(b): return b.sum() + 4\ndef other(b): return 0.5\n")
    assert (evaluate_start("mine.py"), evaluate_start("mine.py:other")) == (5, 0.5)
    assert evaluate_start(write_plugin("plugin.py", "mobility", body="77")) == 77
    assert evaluate_start(write_plugin("plugin.py", "a", "b", body="78") + ":b") == 78


@pytest.mark.parametrize(
    ("source", "reference", "expected_error"),
    [
        ("def score(board): return 0", "mine.py", r"mine.py has no function evaluate\(board\)"),
        ("evaluate = sum", "mine.py:score", r"no function score\(board\)"),
        ("\ndef evaluate(board): return (", "mine.py", "mine.py:2: SyntaxError"),
        ("import sys\nsys.exit(3)", "mine.py", "mine.py:2: SystemExit"),
        (PLUGIN.format(names="'ab'", body=0), "mine.py", "mine.py:NAME with one of: a b"),
        (PLUGIN.format(names="'a'", body=0).replace("clobber", "hex"), "mine.py", "for 'hex'"),
        ("", "other.py", "other.py: no such file"),
    ],
    ids=range(7),
)
def test_an_unusable_file_names_the_cause(source, reference, expected_error):
    Path("mine.py").write_text(source)
    with pytest.raises(MoveserverError, match=expected_error):
        evaluate_start(reference)


def test_a_submission_plays_as_it_does_in_process():
    path = write_heuristic("José O'Brien.py", "print('debug'); return board[1:3].sum() / 7")
    assert "| José O'Brien " in play_match(path, "random", game_count=6).stdout
    players = Player("a", Budget(depth=2), path, is_isolated=False), Player("b", random=True)
    expected = Match(Terms("clobber", players, {"size": "4x4"}), 6, Jobs()).play().list_games()
    assert [game["moves"] for game in read_games(RECORD)] == [game.moves for game in expected]
    assert "debug\n" in Path("record.jsonl.logs", "José_O_Brien.log").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("body", "termination", "detail"),
    [
        ("return 1 // 0", "error", "bäd.py:2: ZeroDivisionError"),
        ("return (", "error", "bäd.py:2: SyntaxError"),
        ("return None", "error", "bäd.py:1: evaluate returned None"),
        ("return int(input())", "error", "bäd.py:2: EOFError"),
        ("raise SystemExit", "error", "bäd.py:2: SystemExit"),
        ("return evaluate(board)", "error", "bäd.py:2: RecursionError"),
        ("import helper; helper.fail()", "error", r"helper.py:1: ValueError: \x1b[2J"),
        ("while True: print('x' * 999)", "hang", "bäd.py:2: no bestmove within 1 s"),
        ("import os; os._exit(3)", "crash", "exited with status 3"),
        ("import ctypes; ctypes.string_at(0)", "crash", "bäd.py:2: exited with status"),
        ("import time; x = b'x' * (300 << 20); time.sleep(99)", "memory", "bäd.py:2: used more"),
    ],
)
def test_a_failure_forfeits_and_names_its_line(body, termination, detail):
    Path("helper.py").write_text(r"def fail(): raise ValueError('\x1b[2J')")
    options = ["--timeout=1" if termination == "hang" else "--timeout=60"]
    options += ["--memory=300"] * (termination == "memory")
    result = play_match(write_heuristic("bäd.py", body), "random", options=options)
    assert f"bäd forfeited 2: {termination}: {detail}" in result.stdout
    for game in read_games(RECORD):
        assert (game["ending"], game["score"]) == (termination, game["first"])
        assert game["detail"].startswith(detail)
    assert str(Path.cwd()) not in RECORD.read_text()
    assert sum(log.stat().st_size for log in Path().glob("*.logs/*")) < 40_000


@pytest.mark.parametrize(
    ("option", "termination"), [("--timeout=0.5", "hang"), ("--clock=0.5", "time")]
)
def test_a_submission_that_only_hangs_is_not_run_again(option, termination):
    path = write_heuristic("loop.py", "open('calls', 'a').write('x')\n    while True: pass")
    result = play_match(path, "random", options=[option], game_count=40)
    assert f"loop forfeited {40 if termination == 'hang' else 4}: {termination}" in result.stdout
    assert "| 0-0-40 |" in result.stdout.replace("  ", " ")
    assert Path("calls").read_text() == "xxxx"
    assert read_games(RECORD)[-1]["detail"].endswith("not run again after 4 such games")


def test_a_directory_has_a_player_for_each_submission():
    for name in ("class/alice.py", "class/carol/main.py", "class/.#alice.py", "class/__x/a.py"):
        write_heuristic(name, "import utils; return len(open('data.weights').read())")
    for name in ("utils.py", "carol/utils.py", "carol/notes.py", "bob.py", "data.weights", "a.txt"):
        Path("class", name).write_text("x = 1")
    Path("class/carol/data.weights").write_text("")
    assert list(find_submissions(Path("class")).names.values()) == ["alice", "bob", "carol"]
    result = play_match("class/", options=["--standings=table.csv"])
    assert "a.txt has no submission, so it is skipped" in result.stderr
    rows = csv.DictReader(Path("table.csv").read_text().splitlines())
    assert {row["player"]: (row["forfeits"], row["cause"]) for row in rows} == {
        "alice": ("0", ""),
        "bob": ("4", "bob.py has no function evaluate(board)"),
        "carol": ("0", ""),
    }
    assert "6 games" in result.stdout


def test_each_student_is_one_player_or_is_reported():
    for name in ("dave/src/main.py", "erin/heuristic.py", "fay/h.py.txt", "gus.zip"):
        write_heuristic(f"class/{name}", "return 0")
    write_heuristic("class/kim/main.py", "import util; return (")
    Path("class/kim/util.py").write_text("")
    Path("class/erin/test_heuristic.py").write_text("from heuristic import evaluate")
    names, skipped = find_submissions(Path("class"))
    assert {name: file.name for file, name in names.items()} == {
        "dave": "main.py",
        "erin": "heuristic.py",
        "kim": "main.py",
    }
    assert [path.name for path in skipped] == ["fay", "gus.zip"]


def test_outputs_and_late_namesakes_are_no_edit():
    body = "import random; LOG = 'debug.txt'; print(1, file=open(LOG, 'a'), flush=True); return 0"
    write_heuristic("class/bob.py", body)
    write_heuristic("class/bob/h.py", "return 1")
    play_match("class", "random")
    for late_name in ("random", "al"):
        write_heuristic(f"class/{late_name}.py", f"return {len(late_name)}")
        result = play_match("class", "random")
        assert result.exit_code == 0
    assert len(read_games(RECORD)) == 5 * 4


@pytest.mark.parametrize("size", ["size=6x6", "size=5x7"])
@pytest.mark.parametrize("compiled", [False, True])
def test_an_oriented_heuristic_sees_the_first_sides_direction(size, compiled):
    source = "def evaluate(board):\n    return (board[-3:] == 1).sum() + 100 * board[0].sum()\n"
    hook = PLUGIN.format(names="'a'", body=0).replace("clobber", "breakthrough")
    hook = hook.replace("lambda board: 0", "evaluate, compiled=True, is_oriented=True")
    Path("mine.py").write_text(source + hook * compiled)
    engine = Engine("breakthrough", heuristic="mine.py", size=size.removeprefix("size="))
    expected = engine.evaluate()
    assert expected == (2 - 100) * engine.game.columns
    assert engine.search(Limits(depth=1)).score == -expected
    engine.play(engine.position.legal_moves()[0])
    assert engine.evaluate() == expected


def test_only_an_edited_player_plays_again_and_a_late_one_joins():
    def count_new_games(*players):
        old_text = RECORD.read_text() if RECORD.exists() else ""
        result = play_match(*players)
        assert result.exit_code == 0 and RECORD.read_text().startswith(old_text)
        return RECORD.read_text().count('"round"') - old_text.count('"round"')

    write_heuristic("a.py", "import helper; return helper.x + len(open('a.txt').read())")
    Path("helper.py").write_text("x = 1")
    Path("a.txt").write_text("1")
    assert count_new_games("a.py", "mobility", "random") == 6
    assert count_new_games("random", "a.py", "mobility") == 0
    for dependency, text in [("helper.py", "x = 22"), ("a.txt", "22")]:
        Path(dependency).write_text(text)
        assert count_new_games("a.py", "mobility", "random") == 4
    assert count_new_games("support", "a.py", "mobility", "random") == 6
    assert count_new_games("support", str(Path("a.py").rename("b.py")), "random") == 0
    names = [json.loads(line).get("player", {}).get("name") for line in RECORD.open()]
    assert list(filter(None, names)) == ["a", "a", "support"]


def test_an_edited_plugin_plays_again():
    for body, expected_count in [
        ("board[0].sum()", 2),
        ("-board[0].sum()", 4),
        ("board[0].sum()", 4),
    ]:
        options = ["--plugin", write_plugin("plugin.py", "mine", body=body)]
        assert play_match("mine", "random", options=options).stdout.endswith("2 games\n")
        assert len(read_games(RECORD)) == expected_count


def test_an_edit_during_a_match_stops_it():
    write_heuristic("a.py", "open(__file__, 'a').write('#'); import os; os._exit(1)")
    assert "a.py was edited during the match" in play_match("a.py", "random").stderr
    assert len(read_games(RECORD)) == 1


def test_an_output_does_not_replace_a_submission():
    source = Path(write_heuristic("class/a.py", "return 0")).read_text()
    result = play_match("class", "random", options=["--html=class/a.py"])
    assert "would replace the input" in result.stderr
    result = run_cli("train", "clobber", "--against=class/a.py", "-o", "class/a.py", "--games=1")
    assert "would replace the input" in result.stderr
    assert Path("class/a.py").read_text() == source


def test_a_player_is_never_silently_another():
    command = format_command_player(*MOVESERVER, "--plugin", write_plugin("plugin.py", "mine"))
    assert "choose from: mine default" in play_match(command, "random").stderr
    assert play_match(f"{command} default", "random").stdout.endswith("2 games\n")
    write_plugin("plugin.py", "mobility")
    for result in (
        play_match(f"{command} mobility", "random"),
        play_match("mobility", "random", options=["--plugin=plugin.py"]),
    ):
        assert (result.exit_code, result.stdout) == (1, "")
        assert "the name mobility is taken by clobber" in result.stderr


def test_an_external_moveserver_reports_its_exception():
    path = write_plugin("plugin.py", "mine", body="1 // 0")
    play_match(f"{format_command_player(*MOVESERVER, '--plugin', path)} mine", "random")
    assert [game["ending"] for game in read_games(RECORD)] == ["error"] * 2
    assert "plugin.py:4: ZeroDivisionError" in read_games(RECORD)[0]["detail"]


@pytest.mark.parametrize(
    ("player", "options", "expected"),
    [
        ("a.py", [], ("auto", "no")),
        ("a.py", ["--solver"], ("auto", "yes")),
        ("a.py solver=yes", [], ("auto", "yes")),
        ("none", [], ("auto", "yes")),
        ("none", ["--no-solver"], ("auto", "no")),
        ("none depth=2", [], ("auto", "no")),
        ("none algorithm=alphabeta", [], ("alphabeta", "no")),
    ],
)
def test_the_standings_show_who_has_the_solver(player, options, expected):
    write_heuristic("a.py", "return 0")
    players = "-p", f"name=a {player}", "-p", "random"
    run_cli("match", "clobber", "size=3x3", *players, "-n2", "--standings=out.csv", *options)
    rows = {row["player"]: row for row in csv.DictReader(Path("out.csv").read_text().splitlines())}
    assert (rows["a"]["algorithm"], rows["a"]["solver"]) == expected


@pytest.mark.parametrize(("algorithm", "is_solved"), [("auto", True), ("nosolver", False)])
def test_only_auto_calls_the_solver(algorithm, is_solved):
    engine = Engine("clobber", size="4x4", heuristic="mobility", algorithm=algorithm)
    assert (engine.search(Budget(nodes=300_000).create_limits()).outcome is not None) == is_solved


@pytest.mark.parametrize("capacity", [3, 6, 12])
def test_the_schedule_is_complete_and_its_restarts_do_not_grow(capacity):
    def count_starts(round_count):
        pairings = list(schedule.generate_schedule(30, round_count, capacity))
        assert Counter(p[1:] for p in pairings) == dict.fromkeys(
            permutations(range(30), 2), round_count
        )
        running, start_count = [], 0
        for _, *players in pairings:
            start_count += len(set(players) - set(running))
            running = [*(each for each in running if each not in players), *players][-capacity:]
        return start_count

    assert count_starts(2) == count_starts(20) <= 30 * 30 / (capacity - 2) / 2 + 30


def test_few_submissions_run_at_once(monkeypatch):
    monkeypatch.setattr(schedule, "_PROCESS_BUDGET", 3)
    rng, process_counts = random.Random(0), []
    paths = [
        write_heuristic(f"{n}.py", f"return board[{rng.randrange(4)}].sum()") for n in range(5)
    ]
    players = tuple(Player(path, Budget(depth=1), path) for path in paths)

    def count_hosts(*_):
        commands = [
            child.cmdline() for child in psutil.Process().children() if not has_exited(child.pid)
        ]
        process_counts.append(sum("submission_host" in command[-1] for command in commands))

    standings = Match(Terms("clobber", players), 2, Jobs()).play(progress=count_hosts)
    assert (len(standings.games), standings.forfeit_counts, max(process_counts)) == (20, {}, 3)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_no_submission_outlives_a_killed_match():
    path = write_heuristic("loop.py", "open('hanging', 'w')\n    while True: pass")
    with start_process(*MOVESERVER, "match", "clobber", "-p", path, "-p", "random") as match:
        wait_until(Path("hanging").exists)
        descendant_pids = list_descendants(match)
    assert len(descendant_pids) == 2
    wait_until(lambda: all(map(has_exited, descendant_pids)))
