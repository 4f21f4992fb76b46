"""Draw the opening of each round: distinct positions, which get longer when they run out."""

from collections import defaultdict, deque
from collections.abc import Container, Hashable, Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from moveserver.console import BoardFile
from moveserver.errors import MoveserverError
from moveserver.game.base import CHANCE
from moveserver.game.position import GameConfig, Position

_MAX_FINISHED_SAMPLES = 200
"""After this many samples that end the game, a length has no more openings."""


class RoundOpening(NamedTuple):
    fen: str | None = None
    """The position before `moves`, or None for the game's start."""
    moves: tuple[str, ...] = ()
    sample_count: int = 0
    """How many numbers it took from its round's generator. Chance moves use the next ones."""

    def create_position(self, config: GameConfig) -> Position:
        return config.create_position(fen=self.fen, moves=self.moves)


def create_round_generator(seed: int, round_index: int, sample_count: int = 0) -> Random:
    """Return the generator of a round, after its first `sample_count` numbers."""
    generator = Random(f"{seed} {round_index}")
    for _ in range(sample_count):
        generator.random()
    return generator


def sample_move(position: Position, rng: Random, excluded: Container[str] = ()) -> str | None:
    """Sample uniformly, or by weight at a chance node. It takes one number from `rng`."""
    game, state = position.game, position.state
    moves = [m for m in game.moves(state) if not excluded or game.move_name(m) not in excluded]
    weights = [game.weight(state, move) for move in moves] if position.turn == CHANCE else None
    return game.move_name(rng.choices(moves, weights)[0]) if moves else None


def read_openings(path: Path, config: GameConfig) -> list[RoundOpening]:
    """Read boards, FENs, EPDs or move lists, each an unfinished position of the match's game."""
    file, game_start, openings = BoardFile(path), config.create_position(), []
    for line_number, start, moves in file.parse_openings(config):
        fen, cause = None, ""
        if start.game is not config.game:
            cause = "the board's size differs from the match's; give the setting size=COLUMNSxROWS"
        elif start.after(*moves).is_over:
            cause = "the game is over in this opening"
        elif start.state != game_start.state and (fen := config.find_fen(start)) is None:
            cause = "the game needs a format_position that preserves this position"
        if cause:
            raise MoveserverError(f"{file.name}, line {line_number}: {cause}")
        openings.append(RoundOpening(fen, tuple(moves)))
    return openings


class OpeningBook:
    """Each opening is one of `roots`, in turn, followed by at least `ply_count` random plies."""

    def __init__(
        self,
        config: GameConfig,
        roots: Sequence[RoundOpening],
        seed: int,
        ply_count: int,
        *,
        may_lengthen: bool,
        has_replacement: bool,
    ) -> None:
        """With `has_replacement`, the rounds are independent, as in a record of version 1."""
        self._config, self._roots, self._seed, self._ply_count = config, roots, seed, ply_count
        self._may_lengthen, self._has_replacement = may_lengthen, has_replacement
        self._openings: list[RoundOpening] = []
        self._source = self._generate_openings()
        self._used_states: set[Hashable] = set()
        self._exhausted_moves: defaultdict[Hashable, set[str]] = defaultdict(set)
        """For a state and the plies that remain, the moves that lead to no unused opening."""

    def get_opening(self, round_index: int) -> RoundOpening:
        while len(self._openings) <= round_index:
            self._openings.append(next(self._source))
        return self._openings[round_index]

    def _generate_openings(self) -> Iterator[RoundOpening]:
        """Once no longer opening is new either, start again from the shortest."""
        roots = [(root, root.create_position(self._config)) for root in self._roots]
        while True:
            self._used_states.clear()
            for ply_count in count(self._ply_count):
                self._exhausted_moves.clear()
                queue, initial_count = deque(roots), len(self._openings)
                while queue:
                    if opening := self._sample_opening(*queue[0], ply_count):
                        yield opening
                        queue.rotate(-1)
                    else:
                        queue.popleft()
                if len(self._openings) == initial_count or not self._may_lengthen:
                    break
            if not self._used_states:
                raise MoveserverError(f"every sampled opening of {ply_count} plies ends the game")

    def _sample_opening(
        self, root: RoundOpening, start: Position, ply_count: int
    ) -> RoundOpening | None:
        """Rejection sampling. Each walk excludes its last move from later walks, so this ends."""
        rng = create_round_generator(self._seed, len(self._openings))
        sample_count = finished_count = 0
        while finished_count < _MAX_FINISHED_SAMPLES:
            position, moves, last_key = start, list[str](), None
            while len(moves) < ply_count and not position.is_over:
                key = position.state, ply_count - len(moves)
                if (move := sample_move(position, rng, self._exhausted_moves.get(key, ()))) is None:
                    break
                position, last_key = position.after(move), key
                moves.append(move)
            sample_count += len(moves)
            if moves and not self._has_replacement:
                self._exhausted_moves[last_key].add(moves[-1])
            if position.is_over:
                finished_count += 1
            elif len(moves) == ply_count and position.state not in self._used_states:
                if not self._has_replacement:
                    self._used_states.add(position.state)
                return RoundOpening(root.fen, (*root.moves, *moves), sample_count)
            if not moves:
                break
        return None
