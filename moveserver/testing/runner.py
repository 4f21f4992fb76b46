"""Run every check on a game's playouts, except those that an earlier failure rules out."""

import random
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from moveserver.engine import Engine
from moveserver.evaluation.loading import load_evaluator
from moveserver.game.array.game import ArrayGame
from moveserver.game.base import AnyGame
from moveserver.game.binding.array import ArrayBinding
from moveserver.game.binding.factory import create_binding
from moveserver.game.binding.python import PythonBinding
from moveserver.game.compiled import MOVE_SUBSET_RULES, CompiledGame
from moveserver.options import NO_HEURISTIC
from moveserver.plugins import Plugins
from moveserver.search.scale import get_initial_scale
from moveserver.testing import buffers, rules
from moveserver.testing.compilation import check_compiled_heuristic, check_compiled_rules
from moveserver.testing.cycles import CycleDetector
from moveserver.testing.ending import EndingChecker
from moveserver.testing.equivalence import EquivalenceChecker
from moveserver.testing.failures import Check, FailureCollector, NodeCheck
from moveserver.testing.isolation import isolate_states
from moveserver.testing.knowledge import KnowledgeChecker, check_forced_outcome, check_move_subsets
from moveserver.testing.minimax import Minimax, TreeTooLargeError
from moveserver.testing.playouts import GAME_ERRORS, Node, generate_playouts, run_playout
from moveserver.testing.ports import create_original, select_settings
from moveserver.testing.results import CheckResult, Skip, Success
from moveserver.testing.searches import SearchChecker

_SAMPLES_PER_PLAYOUT = {"heuristics": 10, "key": 20, "knowledge": 200, "search": 1, "solving": 5}
_STATE_CACHE_BYTES = 1 << 20
_MAX_PLIES_OF_ENDLESS_GAME = 100
_PLIES_BEFORE_ADJUDICATION = 3
_SEARCH_PREREQUISITES = ("rules", "purity", "notation", "ending", "compiled", "key", "knowledge")
_PREREQUISITES = {
    "compiled": ("rules", "purity"),
    "heuristics": ("compiled",),
    "knowledge": ("rules", "purity"),
    "search": _SEARCH_PREREQUISITES,
    "solving": (*_SEARCH_PREREQUISITES, "search"),
}
"""A check is skipped if one of these failed. Every check also requires `buffers`."""

type _Plan = Iterable[tuple[NodeCheck, list[Node]]]
"""The functions that make up one check, each with the nodes to run it on."""


class CheckRunner:
    def __init__(
        self,
        plugins: Plugins,
        name: str,
        settings: Mapping[str, object],
        against: str | None,
        playouts: int,
        seed: int,
    ) -> None:
        spec = plugins.get_game(name)
        self._original: tuple[AnyGame, tuple[str, str]] | None = None
        """A game that must be equivalent, and the labels of this game and of it."""
        if against is not None:
            self._original = create_original(plugins, spec, settings, against), (spec.name, against)
            settings = select_settings(spec, settings)
        self._plugins, self._name, self._settings, self._seed = plugins, spec.name, settings, seed
        self._game, self._other_game = (spec.create(settings) for _ in range(2))
        self._playouts = generate_playouts(playouts, seed)
        self._solver = Minimax(get_initial_scale(self._game, future_points=True), evaluate=None)
        self._cycles = CycleDetector()
        self._ending = EndingChecker(self._game, self._cycles)
        functions: dict[str, NodeCheck] = {}
        if isinstance(self._game, CompiledGame) and isinstance(self._other_game, CompiledGame):
            buffers.pad_move_buffer(self._game)
            buffers.pad_move_buffer(self._other_game)
            functions["buffers"] = partial(buffers.check_buffers, self._game)
        functions |= {
            "rules": rules.check_return_values,
            "purity": self._check_purity,
            "notation": rules.check_notation,
            "ending": self._ending.check_node,
        }
        self._basic_checks = {name: Check(name, function) for name, function in functions.items()}
        self._collector = FailureCollector(plugins, list(self._basic_checks.values()))
        self._root = Node(self._game, self._game.start())
        self._leaves: list[Node] = []
        self._failed_heuristics: set[str] = set()

    @property
    def has_failed(self) -> bool:
        return bool(self._collector.failed_names)

    def run_checks(self) -> Generator[CheckResult]:
        """Yield each check's result as it finishes. `heuristics` has one for each that fails."""
        yield from self.run_rule_checks()
        yield from self.run_search_checks()

    def run_rule_checks(self) -> Iterator[CheckResult]:
        game = self._game
        yield from self._run_basic_checks()
        if self._original:
            plan = partial(self._plan_comparison, *self._original)
            yield from self._run_check("equivalence", plan, masked_by=("rules", "notation"))
        if isinstance(game, ArrayGame) and not game.requires_interpreter:
            yield from self._run_check("compiled", self._plan_compiled)
        yield from self._check_heuristics()
        if isinstance(game, CompiledGame) and game.compiled.key:
            yield from self._run_check("key", partial(self._plan_key, game))
        if isinstance(game, CompiledGame) and any(
            getattr(game.compiled, name) for name in ("study", *MOVE_SUBSET_RULES)
        ):
            yield from self._run_check("knowledge", partial(self._plan_knowledge, game))

    def run_playouts(self) -> None:
        """Replace `run_rule_checks`. Only `ending` runs, as it finds the cycles."""
        for name in self._basic_checks.keys() - {"ending"}:
            self._basic_checks[name].function = lambda _node: None
        list(self._run_basic_checks())

    def run_search_checks(self) -> Iterator[CheckResult]:
        yield from self._run_check("search", self._plan_search)
        if not self._game.has_chance:
            yield from self._run_check("solving", self._plan_solving)
        yield from self._collector.report_remaining()

    def _run_basic_checks(self) -> Iterator[CheckResult]:
        for playout in self._playouts:
            if "buffers" not in self._collector.failed_names:
                self._leaves.append(self._check_playout(run_playout(self._root, *playout)))
        results = {
            name: self._collector.report_check(check) for name, check in self._basic_checks.items()
        }
        for name, result in results.items():
            if result or not self._basic_checks[name].counterexample:
                yield result or self._find_skip(name) or Success(name, len(self._nodes))

    def _check_playout(self, nodes: Iterator[Node]) -> Node:
        """Run the basic checks at each of `nodes` that can be reached, and return the last."""
        collector, checks, node = self._collector, self._basic_checks, next(nodes)
        while collector.run_guards(node):
            for name in ("rules", "notation", "ending"):
                collector.run_check(checks[name], node)
            is_endless = "ending" in collector.failed_names
            if node.depth >= (_MAX_PLIES_OF_ENDLESS_GAME if is_endless else self._ending.max_plies):
                break
            try:
                node = next(nodes)
            except StopIteration:
                break
            except GAME_ERRORS as error:
                if not collector.failed_names:  # the checks made the same calls without an error
                    collector.record_error(checks["purity"], node, error)
                break
        return node

    def _check_purity(self, node: Node) -> None:
        try:
            rules.check_purity(node, self._other_game)
        except GAME_ERRORS:
            isolate_states(self._game)
            raise

    def _check_heuristics(self) -> Iterator[CheckResult]:
        if skip := self._find_skip("heuristics"):
            yield skip
            return
        for name, heuristic in self._plugins.get_heuristics(self._name).items():
            if not isinstance(heuristic.evaluate, Path):  # a weights file may fit only one size
                plan = partial(self._plan_heuristic, name)
                for result in self._run_check("heuristics", plan, subject=name):
                    if not isinstance(result, Success):
                        self._failed_heuristics.add(name)
                        vars(self).pop("_engine", None)  # the error may have left it unusable
                        yield result
        if not self._failed_heuristics:
            yield Success("heuristics", len(self._sample_nodes("heuristics", self._nodes)))

    def _run_check(
        self,
        name: str,
        create_plan: Callable[[], _Plan],
        subject: str = "",
        masked_by: tuple[str, ...] = (),
    ) -> Iterator[CheckResult]:
        """Yield the check's result, or nothing if its plan is empty."""
        if skip := self._find_skip(name):
            yield skip
            return

        def check_setup(_node: Node) -> None:
            steps[:] = create_plan()

        steps: list[tuple[NodeCheck, list[Node]]] = []
        check = Check(name, check_setup, subject, masked_by)
        self._collector.run_check(check, self._root)
        for check.function, nodes in steps:
            for node in nodes:
                self._collector.run_check(check, node)
            if check.counterexample or check.root_cause:
                break
        if result := self._collector.report_check(check):
            yield result
        elif steps:
            yield Success(name, len(steps[-1][1]))

    def _find_skip(self, name: str) -> Skip | None:
        failed_names = self._collector.failed_names
        if "buffers" in failed_names:
            return Skip(name, "buffers failed, so calling the rules could crash the process")
        failed = [each for each in _PREREQUISITES.get(name, ()) if each in failed_names]
        return Skip(name, f"it depends on {', '.join(failed)}, which failed") if failed else None

    def _plan_comparison(self, other_game: AnyGame, labels: tuple[str, str]) -> _Plan:
        # Paths to one state may differ in their points, and in the state of `other_game`.
        yield EquivalenceChecker(self._game, other_game, labels).check_node, self._path_nodes

    def _plan_heuristic(self, name: str) -> _Plan:
        self._engine.set_heuristic(name)
        checker = SearchChecker(self._engine, self._solver, self._cycles)
        yield checker.check_heuristic, (nodes := self._sample_nodes("heuristics", self._nodes))
        heuristic, pool = self._engine.heuristic, self._engine.pool
        if isinstance(pool.binding, ArrayBinding) and not pool.evaluator.python_function:
            interpreted = load_evaluator(heuristic, PythonBinding(self._game, _STATE_CACHE_BYTES))
            yield (
                partial(check_compiled_heuristic, heuristic.evaluate, pool.evaluator, interpreted),
                nodes,
            )

    def _plan_compiled(self) -> _Plan:
        if isinstance(binding := create_binding(self._game, _STATE_CACHE_BYTES), ArrayBinding):
            yield partial(check_compiled_rules, binding), self._nodes

    def _plan_key(self, game: CompiledGame) -> _Plan:
        parents = self._sample_nodes("key", self._nodes)
        children = [child for node in parents for child in node.generate_children()]
        is_pure = "purity" not in self._collector.failed_names
        check_key = partial(self._searches.check_key, game, is_pure=is_pure)
        yield check_key, _deduplicate_nodes(self._nodes + children + self._endgames)

    def _plan_knowledge(self, game: CompiledGame) -> _Plan:
        compiled = game.compiled
        if compiled.tactical_moves or compiled.forced_moves:
            yield partial(check_move_subsets, game), self._nodes
        if compiled.forced_moves and (nodes := self._sample_nodes("knowledge", self._endgames)):
            yield partial(check_forced_outcome, game, self._solver), nodes
        if compiled.study:
            knowledge = KnowledgeChecker(game, self._solver)
            yield knowledge.check_buffers, self._nodes
            yield knowledge.check_facts, self._sample_nodes("knowledge", self._endgames)

    def _plan_search(self) -> _Plan:
        """Up to half of the nodes precede an adjudication, so that their history matters."""
        nodes = self._sample_nodes("search", self._nodes)
        paths = [leaf.get_path() for leaf in self._leaves if leaf.adjudication]
        late_nodes = [node for path in paths for node in path[-_PLIES_BEFORE_ADJUDICATION - 1 : -1]]
        late_nodes = self._sample_nodes("search", late_nodes)[: (len(nodes) + 1) // 2]
        yield self._searches.check_fixed_depths, late_nodes + nodes[len(late_nodes) :]

    def _plan_solving(self) -> _Plan:
        nodes = self._find_proven_nodes() if self._searches.depends_on_history else self._endgames
        if nodes:
            yield self._searches.check_solver, self._sample_nodes("solving", nodes)

    def _find_proven_nodes(self) -> list[Node]:
        """Return the last nodes of each playout that minimax solves under the history rules."""
        nodes = []
        for leaf in self._leaves:
            with suppress(TreeTooLargeError):
                for node in reversed(leaf.get_path()[-_SAMPLES_PER_PLAYOUT["solving"] - 1 : -1]):
                    self._searches.prove_move_scores(node)
                    nodes.append(node)
        return nodes

    @cached_property
    def _path_nodes(self) -> list[Node]:
        return list(dict.fromkeys(node for leaf in self._leaves for node in leaf.get_path()))

    @cached_property
    def _nodes(self) -> list[Node]:
        return _deduplicate_nodes(self._path_nodes)

    @cached_property
    def _engine(self) -> Engine:
        engine = Engine(self._name, plugins=self._plugins, hash_mb=1)
        engine.new_game(**self._settings)
        return engine

    @cached_property
    def _searches(self) -> SearchChecker:
        """Uses the default heuristic, unless that failed."""
        default = self._plugins.get_default_heuristic(self._name, self._game)
        has_failed = default.name in self._failed_heuristics
        self._engine.set_heuristic(NO_HEURISTIC if has_failed else None)
        return SearchChecker(self._engine, self._solver, self._cycles)

    @cached_property
    def _endgames(self) -> list[Node]:
        """Every node that the solver reaches from the end of a playout, up to its limit."""
        for leaf in [] if self._game.has_chance else self._leaves:
            with suppress(TreeTooLargeError):
                for node in reversed(leaf.get_path()):
                    self._solver.compute_score(node)
        return [node for _, node in self._solver.cache.values() if not node.is_over]

    def _sample_nodes(self, check_name: str, nodes: list[Node]) -> list[Node]:
        limit = _SAMPLES_PER_PLAYOUT[check_name] * len(self._playouts)
        return random.Random(f"{self._seed} {check_name}").sample(nodes, min(len(nodes), limit))


def _deduplicate_nodes(nodes: Iterable[Node]) -> list[Node]:
    return list({node.state_key: node for node in nodes}.values())
