"""Compiled TD(λ): play an epsilon-greedy game, then update each state towards its λ-return.

Values are the first player's future rewards. In a win-or-loss game they range from -1 to 1.
With `Patterns.horizon` they have that range too: the end is a loss, and is discounted towards 1.
"""

import math
from collections.abc import Callable

from moveserver.evaluation.evaluator import EvaluatorContext, load_real_value
from moveserver.game import path
from moveserver.game.base import CHANCE
from moveserver.game.path import PathTracker
from moveserver.game.sampling import sample_chance_move, sample_uniform
from moveserver.game.scores import LOGIT_SCALE
from moveserver.game.vtable import RulesVTable, get_side, get_turn, is_terminal
from moveserver.native import Bytes, Floats, Int32s, Int64s, Struct, mix, native, subroutine
from moveserver.training.ntuple.weight_updates import (
    TrainingContext,
    refresh_accumulator,
    reset_accumulator,
    update_weights,
)


class Worker(Struct):
    """One thread's state. All workers share the weight records."""

    rules: RulesVTable
    tracker: PathTracker
    track_move: path.TrackMove
    context: TrainingContext
    evaluate: Callable[[TrainingContext, Int64s], float]
    is_solo: int
    is_win_loss: int
    """Also set with a horizon."""
    discount_rate: float
    """The reciprocal of the horizon, or 0 without one."""
    learning_rate: float
    trace_decay: float
    epsilon: float
    restart_probability: float
    mean_rewind: float
    baseline: Callable[[EvaluatorContext, Int64s], int]
    """If set, the worker plays validation games against it, alternating sides, without updates."""
    baseline_context: EvaluatorContext

    seed: int
    """`seed + games` seeds the next game."""
    random: Int64s
    stopped: int
    max_plies: int
    """A longer game is truncated, and bootstraps from the value of its last state."""
    ply_count: int
    states: Int64s
    """The last game's trajectory: the initial state, which is written once, and one per ply."""
    rewards: Floats
    is_exploratory: Bytes
    """Cuts the trace, as in Watkins's Q(λ): the ply's reward is the greedy move's value."""
    moves: Int32s
    move_indexes: Int32s
    saved_move_indexes: Int32s
    """Those of the last completed game, from which a checkpoint restores `states`."""
    saved_ply_count: int

    nodes: int
    games: int
    whole_games: int
    """The games played from the initial state. Only their results are in `result_sum`."""
    result_sum: float
    """In validation, 1 for each win and 0.5 for each draw."""
    updates: int
    error_sum: float


def play_games(worker: Worker, game_limit: int, node_limit: int) -> None:
    """The limits are checked only between games."""
    while worker.games < game_limit and worker.nodes < node_limit:
        worker.random[0] = mix(worker.seed + worker.games)
        is_restart = sample_uniform(worker.random) < worker.restart_probability
        first_ply = _sample_restart_ply(worker) if is_restart else 0
        reset_accumulator(worker.context)
        points = _play_game(worker, first_ply)
        if worker.stopped:
            return
        last_state = _get_state(worker, worker.ply_count)
        is_over, reward = is_terminal(last_state), _get_reward(worker, points)
        last_value = _squash_score(worker, _get_score(worker, last_state, True))
        if worker.baseline:
            result = (reward + last_value) * (-1 if worker.games & 1 else 1)
            worker.result_sum += 1.0 if result > 0 else 0.0 if result < 0 else 0.5
        else:
            _apply_td_updates(worker, first_ply, last_value)
            if first_ply == 0:
                worker.whole_games += 1
                if worker.discount_rate:  # the value is not the result
                    last_value = _get_result(worker, last_state, True) if is_over else 0.0
                worker.result_sum += last_value + (points if worker.is_solo else reward)
        for ply in range(first_ply, worker.ply_count):
            worker.saved_move_indexes[ply] = worker.move_indexes[ply]
        worker.saved_ply_count = worker.ply_count
        worker.games += 1


@native
def _sample_restart_ply(worker: Worker) -> int:
    """The distance from the end is exponential with a `mean_rewind`, and otherwise uniform."""
    uniform = sample_uniform(worker.random)
    if not worker.mean_rewind:
        return int(uniform * worker.ply_count)
    return max(0, worker.ply_count - 1 + int(worker.mean_rewind * math.log(1 - uniform)))


@subroutine
def _play_game(worker: Worker, ply: int) -> int:
    """Play from `ply` with the epsilon-greedy policy, and return the sum of the points.

    The history starts at `ply`. Only the moves that are played are tracked.
    """
    rules, point_sum, root = worker.rules, 0, _get_state(worker, ply)
    if worker.tracker.mode:
        key = path.compute_identity(rules, root)
        path.write_root_record(path.get_record(rules, root), key, 0, 0)
    while ply < worker.max_plies and not is_terminal(_get_state(worker, ply)):
        state, child = _get_state(worker, ply), _get_state(worker, ply + 1)
        move_count = rules.moves(rules.setup, state, worker.moves)
        if worker.stopped:
            break
        is_exploratory, greedy_value = False, 0.0
        if get_turn(state) == CHANCE:
            move_index = sample_chance_move(rules, state, worker.moves, move_count, worker.random)
            worker.nodes += 1
        else:
            move_index, greedy_value = _find_best_move(worker, state, child, move_count)
            is_exploratory = sample_uniform(worker.random) < worker.epsilon
            if is_exploratory:
                move_index = int(sample_uniform(worker.random) * move_count)
        points = _make_move(worker, state, worker.moves[move_index], child)
        if worker.tracker.mode and not worker.stopped:
            worker.track_move(worker.tracker, rules, state, worker.moves[move_index], child)
        worker.move_indexes[ply], worker.is_exploratory[ply] = move_index, is_exploratory
        worker.rewards[ply] = greedy_value if is_exploratory else _get_reward(worker, points)
        point_sum += points
        ply += 1
    worker.ply_count = ply
    return point_sum


@native
def _find_best_move(worker: Worker, state: Int64s, child: Int64s, count: int) -> tuple[int, float]:
    """Return the greedy move's index and value. A random starting index breaks ties."""
    sign, index = _get_sign(state), int(sample_uniform(worker.random) * count)
    best_index, best_score = index, -math.inf
    is_baseline_turn = bool(worker.baseline) and get_turn(state) != worker.games & 1
    for _ in range(count):
        reward = _get_reward(worker, _make_move(worker, state, worker.moves[index], child))
        if is_baseline_turn and not is_terminal(child):
            context = worker.baseline_context
            future = _get_sign(child) * load_real_value(context, worker.baseline(context, child))
        else:
            future = _get_score(worker, child, False)
        score = sign * (reward + future)
        if score > best_score:
            best_index, best_score = index, score
        index = index + 1 if index + 1 < count else 0
    worker.nodes += count
    return best_index, _squash_score(worker, sign * best_score)


@subroutine
def _apply_td_updates(worker: Worker, first_ply: int, target: float) -> None:
    """Sweep backwards to `first_ply`. `target` is the λ-return: at first, the final value."""
    context, trace_decay = worker.context, worker.trace_decay
    scale = LOGIT_SCALE if worker.is_win_loss else 1.0
    for ply in range(worker.ply_count - 1, first_ply - 1, -1):
        target = worker.rewards[ply] + (0.0 if worker.is_exploratory[ply] else target)
        if worker.discount_rate and get_turn(_get_state(worker, ply)) != CHANCE:
            target += worker.discount_rate * (1 - target)
        if worker.is_solo and (ply == 0 or get_turn(_get_state(worker, ply - 1)) == CHANCE):
            continue  # a solo policy compares only afterstates, so only they are trained
        state = _get_state(worker, ply)
        turn, sign = get_turn(state), _get_sign(state)
        worker.evaluate(context, state)
        score = sign * refresh_accumulator(context, turn)
        error = target - _squash_score(worker, score)
        score += sign * update_weights(context, turn, sign * scale * error, worker.learning_rate)
        target = trace_decay * target + (1 - trace_decay) * _squash_score(worker, score)
        worker.updates += 1
        worker.error_sum += abs(error)


@native
def _get_state(worker: Worker, ply: int) -> Int64s:
    return worker.states + ply * (worker.rules.state_word_count + path.TRAILER_WORDS)


@native
def _get_sign(state: Int64s) -> int:
    """Return the factor between the side to move's scores and the first player's."""
    return 1 - 2 * get_side(state)


@native
def _make_move(worker: Worker, state: Int64s, move: int, child: Int64s) -> int:
    """Return the first player's points."""
    return _get_sign(state) * worker.rules.play(worker.rules.setup, state, move, child)


@native
def _get_reward(worker: Worker, points: int) -> int:
    return 0 if worker.is_win_loss else points


@native
def _get_score(worker: Worker, state: Int64s, was_played: bool) -> float:
    """Return the value before squashing, which is monotonic and so not needed to rank moves."""
    if not is_terminal(state):
        return _get_sign(state) * worker.evaluate(worker.context, state)
    result = -1.0 if worker.discount_rate else _get_result(worker, state, was_played)
    return result * math.inf if worker.is_win_loss and result else result


@native
def _get_result(worker: Worker, state: Int64s, was_played: bool) -> float:
    """Return the first player's result of a terminal state."""
    rules = worker.rules
    result = (
        path.get_result(worker.tracker, rules, state)
        if was_played
        else rules.result(rules.setup, state)
    )
    return float(_get_sign(state) * result)


@native
def _squash_score(worker: Worker, score: float) -> float:
    return math.tanh(score / LOGIT_SCALE) if worker.is_win_loss else score
