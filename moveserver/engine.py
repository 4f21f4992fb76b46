"""The library API: a game, a position, options and limits go in, and a `Result` comes out."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from threading import Event

from moveserver import options
from moveserver.errors import MoveserverError, whole_number
from moveserver.evaluation.loading import load_evaluator
from moveserver.game.array.game import ArrayGame
from moveserver.game.base import CHANCE, AnyGame, GameSpec, Heuristic, Scoring
from moveserver.game.binding.factory import create_binding
from moveserver.game.errors import attribute_errors, calls_plugin
from moveserver.game.mutation import get_mutation_detector
from moveserver.game.position import GameConfig, Position
from moveserver.plugins import Plugins
from moveserver.search.algorithms.trace import run_trace
from moveserver.search.context import Report, SearchContext
from moveserver.search.events import Listener
from moveserver.search.limits import Limits
from moveserver.search.perft import run_perft
from moveserver.search.result import Line, Result, get_final_score
from moveserver.search.runner import prepare_search, run_search
from moveserver.search.solver.easy import find_easy_score, solve_easy_position
from moveserver.search.thread_pool import ThreadPool
from moveserver.search.transposition_table import TranspositionTable

_MEGABYTE = 1 << 20
_MAX_STATE_CACHE_BYTES = 128 * _MEGABYTE


class _ArrayGameCache:
    """Each instance of an array game gets its own machine code, which is never freed."""

    def __init__(self) -> None:
        self._games: dict[object, AnyGame] = {}

    def create_game(self, spec: GameSpec, settings: dict[str, str]) -> AnyGame:
        key = spec.name, spec.rules, frozenset({**spec.settings, **settings}.items())
        if (game := self._games.get(key)) is None:
            game = spec.create(settings)
        if isinstance(game, ArrayGame):
            self._games[key] = game
        return game


class Engine:
    """Searches one position at a time. A call that raises `MoveserverError` changes nothing."""

    position: Position
    """The root of the next search. It may be set to any position of the current game."""
    config: GameConfig
    algorithm: str
    _selected_heuristic: Heuristic | None
    _chance_generator: random.Random | None

    def __init__(
        self,
        game: str = options.DEFAULT_GAME,
        /,
        *,
        heuristic: str | None = None,
        algorithm: str = options.DEFAULT_ALGORITHM,
        hash_mb: int = options.DEFAULT_HASH_MB,
        threads: int = 1,
        plugins: Plugins | None = None,
        **settings: object,
    ) -> None:
        self.plugins = plugins or Plugins()
        self._pool: ThreadPool | None = None
        self._create_game = _ArrayGameCache().create_game
        self.set_hash(hash_mb)
        self.set_threads(threads)
        self._switch_game(GameConfig(self.plugins.get_game(game), settings, self._create_game))
        self.set_algorithm(algorithm)
        if heuristic:
            self.set_heuristic(heuristic)
        self.new_game()

    @property
    def game(self) -> AnyGame:
        """The rules of the current position."""
        return self.position.game

    @property
    def heuristic(self) -> Heuristic:
        """The selected heuristic, or else the default for the current position's game."""
        return self._selected_heuristic or self._get_default_heuristic()

    @property
    def pool(self) -> ThreadPool:
        """The workers for the current game and heuristic. The first use loads both."""
        if self._pool is None or self._pool.binding.game is not self.position.game:
            self._pool = self._create_pool(self.heuristic)
        return self._pool

    def new_game(self, game: str | None = None, /, **settings: object) -> None:
        """Go to the start, and clear the transposition table. Naming a game resets its settings."""
        if game is not None or settings:
            spec = self.plugins.get_game(game) if game is not None else self.config.spec
            requested = {name: str(value) for name, value in settings.items()}
            requested = requested if game is not None else self.config.settings | requested
            if spec is not self.config.spec:
                self._switch_game(GameConfig(spec, requested, self._create_game))
            elif requested != self.config.settings:
                self.config = GameConfig(spec, requested, self._create_game)
        self.position = self.config.create_position()
        self._chance_generator = None
        self.clear_hash()

    def set_position(
        self,
        board: str | Sequence[Sequence[str]] | None = None,
        side: str | None = None,
        *,
        fen: str | None = None,
        moves: Iterable[str] = (),
    ) -> None:
        """Set the start, a board or a FEN, then play `moves`. A board sets its position's size."""
        self.position = self.config.create_position(board, side, fen=fen, moves=moves)

    def play(self, *moves: str) -> None:
        self.position = self.position.after(*moves)

    def set_heuristic(self, name: str | None) -> None:
        """Select by name, by a weights or Python file, or with None the game's default."""
        game = self.config.spec.name
        selected = self.plugins.get_heuristic(game, name) if name else None
        is_file = selected and selected.name not in self.plugins.get_heuristics(game)
        if selected != self._selected_heuristic or is_file:  # a file may have changed
            self._pool = self._create_pool(selected or self._get_default_heuristic())
            self._selected_heuristic = selected

    def set_algorithm(self, name: str) -> None:
        self.algorithm = self.plugins.get_algorithm(name).name

    def set_threads(self, count: int) -> None:
        self.threads = whole_number("Threads", count, 1, options.MAX_THREADS)

    def set_hash(self, megabytes: int) -> None:
        size_bytes = whole_number("Hash", megabytes, 1, options.MAX_HASH_MB) * _MEGABYTE
        try:
            self._table, self._pool = TranspositionTable(size_bytes), None
        except MemoryError:
            raise MoveserverError(f"cannot allocate a Hash of {megabytes} MB") from None

    def clear_hash(self) -> None:
        self._table.clear()
        if self._pool:
            self._pool.clear_search_state()

    def prepare(self, limits: Limits | None = None) -> None:
        """Compile and load what a search with `limits`, by default a timed one, would wait for."""
        self._validate_limits(limits := limits or Limits())
        prepare_search(self.plugins.get_algorithm(self.algorithm), self.pool, limits)
        self._table.prefault_pages()

    @calls_plugin
    def search(
        self, limits: Limits | None = None, report: Report | None = None, stop: Event | None = None
    ) -> Result:
        """Search the position. `report` gets each intermediate result.

        Setting `stop` from another thread ends the search. On chance's turn, the move is sampled.
        """
        position, limits = self.position, limits or Limits()
        if not limits.solve or position.is_over or (stop and stop.is_set()):
            return self._run_search(limits, report, stop)
        attempt = solve_easy_position(self.pool, position, limits)
        if attempt.lines:
            return attempt
        result = self._run_search(limits, report, stop)
        return replace(
            result, nodes=attempt.nodes + result.nodes, seconds=attempt.seconds + result.seconds
        )

    @calls_plugin
    def solve(self, *, fastest: bool = False) -> float | None:
        """Return only the exact score, or with chance the expected result, or None if unknown."""
        score = find_easy_score(self.pool, self.position, bool(fastest))
        if score is not None:
            return score
        if self.position.is_over:
            return get_final_score(self.position, fastest)
        result = self._run_search(Limits(solve=True, fastest=fastest), None, None)
        return result.score if result.outcome else result.expected

    def draw(self) -> str:
        """Sample a chance move by its weight. The samples after `new_game` follow the seed."""
        game, state = self.game, self.position.state
        moves = list(game.moves(state))
        self._chance_generator = self._chance_generator or random.Random(self.config.game.seed)
        [move] = self._chance_generator.choices(moves, [game.weight(state, move) for move in moves])
        return game.move_name(move)

    def evaluate(self) -> float:
        """Return the static evaluation: the heuristic's value for the player to move."""
        self._require_nonterminal()
        return self.pool.evaluator.evaluate(self.position.state)

    @calls_plugin
    def perft(self, depth: int, stop: Event | None = None) -> dict[str, int]:
        """Count the positions `depth` plies ahead, by root move. `stop` leaves moves out."""
        limits = Limits(depth=depth)
        if self.position.is_over:
            return {}
        with self._create_context(limits, stop=stop) as context:
            return run_perft(context, depth)

    @calls_plugin
    def trace(
        self,
        depth: int,
        listener: Listener,
        *,
        keep_ties: bool = False,
        cutoffs_only: bool = False,
        prunes: bool = True,
    ) -> Result:
        """Run textbook alpha-beta, and pass its events to `listener` in batches.

        With `keep_ties`, a cutoff needs a value past the bound, and not just equal to it.
        Without `prunes`, it is plain minimax.
        """
        self._require_nonterminal()
        if self.position.turn == CHANCE:
            raise MoveserverError("a trace requires a player to move, not chance")
        with self._create_context(Limits(depth=depth)) as context:
            return run_trace(context, listener, keep_ties, cutoffs_only, prunes)

    def _run_search(self, limits: Limits, report: Report | None, stop: Event | None) -> Result:
        algorithm = self.plugins.get_algorithm(self.algorithm)
        self._validate_limits(limits)
        get_mutation_detector(self.game).require_intact_states()
        if self.position.is_over:
            return Result(())
        if (is_chance := self.position.turn == CHANCE) and not limits.solve:
            return Result((Line(0, (self.draw(),), 0),))
        prepare_search(algorithm, self.pool, limits)
        limits = replace(limits, searchmoves=()) if is_chance else limits
        with self._create_context(limits, self.threads, report, stop) as context:
            result = run_search(algorithm, context)
        return replace(result, lines=(Line(0, (self.draw(),), 0),)) if is_chance else result

    def _validate_limits(self, limits: Limits) -> None:
        if limits.solve and self.game.has_chance and self.game.scoring is Scoring.SOLO:
            raise MoveserverError(
                "a solo game with chance cannot be solved; give a depth or a time"
            )

    def _switch_game(self, config: GameConfig) -> None:
        self.position, self.config = config.create_position(), config
        self.algorithm, self._selected_heuristic = options.DEFAULT_ALGORITHM, None

    def _get_default_heuristic(self) -> Heuristic:
        return self.plugins.get_default_heuristic(self.config.spec.name, self.game)

    def _require_nonterminal(self) -> None:
        if self.position.is_over:
            raise MoveserverError("the game is over")

    def _create_context(
        self,
        limits: Limits,
        thread_count: int = 1,
        report: Report | None = None,
        stop: Event | None = None,
    ) -> SearchContext:
        with attribute_errors(type(self.position.game)):
            return SearchContext(self.pool, self.position, limits, thread_count, report, stop)

    def _create_pool(self, heuristic: Heuristic) -> ThreadPool:
        binding = create_binding(self.game, min(self._table.size_bytes, _MAX_STATE_CACHE_BYTES))
        return ThreadPool(load_evaluator(heuristic, binding), self._table)
