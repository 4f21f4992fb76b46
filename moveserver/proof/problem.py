"""What a proof is about: a game, a root position and the scale of its scores."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

from moveserver.errors import MoveserverError
from moveserver.game.base import Scoring
from moveserver.game.grid import GridGame
from moveserver.game.position import GameConfig, Position
from moveserver.game.scores import INFINITE, WIN, get_sign
from moveserver.plugins import Plugins

_DIGEST_PLAYOUTS = 8
_DIGEST_PLIES = 200


@dataclass(frozen=True)
class Problem:
    """The header of a checkpoint, which is also sent to each worker."""

    game: str
    settings: dict[str, str]
    fen: str | None
    moves: tuple[str, ...]
    """The root is the position after these moves from `fen`, or else from the start."""
    fastest: bool
    is_verification: bool = False
    """The entries are leaves that `verify` has confirmed."""
    rules_digest: str = ""
    symmetries: tuple[int, ...] = ()
    """The indexes in `DIHEDRAL_GROUP` under which positions share a node."""

    def create_root(self, plugins: Plugins) -> Position:
        config = GameConfig(plugins.get_game(self.game), self.settings)
        return config.create_position(fen=self.fen, moves=self.moves)

    def format_root(self) -> str:
        words = [self.game, *(f"{key}={value}" for key, value in self.settings.items())]
        words += ["fen", self.fen] if self.fen else ["startpos"]
        return " ".join([*words, "moves", *self.moves] if self.moves else words)

    def add_digest(self, root: Position) -> Self:
        return replace(self, rules_digest=_compute_digest(root))

    def check_rules(self, root: Position, name: str) -> None:
        if self.rules_digest != _compute_digest(root):
            raise MoveserverError(f"{name} was written under other rules of {self.game}")

    def check_same_root(self, stored: Problem, plugins: Plugins, name: str) -> None:
        """The same position may be written in several ways, so the states are compared."""
        if stored.game != self.game:
            cause = f"the game {stored.game!r}"
        elif stored._get_identity(plugins) != self._get_identity(plugins):
            cause = f"another position: {stored.format_root()!r}"
        elif stored.is_verification != self.is_verification:
            cause = "`verify`" if stored.is_verification else "`solve`"
        elif stored.fastest != self.fastest:
            cause = f"a solve {'with' if stored.fastest else 'without'} --fastest"
        else:
            return
        raise MoveserverError(f"{name} is the checkpoint of {cause}; name another file")

    def _get_identity(self, plugins: Plugins) -> object:
        root = self.create_root(plugins)
        settings = {**plugins.get_game(self.game).settings, **self.settings}
        if isinstance(root.game, GridGame):
            settings["size"] = f"{root.game.columns}x{root.game.rows}"
        return settings, root.state, root.point_difference, root.history


class ScoreScale:
    """A proof's score is the final result for the side to move.

    It is a margin with all the points earned, or else 1, 0 or -1. With `fastest`, a win is `WIN`
    less its distance from the root.
    """

    def __init__(self, problem: Problem, root: Position) -> None:
        self.is_margin = root.game.scoring is not Scoring.WIN_LOSS
        self.counts_plies = problem.fastest and not self.is_margin
        self.limit = INFINITE if self.is_margin else WIN if self.counts_plies else 1
        """The magnitude of a bound that holds for every position."""

    def get_terminal_score(self, position: Position, ply: int) -> int:
        margin = int(position.mover_margin)
        if self.is_margin:
            return margin
        return get_sign(margin) * (WIN - ply if self.counts_plies else 1)

    def get_plies(self, score: int) -> int | None:
        return WIN - abs(score) if self.counts_plies and abs(score) > 1 else None


def _compute_digest(root: Position) -> str:
    """Hash the legal moves and the results of a few pseudorandom games."""
    digest = hashlib.sha256()
    for _ in range(_DIGEST_PLAYOUTS):
        position = root
        for _ in range(_DIGEST_PLIES):
            if not (names := sorted(position.legal_moves())):
                digest.update(str(int(position.margin)).encode())
                break
            digest.update(repr((int(position.turn), names)).encode())
            position = position.after(names[int.from_bytes(digest.digest()) % len(names)])
    return digest.hexdigest()[:32]
