"""Verify a proof: check that its top tree covers every defense, and solve its leaves again."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from moveserver.errors import MoveserverError
from moveserver.jobs import Jobs
from moveserver.options import MAX_HASH_MB
from moveserver.proof.checkpoint import Checkpoint
from moveserver.proof.orientation import find_symmetries, study_position
from moveserver.proof.prover import list_goals, select_test
from moveserver.proof.subproblems import Solution, SolverOptions, Subproblem, SubproblemSolver
from moveserver.proof.tree import BoundTest, ProofTree, format_path
from moveserver.search.transposition_table import CHECK_BITS, compute_collision_bound


def list_leaves(proof: Checkpoint) -> list[BoundTest]:
    """Return the recorded tests that the score and the best moves rest on, in the file's order."""
    tree, root = proof.tree, proof.tree.root
    if uncovered := select_test(list_goals(tree, all_moves=False), set()):
        cause = f"nothing covers the position {format_path(uncovered.node.moves)}"
        raise MoveserverError(f"{proof.name}: the proof is incomplete: {cause}")
    best = BoundTest(root, root.lower)
    names = tree.list_root_moves(True)
    names += [] if tree.list_root_moves(None) else tree.list_root_moves(False)
    pending = [
        BoundTest(root, root.lower + 1),
        *(best.get_child_test(tree.root_moves[n]) for n in names),
    ]
    leaves, visited = [], set()
    while pending:
        node, beta = test = pending.pop()
        if (
            test in visited
            or node.position.is_over
            or not -tree.scale.limit < beta <= tree.scale.limit
        ):
            continue
        visited.add(test)
        if test.leaf_result is not None:
            leaves.append(test)
        elif test.result:
            pending.append(test.get_child_test(next(filter(test.get_move_result, node.children))))
        else:
            pending += map(test.get_child_test, node.children)
    return sorted(leaves, key=lambda leaf: leaf.node.entry_index)


def choose_orientation(proof: Checkpoint) -> int | None:
    """Check the symmetries that the proof relies on, and return one for solving the leaves."""
    symmetries = find_symmetries(proof.tree.root.position)
    if not set(proof.problem.symmetries) <= set(symmetries):
        raise MoveserverError(f"{proof.name}: the proof relies on a symmetry that the rules lack")
    return symmetries[0] if symmetries else None


def solve_leaves(
    leaves: Sequence[BoundTest],
    proof: Checkpoint,
    log: Checkpoint,
    jobs: Jobs,
    options: SolverOptions,
) -> Iterator[Solution | None]:
    """Yield each leaf's solution, or None if `log` already has it. A wrong leaf is an error."""
    claims = {Subproblem(leaf.node.moves, leaf.beta): leaf.result for leaf in leaves}
    for subproblem, claim in list(claims.items()):
        if log.tree.get_leaf_result(subproblem.moves, subproblem.beta) == claim:
            del claims[subproblem]
            yield None
    options = options._replace(key_seed=secrets.randbits(62))
    if not claims:
        return
    with closing(jobs.run(partial(SubproblemSolver, proof.problem, options), claims)) as solutions:
        for solution in solutions:
            moves, beta, _ = solution.subproblem
            if solution.is_reaching != claims[solution.subproblem]:
                cause = "is wrong" if solution.entries else "cannot be solved in this --hash"
                if solution.entries and solution.is_transformed:
                    cause += " on the mirrored board; if the rules are asymmetric, use --no-mirror"
                raise MoveserverError(f"{proof.name}: the bound {format_path(moves)} {cause}")
            at_least, at_most = (beta, None) if solution.is_reaching else (None, beta - 1)
            log.add_entry(
                replace(solution.entries[-1], moves=moves, at_least=at_least, at_most=at_most)
            )
            yield solution


def get_collision_bound(tree: ProofTree, resumed_node_count: int, hash_mb: int) -> float:
    """Bound the probability of any false match. Earlier runs may have had a table of any size."""
    check_bits = CHECK_BITS * (study_position(tree.root.position).check != 0)
    runs = (resumed_node_count, MAX_HASH_MB), (tree.node_count - resumed_node_count, hash_mb)
    return min(1, sum(compute_collision_bound(nodes, mb << 20, check_bits) for nodes, mb in runs))
