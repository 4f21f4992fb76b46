from click.testing import CliRunner

from moveserver.cli import main


def run_bench():
    """Return the fields of each output line, without the speeds."""
    lines = CliRunner().invoke(main, ["bench", "--nodes", "500"]).stdout.splitlines()
    return [line.split(" nodes")[0].split() for line in lines[:-1]]


def test_bench_node_counts_are_deterministic():
    *game_rows, total_row = run_bench()
    assert run_bench() == [*game_rows, total_row]
    assert total_row == ["Nodes", "searched:", "58613"]  # machine-independent
    assert len(game_rows) == 9
    assert int(total_row[-1]) == sum(int(nodes.replace(",", "")) for _, nodes in game_rows)
