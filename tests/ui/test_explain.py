import re
import shutil
from xml.etree import ElementTree

import pytest

from moveserver import Engine, Limits, Plugins
from moveserver.ui.session import play_chance_moves
from moveserver.ui.tree import build_tree
from moveserver.ui.tree_image import PAGE_WIDTH
from tests.support.command_line import PLUGIN, get_error, get_output
from tests.support.ui_games import MARKUP_MOVE

GAMES = ["clobber", "tictactoe", "coloring", "connect4", "2048", "subtraction", "claim"]


def create_tree(game, depth, max_nodes, is_pruned=True):
    engine = Engine(game, algorithm="alphabeta", plugins=Plugins([PLUGIN]))
    play_chance_moves(engine)
    return engine, build_tree(engine, depth, max_nodes, lambda *_: None, is_pruned)


def list_nodes(node):
    return [node, *(descendant for child in node.children for descendant in list_nodes(child))]


@pytest.mark.parametrize("game", GAMES)
def test_full_tree_matches_alphabeta_search(game):
    engine, tree = create_tree(game, 3, 100_000)
    result, nodes = engine.search(Limits(depth=3)), list_nodes(tree.root)
    assert (len(nodes), tree.root.exit.value) == (result.nodes, result.score)
    assert tree.cutoff_count == sum(node.has_cutoff for node in nodes)
    assert tree.root.children
    for node in (node for node in nodes if node.children):
        legal_moves = tree.get_position(node).legal_moves()
        assert list(map(tree.format_move, node.children)) == legal_moves[: len(node.children)]
        assert node.has_cutoff == (len(node.children) < len(legal_moves))


@pytest.mark.parametrize("max_nodes", [1, 12, 50])
def test_truncated_tree_keeps_pv_and_reports_node_count(max_nodes):
    _, tree = create_tree("clobber", 4, max_nodes)
    pv, node = [], tree.root
    while node := node.best_child:
        pv.append(tree.format_move(node))
    assert tuple(pv) == tree.result.lines[0].moves
    assert len(list_nodes(tree.root)) == max(max_nodes, 5)
    assert (
        f"Showing {max(max_nodes, 5)} of {tree.result.nodes:,} nodes" in tree.format_summary()[-1]
    )


def test_values_include_points_earned_before_root():
    text = get_output("explain claim --moves c2 --depth 1")
    assert "root = 0 " in text and "├─ a2 = -2 " in text and f"{MARKUP_MOVE} = -3 " in text


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize(
    ("game", "text"),
    [("claim", MARKUP_MOVE), ("subtraction", "(7, 0)"), ("2048", "down"), ("clobber", "pruned")],
)
def test_image_escapes_game_text(tmp_path, game, text):
    get_output(["explain", game, "--depth", 2, "--max-nodes", 30, "-o", tmp_path / "tree.svg"])
    assert text in ElementTree.parse(tmp_path / "tree.svg").getroot().itertext()


def test_failed_render_preserves_existing_file(tmp_path, monkeypatch):
    image_path = tmp_path / "tree.png"
    image_path.write_text("original")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install" in get_error(["explain", "subtraction", "-o", image_path])
    assert image_path.read_text() == "original"
    assert "must end in .svg" in get_error("explain subtraction -o tree.gif")


@pytest.mark.parametrize("game", GAMES)
def test_unpruned_tree_has_every_move_and_matches_compiled_minimax(game):
    engine, tree = create_tree(game, 2 if game == "clobber" else 3, 100_000, is_pruned=False)
    engine.set_algorithm("minimax")
    result, nodes = engine.search(Limits(depth=tree.depth)), list_nodes(tree.root)
    assert (len(nodes), tree.root.exit.value) == (result.nodes, result.score)
    for node in (node for node in nodes if node.children):
        assert list(map(tree.format_move, node.children)) == tree.get_position(node).legal_moves()
        assert tree.format_bound(node).startswith("= ")


@pytest.mark.parametrize(
    "arguments",
    [
        "tictactoe --board XO_/_X_/O__ --depth 4",
        "clobber size=3x2 --moves a2a1 --depth 5",
        "claim --moves c2 --depth 6",
        "othello size=4x4 --moves b1 --heuristic evaluate",
        "2048 --board 2,4,8,16/32,64,128,256/2,4,8,16/32,64,128,0 --heuristic empty",
        "2048 --board 2,2,8,16/32,64,128,256/2,4,8,16/32,64,128,0 --heuristic none",
    ],
)
def test_unpruned_tree_has_the_leaf_values_of_alphabeta(arguments):
    def read_leaves(algorithm):
        text = get_output(f"explain {arguments} --max-nodes 100000 --algorithm {algorithm}")
        path, leaves = [], {}
        for indent, move, value, kind in re.findall(r"(.*)─ \*?(\S+) . (\S+)  \((\w*)", text):
            path[len(indent) // 3 :] = [move]
            if kind in ("end", "estimate"):
                leaves[tuple(path)] = value, kind
        return leaves, re.search("Best line.*", text)[0]

    (pruned, pruned_summary), (unpruned, summary) = map(read_leaves, ("alphabeta", "minimax"))
    assert pruned and pruned.items() <= unpruned.items() and summary == pruned_summary


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("game", ["clobber", "tictactoe --algorithm minimax", "2048", "hexagons"])
def test_default_image_fits_the_page_and_has_coordinates(tmp_path, game):
    get_output(["explain", *game.split(), "-o", tmp_path / "tree.svg"])
    root = ElementTree.parse(tmp_path / "tree.svg").getroot()
    assert PAGE_WIDTH / 2 < int(root.get("width").removesuffix("pt")) <= PAGE_WIDTH
    assert set("abc123") <= set(root.itertext())
