"""Schedule a proof's subproblems, best first: each worker gets the one most likely to be needed.

A subproblem that times out is split into its moves. With one worker, the order is that of the
solver's own depth-first search.
"""

import heapq
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from threading import Condition

from moveserver.errors import MoveserverError
from moveserver.jobs import Jobs
from moveserver.proof.checkpoint import Checkpoint
from moveserver.proof.subproblems import Solution, SolverOptions, Subproblem, SubproblemSolver
from moveserver.proof.tree import BoundTest, Moves, ProofTree, format_path

_MIN_TIMEOUT = 0.1
_MAX_TIMEOUT = 30.0
_TIMEOUT_PER_SECOND = 0.05
"""The timeout grows with the work of this run, so that the first results come early."""


def run_proof(
    checkpoint: Checkpoint, jobs: Jobs, options: SolverOptions, *, all_moves: bool
) -> Generator[Solution]:
    """Find the score and a best move, or with `all_moves` each one. Yield each solution."""
    tree, running = checkpoint.tree, set[Moves]()
    changed, start_seconds, unsolvable = Condition(), tree.seconds, set[Moves]()

    def list_open_goals() -> list[BoundTest]:
        return [goal for goal in list_goals(tree, all_moves) if goal.node.moves not in unsolvable]

    def generate_subproblems() -> Iterator[Subproblem]:
        """The job layer runs this in a thread of its own."""
        while True:
            with changed:
                while not (test := select_test(list_open_goals(), running | unsolvable)):
                    if not running:
                        return
                    changed.wait()
                running.add(test.node.moves)
                timeout = _MIN_TIMEOUT + _TIMEOUT_PER_SECOND * (tree.seconds - start_seconds)
            yield Subproblem(test.node.moves, test.beta, min(timeout, _MAX_TIMEOUT))

    if not list_open_goals():
        return
    factory = partial(SubproblemSolver, checkpoint.problem, options)
    with closing(jobs.run(factory, generate_subproblems(), prefetch=1)) as solutions:
        for solution in solutions:
            moves = solution.subproblem.moves
            if not solution.entries and list_goals(tree, all_moves=False):
                raise MoveserverError(
                    f"the result {format_path(moves)} is unknown: the positions do not fit in "
                    "--hash, or the result depends on the path"
                )
            with changed:
                for entry in solution.entries:
                    checkpoint.add_entry(entry)
                running.remove(moves)
                if not solution.entries:  # it only leaves the list of the best moves incomplete
                    unsolvable.add(moves)
                changed.notify()
            yield solution
            if not list_open_goals():
                return


def list_goals(tree: ProofTree, all_moves: bool) -> list[BoundTest]:
    """Return the undecided tests at the top: a step of MTD(f), and then those of the best moves."""
    root = tree.root
    if tree.score is None:
        return [BoundTest(root, root.lower + 1 if root.lower >= 0 else min(1, root.upper))]
    if tree.list_root_moves(True) and not all_moves:
        return []
    test = BoundTest(root, tree.score)
    return [
        test.get_child_test(child) for child in root.children if test.get_move_result(child) is None
    ]


def select_test(goals: list[BoundTest], running: set[Moves]) -> BoundTest | None:
    """A move is needed only if all the moves before it fail. Return the likeliest idle leaf."""
    heap: list[tuple[float, tuple[int, ...], BoundTest]] = [
        (-1.0, (index,), goal) for index, goal in enumerate(goals)
    ]
    visited = set()
    while heap:
        negated_probability, rank, test = heapq.heappop(heap)
        if not test.node.is_split and test.node.moves not in running:
            return test
        if not test.node.is_split or test in visited:
            continue
        visited.add(test)
        failure_count = _count_failures(test)
        undecided = [each for each in test.node.children if test.get_move_result(each) is None]
        for index, child in enumerate(undecided):
            child_test = test.get_child_test(child)
            heapq.heappush(heap, (negated_probability, (*rank, index), child_test))
            # Laplace's rule of succession, from the child's own moves or else from its siblings.
            child_failure_count = _count_failures(child_test)
            if child_failure_count and child.side != test.node.side:
                negated_probability /= child_failure_count + 2
            else:
                negated_probability *= 1 - 1 / (failure_count + index + 2)
    return None


def _count_failures(test: BoundTest) -> int:
    return sum(test.get_move_result(child) is False for child in test.node.children)
