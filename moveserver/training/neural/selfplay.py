"""Compiled self-play: each move is a short search, whose value and best move become a sample.

A sample's target is the λ-return of the searches' values: an expected result, or a future margin.
"""

import math
from collections.abc import Callable
from typing import Annotated, Final

from moveserver.evaluation.neural.inference import InferenceContext
from moveserver.evaluation.neural.move_features import get_feature
from moveserver.game import path
from moveserver.game.base import CHANCE
from moveserver.game.sampling import sample_chance_move, sample_uniform
from moveserver.game.scores import LOGIT_SCALE
from moveserver.game.vtable import (
    get_side,
    get_turn,
    is_same_side,
    is_terminal,
    list_viable_moves,
)
from moveserver.native import Bytes, Float64s, Int32s, Int64s, Struct, mix, native, subroutine
from moveserver.search.move_ordering import pick_next_move
from moveserver.search.policy_ordering import POLICY_UNIT
from moveserver.search.scale import BY_DISTANCE, BY_MARGIN, INFINITY, MATE_BOUND, decode_real
from moveserver.search.worker import WorkerState
from moveserver.training.neural import samples

_MAX_DEPTH: Final = 32


class SelfPlayState(Struct):
    """One thread's state."""

    worker: WorkerState
    opponent: WorkerState
    """In a match it plays each opening twice, with either color. Otherwise it is `worker`."""
    is_match: int
    context: InferenceContext
    search: Callable[[WorkerState, int, int, int], int]
    tracking: int
    """The path tracker's mode in a search. The game itself is tracked exactly."""
    margin_scale: float
    search_nodes: int
    """A search deepens until it has visited this many nodes."""
    min_opening_plies: int
    max_opening_plies: int
    epsilon: float
    trace_decay: float

    seed: int
    generator: Annotated[Int64s, 1]
    max_plies: int
    states: Int64s
    """The game so far. A search's stack starts at the last state."""
    values: Float64s
    rewards: Float64s
    traces: Float64s
    """For each ply: the search's value, the move's points, and the weight of the later return."""

    sample_words: int
    sample_rows: Int32s
    sample_bytes: Bytes
    """An alias of `sample_rows`."""
    sample_count: int
    games: int
    result_sum: float
    """In a match, 1 for each win of `worker` and 0.5 for each draw."""


def play_games(player: SelfPlayState, game_limit: int, sample_limit: int) -> None:
    """The limits are checked only between games."""
    while player.games < game_limit and player.sample_count < sample_limit:
        player.generator[0] = mix(player.seed + (player.games >> player.is_match))
        choice_count = player.max_opening_plies - player.min_opening_plies + 1
        opening_plies = player.min_opening_plies + int(
            sample_uniform(player.generator) * choice_count
        )
        ply_count = _play_game(player, opening_plies)
        if player.worker.stopped or player.opponent.stopped:
            return
        result = _write_targets(player, opening_plies, ply_count)
        result *= -1 if player.games & 1 else 1
        player.result_sum += 1.0 if result > 0 else 0.0 if result < 0 else 0.5
        player.sample_count += max(0, ply_count - opening_plies)
        player.games += 1


@native
def _play_game(player: SelfPlayState, opening_plies: int) -> int:
    """Return the number of plies. Those of the random opening give no sample."""
    rules, ply = player.worker.rules, 0
    if player.tracking:
        key = path.compute_identity(rules, player.states)
        path.write_root_record(path.get_record(rules, player.states), key, 0, 0)
    while ply < player.max_plies and not is_terminal(_get_state(player, ply)):
        state, child = _get_state(player, ply), _get_state(player, ply + 1)
        worker = player.worker if get_side(state) == player.games & 1 else player.opponent
        moves, is_chance = worker.moves, get_turn(state) == CHANCE
        count = list_viable_moves(rules, state, moves)
        player.traces[ply] = player.trace_decay
        if ply >= opening_plies and not worker.stopped:
            count = _select_candidates(player, worker, state, count)
            _search_position(player, worker, ply, count)
            _write_sample(player, state, moves, 0 if is_chance else count, ply - opening_plies)
        if worker.stopped:
            break
        index = 0
        if is_chance:
            index = sample_chance_move(rules, state, moves, count, player.generator)
        elif ply < opening_plies or sample_uniform(player.generator) < player.epsilon:
            index, player.traces[ply] = int(sample_uniform(player.generator) * count), 0.0
        points = rules.play(rules.setup, state, moves[index], child)
        player.rewards[ply] = points if worker.terminal_scoring == BY_MARGIN else 0
        if player.tracking and not worker.stopped:
            worker.tracker.mode = path.EXACT
            worker.track_move(worker.tracker, rules, state, moves[index], child)
        ply += 1
    return ply


@native
def _select_candidates(
    player: SelfPlayState, worker: WorkerState, state: Int64s, count: int
) -> int:
    """Sample moves from the policy without replacement, by the Gumbel top-k trick."""
    if get_turn(state) == CHANCE or not bool(worker.policy):
        return count
    moves, scores, logits = worker.moves, worker.move_scores, worker.logits
    worker.policy(worker.evaluator_context, state, moves, count, logits)
    for index in range(count):
        noise = -math.log(1e-9 - math.log(1 - sample_uniform(player.generator)))
        scores[index] = int(POLICY_UNIT * (logits[index] + noise))
    for index in range(min(count, samples.CANDIDATE_COUNT)):
        pick_next_move(moves, scores, index, count)
    return min(count, samples.CANDIDATE_COUNT)


@native
def _search_position(player: SelfPlayState, worker: WorkerState, ply: int, count: int) -> None:
    """Iterative deepening. It writes the ply's value, and makes the best move the first."""
    state, moves = _get_state(player, ply), worker.moves
    worker.states, worker.root_move_count, worker.nodes = state, count, 0
    state[worker.rules.state_word_count] = 0  # the points since the root
    if player.tracking:
        record = path.get_record(worker.rules, state)
        worker.tracker.mode, worker.tracker.root_index = player.tracking, record[path.INDEX]
        record[path.CONTEXT] *= player.tracking == path.EXACT
    score = 0
    for depth in range(1, _MAX_DEPTH):
        horizon_count = worker.horizon_count
        score = player.search(worker, depth, -INFINITY, INFINITY)
        if worker.stopped or get_turn(state) == CHANCE:
            break
        for index in range(count):
            if moves[index] == worker.pv_table[1]:
                moves[0], moves[index] = moves[index], moves[0]
                break
        is_final = abs(score) >= MATE_BOUND or worker.horizon_count == horizon_count
        if is_final or worker.nodes >= player.search_nodes:
            break
    if worker.terminal_scoring == BY_MARGIN:
        player.values[ply] = decode_real(score) if worker.is_real else float(score)
    elif worker.terminal_scoring == BY_DISTANCE:
        player.values[ply] = math.tanh(score / LOGIT_SCALE)
    else:
        player.values[ply] = score / worker.terminal_score
    if abs(score) >= MATE_BOUND:
        player.traces[ply] = 0.0


@native
def _write_sample(
    player: SelfPlayState, state: Int64s, moves: Int32s, count: int, offset: int
) -> None:
    context, turn = player.context, get_turn(state)
    start, cell_count = (
        (player.sample_count + offset) * player.sample_words,
        context.layout.cell_count,
    )
    row, cells = player.sample_rows + start, player.sample_bytes + 4 * (start + samples.CELLS)
    context.rules.cells(context.rules.setup, state, context.cells)
    for cell in range(cell_count):
        code = min(context.cells[cell], context.layout.code_count - 1)
        cells[context.cell_maps[turn * cell_count + cell]] = code
    count = count if bool(player.worker.policy) else 0
    row[samples.VIEW] = context.view_offsets[turn] // context.layout.view_size
    row[samples.MOVE_COUNT] = count
    for index in range(samples.CANDIDATE_COUNT):
        row[samples.FEATURES + index] = (
            get_feature(context, state, moves[index]) if index < count else 0
        )


@subroutine
def _write_targets(player: SelfPlayState, first_ply: int, ply_count: int) -> float:
    """Return the game's result for the first player. A truncated game ends on a search's value."""
    worker, last_state = player.worker, _get_state(player, ply_count)
    result = 0.0
    if is_terminal(last_state):
        result = float(path.get_result(worker.tracker, worker.rules, last_state))
        result = result if player.margin_scale else float((result > 0) - (result < 0))
    else:
        player.traces[ply_count - 1] = 0.0
    target = result
    for ply in range(ply_count - 1, -1, -1):
        sign = 1 if is_same_side(_get_state(player, ply), _get_state(player, ply + 1)) else -1
        result = player.rewards[ply] + sign * result
        if ply >= first_ply:
            trace, value = player.traces[ply], player.values[ply]
            target = value + trace * (player.rewards[ply] + sign * target - value)
            squashed = math.tanh(target / player.margin_scale) if player.margin_scale else target
            row = player.sample_rows + (player.sample_count + ply - first_ply) * player.sample_words
            row[samples.TARGET] = round(samples.TARGET_SCALE * squashed)
            if value == -1 and not player.margin_scale:  # every move loses
                row[samples.MOVE_COUNT] = 0
    return -result if get_side(player.states) else result


@native
def _get_state(player: SelfPlayState, ply: int) -> Int64s:
    return player.states + ply * (player.worker.rules.state_word_count + path.TRAILER_WORDS)
