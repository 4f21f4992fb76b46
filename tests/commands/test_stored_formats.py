"""The keys of the stored formats, which no renaming may change, and files from release 0.1.0."""

import json
import shutil
import subprocess
from compression import zstd
from pathlib import Path

import pytest

from moveserver.evaluation.ntuple.weights import load_weights
from tests.support.command_line import get_output
from tests.support.paths import DATA
from tests.support.server_process import COMMAND

TRAIN = "train tictactoe --fixed ### --match-games 0 -o new"


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def list_key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item, prefix)}
    if not isinstance(value, dict):
        return {prefix}
    return {path for key, item in value.items() for path in list_key_paths(item, f"{prefix}/{key}")}


def read_header(path):
    signature, _, frame = path.read_bytes().partition(b"\n")
    return signature, json.loads(zstd.decompress(frame).partition(b"\n")[0])


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("name", "kind"), [("new", b"weights"), ("new.checkpoint", b"checkpoint")])
def test_weights_and_checkpoints_have_the_released_keys(name, kind):
    get_output(f"{TRAIN} --games 20")
    signature, header = read_header(Path(name))
    _, released = read_header(DATA / "tictactoe-v1.weights.checkpoint")
    assert signature == b"moveserver " + kind + b" 1"
    optional_keys = {"/rules_digest", "/search", "/training/curve/elo"}
    assert list_key_paths(header) == list_key_paths(released) | optional_keys
    assert header["patterns"] == released["patterns"]


def test_a_released_checkpoint_is_resumed():
    shutil.copy(DATA / "tictactoe-v1.weights.checkpoint", "new.checkpoint")
    assert "after 20 games" in get_output(f"{TRAIN} --games 20")
    _, released = read_header(DATA / "tictactoe-v1.weights.checkpoint")
    assert read_header(Path("new"))[1]["training"]["curve"] == released["training"]["curve"]
    get_output(f"{TRAIN} --games 30")
    assert read_header(Path("new"))[1]["training"]["curve"][-1]["games"] == 30


def test_a_released_checkpoint_is_resumed_with_the_preset_that_has_its_layout():
    shutil.copy(DATA / "2048-v1.weights.checkpoint", "new.checkpoint")
    options = "--fixed ##/# --fixed ./.# --codes 6 --step 4 --games 30 --match-games 0 -o new"
    assert "after 30 games" in get_output(f"train 2048 {options}")
    released = DATA / "2048-v1.weights"
    assert read_header(Path("new"))[1]["patterns"] == read_header(released)[1]["patterns"]
    assert load_weights(Path("new")).values.tolist() == load_weights(released).values.tolist()


def test_match_records_have_the_released_keys():
    get_output("match tictactoe -p none -p random --depth 1 -n 2 --record new.jsonl --csv new.csv")
    header, *games = read_records(Path("new.jsonl"))
    released_header, *released_games = read_records(DATA / "match-v1.jsonl")
    added_keys = {"memory_mb", "openings", "players/is_isolated", "players/content"}
    expected_keys = list_key_paths(released_header) | {f"/terms/{key}" for key in added_keys}
    assert list_key_paths(header) == expected_keys
    assert list_key_paths(games) == list_key_paths(released_games)
    assert Path("new.csv").read_text().splitlines()[0] == (
        "round,first,second,score,margin,ending,detail,first_moves,first_seconds,first_nodes,"
        "second_moves,second_seconds,second_nodes,opening,moves"
    )


def test_analysis_rows_have_the_released_keys():
    command = [*COMMAND, "analyze", "tictactoe", "--depth", "1", "--json"]
    row = json.loads(subprocess.check_output(command, input=b"startpos\n"))
    assert " ".join(row) == "line position move score mate depth nodes pv error"
