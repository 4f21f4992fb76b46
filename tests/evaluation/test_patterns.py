"""N-tuple network inference, and the weights file format."""

import json
import random
from compression import zstd
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from moveserver import CHANCE, Engine, Limits, MoveserverError, Patterns, Plugins
from moveserver.evaluation.ntuple.network import NTupleNetwork
from moveserver.evaluation.ntuple.storage import SparseTable
from moveserver.evaluation.ntuple.weights import load_weights, save_weights
from moveserver.evaluation.storage import Header
from moveserver.evaluation.weights_file import load_weights_evaluator
from tests.support.paths import DATA, SUPPORT

SAMPLE = DATA / "tictactoe-v1.weights"
PLUGINS = Plugins([SUPPORT / "learning_games.py"])
BLOCK = Patterns(sliding=("###/#@#/###",), symmetry="all", codes=3)


def write_random_weights(path, game, patterns, size=(5, 6)):
    network = NTupleNetwork(patterns)
    slots = np.arange(network.side_count * network.slot_count)
    values = np.random.default_rng(0).integers(-999, 999, len(slots)) * patterns.step
    save_weights(path, Header(game, *size, {}), patterns, SparseTable(slots, values))
    return str(path)


def generate_random_positions(engine, count, seed=0):
    """Set and yield nonterminal positions: mostly successors, with some random jumps."""
    rng, visited = random.Random(seed), [engine.position]
    for _ in range(count):
        position = visited[-1] if rng.random() < 0.9 else rng.choice(visited)
        position = position.after(rng.choice(position.legal_moves()))
        visited.append(visited[0] if position.is_over else position)
        engine.position = visited[-1]
        yield visited[-1]


def compute_reference_sum(weights, position):
    """Sum the weights directly from the diagrams. It requires `symmetry="none"`."""
    game, patterns = position.game, weights.network.patterns
    squares = list(product(range(game.rows), range(game.columns)))
    board_codes = list(game.cells(position.state))
    if patterns.relative:
        gap = min(set(range(patterns.relative, 99)) - set(board_codes))
        renumbered = sorted({gap, *(code for code in board_codes if code > gap)})
        board_codes = [code if code < gap else gap + renumbered.index(code) for code in board_codes]
    board = dict(zip(squares, board_codes, strict=True))
    values = weights.values[position.turn if patterns.by_side else 0].tolist()
    total, offset = (values[1], 2) if patterns.sliding else (0, 0)
    for shape_index, diagram in enumerate(patterns.sliding + patterns.fixed):
        marks = {(r, c): m for r, row in enumerate(diagram.split("/")) for c, m in enumerate(row)}
        cells = [square for symbol in "@#" for square, mark in marks.items() if mark == symbol]
        origin = cells[0] if "@" in diagram else (0, 0)
        for top, left in squares if shape_index < len(patterns.sliding) else [(0, 0)]:
            placement = [(top + r - origin[0], left + c - origin[1]) for r, c in cells]
            if "@" in diagram or all(square in board for square in placement):
                codes = [min(board.get(square, 0), patterns.codes - 1) for square in placement]
                digits = "".join(f"{code:x}" for code in codes)
                total += values[offset + int(digits, patterns.codes)]
        offset += patterns.codes ** len(cells)
    return int(patterns.optimism + patterns.step * total)


MIXED_SHAPES = {"sliding": (".#/#@#", "##/.#"), "fixed": ("#.#/.#",), "symmetry": "none"}


@pytest.mark.parametrize(
    ("game", "settings", "patterns"),
    [
        ("clobber", {}, Patterns(**MIXED_SHAPES, codes=3, opposed=True)),
        ("clobber", {"size": "13x11"}, Patterns(**MIXED_SHAPES, codes=3, by_side=True, step=2.5)),
        ("clobber", {}, Patterns(**MIXED_SHAPES, codes=2)),
        ("connect4", {}, Patterns(**MIXED_SHAPES, codes=3, by_side=True)),
        ("2048", {}, Patterns(**MIXED_SHAPES, codes=4)),
        ("2048", {}, Patterns(fixed=("###/#", "./.##"), symmetry="none", codes=4, optimism=70)),
        ("2048", {}, Patterns(**MIXED_SHAPES, codes=5, relative=1)),
        ("2048", {}, Patterns(fixed=("###/##", "./.##"), symmetry="none", codes=6, relative=2)),
        ("margin", {}, Patterns(sliding=("#@",), fixed=("####",), symmetry="none", codes=3)),
    ],
)
def test_evaluator_matches_reference_sum(game, settings, patterns, tmp_path):
    engine = Engine(game, plugins=PLUGINS, **settings)
    path = tmp_path / "w"
    engine.set_heuristic(
        write_random_weights(path, game, patterns, (engine.game.columns, engine.game.rows))
    )
    weights = load_weights(path)
    for position in generate_random_positions(engine, 150):
        if game == "2048" and position.turn != CHANCE:
            children = [position.after(move) for move in position.legal_moves()]
            expected = max(
                child.point_difference
                - position.point_difference
                + compute_reference_sum(weights, child)
                for child in children
            )
        else:
            expected = compute_reference_sum(weights, position)
        assert engine.evaluate() == expected


def test_relative_codes_ignore_only_the_gaps_above_the_first(tmp_path):
    patterns = Patterns(fixed=("####",), symmetry="none", codes=12, relative=6)
    engine = Engine(
        "2048", heuristic=write_random_weights(tmp_path / "w", "2048", patterns, (4, 4))
    )

    def evaluate_row(row):
        engine.set_position(f"{row}/0,0,0,0/0,0,0,0/0,0,0,0", "tile")
        return engine.evaluate()

    assert evaluate_row("512,256,64,2") == evaluate_row("131072,2048,64,2")
    rows = ["512,256,64,2", "256,512,64,2", "512,512,64,2", "512,128,64,2", "512,256,64,4"]
    assert len(set(map(evaluate_row, rows))) == len(rows)


@pytest.mark.parametrize(
    ("logit", "expected"), [(0, -499_999), (500, -119_202), (10**7, 0), (-(10**7), -999_999)]
)
def test_horizon_scales_the_terminal_score_by_the_risk(logit, expected, tmp_path):
    patterns = Patterns(fixed=("#",), symmetry="none", codes=2, horizon=9, optimism=logit)
    empty_table = SparseTable(np.arange(0), np.zeros(0))
    save_weights(tmp_path / "w", Header("2048", 4, 4, {}), patterns, empty_table)
    engine = Engine("2048", heuristic=str(tmp_path / "w"))
    engine.set_position("64,64,0,0/0,0,0,0/0,0,0,0/0,0,0,0")  # the merge's points must not count
    assert engine.evaluate() == engine.search(Limits(depth=3)).score == expected


def test_value_is_invariant_under_symmetry(tmp_path):
    patterns = Patterns(
        sliding=("#@#/.#", "###/#", "##/##"), fixed=("##/#./#",), symmetry="all", codes=3
    )
    path = write_random_weights(tmp_path / "w", "clobber", patterns, (5, 5))
    engine, image_engine = (Engine("clobber", heuristic=path, size="5x5") for _ in range(2))
    values = set()
    for position in generate_random_positions(engine, 30):
        values.add(engine.evaluate())
        board = np.array(position.game.board(position.state))
        for image in (board.T, board[::-1], board[:, ::-1], np.rot90(board)):
            image_engine.set_position(
                list(map("".join, image)), position.game.side_name(position.state)
            )
            assert image_engine.evaluate() == engine.evaluate()
    assert len(values) > 1


def test_opposed_weights_are_antisymmetric_and_additive(tmp_path):
    patterns = Patterns(sliding=BLOCK.sliding, symmetry="all", codes=3, opposed=True)
    engine = Engine("clobber", heuristic=write_random_weights(tmp_path / "w", "clobber", patterns))

    def evaluate_board(board, side):
        engine.set_position(board, side)
        return engine.evaluate()

    tempo = evaluate_board("BW", "B")
    advantage = evaluate_board("BBW/_WB", "B") - tempo
    assert advantage != 0
    assert evaluate_board("BBW/_WB", "W") == tempo - advantage
    assert evaluate_board("_______/__BBW__/___WB__/_______", "B") == tempo + advantage
    assert evaluate_board("BBW_BBW/_WB__WB", "B") == tempo + 2 * advantage


def test_directory_selects_nearest_board_size(tmp_path):
    fixed = Patterns(fixed=("##",), symmetry="none", codes=3)
    for size, patterns in (((4, 4), fixed), ((5, 6), BLOCK), ((10, 10), replace(BLOCK, step=2))):
        write_random_weights(tmp_path / f"{size[0]}.weights", "clobber", patterns, size)
    for size, columns in (("4x4", 4), ("4x5", 5), ("1x2", 5), ("9x9", 10), ("20x20", 10)):
        engine = Engine("clobber", heuristic=str(tmp_path / f"{columns}.weights"), size=size)
        selected = load_weights_evaluator(tmp_path, "clobber", engine.pool.binding)
        assert selected.evaluate(engine.position.state) == engine.evaluate() != 0
    with pytest.raises(MoveserverError, match="no weights for a 5x6 board; it was trained on 4x4"):
        Engine("clobber", heuristic=str(tmp_path / "4.weights"))


def test_replaced_file_is_reloaded(tmp_path):
    path = write_random_weights(tmp_path / "w", "clobber", BLOCK)
    engine = Engine("clobber", heuristic=path)
    engine.set_position("BBW")
    before = engine.evaluate()
    write_random_weights(tmp_path / "w", "clobber", Patterns(**vars(BLOCK) | {"step": 2}))
    engine.set_heuristic(path)
    assert engine.evaluate() == 2 * before != 0


def test_step_is_raised_to_avoid_16_bit_overflow(tmp_path):
    patterns = Patterns(fixed=("#",), symmetry="none", codes=3)
    header = Header("clobber", 5, 6, {})
    save_weights(
        tmp_path / "w", header, patterns, SparseTable(np.arange(3), np.array([0, -3e6, 1e6]))
    )
    assert Engine("clobber", heuristic=str(tmp_path / "w")).evaluate() == pytest.approx(-3e6, abs=1)


def test_version_1_file_loads():
    engine = Engine("tictactoe", heuristic=str(SAMPLE))
    engine.set_position("X__/_O_/__X")
    assert engine.evaluate() == -541


@pytest.mark.parametrize(("side", "expected"), [("player", 2416), ("tile", 2360)])
def test_version_1_solo_file_estimates_future_points(side, expected):
    engine = Engine("2048", heuristic=str(DATA / "2048-v1.weights"))
    engine.set_position("2,0,0,0/4,8,2,0/32,16,8,4/64,128,256,1024", side)
    assert engine.evaluate() == expected


def split_sample():
    signature, _, frame = SAMPLE.read_bytes().partition(b"\n")
    text, _, table = zstd.decompress(frame).partition(b"\n")
    return signature + b"\n", json.loads(text), table


def build_file(changes=(), pattern_changes=(), table=None):
    signature, header, sample_table = split_sample()
    header["patterns"].update(pattern_changes)
    header.update(changes)
    return signature + zstd.compress(json.dumps(header).encode() + b"\n" + (table or sample_table))


@pytest.mark.parametrize(
    ("create_content", "message"),
    [
        (lambda: b"", "not a weights file"),
        (lambda: b"\x80\x04pickled", "not a weights file"),
        (lambda: b"moveserver checkpoint 1\n", "not a weights file"),
        (lambda: b"moveserver weights 3\n", "weights 2', found 'moveserver weights 3'"),
        (lambda: SAMPLE.read_bytes()[:-1], "complete Zstandard frame, found EOF"),
        (lambda: SAMPLE.read_bytes()[:100], "found EOF at byte 100"),
        (lambda: SAMPLE.read_bytes()[:-1] + b"?", "valid Zstandard frame, found corrupt data"),
        (lambda: build_file({"game": "clobber"}), "trained for 'clobber', not tictactoe"),
        (lambda: build_file({"used": 10**12}), "weights, found 1,000,000,000,000"),
        (lambda: build_file({"rows": "3"}), "expected int 'rows', found '3'"),
        (lambda: build_file({"patterns": None}), "expected dict 'patterns', found 'None'"),
        (lambda: build_file(table=split_sample()[2][:-1]), "a plane of .* bytes, found"),
        (lambda: build_file(table=bytes(len(split_sample()[2]))), "slots, found a duplicate"),
        (lambda: build_file(table=split_sample()[2] + b"\0" * 10**6), "found trailing data"),
        (lambda: build_file(table=b"\xff" * len(split_sample()[2])), "expected slots below"),
        (lambda: build_file((), {"fixed": ["#" * 20]}), "at most 268,435,456 table entries"),
        (lambda: build_file((), {"fixed": ["####/####/#"]}), "does not fit a 3x3 board"),
        (lambda: build_file((), {"step": float("nan")}), "step must be a number"),
        (lambda: build_file((), {"relative": 63}), "relative must be"),
        (lambda: build_file((), {"horizon": 9}), "horizon requires a solo game"),
    ],
)
def test_invalid_file_is_rejected(create_content, message, tmp_path):
    (tmp_path / "invalid").write_bytes(create_content())
    with pytest.raises(MoveserverError, match=f"invalid: .*{message}"):
        Engine("tictactoe", heuristic=str(tmp_path / "invalid"))


def test_fuzzed_file_is_rejected_or_evaluates_in_range(tmp_path):
    rng = random.Random(1)
    _, header, table = split_sample()
    values = [None, True, -1, 0, 2, 3.5, 255, 10**30, 1e999, "", "3", "all", [], [1], {}, {"a": 1}]
    values += [["#"], ["@"], ["@#", "#/#"], ["#" * 9], ["///#"], ["." * 700 + "@#"], [["#"]]]

    def flip_random_bit(data):
        data = bytearray(data)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        return bytes(data)

    sample = SAMPLE.read_bytes()
    files = [build_file({name: value}) for name, value in product(header, values)]
    files += [build_file((), {name: value}) for name, value in product(header["patterns"], values)]
    files += [build_file(table=flip_random_bit(table)) for _ in range(60)]
    files += [flip_random_bit(sample) for _ in range(60)]
    engine, loaded_count = Engine("tictactoe", hash_mb=1), 0
    for index, content in enumerate(files):
        (path := tmp_path / str(index)).write_bytes(content)
        try:
            engine.set_heuristic(str(path))
        except MoveserverError as error:
            assert str(error).startswith(str(path))
            assert "\n" not in str(error)
        else:
            loaded_count += 1
            assert all(
                abs(engine.evaluate()) <= 10**8 for _ in generate_random_positions(engine, 3)
            )
    assert 0 < loaded_count < len(files) / 2
