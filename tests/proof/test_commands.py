"""`solve --checkpoint`, `--jobs` and `--scheduler`, and `verify`."""

import json
import shutil
from pathlib import Path

import pytest

from moveserver import Engine, MoveserverError, Plugins
from moveserver.proof.checkpoint import Checkpoint
from moveserver.proof.problem import Problem
from moveserver.proof.tree import Entry
from moveserver.search.transposition_table import compute_collision_bound
from tests.support.cluster import start_cluster
from tests.support.command_line import get_error, get_output, run_command
from tests.support.paths import DATA, SUPPORT
from tests.support.refereeing import MOVESERVER, count_lines, start_process, wait_until

SMALL = "--hash 4 --threads 1"
SOLVE = f"solve clobber size=4x6 {SMALL} --checkpoint proof"
VERIFY = f"verify proof {SMALL}"
PROOF = Path("proof")
LONG_SOLVE = ("solve", "clobber", "size=10x3", "--hash=64", "--threads=1", "--checkpoint=proof")

BELT_PLUGIN = """
from moveserver import GameSpec, GridGame, hookimpl

class Belt(GridGame):
    # The last player to fill a cell wins. The mark > blocks the cell to its right.
    marks, columns, rows = ("_", "X", "O", ">"), 5, 1
    piece_types = 1

    def start(self): return "_____", 0
    def turn(self, state): return state[1]
    def board(self, state): return [list(state[0])]
    def from_board(self, rows, side): return "".join(rows[0]), side or 0
    def result(self, state): return -1

    def moves(self, state):
        return [n for n in range(5) if state[0][n] == "_" and f"_{state[0]}"[n] != ">"]

    def play(self, state, n):
        return state[0][:n] + "XO"[state[1]] + state[0][n + 1:], 1 - state[1]

@hookimpl
def moveserver_games():
    return [GameSpec("belt", Belt)]
"""


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch, node_limit):
    monkeypatch.chdir(tmp_path)
    node_limit[0] = 20_000


@pytest.fixture
def lines():
    """Those of a proof of version 1, that the 4x6 start is a loss."""
    shutil.copy(DATA / "clobber-4x6-v1.proof", PROOF)
    return PROOF.read_text().splitlines(keepends=True)


def omit_line(output):
    return [line for line in output.splitlines() if not line.startswith("Line: ")]


def rewrite_proof(lines, edit):
    """Apply `edit` to the entries, and write them with valid checksums."""
    entries = [{**json.loads(line), "crc": None} for line in lines[1:]]
    PROOF.write_text(lines[0])
    problem = Problem("clobber", {"size": "4x6"}, None, (), fastest=False)
    with Checkpoint.open(PROOF, problem, Plugins()) as proof:
        for entry in edit(entries):
            order = tuple(entry["order"]) if "order" in entry else None
            bounds = entry.get("at_least"), entry.get("at_most")
            proof.add_entry(Entry(tuple(entry["moves"]), *bounds, order))


@pytest.mark.parametrize(
    "arguments",
    [
        "clobber size=4x5",
        "clobber --board BWBW/WBWB/BW_W/_BWB --side W --fastest",
        "tictactoe --moves b2,a2 --fastest",
        "connect4 size=5x4",
        "coloring size=4 --moves b2",
        "othello size=4",
        "checkers --board ________/________/___W____/________/________/__B_B___/________/________",
    ],
)
def test_a_proof_has_the_direct_result_and_verifies(arguments, node_limit):
    node_limit[0] = 500
    expected = omit_line(get_output(f"solve {arguments} --threads 1 --hash 32"))
    assert omit_line(get_output(f"solve {arguments} --hash 32 --checkpoint proof")) == expected
    assert get_output("verify proof --hash 32").splitlines()[1:3] == expected


def test_a_finished_proof_is_not_searched_again(lines):
    assert get_output(SOLVE).startswith("Result: B loses\n")
    assert PROOF.read_text() == "".join(lines)


def test_one_move_leaves_the_others_for_a_later_run():
    solve = f"solve clobber size=4x5 {SMALL}"
    assert "Best moves" not in get_output(f"{solve} --checkpoint proof --one-move")
    assert ", and perhaps others\n" in get_output(VERIFY)
    assert omit_line(get_output(f"{solve} --checkpoint proof")) == omit_line(get_output(solve))


@pytest.mark.parametrize("fraction", [0.001, 0.015, 0.3, 0.6, 0.999])
def test_a_torn_checkpoint_resumes(lines, fraction):
    text = "".join(lines)
    PROOF.write_text(prefix := text[: int(fraction * len(text))])
    assert get_output(SOLVE).startswith("Result: B loses\n")
    assert PROOF.read_text().startswith(prefix[: prefix.rfind("\n") + 1])
    assert "Verified: the top tree" in get_output(f"{VERIFY} --sample 3")


def test_a_checkpoint_saved_by_an_editor_is_read(lines):
    PROOF.write_text("\n".join(lines).rstrip(), encoding="utf-8-sig", newline="\r\n")
    assert "and 0 of its" in get_output(f"{VERIFY} --sample 0")


def test_the_same_position_in_another_notation_resumes(lines):
    get_output(f"solve clobber --board {'/'.join(['BWBW', 'WBWB'] * 3)} --checkpoint proof")
    assert PROOF.read_text() == "".join(lines)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("clobber size=4x5", "another position: 'clobber size=4x6 startpos'"),
        ("clobber size=4x6 --moves a6b6", "another position: 'clobber size=4x6 startpos'"),
        ("clobber size=4x6 --fastest", "a solve without --fastest"),
        ("tictactoe", "the game 'clobber'"),
    ],
)
def test_a_checkpoint_of_another_problem_is_refused(lines, arguments, cause):
    expected = f"proof is the checkpoint of {cause}; name another file"
    assert get_error(f"solve {arguments} --checkpoint proof") == expected
    assert PROOF.read_text() == "".join(lines)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "a checkpoint of version '2'; this moveserver reads"),
        ("moveserver-proof", "moveserver-match", "not a checkpoint of solve"),
        ('"rules_digest":"', '"rules_digest":"0', "was written under other rules of clobber"),
        ('"symmetries":[', '"symmetries":[9,', "not a checkpoint of solve"),
        ('"symmetries":[', '"symmetries":[1,', "line 2 is invalid: its checksum does not match"),
        ('"at_most":-1', '"at_most":0', "its checksum does not match"),
    ],
)
@pytest.mark.parametrize("command", [SOLVE, VERIFY])
def test_an_edited_checkpoint_is_refused_and_kept(lines, command, old, new, message):
    PROOF.write_text(text := "".join(lines).replace(old, new, 1))
    assert message in get_error(command)
    assert PROOF.read_text() == text


def test_a_missing_defense_is_rejected(lines):
    move = json.loads(lines[-1])["moves"][:2]
    PROOF.write_text(lines[0] + "".join(e for e in lines[1:] if json.loads(e)["moves"][:2] != move))
    assert "the proof is incomplete: nothing covers the position after" in get_error(VERIFY)


def test_a_false_leaf_is_rejected(lines):
    rewrite_proof(lines, lambda entries: [entries[0], {"moves": ["a6b6"], "at_most": -1}])
    assert get_output(f"{SOLVE} --one-move").startswith("Result: B wins\n")
    assert get_error(VERIFY).startswith("proof: the bound after 'a6b6' is wrong on the mirrored")
    assert get_error(f"{VERIFY} --no-mirror") == "proof: the bound after 'a6b6' is wrong"


def test_a_false_root_bound_is_rejected(lines):
    rewrite_proof(lines, lambda entries: [{"moves": [], "at_least": 1}])
    assert "the proof is incomplete" in get_error(VERIFY)
    with pytest.raises(MoveserverError, match="the bounds at the root contradict each other"):
        rewrite_proof(
            lines,
            lambda entries: (
                [{"moves": [], "at_least": 1}]
                + [
                    {"moves": [move], "at_least": 1}
                    for move in Engine(size="4x6").position.legal_moves()
                ]
            ),
        )


def test_a_changed_last_line_is_not_taken_for_a_torn_one(lines):
    PROOF.write_text("".join(lines[:-1]) + lines[-1].replace('"nodes":', '"nodes":1').rstrip())
    assert "its checksum does not match" in get_error(VERIFY)


def test_an_asymmetry_that_the_start_lacks_is_not_mirrored():
    Path("belt.py").write_text(BELT_PLUGIN)
    assert "X wins" in get_output("--plugin belt.py solve belt --board >____ --checkpoint proof")
    assert "Not mirrored" in get_output(f"--plugin belt.py {VERIFY}")


def test_a_short_win_is_proven_when_the_tablebase_does_not_fit():
    board = "________/w_____W_/_W______/________/________/__w_B___/________/________"
    output = get_output(f"solve checkers --board {board} --side w {SMALL} --checkpoint proof")
    assert output.startswith("Result: w wins\n")
    assert output.endswith(", and perhaps others\n")
    assert get_output(VERIFY).startswith("Position: checkers fen ")


def test_verification_resumes_from_its_own_checkpoint(lines):
    assert "and 5 of its" in get_output(f"{VERIFY} --sample 5 --checkpoint log")
    assert count_lines(Path("log")) == 6
    output = get_output(f"{VERIFY} --checkpoint log")
    leaf_count = count_lines(Path("log")) - 1
    assert (
        f"and {leaf_count} of its {leaf_count} leaves\nRisk of a hash collision: at most" in output
    )
    shutil.copy(PROOF, "copy")
    assert "the checkpoint of `solve`" in get_error(f"{VERIFY} --checkpoint copy")
    assert "would replace the input" in get_error(f"{VERIFY} --checkpoint proof")


def test_the_collision_bound_grows_with_the_nodes_and_the_table():
    assert compute_collision_bound(1 << 36, 1 << 30, 0) == 2.0 ** (1 + 36 + 26 - 64)
    assert compute_collision_bound(1 << 20, 1 << 30, 16) == 2.0 ** (1 + 20 + 20 - 80)
    assert compute_collision_bound(1 << 40, 1 << 34, 0) == 1


def test_a_game_with_chance_has_no_proof():
    result = run_command(
        ["--plugin", SUPPORT / "cyclic_games.py", "solve", "pig", "--checkpoint=p"]
    )
    assert "a game with chance is solved by one tablebase" in result.stderr
    assert not Path("p").exists()


def test_a_killed_solve_resumes_on_two_jobs():
    with start_process(*MOVESERVER, *LONG_SOLVE) as process:
        wait_until(lambda: count_lines(PROOF) > 10)
        assert "in use by another solve" in get_error(LONG_SOLVE)
        process.kill()
        process.wait()
    prefix = PROOF.read_text().rpartition("\n")[0]
    assert "incomplete" in get_error(VERIFY)
    assert get_output([*LONG_SOLVE, "--jobs=2"]).startswith("Result: B loses\n")
    assert PROOF.read_text().startswith(prefix)


def test_a_solve_that_loses_a_dask_worker_finishes(tmp_path):
    with (
        start_cluster(tmp_path) as (address, (_, worker, _)),
        start_process(*MOVESERVER, *LONG_SOLVE, "--scheduler", address) as process,
    ):
        wait_until(lambda: count_lines(PROOF) > 10)
        worker.kill()
        assert "incomplete" in get_error(VERIFY)
        assert process.communicate()[0].startswith("Result: B loses\n")
        assert "and 5 of its" in get_output(f"{VERIFY} --sample 5 --scheduler {address}")
