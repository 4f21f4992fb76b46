"""A network's forward pass in NumPy, from scratch and in double precision."""

import numpy as np

from moveserver.evaluation.neural.architecture import Architecture

BLOCK = ("###/#@#/###",)
LINES = ("##@##", "#/#/@/#/#", "#/.#/..@/...#/....#", "....#/...#/..@/.#/#")


def create_architecture(game, **fields):
    defaults = {
        "columns": game.columns,
        "rows": game.rows,
        "codes": len(game.marks),
        "width": 64,
        "shapes": (),
        "bucket_starts": (3,),
        "symmetries": (0,),
        "color_swap": None,
        "has_chance": game.has_chance,
        "has_policy": True,
        "margin_scale": 0,
    }
    return Architecture(**defaults | fields)


def create_random_parameters(architecture):
    parameters = np.random.default_rng(0).normal(0, 0.2, architecture.parameter_count)
    architecture.get_tensor(parameters, "squares")[:, :, 0] = 0
    architecture.get_tensor(parameters, "patterns")[:, 0] = 0
    return parameters


def list_slots(architecture, cells):
    """Return the slot of each cell's each shape."""
    tables = architecture.pattern_tables
    indexes = tables.empty_indexes.copy()
    for cell, code in enumerate(cells):
        links = tables.links[tables.link_offsets[cell] : tables.link_offsets[cell + 1]]
        indexes[links[0::3]] += code * links[2::3]
    return tables.slots[indexes].reshape(len(cells), -1)


def compute_reference_outputs(architecture, parameters, view, cells, moves):
    """Return the value's output, and the logit of each move: a pair of its source and target."""
    tensors = {
        name: architecture.get_tensor(parameters, name)[view].astype(float)
        for name in architecture.tensor_shapes
    }
    units = tensors["board_biases"] + tensors["squares"][np.arange(len(cells)), cells].sum(axis=0)
    products = units.clip(0, 1).reshape(-1, 2, 32).prod(axis=1).ravel()
    cell_units = tensors["cell_biases"] + tensors["patterns"][list_slots(architecture, cells)].sum(
        1
    )
    cell_units = cell_units.clip(0)
    inputs = np.concatenate([products, cell_units.sum(axis=0) / np.sqrt(len(cells))])
    bucket = sum(np.count_nonzero(cells) >= start for start in architecture.bucket_starts)
    hidden = (inputs @ tensors["hidden"][bucket] + tensors["hidden_biases"][bucket]).clip(0)
    logits = []
    for source, target in moves:
        steps = np.subtract(
            divmod(target, architecture.columns), divmod(source, architecture.columns)
        )
        direction = np.sign(steps) % 3 @ (3, 1)
        logits.append(
            tensors["move_biases"][direction, target]
            + tensors["move_rows"][direction, target] @ products
            + tensors["target_rows"][direction] @ cell_units[target]
            + tensors["source_rows"][direction] @ cell_units[source] * (source != target)
        )
    return hidden @ tensors["output"][bucket] + tensors["output_biases"][bucket], np.array(logits)
