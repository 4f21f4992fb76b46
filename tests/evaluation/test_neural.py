"""Neural network inference against a NumPy reference, and its weights files."""

import json
import random
from compression import zstd
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from moveserver import CHANCE, SECOND, Engine, Limits, MoveserverError, Plugins
from moveserver.evaluation.neural.architecture import Architecture
from moveserver.evaluation.neural.inference import Network
from moveserver.evaluation.neural.weights import save_network
from moveserver.evaluation.search_settings import SearchSettings
from moveserver.evaluation.storage import Header
from tests.evaluation.test_patterns import generate_random_positions
from tests.support.neural_reference import (
    BLOCK,
    LINES,
    compute_reference_outputs,
    create_architecture,
    create_random_parameters,
)
from tests.support.paths import SUPPORT

PLUGINS = Plugins([SUPPORT / "learning_games.py"])
SETTINGS = SearchSettings(timed_algorithm="pvs", futility_margin=100, policy_reduction=190)


def load_random_network(engine, path, settings=SETTINGS, **fields):
    architecture = create_architecture(engine.game, **fields)
    quantized = np.rint(512 * create_random_parameters(architecture)).astype(np.int16)
    network = Network.from_quantized(architecture, quantized)
    header = Header(
        engine.config.spec.name, engine.game.columns, engine.game.rows, {}, search=settings
    )
    save_network(path, header, network)
    engine.set_heuristic(str(path))
    return network


def compute_logits(engine):
    """Return the compiled policy's logit for each legal move's name."""
    pool, state = engine.pool, engine.position.state
    moves_by_code = pool.binding.encode_root_moves(state)
    codes = np.array(list(moves_by_code), np.int32)
    logits, worker = np.zeros(len(codes), np.float32), pool.main_worker
    worker.set_root(state, codes)
    arguments = worker.get_state_address(0), codes.ctypes.data, len(codes), logits.ctypes.data
    pool.evaluator.policy.call(worker.state.evaluator_context, *arguments)
    return dict(zip(map(engine.game.move_name, moves_by_code.values()), logits, strict=True))


def get_view_cells(architecture, position):
    """Return the cells as the network sees them, and the permutation that gives them."""
    transform = (architecture.color_swap or 0) if position.turn == SECOND else 0
    permutation, cells = (
        architecture.permute_cells(transform),
        np.zeros(architecture.cell_count, int),
    )
    cells[permutation] = np.minimum([*position.game.cells(position.state)], architecture.codes - 1)
    return cells, permutation


@pytest.mark.parametrize(
    ("game", "settings", "fields"),
    [
        ("breakthrough", {"size": "5x6"}, {"shapes": BLOCK, "symmetries": (0, 1), "color_swap": 2}),
        ("tictactoe", {"size": "7x7"}, {"shapes": LINES, "width": 0, "symmetries": (*range(8),)}),
        ("checkers", {}, {"width": 128, "codes": 4, "bucket_starts": (10, 20)}),
        ("othello", {"size": "6x6"}, {"shapes": BLOCK, "margin_scale": 1000}),
        ("margin", {}, {"shapes": LINES, "margin_scale": 2}),
        ("chance", {}, {}),
    ],
)
def test_incremental_value_matches_reference(game, settings, fields, tmp_path):
    engine = Engine(game, plugins=PLUGINS, **settings)
    architecture, _, parameters = load_random_network(engine, tmp_path / "w", **fields)
    values = set()
    for position in generate_random_positions(engine, 120):
        cells, _ = get_view_cells(architecture, position)
        output, _ = compute_reference_outputs(
            architecture, parameters, architecture.views[position.turn], cells, []
        )
        expected = output * (architecture.margin_scale or 500)
        if engine.game.has_chance:
            expected = 9999 * np.tanh(output)
        tolerance = 1e-4 if game == "margin" else 1.01
        assert engine.evaluate() == pytest.approx(expected, abs=tolerance)
        values.add((engine.evaluate(), position.turn == CHANCE))
    assert len(values) > 10


@pytest.mark.parametrize(
    ("game", "size", "color_swap"),
    [("breakthrough", "5x6", 2), ("othello", "6x6", 0), ("hex", "5", 4), ("connect4", "7x6", None)],
)
def test_policy_matches_reference(game, size, color_swap, tmp_path):
    """A Connect Four move changes a different cell from one position to the next."""
    engine = Engine(game, size=size)
    fields = {"shapes": BLOCK, "color_swap": color_swap, "margin_scale": 20 * (game == "othello")}
    architecture, _, parameters = load_random_network(engine, tmp_path / "w", **fields)
    for position in generate_random_positions(engine, 60):
        if position.legal_moves() == ["pass"]:
            continue
        cells, permutation = get_view_cells(architecture, position)
        board, moves = np.array(engine.game.board(position.state)).ravel(), []
        for name in position.legal_moves():
            child = np.array(engine.game.board(position.after(name).state)).ravel()
            vacated = np.flatnonzero((child == "_") & (board != "_"))
            changed = (child != board) & (child != "_") & ((board == "_") | (len(vacated) > 0))
            [target] = np.flatnonzero(changed)
            moves.append((permutation[[*vacated, target][0]], permutation[target]))
        view = architecture.views[position.turn]
        _, expected = compute_reference_outputs(architecture, parameters, view, cells, moves)
        assert list(compute_logits(engine).values()) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("algorithm", "reduction"), [("pvs", 190), ("pvs", 1000), ("mcts", 0)])
def test_misleading_policy_gives_no_false_proof(algorithm, reduction, tmp_path):
    engine, solver = (Engine("breakthrough", size="3x5", hash_mb=1) for _ in range(2))
    settings = replace(SETTINGS, timed_algorithm=algorithm, policy_reduction=reduction)
    load_random_network(engine, tmp_path / "w", settings, shapes=BLOCK)
    proven_count = 0
    for position in generate_random_positions(engine, 80):
        [line] = engine.search(Limits(nodes=1500)).lines
        if line.is_proven:
            solver.position, proven_count = position, proven_count + 1
            solved = solver.search(Limits(solve=True, searchmoves=line.moves[: line.score > 0]))
            assert solved.outcome == ("win" if line.score > 0 else "loss")
    assert proven_count > 20


def test_fixed_depth_ignores_policy_and_earlier_searches(tmp_path):
    engine = Engine("breakthrough", size="5x6", hash_mb=1)
    load_random_network(engine, tmp_path / "w", shapes=BLOCK)
    reference = Engine(
        "breakthrough", size="5x6", heuristic=str(tmp_path / "w"), algorithm="minimax"
    )
    for position in generate_random_positions(engine, 20):
        reference.position = position
        engine.search(Limits(nodes=2000))
        assert engine.search(Limits(depth=3)).score == reference.search(Limits(depth=3)).score


def test_file_chooses_the_timed_algorithm(tmp_path):
    engine, results = Engine("breakthrough", size="5x6", hash_mb=1), {}
    for stored, algorithm in product(("pvs", "mcts", "playouts"), ("auto", "mcts")):
        settings = replace(SETTINGS, timed_algorithm=stored)
        load_random_network(engine, tmp_path / "w", settings, shapes=BLOCK)
        engine.set_algorithm(algorithm)
        engine.new_game()
        results[stored, algorithm] = engine.search(Limits(nodes=3000)).lines
    assert results["mcts", "auto"] == results["mcts", "mcts"] == results["pvs", "mcts"]
    assert results["playouts", "auto"] == results["playouts", "mcts"] != results["mcts", "auto"]
    assert results["pvs", "auto"] != results["mcts", "auto"]


def test_mcts_finds_a_win_that_the_policy_rules_out(tmp_path):
    engine = Engine("hex", size="5", algorithm="mcts", hash_mb=1)
    network = load_random_network(engine, tmp_path / "w")
    network.architecture.get_tensor(network.quantized, "move_biases")[:, :, 20:] = -30_000
    save_network(tmp_path / "w", Header("hex", 5, 5, {}), network)
    engine.set_heuristic(str(tmp_path / "w"))
    engine.play("c1", "a1", "c2", "a2", "c3", "a3", "c4", "a4")
    assert engine.search(Limits(nodes=600)).lines[0].mate == 1


def rewrite_file(path, change_header=lambda header: None, change_data=lambda data: data):
    signature, _, frame = path.read_bytes().partition(b"\n")
    text, _, data = zstd.decompress(frame).partition(b"\n")
    change_header(header := json.loads(text))
    frame = zstd.compress(json.dumps(header).encode() + b"\n" + change_data(data))
    (target := path.with_name("changed")).write_bytes(signature + b"\n" + frame)
    return str(target)


@pytest.mark.parametrize(
    ("section", "changes", "message"),
    [
        ("network", {"width": 65}, "multiple of 64"),
        ("network", {"width": 128}, "expected a plane of"),
        ("network", {"width": 0}, "found trailing data"),
        ("network", {"rows": 4}, "expected one board size"),
        ("network", {"color_swap": 4}, "a 5x6 board cannot be transposed"),
        ("network", {"shapes": ["##"]}, "expected an anchored shape"),
        ("network", {"shapes": ["@" + "#" * 12]}, "at most 20,000 entries"),
        ("network", {"margin_scale": 3}, "another `scoring`"),
        ("search", {"timed_algorithm": "os.system"}, "unknown algorithm"),
        ("search", {"futility_margin": -1}, "futility_margin must be"),
    ],
)
def test_invalid_file_is_rejected(section, changes, message, tmp_path):
    engine = Engine("breakthrough", size="5x6")
    load_random_network(engine, tmp_path / "w", shapes=BLOCK)
    with pytest.raises(MoveserverError, match=f"changed: .*{message}"):
        engine.set_heuristic(rewrite_file(tmp_path / "w", lambda h: h[section].update(changes)))


def test_fuzzed_file_is_rejected_or_searches_in_range(tmp_path):
    engine, loaded_count = Engine("breakthrough", size="5x6", hash_mb=1), 0
    load_random_network(engine, tmp_path / "w", shapes=(".#./#@#",))
    values = [None, True, -1, 0, 2, 3.5, 10**30, "3", [], [1], [-1], [7, 0], ["@"], {}]
    fields = [("network", name) for name in Architecture.__dataclass_fields__]
    fields += [("search", name) for name in vars(SETTINGS)]
    for (section, name), value in product(fields, values):
        path = rewrite_file(tmp_path / "w", lambda h, s=section, c={name: value}: h[s].update(c))
        try:
            engine.set_heuristic(path)
        except MoveserverError as error:
            assert str(error).startswith(path) and "\n" not in str(error)
        else:
            loaded_count += 1
            assert engine.search(Limits(nodes=200)).move in engine.position.legal_moves()
    assert 0 < loaded_count < len(fields) * len(values) / 2
    random_bytes = random.Random(0).randbytes
    engine.set_heuristic(rewrite_file(tmp_path / "w", change_data=lambda d: random_bytes(len(d))))
    for position in generate_random_positions(engine, 10):
        assert abs(engine.evaluate()) <= 10**8
        assert engine.search(Limits(nodes=2000)).move in position.legal_moves()


def test_other_board_size_is_rejected(tmp_path):
    load_random_network(Engine("breakthrough", size="5x6"), tmp_path / "w")
    with pytest.raises(MoveserverError, match="no weights for a 8x8 board; it was trained on 5x6"):
        Engine("breakthrough", heuristic=str(tmp_path / "w"))
