import csv
import io
from xml.etree import ElementTree

import matplotlib

from moveserver import Engine, Limits
from tests.support.command_line import get_error, get_output, run_command

HEURISTICS = "compare clobber size=4x3 --depth 3 --heuristic mobility --heuristic none"


def test_compare_reports_textbook_node_counts_and_equal_scores(tmp_path):
    output_options = ["-o", tmp_path / "a.csv", "-o", tmp_path / "a.PNG"]
    text = get_output(["compare", "tictactoe", "--depth", 3, "--csv", *output_options])
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["nodes"] for row in rows if row["algorithm"] == "minimax"] == ["10", "82", "586"]
    assert len(rows) == 9 and len({(row["depth"], row["score"]) for row in rows}) == 3
    assert (tmp_path / "a.csv").read_text() == text
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")


def test_compare_stops_algorithm_at_timeout():
    result = run_command("compare clobber size=10x10 --depth 30 --max-seconds 0.05")
    assert result.stderr.count("needs over 0.05 s") == 3
    assert result.stdout.splitlines()[3].split()[:2] == ["1", "181"]


def test_csv_of_one_heuristic_keeps_its_columns():
    text = get_output("compare tictactoe --depth 1 --csv --heuristic none --heuristic none")
    assert text.splitlines()[0] == "algorithm,depth,nodes,seconds,score"


def test_each_repeated_heuristic_is_searched():
    rows = list(csv.DictReader(io.StringIO(get_output(f"{HEURISTICS} --csv"))))
    assert [(row["heuristic"], row["depth"]) for row in rows] == [
        (name, depth) for name in ("mobility", "none") for depth in "123"
    ]
    for row in rows:
        engine = Engine("clobber", size="4x3", heuristic=row["heuristic"], algorithm="alphabeta")
        expected = engine.search(Limits(depth=int(row["depth"])))
        assert (row["nodes"], row["move"]) == (str(expected.nodes), expected.move)
    assert rows[2]["nodes"] != rows[5]["nodes"]


def test_table_has_a_row_group_for_each_heuristic_and_algorithm():
    output = get_output(f"{HEURISTICS} --algorithm minimax --algorithm auto")
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert lines[0] == "heuristic depth 1 depth 2 depth 3"
    assert [line.partition(" nodes ")[0] for line in lines if " nodes " in line] == [
        f"{name}, {algorithm}" for name in ("mobility", "none") for algorithm in ("minimax", "auto")
    ]


def test_names_stay_text_in_table_csv_and_plot(tmp_path, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "svg.fonttype", "none")
    names = ["=1+1", "_[red]$x^$"]
    (plugin := tmp_path / "names.py").write_text(
        "from moveserver import Heuristic, hookimpl\n"
        "@hookimpl\n"
        "def moveserver_heuristics():\n"
        f"    return [Heuristic(name, 'subtraction', None) for name in {names}]\n"
    )
    options = [f"--heuristic={name}" for name in names]
    options += ["--plugin", plugin, "-o", tmp_path / "a.csv", "-o", tmp_path / "a.svg"]
    assert names[1] in get_output(["compare", "subtraction", "--depth", 1, *options])
    assert (tmp_path / "a.csv").read_text().splitlines()[1].startswith("'=1+1,alphabeta,1,")
    assert set(names) <= set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_unknown_first_heuristic_is_reported():
    error = get_error("compare tictactoe --heuristic bad --heuristic none")
    assert error.startswith("unknown heuristic 'bad'")


def test_heuristic_files_of_the_same_name_are_distinguished(tmp_path):
    paths = [tmp_path / name / "mine.py" for name in ("alice", "bob")]
    for value, path in enumerate(paths, 1):
        path.parent.mkdir()
        path.write_text(f"def evaluate(board):\n    return {value}\n")
    options = [f"--heuristic={path}" for path in paths]
    text = get_output(["compare", "tictactoe", "--depth", 1, "--csv", *options])
    actual = [(row["heuristic"], row["score"]) for row in csv.DictReader(io.StringIO(text))]
    assert actual == [(str(paths[0]), "cp -1"), (str(paths[1]), "cp -2")]
