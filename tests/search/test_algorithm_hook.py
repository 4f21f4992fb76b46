"""Algorithms from plugins: selection, the search context, errors and interruption."""

import re
import signal
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver import Algorithm, Engine, Heuristic, Limits, Plugins
from moveserver.game.errors import ContractError
from tests.support.command_line import get_output
from tests.support.engines import create_engine
from tests.support.oracle import Oracle
from tests.support.paths import ROOT
from tests.support.server_process import filter_errors, parse_best_moves, run_script

PLUGIN = """from moveserver import Algorithm, hookimpl

def search(context):
    {body}
    return context.create_result(context.root_moves[-1:], 7)

@hookimpl
def moveserver_algorithms():
    return [Algorithm("last", search)]
"""


def write_plugin(directory, body="pass"):
    (path := directory / "last.py").write_text(PLUGIN.format(body=body))
    return path


def create_engine_with(search, game="tictactoe", **options):
    return create_engine(game, algorithms=[Algorithm("test", search)], algorithm="test", **options)


def search_until_stopped(context):
    while not context.should_stop():
        pass
    return context.create_result(context.root_moves[:1])


@pytest.fixture(scope="module")
def guide_plugins(tmp_path_factory):
    guide = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    source = re.search(r"```python\n(# negamax\.py\n.*?)```", guide, re.DOTALL)[1]
    assert sum(map(bool, source.splitlines())) <= 30
    (path := tmp_path_factory.mktemp("guide") / "negamax.py").write_text(source)
    return Plugins([path])


@given(st.randoms(use_true_random=False), st.integers(1, 3))
def test_the_example_of_the_guide_matches_minimax(guide_plugins, random, depth):
    engine = Engine("coloring", size=3, algorithm="negamax", plugins=guide_plugins, hash_mb=1)
    for _ in range(random.randrange(8)):
        engine.play(random.choice(engine.position.legal_moves()))
    oracle = Oracle(engine.game, engine.pool.evaluator.evaluate)
    expected = oracle.compute_move_scores(engine.position, depth)
    result = engine.search(Limits(depth=depth))
    assert result.score == expected[result.move] == max(expected.values())


def test_the_protocol_lists_and_selects_a_plugin_algorithm(tmp_path):
    script = "uci\nnewgame tictactoe\nalgorithm last\ngo\ngo searchmoves a3 b3\ngo solve\n"
    lines, _ = run_script(script, "--plugin", write_plugin(tmp_path))
    [option] = [line for line in lines if line.startswith("option name Algorithm ")]
    assert option.endswith(" var last")
    assert parse_best_moves(lines)[:2] == ["c1", "b3"]
    assert any(" score cp 7 " in line for line in lines)
    assert "solved draw" in lines
    assert filter_errors(lines) == []


def test_subcommands_and_matches_select_a_plugin_algorithm(tmp_path):
    plugin = ["--plugin", write_plugin(tmp_path)]
    (positions := tmp_path / "positions.txt").write_text("startpos\n")
    assert "c1" in get_output(["analyze", "tictactoe", positions, "--algorithm", "last", *plugin])
    players = ["-p", "none algorithm=last name=plugin", "-p", "none depth=9"]
    table = get_output(["match", "tictactoe", *players, "-n", 4, "--jobs", 2, *plugin])
    assert re.search(r"\| plugin .* 0-0-4 ", table), table


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "last.py:4: ZeroDivisionError"),
        ("return 'c1'", "last.py:3: search returned 'c1'"),
        ("context.create_result([])", "last.py:4: a line must start with a root move"),
        ("context.create_result([99])", "last.py:4: a line must start with a root move"),
        ("context.create_result(context.root_moves[:1], None)", "expected a number"),
    ],
)
def test_an_error_names_the_plugin_and_the_server_continues(tmp_path, body, cause):
    script = "newgame tictactoe\nalgorithm last\ngo\nalgorithm auto\ngo depth 1\n"
    lines, _ = run_script(script, "--plugin", write_plugin(tmp_path, body))
    [error] = filter_errors(lines)
    assert "plugin last.py" in error and cause in error
    assert parse_best_moves(lines)[0] == "(none)" != parse_best_moves(lines)[1]


def test_print_does_not_reach_the_protocol(tmp_path):
    script = "newgame tictactoe\nalgorithm last\ngo\n"
    lines, _ = run_script(script, "--plugin", write_plugin(tmp_path, "print('bestmove a1')"))
    assert parse_best_moves(lines) == ["c1"]


def test_should_stop_observes_each_limit():
    engine = create_engine_with(search_until_stopped)
    assert engine.search(Limits(nodes=500)).nodes == 500
    assert engine.search(Limits(movetime=0.02)).seconds >= 0.02
    threading.Timer(0.02, (stop := threading.Event()).set).start()
    assert engine.search(Limits(infinite=True), stop=stop).move == "a3"


def test_ctrl_c_interrupts_a_plugin_algorithm():
    def search(context):
        signal.raise_signal(signal.SIGINT)
        return search_until_stopped(context)

    engine = create_engine_with(search)
    with pytest.raises(KeyboardInterrupt):
        engine.search(Limits(infinite=True))
    engine.set_algorithm("auto")
    assert engine.search(Limits(depth=9)).score == 0


def test_reports_and_mate_scores_reach_the_client():
    def search(context):
        context.report(context.create_result(context.root_moves[:1], 0.25))
        return context.create_result(context.root_moves[:2], -1, depth=2, plies=4)

    reports = []
    result = create_engine_with(search).search(report=reports.append)
    assert [(report.score, report.lines[0].value) for report in reports] == [(0, 0.25)]
    assert (result.lines[0].score_text, result.lines[0].moves) == ("mate -2", ("a3", "b3"))


def compute_root_priors(priors):
    observed = []

    def search(context):
        observed.extend(context.compute_priors(context.position.state, context.root_moves[:3]))
        return context.create_result(context.root_moves[:1])

    heuristics = [Heuristic("policy", "tictactoe", None, priors=priors)]
    create_engine_with(search, heuristics=heuristics, heuristic="policy").search()
    return observed


def test_priors_are_normalized_and_uniform_by_default():
    assert compute_root_priors(None) == [1 / 3] * 3
    weights = {"a3": 2, "b3": 0, "c3": 6}
    assert compute_root_priors(lambda _view, names: map(weights.get, names)) == [0.25, 0, 0.75]


@pytest.mark.parametrize("weights", [[1, 1], [0, 0, 0], [2, -1, 1], [1, float("nan"), 1]])
def test_invalid_priors_are_rejected(weights):
    with pytest.raises(ContractError, match="expected 3 non-negative weights"):
        compute_root_priors(lambda _view, _names: weights)
