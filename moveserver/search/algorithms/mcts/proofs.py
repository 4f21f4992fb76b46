"""Exact values (MCTS-Solver, Winands et al., 2008), for results, margins and expectations.

With mate scores, a win within n plies is `WIN - n`. If the loser's moves were limited to the game's
`forced_moves`, another might last longer, so the win is `PROVEN - n`, and n only orders the proofs.
"""

import math

from moveserver.game import path
from moveserver.game.base import CHANCE
from moveserver.game.scores import MAX_EVAL, PROVEN, WIN
from moveserver.game.vtable import get_turn
from moveserver.native import Int64s, native, subroutine
from moveserver.search.algorithms.mcts.searcher import Searcher
from moveserver.search.algorithms.mcts.tree import ROOT, UNPROVEN, get_edge_count, get_edges
from moveserver.search.worker import get_moves, get_state


@native
def is_win(searcher: Searcher, proof: float) -> bool:
    return searcher.is_win_loss != 0 and proof >= 1


@native
def convert_to_value(searcher: Searcher, proof: float) -> float:
    return min(max(proof, -1.0), 1.0) if searcher.is_win_loss else proof


@native
def convert_result(searcher: Searcher, result: int) -> float:
    """Return the proof of a terminal state with this result."""
    if searcher.is_win_loss:
        win = float(WIN if searcher.has_mate_scores else 1)
        return win if result > 0 else -win if result < 0 else 0.0
    return float(result if abs(result) <= MAX_EVAL else searcher.worker.reject_points(result))


@native
def prove_terminal_state(searcher: Searcher, state: Int64s) -> float:
    worker = searcher.worker
    return convert_result(searcher, path.get_result(worker.tracker, worker.rules, state))


@native
def compute_edge_proof(searcher: Searcher, child_proof: float, sign: int, points: int) -> float:
    """`sign` converts a value from the child's side to the edge's."""
    proof = points + sign * child_proof
    return proof - math.copysign(1, proof) if searcher.has_mate_scores and proof else proof


@subroutine
def prove_node(searcher: Searcher, ply: int, node: int) -> float:
    """Return the exact value of a node below the root, whose state is at `ply`, or UNPROVEN."""
    worker, tree = searcher.worker, searcher.tree
    state, rules = get_state(worker, ply), worker.rules
    best, is_complete, weighted_sum, weight_sum = UNPROVEN, True, 0.0, 0.0
    for edge in get_edges(tree, node):
        proof = tree.proofs[edge]
        if proof == UNPROVEN:
            is_complete = False
        else:
            best = max(best, proof)
            weighted_sum += tree.priors[edge] * proof
            weight_sum += tree.priors[edge]
    if get_turn(state) == CHANCE:
        return weighted_sum / weight_sum if is_complete else UNPROVEN
    if not (is_complete or is_win(searcher, best)):
        return UNPROVEN
    if searcher.has_mate_scores and best < -PROVEN and bool(rules.forced_moves):
        legal_count = rules.moves(rules.setup, state, get_moves(worker, ply))
        return best + (WIN - PROVEN) * (legal_count > get_edge_count(tree, node))
    return best


@subroutine
def update_root_status(searcher: Searcher) -> None:
    tree, win_count, is_complete = searcher.tree, 0, True
    for edge in get_edges(tree, ROOT):
        win_count += is_win(searcher, tree.proofs[edge])
        is_complete &= tree.proofs[edge] != UNPROVEN
    if is_complete or win_count >= searcher.line_count:
        tree.is_solved = 1
