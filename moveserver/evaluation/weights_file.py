"""Load a weights file of either model, for the game and the board that it fits."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from moveserver.errors import MoveserverError, quote
from moveserver.evaluation.evaluator import Evaluator
from moveserver.evaluation.storage import NEURAL_VERSION, NTUPLE_VERSION, Container, open_container
from moveserver.game.base import AnyGame, Heuristic
from moveserver.game.binding.base import Binding
from moveserver.game.digest import compute_rules_digest
from moveserver.game.grid import AnyGridGame, GridGame

_LOADERS = {
    NTUPLE_VERSION: "moveserver.evaluation.ntuple.inference:load_ntuple_evaluator",
    NEURAL_VERSION: "moveserver.evaluation.neural.weights:load_neural_evaluator",
}
"""Each is a function of (path, binding)."""


def load_weights_evaluator(path: Path, game_name: str, binding: Binding) -> Evaluator:
    """`path` is a file, or a directory from which the nearest board size is taken."""
    if not isinstance(game := binding.game, GridGame):
        raise MoveserverError(f"{path}: weights require a grid game, and {game_name} is not one")
    file, container = _select_file(path, game_name, game)
    evaluator: Evaluator = resolve_name(_LOADERS[container.version])(file, binding)
    search = container.header.search
    return replace(evaluator, **vars(search)) if search else evaluator


def fits_game(heuristic: Heuristic, game: AnyGame) -> bool:
    """Only weights for other boards do not fit. Loading reports any other fault."""
    if isinstance(path := heuristic.evaluate, Path) and isinstance(game, GridGame):
        with suppress(MoveserverError, OSError):
            containers = _read_headers(path).values()
            return not containers or any(_fits_board(each, game) for each in containers)
    return True


def _select_file(path: Path, game_name: str, game: AnyGridGame) -> tuple[Path, Container]:
    containers, distances = _read_headers(path), {}
    for file, container in containers.items():
        header = container.header
        digest = header.rules_digest
        if header.game != game_name and not (digest and digest == compute_rules_digest(game)):
            raise MoveserverError(
                f"{file}: it was trained for {quote(header.game)}, not {game_name}"
            )
        if _fits_board(container, game):
            area_difference = header.columns * header.rows - game.columns * game.rows
            distances[file, container] = (
                header.columns != game.columns or header.rows != game.rows,
                abs(area_difference),
                -container.version,
            )
    if not distances:
        sizes = [f"{each.header.columns}x{each.header.rows}" for each in containers.values()]
        detail = f"; it was trained on {', '.join(sizes)}" if sizes else ""
        raise MoveserverError(f"{path}: no weights for a {game.columns}x{game.rows} board{detail}")
    return min(distances, key=distances.__getitem__)


def _read_headers(path: Path) -> dict[Path, Container]:
    containers = {}
    for file in sorted(path.glob("*.weights")) if path.is_dir() else [path]:
        with open_container(file, "weights") as container:
            if container.version == NTUPLE_VERSION:
                container.get_field("patterns", dict)
            containers[file] = container
    return containers


def _fits_board(container: Container, game: AnyGridGame) -> bool:
    """Sliding shapes alone fit any board."""
    fits_any = container.version == NTUPLE_VERSION and not container.fields["patterns"].get("fixed")
    return fits_any or (container.header.columns, container.header.rows) == (
        game.columns,
        game.rows,
    )
