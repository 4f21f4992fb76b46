"""One thread's state in the null-window search: its child records, and their table entries."""

from typing import Annotated, Final

from moveserver.native import Int64s, Struct, highest_bit, native
from moveserver.search import transposition_table as tt
from moveserver.search.worker import STACK_SIZE, WorkerState

# A child record is these words, then its state, and its trailer if the game has history rules.
# BETA is the bound that its own search tests.
CHILD_HEADER_WORDS: Final = 6
MOVE, POINTS, SIGN, BETA, KEY, CHECK = range(CHILD_HEADER_WORDS)

ABORT_ALL: Final = -1
"""The `abort_ply` that ends the whole search."""


class SolverState(Struct):
    worker: WorkerState
    children: Int64s
    """A stack of child records. It is dense, so that a deep line touches few pages."""
    child_word_count: int
    uses_knowledge: int
    """The game's `study` and `candidates` are called."""
    orders_by_mobility: int
    mate_offset: int
    """Converts the mate scores in `Facts` to internal ones. It is 0 in a margin game."""
    root_ply: int
    """The length of the PV that leads to the root of this test."""
    best_move: int
    """The root move that gave the score."""
    refuted_count: int
    """The number of root moves that have failed low."""
    refuted_score: int
    """The best of their upper bounds."""
    first_pending: int
    pending_count: int
    """The range of the root's move list with the other children, or 0 before they are ordered."""

    node_limit: int
    """The search is aborted at this count. A thread that finishes first lowers it."""
    next_cutoff_check: int
    abort_ply: int
    """Nodes past this ply return at once."""
    abort_score: int
    """What another thread has stored for the node at `abort_ply`."""

    is_parallel: int
    busy_keys: Int64s
    """Shared: the keys of the nodes that some thread is searching."""
    max_split_nodes: int
    """Threads take different children only at plies whose subtrees have fewer nodes."""
    peak_nodes: Annotated[Int64s, STACK_SIZE]
    """For each ply, a decaying maximum of the sizes of the children's subtrees."""
    is_shared: Annotated[Int64s, STACK_SIZE]
    """For each ply, whether another thread has entered the node first."""
    first_children: Annotated[Int64s, STACK_SIZE]
    """For each ply, the index of its first child record."""
    path_children: Annotated[Int64s, STACK_SIZE]
    """For each ply, the index of the child record that is being searched."""


@native
def get_child(solver: SolverState, ply: int, index: int) -> Int64s:
    return solver.children + (solver.first_children[ply] + index) * solver.child_word_count


@native
def probe_child(worker: WorkerState, child: Int64s) -> int:
    """The solver stores no hash move, so that field holds the check bits."""
    if not child[KEY]:
        return 0
    entry, check = tt.probe_entry(worker.transposition_table, child[KEY])
    return entry if check == child[CHECK] else 0


@native
def store_result(
    worker: WorkerState, child: Int64s, score: int, nodes: int, old_entry: int
) -> None:
    """Store log2(`nodes`) as the depth, so that the largest subtrees are replaced last."""
    bound = tt.BOUND_LOWER if score >= child[BETA] else tt.BOUND_UPPER
    if score == tt.get_entry_score(old_entry):
        bound |= old_entry & tt.BOUND_EXACT
    depth = max(highest_bit(nodes + 1), tt.get_entry_depth(old_entry))
    tt.store_entry(worker.transposition_table, child[KEY], score, child[CHECK], depth, bound)


@native
def is_cutoff(entry: int, beta: int) -> bool:
    return entry & (tt.BOUND_LOWER if tt.get_entry_score(entry) >= beta else tt.BOUND_UPPER) != 0
