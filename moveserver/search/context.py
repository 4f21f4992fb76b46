"""The search context: all that an algorithm reads, and how it reports and stops."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Event
from typing import Any, Self

from moveserver.errors import MoveserverError, quote
from moveserver.evaluation.evaluator import validate_number
from moveserver.game.base import Scoring
from moveserver.game.errors import ContractError, calls_client
from moveserver.game.position import Position
from moveserver.search.limits import Limits
from moveserver.search.poll_timer import get_poll_timer
from moveserver.search.result import Line, Outcome, Result
from moveserver.search.scale import INTEGER_SCALE, MATE, MATE_BOUND, Scale, round_score
from moveserver.search.thread_pool import ThreadPool
from moveserver.search.time_manager import TimeManager

type Report = Callable[[Result], None]


def get_point_offset(position: Position) -> int:
    """Return the part of the final margin that the mover has already earned."""
    return position.mover_point_difference if position.game.scoring is Scoring.MARGIN else 0


class SearchContext:
    """One search. Leaving its `with` block raises any exception of a callback."""

    def __init__(
        self,
        pool: ThreadPool,
        position: Position,
        limits: Limits,
        thread_count: int = 1,
        report: Report | None = None,
        stop: Event | None = None,
    ) -> None:
        self.position, self.game, self.limits = position, position.game, limits
        self.pool, self._report = pool, report
        self._moves_by_code = self._encode_root_moves()
        self.root_codes = list(self._moves_by_code)
        """The root moves as compiled code names them, in natural order."""
        pool.activate_workers(thread_count)
        pool.history.load_position(position)
        self.time_manager = TimeManager(limits, stop, pool)

    def __enter__(self) -> Self:
        self.pool.error_handler.__enter__()
        self.pool.begin_search(self.time_manager.poll)
        self.time_manager.resume()
        get_poll_timer().add_search(self)
        return self

    def __exit__(self, *_: object) -> None:
        get_poll_timer().remove_search(self)
        self.pool.end_search()
        self.pool.error_handler.__exit__()

    # For algorithms in plain Python.

    @property
    def root_moves(self) -> list[Any]:
        """The legal moves that `limits.searchmoves` allows."""
        return list(self._moves_by_code.values())

    def evaluate(self, state: Any) -> float:
        """Return the heuristic's value of a nonterminal `state`, for its mover."""
        return self.pool.evaluator.evaluate(state)

    def compute_priors(self, state: Any, moves: Sequence[Any]) -> list[float]:
        """Return the heuristic's probability for each of `moves`. They are equal by default."""
        return self.pool.evaluator.compute_priors(state, moves)

    def should_stop(self, nodes: int = 1) -> bool:
        """Count `nodes`, and return whether a time or node limit, or `stop`, ends the search."""
        self.pool.main_worker.state.nodes += nodes
        self.pool.error_handler.raise_error()
        return self.time_manager.is_exhausted()

    def create_result(
        self, moves: Sequence[Any], value: float = 0, depth: int = 1, plies: int | None = None
    ) -> Result:
        """`moves` is the PV, and `value` is the mover's value of the rest of the game.

        With `plies`, the PV is a proven win, or a loss if `value` is negative, in that many plies.
        """
        name_move, root_moves = self.game.move_name, self._moves_by_code.values()
        names = tuple(map(name_move, moves))
        if not names or (moves[0], names[0]) not in ((m, name_move(m)) for m in root_moves):
            raise ContractError(f"a line must start with a root move, not {quote(names[:1])}")
        value = validate_number(self.create_result, value)
        if plies:
            score = MATE - plies if value >= 0 else plies - MATE
            return self.collect_result([self._create_line(names, score, INTEGER_SCALE)], depth)
        value += self.point_offset
        return self.collect_result([Line(round_score(value), names, value)], depth)

    @calls_client
    def report(self, result: Result) -> None:
        """Pass an intermediate result to the client. The server prints it as `info` lines."""
        if self._report:
            self._report(result)

    # For compiled algorithms.

    @property
    def has_listener(self) -> bool:
        return self._report is not None

    @property
    def was_stopped(self) -> bool:
        """Whether the main worker's last call into compiled code was aborted."""
        if self.pool.error_handler.has_failed:
            self.pool.error_handler.raise_error()
        return self.pool.main_worker.state.stopped != 0

    @property
    def point_offset(self) -> int:
        return get_point_offset(self.position)

    def decode_line(self, score: int, codes: Sequence[int], scale: Scale = INTEGER_SCALE) -> Line:
        first_move = self._moves_by_code[codes[0]]
        moves = self.pool.binding.decode_line(self.position.state, first_move, codes[1:])
        return self._create_line(tuple(map(self.pool.name_move, moves)), score, scale)

    def collect_result(
        self, lines: Sequence[Line], depth: int, outcome: Outcome | None = None
    ) -> Result:
        nodes, seconds = self.pool.count_nodes(), self.time_manager.elapsed_seconds
        return Result(tuple(lines), depth, nodes, seconds, outcome)

    def _create_line(self, names: tuple[str, ...], score: int, scale: Scale) -> Line:
        if abs(score) >= MATE_BOUND:
            return Line(public_score := int(scale.decode(score)), names, public_score, True)
        value = (scale.decode(score) if scale.is_real else score) + self.point_offset
        return Line(round_score(value) if scale.is_real else int(value), names, value)

    def _encode_root_moves(self) -> dict[int, Any]:
        game, state, binding = self.game, self.position.state, self.pool.binding
        moves = binding.encode_root_moves(state)
        if not 0 < len(moves) <= (max_moves := binding.rules.max_moves):
            raise MoveserverError(f"expected 1 to {max_moves} root moves, found {len(moves)}")
        if not self.limits.searchmoves:
            return moves
        names = set()
        for name in set(self.limits.searchmoves):
            with suppress(MoveserverError):
                names.add(game.move_name(game.parse_move(state, name)))
        if not names:
            legal = " ".join(self.position.legal_moves())
            raise MoveserverError(f"none of the searchmoves is legal; legal moves: {legal}")
        return {code: move for code, move in moves.items() if game.move_name(move) in names}
