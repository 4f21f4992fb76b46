"""`moveserver train`: learn a heuristic by self-play."""

import math
import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from moveserver.console import (
    OutputFile,
    check_outputs,
    game_arguments,
    print_progress,
    replace_file,
    require_extra,
    show_progress_bar,
)
from moveserver.console.watchdog import raise_on_termination
from moveserver.errors import MoveserverError, create_unknown_name_error, quote
from moveserver.files import read_format_name
from moveserver.game.base import Scoring
from moveserver.game.grid import AnyGridGame, GridGame
from moveserver.game.patterns import Patterns, Symmetry, get_layout, validate_patterns
from moveserver.game.position import GameConfig
from moveserver.jobs import Jobs
from moveserver.options import MAX_THREADS
from moveserver.plugins import Plugins
from moveserver.training.curve import CURVE_HEADER, render_curve

if TYPE_CHECKING:
    from moveserver.evaluation.storage import Container
    from moveserver.training.trainer import Trainer, TrainingBudget

_CURVE_POINT_COUNT = 20
_CHECKPOINT_INTERVAL_SECONDS = 30
_MAX_CHECKPOINT_OVERHEAD = 0.02


@click.command()
@game_arguments
@click.option("-o", "--output", type=OutputFile(), help="Weights file.  [default: GAME.weights]")
@click.option(
    "--model",
    type=click.Choice(["neural", "ntuple"]),
    help="[default: ntuple for a solo game, presets or n-tuple options, or else neural]",
)
@click.option("--seconds", type=float, help="Time budget.  [default: the preset's, or 120]")
@click.option("--games", type=click.IntRange(1, 10**15), help="Budget of self-play games.")
@click.option("--seed", default=0, help="Random seed.")
@click.option(
    "--threads",
    type=click.IntRange(1, MAX_THREADS),
    help="Worker threads.  [default: one for each core, or 1 with --games]",
)
@click.option("--fresh", is_flag=True, help="Ignore an existing checkpoint.")
@click.option("--against", metavar="HEURISTIC", help="Baseline.  [default: the game's default]")
@click.option(
    "--match-games",
    type=click.IntRange(0),
    help="Games against the baseline; 0 skips all matches.  [default: 100, or 10 if solo]",
)
@click.option("--plot", type=OutputFile(".png", ".svg", ".pdf"), help="Plot the learning curve.")
@click.option("--preset", help="One of the game's n-tuple presets.  [default: its first]")
@click.option("--sliding", multiple=True, metavar="SHAPE", help="A translation-invariant n-tuple.")
@click.option("--fixed", multiple=True, metavar="SHAPE", help="An n-tuple at a fixed location.")
@click.option(
    "--symmetry",
    type=click.Choice(get_args(Symmetry.__value__)),
    help="The weight sharing of n-tuples.",
)
@click.option("--codes", type=int, help="Number of distinct cell codes.")
@click.option("--relative", type=int, help="Renumber the codes above the first gap from this one.")
@click.option("--opposed/--no-opposed", default=None, help="Swapping colors negates a weight.")
@click.option("--by-side/--no-by-side", default=None, help="Separate tables for each side to move.")
@click.option("--horizon", type=int, help="Learn the risk that a solo game ends in so many moves.")
@click.option("--rate", type=float, help="Learning rate.")
@click.option("--warmup", type=float, help="Fraction of the budget at a constant learning rate.")
@click.option("--trace", type=float, help="Lambda of TD(lambda): 0 is TD(0), 1 is Monte Carlo.")
@click.option("--exploration", type=float, help="Epsilon: the probability of a random move.")
@click.option("--replay", type=float, help="Probability of restarting inside the previous game.")
@click.option("--rewind", type=float, help="Mean plies from a restart to the previous game's end.")
@click.option("--optimism", type=float, help="Optimistic initialization: a state's initial value.")
@click.option("--pessimism", type=float, help="Penalty on a weight that was never updated.")
@click.option("--step", type=float, help="Quantization step of the saved weights.")
@click.option("--rarest", type=int, help="Minimum update count of a saved weight.")
@click.option("--coarsen-below", type=int, help="Weights with fewer updates get a larger step.")
@click.pass_obj
def train(
    plugins: Plugins,
    /,
    game: str,
    settings: dict[str, str],
    output: Path | None,
    model: str | None,
    seconds: float | None,
    games: int | None,
    seed: int,
    threads: int | None,
    fresh: bool,
    against: str | None,
    match_games: int | None,
    plot: Path | None,
    **ntuple_options: Any,
) -> None:
    """Train a heuristic for a grid game by self-play.

    Repeating the command resumes from the checkpoint next to the weights file. The options from
    --preset on are for n-tuple networks.

    \b
    Example:
      moveserver train tictactoe size=9x9 k=5 --seconds 120 -o gomoku.weights
    """
    config = GameConfig(plugins.get_game(game), settings)
    if not isinstance(config.game, GridGame):
        raise MoveserverError(f"training requires a grid game, and {config.spec.name} is not one")
    if config.create_position().is_over:
        raise MoveserverError(
            f"{config.spec.name} is over at its start, so there is nothing to train"
        )
    implied_outputs = [] if output else [Path(f"{config.spec.name}.weights")]
    output = output or implied_outputs[0]
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    against = against or plugins.get_default_heuristic(config.spec.name, config.game).name
    baseline = plugins.get_heuristic(config.spec.name, against)
    if isinstance(baseline.evaluate, Path) and baseline.evaluate.resolve() == output.resolve():
        raise MoveserverError(f"{output} would be replaced before the match; copy it for --against")
    check_outputs(baseline, implicit_outputs=[*implied_outputs, checkpoint])
    stored_weights = _check_overwrite(output, "weights", config, fresh)
    stored_checkpoint = _check_overwrite(checkpoint, "checkpoint", config, fresh)
    if plot:
        require_extra("matplotlib", "plot")
    patterns = _select_patterns(config.game, model, stored_checkpoint, ntuple_options)
    threads = threads or (1 if games else min(os.process_cpu_count() or 1, MAX_THREADS))
    trainer = _create_trainer(
        config, patterns, _create_budget(patterns, seconds, games), seed, threads
    )
    if checkpoint.exists() and not fresh:
        trainer.load_checkpoint(checkpoint)
        print_progress(f"Resuming from {checkpoint} after {trainer.progress.games:,} games.")
    metric = "mean score" if config.game.scoring is Scoring.SOLO else "Elo"
    if trainer.used_fraction < 1:
        print_progress(f"{CURVE_HEADER} {metric:>12}")
        _run_training(trainer, checkpoint)
    else:
        print_progress("The budget is exhausted. To train more, raise it, or give --fresh.")
    from moveserver.training.closing_matches import ClosingMatches
    from moveserver.training.evaluation_match import run_evaluation_match
    from moveserver.training.neural.trainer import NeuralTrainer

    jobs = Jobs(threads, plugins=plugins)
    search = stored_weights.header.search if stored_weights and stored_checkpoint else None
    if match_games != 0 and isinstance(trainer, NeuralTrainer):
        trainer.save_weights(output, search)  # in case the matches are interrupted
        search = ClosingMatches(trainer, config, jobs, seed).choose_settings()
    trainer.save_weights(output, search)
    print_progress(f"Saved {output} ({output.stat().st_size:,} bytes).")
    if plot:
        replace_file(plot, render_curve(trainer.curve, metric, plot.suffix[1:].lower()))
    if match_games != 0:
        heuristics = str(output.absolute()), baseline.name
        print_progress(run_evaluation_match(jobs, config, heuristics, match_games, seed))


def _check_overwrite(path: Path, kind: str, config: GameConfig, fresh: bool) -> Container | None:
    """Reject `path` if it has another format, game or settings, and otherwise return its header,
    unless `fresh` is set. A corrupt file may be replaced."""
    from moveserver.evaluation.storage import open_container
    from moveserver.training.trainer import has_equal_settings

    if not (format_name := read_format_name(path)):
        return None
    if format_name != kind:
        raise MoveserverError(f"{path} is a {format_name} file; give another --output")
    try:
        with open_container(path, kind) as container:
            game_name, settings = container.header.game, container.header.training.get("settings")
    except MoveserverError:
        return None
    if game_name != config.spec.name:
        raise MoveserverError(f"{path} was trained for {quote(game_name)}; give another --output")
    if not fresh and not has_equal_settings(config, settings):
        raise MoveserverError(
            f"{path} has other settings; give --fresh to replace it, or another --output"
        )
    return None if fresh else container


def _select_patterns(
    game: AnyGridGame, model: str | None, checkpoint: Container | None, options: dict[str, Any]
) -> Patterns | None:
    """Return None for a neural network."""
    from moveserver.evaluation.storage import MODELS
    from moveserver.training.ntuple.default_patterns import create_default_patterns

    overrides = {name: value for name, value in options.items() if value not in (None, ())}
    presets, is_solo = game.patterns(), game.scoring is Scoring.SOLO
    if model == "neural" and is_solo:
        raise MoveserverError("a solo game requires --model ntuple")
    if model == "neural" and overrides:
        raise MoveserverError(
            f"--{next(iter(overrides)).replace('_', '-')} requires --model ntuple"
        )
    default_model = "ntuple" if presets or is_solo else "neural"
    default_model = MODELS[checkpoint.version] if checkpoint else default_model
    if not overrides and (model or default_model) == "neural":
        return None
    stored = _read_stored_patterns(checkpoint)
    symmetry = options["symmetry"] or (stored.symmetry if stored else None)
    presets = presets or {"default": create_default_patterns(game, symmetry)}
    if (preset := overrides.pop("preset", None)) and preset not in presets:
        raise create_unknown_name_error("preset", preset, presets)
    if overrides.keys() & {"sliding", "fixed"}:
        overrides = {"sliding": (), "fixed": ()} | overrides
    candidates = [replace(presets[name], **overrides) for name in ([preset] if preset else presets)]
    patterns = next((each for each in candidates if _has_layout(each, stored)), candidates[0])
    return replace(patterns, symmetry=patterns.symmetry or symmetry)


def _has_layout(patterns: Patterns, stored: Patterns | None) -> bool:
    """A field that is None gets its value from the game, and so matches any."""
    return stored is not None and all(
        value in (None, get_layout(stored)[name]) for name, value in get_layout(patterns).items()
    )


def _read_stored_patterns(checkpoint: Container | None) -> Patterns | None:
    """A checkpoint keeps its preset, and the symmetry that was detected for it."""
    from moveserver.evaluation.ntuple.storage import read_patterns

    with suppress(MoveserverError, KeyError, TypeError, ValueError):  # loading it reports these
        return read_patterns(checkpoint) if checkpoint else None
    return None


def _create_budget(
    patterns: Patterns | None, seconds: float | None, games: int | None
) -> TrainingBudget:
    from moveserver.training.trainer import TrainingBudget

    if seconds is not None:
        return TrainingBudget(
            validate_patterns(Patterns(seconds=seconds)).seconds, games or math.inf
        )
    return TrainingBudget(
        math.inf if games else (patterns or Patterns()).seconds, games or math.inf
    )


def _create_trainer(
    config: GameConfig, patterns: Patterns | None, budget: TrainingBudget, seed: int, threads: int
) -> Trainer:
    from moveserver.training.neural.trainer import NeuralTrainer
    from moveserver.training.ntuple.trainer import NTupleTrainer

    if patterns:
        return NTupleTrainer(config, budget, seed, threads, patterns)
    return NeuralTrainer(config, budget, seed, threads)


def _run_training(trainer: Trainer, checkpoint: Path) -> None:
    """Print the learning curve point by point. The checkpoint is also saved on any exception."""
    point_count = int(trainer.used_fraction * _CURVE_POINT_COUNT)
    next_save_time = 0.0
    try:
        with raise_on_termination(), show_progress_bar("Training", 1) as update_progress:
            for _ in trainer.run_batches():
                update_progress(
                    fraction := trainer.used_fraction, f"{trainer.progress.games:,} games"
                )
                if (now := time.monotonic()) >= next_save_time:
                    trainer.save_checkpoint(checkpoint)
                    min_interval = (time.monotonic() - now) / _MAX_CHECKPOINT_OVERHEAD
                    next_save_time = now + max(_CHECKPOINT_INTERVAL_SECONDS, min_interval)
                if int(fraction * _CURVE_POINT_COUNT) > point_count:
                    point_count = int(fraction * _CURVE_POINT_COUNT)
                    trainer.add_curve_point()
                    print_progress(trainer.curve[-1])
    finally:
        trainer.save_checkpoint(checkpoint)
