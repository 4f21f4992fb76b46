"""One thread's search stack, and the node operations that the compiled algorithms share."""

from collections.abc import Callable
from typing import Annotated, Final

from moveserver.evaluation.evaluator import REAL_VALUE, EvaluatorContext, load_real_value
from moveserver.game import path
from moveserver.game.path import PathTracker
from moveserver.game.scores import MAX_DEPTH, MAX_EVAL
from moveserver.game.vtable import Facts, RulesVTable, get_turn, is_same_side
from moveserver.native import Floats, Int32s, Int64s, Struct, mix, native, subroutine
from moveserver.search.cycle_detector import CycleDetector
from moveserver.search.scale import AS_LOSS, BY_DISTANCE, BY_MARGIN, MATE, encode_real
from moveserver.search.transposition_table import TableView

STACK_SIZE: Final = MAX_DEPTH + 2
MAX_PATH_PLIES: Final = 1000
"""The longest path that can be tracked. A playout goes beyond the stack."""
EVAL_CACHE_SIZE: Final = 4096
HISTORY_SIZE: Final = 8192


class WorkerState(Struct):
    rules: RulesVTable
    evaluate: Callable[[EvaluatorContext, Int64s], int]
    evaluator_context: EvaluatorContext
    futility_margin: int
    policy: Callable[[EvaluatorContext, Int64s, Int32s, int, Floats], None]
    policy_reduction: int
    logits: Floats
    reject_points: Callable[[int], int]
    """Raises an error for points or a margin beyond MAX_EVAL."""

    # The current `Scale`.
    terminal_scoring: int
    terminal_score: int
    is_real: int
    accumulates_points: int
    min_integer: int
    max_integer: int
    """The heuristic values that are their own scores. On the real scale there are none."""
    lower_limit: float
    upper_limit: float

    is_out_of_scale: int
    outlier: float
    needs_real_scale: int
    """Why the search stopped, if the scale must be widened."""

    nodes: int
    next_poll: Int64s
    """One word, which the poll timer may reset."""
    poll: Callable[[], int]
    """Called when `nodes` reaches `next_poll`, to advance that or to set `stopped`."""
    stopped: int

    transposition_table: TableView
    salt: int
    min_probe_depth: int
    """Shallower nodes are cheaper to search again than to probe."""
    has_slow_nodes: int
    """The rules are in Python, so move ordering costs little in comparison."""
    holds_gil: int
    """Rules and heuristic are in Python, so the search acquires the GIL once, not for each call."""
    is_selective: int
    """Forward pruning, reductions and deeper entries are allowed, so the score may be inexact."""
    horizon_count: int
    """Counts heuristic leaves. A search that leaves it unchanged was exhaustive."""
    uses_quiescence: int
    address: int
    search_leaf: Callable[[int, int, int, int], int]
    """Quiescence search, of this struct's `address`. It is compiled only where it is used."""

    tracker: PathTracker
    track_move: path.TrackMove
    origin: int
    """The lowest `path.ORIGIN` of the adjudicated leaves on which the current score depends."""
    cycle_detector: CycleDetector
    add_path_node: Callable[[CycleDetector, PathTracker, RulesVTable, int, Int64s], int]
    is_watching: int
    """The path is not tracked, so the search must stop and set `has_found_cycle` at a cycle."""
    has_found_cycle: int

    root_move_count: int
    """The root moves are given, in search order, at the start of `moves`."""
    root_score: int
    """The score of the root's PV so far, for a search that is stopped."""

    states: Int64s
    """For each ply, a state, one word for its side's points since the root, and a path record."""
    moves: Int32s
    move_scores: Int32s
    shallow_scores: Int64s
    pv_table: Int32s
    """The triangular PV table: for each ply, the PV's length and then its moves."""
    facts: Facts
    history: Annotated[Int32s, HISTORY_SIZE]
    killers: Annotated[Int32s, 2 * STACK_SIZE]
    """For each ply, the last two moves that cut off a selective search, as hash moves plus 1."""
    eval_cache: Annotated[Int64s, 2 * EVAL_CACHE_SIZE]
    """Pairs of a key and its heuristic score."""


@native
def get_state(worker: WorkerState, ply: int) -> Int64s:
    return worker.states + ply * (worker.rules.state_word_count + path.TRAILER_WORDS)


@native
def get_moves(worker: WorkerState, ply: int) -> Int32s:
    return worker.moves + ply * worker.rules.max_moves


@native
def get_move_scores(worker: WorkerState, ply: int) -> Int32s:
    return worker.move_scores + ply * worker.rules.max_moves


@native
def generate_moves(worker: WorkerState, ply: int) -> int:
    """Fill `get_moves`, and return the move count."""
    if ply == 0:
        return worker.root_move_count
    return worker.rules.moves(worker.rules.setup, get_state(worker, ply), get_moves(worker, ply))


@native
def make_move(worker: WorkerState, state: Int64s, move: int, child: Int64s) -> int:
    """Copy-make: write `child`, count the node, and return the points to add to its score."""
    worker.nodes += 1
    points = worker.rules.play(worker.rules.setup, state, move, child)
    if worker.tracker.mode and not worker.stopped:
        worker.track_move(worker.tracker, worker.rules, state, move, child)
    if worker.terminal_scoring != BY_MARGIN:
        return 0
    if not -MAX_EVAL <= points <= MAX_EVAL:
        return worker.reject_points(points)
    if not worker.accumulates_points:
        return points
    points += _get_accumulated_points(worker, state)
    child[worker.rules.state_word_count] = points if is_same_side(state, child) else -points
    return 0


@native
def _get_accumulated_points(worker: WorkerState, state: Int64s) -> int:
    return state[worker.rules.state_word_count] if worker.accumulates_points else 0


@native
def watch_node(worker: WorkerState, ply: int, state: Int64s) -> None:
    """Call it before the table is probed for a node."""
    detector, tracker = worker.cycle_detector, worker.tracker
    if worker.is_watching and worker.add_path_node(detector, tracker, worker.rules, ply, state):
        worker.has_found_cycle = worker.stopped = 1


@native
def poll_stop(worker: WorkerState) -> bool:
    if worker.nodes >= worker.next_poll[0]:
        worker.poll()
    return worker.stopped != 0


@native
def evaluate_leaf(worker: WorkerState, state: Int64s) -> int:
    """Return the static evaluation. It is meaningless if the worker is then stopped."""
    worker.horizon_count += 1
    if poll_stop(worker):
        return 0
    value = worker.evaluate(worker.evaluator_context, state)
    if worker.min_integer <= value <= worker.max_integer:
        return value
    return _convert_value(worker, state, value)


@subroutine
def _convert_value(worker: WorkerState, state: Int64s, returned: int) -> int:
    value = load_real_value(worker.evaluator_context, returned)
    if worker.is_real and worker.lower_limit < value < worker.upper_limit:
        return encode_real(value + _get_accumulated_points(worker, state))
    request_wider_scale(worker, value, returned == REAL_VALUE or abs(value) > MAX_EVAL)
    return 0


@native
def request_wider_scale(worker: WorkerState, outlier: float, needs_real_scale: bool) -> None:
    worker.outlier, worker.needs_real_scale = outlier, needs_real_scale
    worker.is_out_of_scale = worker.stopped = 1


@native
def get_terminal_score(worker: WorkerState, state: Int64s, ply: int) -> int:
    if worker.terminal_scoring == AS_LOSS:
        return -worker.terminal_score
    result = path.get_result(worker.tracker, worker.rules, state)
    if worker.tracker.mode:
        origin = path.get_record(worker.rules, state)[path.ORIGIN]
        worker.origin = min(worker.origin, origin)
        worker.horizon_count += origin < path.NO_ORIGIN and worker.tracker.mode == path.TWOFOLD
    if worker.terminal_scoring != BY_MARGIN:
        win = MATE - ply if worker.terminal_scoring == BY_DISTANCE else worker.terminal_score
        return win if result > 0 else -win if result < 0 else 0
    if not -MAX_EVAL <= result <= MAX_EVAL:
        return worker.reject_points(result)
    if worker.is_real:
        return encode_real(float(result + _get_accumulated_points(worker, state)))
    return result


@native
def compute_hash_key(worker: WorkerState, state: Int64s) -> int:
    """Return the key of the state's scores."""
    return compute_position_key(worker, state) ^ get_context(worker, state)


@native
def get_context(worker: WorkerState, state: Int64s) -> int:
    return path.get_record(worker.rules, state)[path.CONTEXT] if worker.tracker.mode else 0


@native
def compute_position_key(worker: WorkerState, state: Int64s) -> int:
    """The turn is always hashed, as a heuristic may depend on it where the rules do not."""
    rules = worker.rules
    key = worker.salt * (2 * get_turn(state) + 1)
    if worker.accumulates_points:
        key = mix(key ^ _get_accumulated_points(worker, state))
    if rules.key:
        return mix(key ^ rules.key(rules.setup, state))
    for index in range(1, rules.state_word_count):
        key = mix(key ^ state[index])
    return key


@native
def clear_pv(worker: WorkerState, ply: int) -> None:
    worker.pv_table[ply * STACK_SIZE] = 0


@native
def update_pv(worker: WorkerState, ply: int, move: int, score: int) -> None:
    """Set the PV at `ply` to `move`, followed by the PV at the next ply."""
    pv, child_pv = worker.pv_table + ply * STACK_SIZE, worker.pv_table + (ply + 1) * STACK_SIZE
    pv[0], pv[1] = child_pv[0] + 1, move
    for index in range(child_pv[0]):
        pv[index + 2] = child_pv[index + 1]
    if ply == 0:
        worker.root_score = score
