"""Weights files of neural networks: the architecture, and every parameter as 16 bits."""

from dataclasses import asdict
from pathlib import Path

import msgspec
import numpy as np

from moveserver.errors import MoveserverError
from moveserver.evaluation import storage
from moveserver.evaluation.evaluator import Evaluator
from moveserver.evaluation.neural.architecture import Architecture
from moveserver.evaluation.neural.inference import Network, create_network_evaluator
from moveserver.game.base import Scoring
from moveserver.game.binding.base import Binding


def save_network(path: Path, header: storage.Header, network: Network) -> None:
    storage.write_container(
        path,
        ("weights", storage.NEURAL_VERSION),
        header,
        {"network": asdict(network.architecture)},
        [storage.encode_zigzag(network.quantized)],
        storage.WEIGHTS_COMPRESSION_LEVEL,
    )


def read_architecture(container: storage.Container) -> Architecture:
    try:
        architecture = msgspec.convert(container.fields["network"], Architecture)
    except msgspec.ValidationError as error:
        raise MoveserverError(f"expected a valid network, found {error}") from None
    if (architecture.columns, architecture.rows) != (
        container.header.columns,
        container.header.rows,
    ):
        raise MoveserverError("expected one board size, found another in the network")
    return architecture


def read_network(path: Path) -> Network:
    with storage.open_container(path, "weights") as container:
        architecture = read_architecture(container)
        encoded = container.read_array(architecture.parameter_count, np.dtype("<u2"))
        container.require_end(len(encoded))
    return Network.from_quantized(architecture, storage.decode_zigzag(encoded))


def load_neural_evaluator(path: Path, binding: Binding) -> Evaluator:
    network, game = read_network(path), binding.game
    trained = network.architecture.has_chance, not network.architecture.margin_scale
    if trained != (game.has_chance, game.scoring is Scoring.WIN_LOSS):
        raise MoveserverError(f"{path}: it was trained with another `scoring` or `has_chance`")
    return create_network_evaluator(network, binding)
