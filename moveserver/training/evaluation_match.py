"""The evaluation match after training: the new weights against a baseline heuristic."""

from statistics import fmean

from moveserver.console import show_progress_bar
from moveserver.engine import Engine
from moveserver.game.base import Scoring
from moveserver.game.position import GameConfig
from moveserver.jobs import Jobs
from moveserver.referee import Budget, duel
from moveserver.search.limits import Limits
from moveserver.training.ntuple.trainer import MAX_SOLO_PLIES

_DUEL_GAME_COUNT = 100
_DUEL_MOVETIME_MS = 2
_SOLO_GAME_COUNT = 10
_SOLO_DEPTH = 3


def run_evaluation_match(
    jobs: Jobs, config: GameConfig, heuristics: tuple[str, str], games: int | None, seed: int
) -> str:
    """Return a one-line summary. `heuristics` are the weights file's path and the baseline."""
    name, baseline = config.spec.name, heuristics[1]
    if config.game.scoring is Scoring.SOLO:
        games = games or _SOLO_GAME_COUNT
        engine = Engine(name, plugins=jobs.plugins)
        engine.new_game(name, **config.settings)
        means = [_measure_mean_score(engine, each, games, seed) for each in heuristics]
        comparison = f"{means[0]:,.0f}, against {means[1]:,.0f} for {baseline}"
        return f"Mean of {games} games at depth {_SOLO_DEPTH}: {comparison}"
    games = games or _DUEL_GAME_COUNT
    with show_progress_bar("Match", games) as update_progress:
        stats = duel(
            name,
            config.settings,
            *heuristics,
            games=games,
            budget=Budget(movetime=_DUEL_MOVETIME_MS / 1000),
            seed=seed,
            jobs=jobs,
            progress=update_progress,
        )
    return f"Against {baseline} at {_DUEL_MOVETIME_MS} ms a move: {stats}"


def _measure_mean_score(engine: Engine, heuristic: str, game_count: int, seed: int) -> float:
    engine.set_heuristic(heuristic)
    scores = []
    with show_progress_bar("Match", game_count) as update_progress:
        for game_index in range(game_count):
            engine.game.seed = seed + game_index
            engine.new_game()
            for _ in range(MAX_SOLO_PLIES):
                if engine.position.is_over:
                    break
                engine.play(engine.search(Limits(depth=_SOLO_DEPTH)).lines[0].moves[0])
            position = engine.position
            scores.append(position.margin if position.is_over else position.point_difference)
            update_progress(len(scores), f"mean {fmean(scores):,.0f}")
    return fmean(scores)
