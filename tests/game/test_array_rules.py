"""Array rules: the contract, compiled against interpreted, and the code cache."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moveserver import ArrayGame, GameSpec, Heuristic, Limits, MoveserverError, Plugins
from moveserver.evaluation.array_function import create_array_evaluator
from moveserver.game.array.move_codes import INDEXED, decode_move, encode_move, get_move_index
from moveserver.game.binding.array import ArrayBinding
from moveserver.game.errors import ContractError
from moveserver.game.notation import format_fen
from moveserver.testing import ConformanceError, check_game
from tests.support import array_games
from tests.support.array_games import SPECS, load_engine, write_plugin
from tests.support.engines import assert_matches_oracle, create_engine
from tests.support.oracle import Oracle
from tests.support.server_process import filter_errors, run_script


@pytest.mark.parametrize("name", [spec.name for spec in SPECS])
def test_each_part_of_the_contract_passes_every_check(name):
    plugins = Plugins()
    plugins.add(array_games, "array_games")
    assert check_game(name, plugins=plugins, playouts=4)["compiled"] > 4


@pytest.mark.parametrize("name", ["arraykalah", "arrayauction"])
def test_two_threads_match_minimax_on_the_interpreted_rules(name):
    engine = create_engine(name, specs=SPECS, threads=2)
    game = engine.game
    oracle = Oracle(game, lambda state: game.evaluate(*game.unpack(state)))
    for depth in (1, 4, 6):
        assert_matches_oracle(engine, oracle, depth)
    assert len(engine.pool.active_workers) == 2


@given(
    st.lists(st.integers(-3, 30) | st.integers(-(2**40), 2**40), max_size=9), st.integers(0, 3999)
)
def test_a_move_code_identifies_the_move_or_its_index(items, index):
    code, decoded = encode_move([len(items), *items], index), [0] * 10
    assert 0 <= code < 2**31
    if code & INDEXED:
        assert get_move_index(code) == index
    else:
        decode_move(code, decoded, -1)
        assert decoded[: len(items) + 1] == [len(items), *items]


@pytest.mark.parametrize(
    "statements",
    [
        "moves = [(0, c) for c in range(3) if not board[0, c]]; moves += [(1,)]; return moves",
        "return [(0, c) for c in range(3) if not board[0, c]] + [(1,)]",
    ],
)
def test_a_returned_list_may_mix_lengths(tmp_path, statements):
    class_body = f"""
        def generate_moves(self, board, player):
            {statements}

        def make_move(self, board, player, move):
            board[move if len(move) == 2 else (1, 0)] = player
    """
    counts = load_engine(write_plugin(tmp_path, class_body)).perft(2)
    assert counts == {"a2": 3, "b2": 3, "c2": 3, "1": 4}


def test_default_move_names():
    assert create_engine("arraykalah", specs=SPECS).position.legal_moves() == ["0", "1", "2"]
    assert create_engine("arrayamazons", specs=SPECS).position.legal_moves()[0] == "a3b3c3"
    names = create_engine("arrayauction", specs=SPECS).position.legal_moves()
    assert (names[1], names[-1]) == ("0,20000,-50", "pass")


def test_a_trace_has_the_moves_of_the_author():
    engine, events = create_engine("arrayauction", specs=SPECS), []
    engine.trace(2, events.extend)
    moves = {event.move for event in events if event.ply == 1}
    assert moves == set(engine.game.moves(engine.position.state))


@pytest.mark.parametrize(("board", "side"), [("___/___", "X"), ("X__/___", "O"), ("XO_/___", "X")])
def test_a_board_without_a_side_follows_the_counts(tmp_path, board, side):
    engine = load_engine(write_plugin(tmp_path, "pass"))
    engine.set_position(board)
    assert engine.game.side_name(engine.position.state) == side


def test_variables_of_a_given_board(tmp_path):
    class_body = """
        variables = {"count": 0}

        def set_up_variables(self, board, player):
            board.count = np.count_nonzero(board)

        def evaluate(self, board, player):
            return board.count
    """
    engine = load_engine(write_plugin(tmp_path, class_body))
    engine.set_position("XO_/_X_")
    assert engine.evaluate() == 3


def test_a_fen_includes_the_variables():
    engine = create_engine("arrayauction", specs=SPECS)
    engine.play("pass", "2")
    state = engine.position.state
    fen = format_fen(engine.game, state)
    assert fen.endswith(" passes_left=0,1 last_bid=2")
    engine.set_position(fen=fen)
    assert engine.position.state == state
    for field, message in (("x=1", "unknown variable"), ("passes_left=1", "takes 2 values")):
        with pytest.raises(MoveserverError, match=message):
            engine.set_position(fen=f"{fen} {field}")


def test_heuristics_take_the_view_or_the_arguments_of_a_method():
    heuristics = [
        Heuristic("view", "checkers", sum_view),
        Heuristic("compiledview", "checkers", sum_view, compiled=True),
        Heuristic("function", "checkers", sum_board),
    ]
    engine = create_engine("checkers", heuristics)
    assert engine.heuristic.name == "learned"
    empty = "/".join(["_" * 8] * 6)
    for side, expected in (("b", -3), ("w", 3)):
        engine.set_position(f"_B_W_W__/{empty}/w_b_w___", side)
        for heuristic in heuristics:
            engine.set_heuristic(heuristic.name)
            assert engine.evaluate() == expected


def sum_view(board):
    return board.sum()


def sum_board(board, player, factor=1):
    return factor * player * board.sum()


@pytest.mark.parametrize("class_body", ["is_interpreted = True", "pass"])
def test_interpreted_rules_give_the_same_result(tmp_path, monkeypatch, class_body):
    evaluate = "\ndef evaluate(self, board, player): return player * board[0, 1]"
    expected = load_engine(write_plugin(tmp_path, evaluate)).search(Limits(depth=3))
    if class_body == "pass":
        monkeypatch.setenv("MOVESERVER_INTERPRET", "1")
    (tmp_path / "other").mkdir()
    engine = load_engine(write_plugin(tmp_path / "other", class_body + evaluate))
    result = engine.search(Limits(depth=3))
    assert (result.move, result.score) == (expected.move, expected.score) == ("b2", 1)
    assert not engine.pool.binding.is_compiled


@pytest.mark.parametrize("method", ["get_result", "evaluate"])
def test_code_that_prints_runs_interpreted_and_spares_stdout(tmp_path, method):
    value = None if method == "get_result" else 0
    class_body = (
        f"def {method}(self, board, player):\n    print(f'at {{board}}')\n    return {value}"
    )
    arguments = "--plugin", write_plugin(tmp_path, class_body), "--debug"
    lines, stderr = run_script("newgame sample\ngo depth 2\n", *arguments)
    assert lines[-1] == "bestmove a2"
    assert all(line.startswith(("info ", "bestmove ")) for line in lines)
    assert "sample.py:15: this code runs interpreted" in stderr
    assert stderr.count("at [[") > 5


def test_the_interpret_option_runs_code_that_cannot_be_compiled(tmp_path):
    path = write_plugin(tmp_path, "def evaluate(self, board, player): return hash(object()) * 0")
    lines, _ = run_script("newgame sample\ngo depth 1\n", "--plugin", path, "--interpret")
    assert (filter_errors(lines), lines[-1]) == ([], "bestmove a2")


def test_the_cache_sees_an_edit_of_a_constant_and_of_a_helper(tmp_path):
    class_body = """
        weights = {{1: [{}, 2]}}

        def get_factor(self):
            return {}

        def evaluate(self, board, player):
            return self.weights[player][0] * self.get_factor()
    """
    script = "newgame sample\neval\ngo depth 1\n"
    for weight, factor in ((3, 5), (4, 5), (4, 6), (3, 5)):
        path = write_plugin(tmp_path, class_body.format(weight, factor).replace("[player]", "[1]"))
        lines, stderr = run_script(script, "--plugin", path)
        assert lines[0].split()[-1] == str(weight * factor)
    assert "compiling" not in stderr


def test_the_cache_key_does_not_depend_on_what_was_translated_before(tmp_path, monkeypatch):
    def count_pieces(board, player):
        return np.sum(board == player)

    def count_empty_cells(board, player):
        return np.sum(board == 0)

    monkeypatch.setenv("MOVESERVER_CACHE", str(tmp_path))
    file_counts = []
    for heuristics in ([count_pieces, count_empty_cells], [count_empty_cells, count_pieces]):
        binding = ArrayBinding(Plugins().get_game("checkers").create({}))
        for heuristic in heuristics:
            create_array_evaluator(heuristic, binding)
        file_counts.append(len(list((tmp_path / "code").iterdir())))
    assert file_counts[0] == file_counts[1] >= 2


def test_each_setting_has_its_own_machine_code():
    class Row(ArrayGame):
        def generate_moves(self, board, player):
            return [column for column in range(self.columns) if not board[0, column]]

        def make_move(self, board, player, move):
            board[0, move] = player

    engine = create_engine("row", specs=[GameSpec("row", Row, settings={"size": "3x1"})])
    assert sum(engine.perft(2).values()) == 6
    engine.set_position("____")
    assert sum(engine.perft(2).values()) == 12
    assert isinstance(engine.pool.binding, ArrayBinding)


def test_check_finds_rules_and_heuristics_that_differ_when_compiled(tmp_path):
    overflow = "(int(np.sum(board == 0)) + 1) * 2**62 * 4 > 0"
    methods = {
        "compiled": f"def get_result(self, board, player): return None if {overflow} else 0",
        "heuristics": f"def evaluate(self, board, player): return 1 if {overflow} else 0",
    }
    for check, class_body in methods.items():
        (tmp_path / check).mkdir()
        plugins = Plugins([write_plugin(tmp_path / check, class_body)])
        with pytest.raises(
            ConformanceError, match=r"when compiled, but .* when interpreted"
        ) as error:
            check_game("sample", plugins=plugins, playouts=2)
        assert error.value.check == check


def test_an_illegal_move_changes_nothing():
    engine = create_engine("arraykalah", specs=SPECS)
    with pytest.raises(MoveserverError, match="illegal move 'pass'; legal moves: 0 1 2"):
        engine.play("pass")
    assert np.array_equal(engine.game.unpack(engine.position.state)[0], [2, 2, 2, 0, 2, 2, 2, 0])


def test_the_cache_of_move_names_is_bounded():
    game = create_engine("arrayauction", specs=SPECS).game
    assert [game.move_name((index,)) for index in range(20_000)][-1] == "19999"
    assert len(game._move_names) < 20_000


@pytest.mark.parametrize("alias", ["items if player > 0 else []", "self.select(items, player)"])
def test_an_alias_of_a_list_is_never_compiled_as_a_copy(tmp_path, alias):
    class_body = f"""
        def select(self, items, player):
            if player < 0:
                return []
            return items

        def evaluate(self, board, player):
            items = [1]
            alias = {alias}
            alias.append(2)
            return len(items)
    """
    try:
        outcome = load_engine(write_plugin(tmp_path, class_body)).evaluate()
    except ContractError as error:
        outcome = str(error).partition(":")[0]
    assert outcome in (2, "this cannot be compiled")
