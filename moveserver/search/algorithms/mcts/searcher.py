"""One thread's state in MCTS, and the replay of an edge's move."""

from collections.abc import Callable
from typing import Annotated, Final

from moveserver.evaluation.evaluator import EvaluatorContext
from moveserver.game.vtable import is_same_side, list_viable_moves
from moveserver.native import Bytes, Float64s, Floats, Int32s, Int64s, Struct, native, subroutine
from moveserver.search.algorithms.mcts.tree import NO_RECORD, Tree, get_edge_count, get_edges
from moveserver.search.transposition_table import MOVE_MASK
from moveserver.search.worker import MAX_PATH_PLIES, STACK_SIZE, WorkerState, get_moves, get_state

MOVE_KEY_COUNT: Final = 2 * (MOVE_MASK + 1)
CHANCE_KEY: Final = MOVE_KEY_COUNT
"""The key of every chance move. See `get_move_key`."""


class Searcher(Struct):
    worker: WorkerState
    tree: Tree
    policy: Callable[[EvaluatorContext, Int64s, Int32s, int, Floats], None]
    uses_playouts: int
    """Leaves are valued by playouts, with RAVE, and not by the evaluator."""
    tracks_playouts: int
    """Playouts apply the history rules, as the tree always does."""
    has_root_priors: int
    is_win_loss: int
    has_mate_scores: int
    has_points: int
    line_count: int
    """The number of root moves whose scores are needed."""

    simulation_count: int
    ply_sum: int
    """The total length of the simulations."""
    value_scale: float
    """The unit of exploration: 1 for results, and the mean absolute deviation for margins."""
    generator: Annotated[Int64s, 1]

    # The current simulation, by ply.
    ply_count: int
    nodes: Annotated[Int32s, STACK_SIZE]
    edges: Annotated[Int32s, STACK_SIZE]
    points: Annotated[Int64s, STACK_SIZE]
    best_proofs: Annotated[Float64s, STACK_SIZE]
    """The highest proof among the node's edges when it was visited."""
    move_keys: Annotated[Int32s, MAX_PATH_PLIES]

    # By move key.
    is_played: Annotated[Bytes, MOVE_KEY_COUNT + 1]
    """During a backup: whether the simulation has the move at the current node, or later."""
    replies: Annotated[Int32s, MOVE_KEY_COUNT + 1]
    """1 plus the key of the reply that last won a simulation, or 0."""


@native
def get_move_key(side: int, move: int) -> int:
    """As for a hash move, the low bits of a code identify a move across states."""
    return (move & MOVE_MASK) << 1 | side


@native
def get_sign(worker: WorkerState, ply: int) -> int:
    """Return the factor that converts a value from the side at `ply + 1` to the side at `ply`."""
    return 1 if is_same_side(get_state(worker, ply), get_state(worker, ply + 1)) else -1


@native
def get_playable_move(searcher: Searcher, ply: int, node: int, edge: int) -> int:
    """Return the code that plays `edge` in the state at `ply`, which is not the root."""
    if not searcher.worker.has_slow_nodes:
        return searcher.tree.moves[edge]
    return _relist_move(searcher, ply, node, edge)


@subroutine
def _relist_move(searcher: Searcher, ply: int, node: int, edge: int) -> int:
    """A plain-Python code is valid only for the last list that was generated at its address."""
    worker, moves = searcher.worker, get_moves(searcher.worker, ply)
    count = list_viable_moves(worker.rules, get_state(worker, ply), moves)
    index = find_move_index(searcher, node, edge, moves, count)
    return moves[index if index != NO_RECORD else max(0, min(edge - node, count) - 1)]


@subroutine
def find_move_index(searcher: Searcher, node: int, edge: int, moves: Int32s, count: int) -> int:
    """Return the index of the move of `edge` in another list of its state's moves, or NO_RECORD."""
    tree = searcher.tree
    move, own_index = tree.moves[edge], edge - node - 1
    if own_index < count and moves[own_index] == move:
        return own_index
    mask = -1
    if searcher.worker.has_slow_nodes and count == get_edge_count(tree, node):
        # The game may have permuted its list. The sums differ if the moves have been renumbered.
        difference = 0
        for other in get_edges(tree, node):
            difference += (tree.moves[other] & MOVE_MASK) - (moves[other - node - 1] & MOVE_MASK)
        mask = MOVE_MASK if difference == 0 else mask
    for index in range(count):
        if (moves[index] ^ move) & mask == 0:
            return index
    return NO_RECORD
