"""`moveserver 2048`: play whole games, or find the best move on a board."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from moveserver import Limits, MoveserverError, Plugins, Position
from moveserver.console import (
    BoardFile,
    OutputFile,
    check_outputs,
    create_limits,
    format_board,
    is_stdin_piped,
    limit_options,
    print_progress,
    render_board,
    replace_file,
    show_progress_bar,
)
from moveserver.jobs import Jobs, job_options
from moveserver_2048 import MAX_SEED

_DEFAULT_DEPTH = 5
_FRAME_SECONDS = 0.03
_STDOUT = Path("-")

type MoveCallback = Callable[[Position, str], None]


class GameRecord(NamedTuple):
    score: int
    largest_tile: int
    move_count: int
    search_seconds: float


class Player:
    """`adversary` is the `tiles` setting of the searched game. The played game is standard."""

    def __init__(
        self,
        plugins: Plugins,
        heuristic: str | None,
        algorithm: str,
        limits: Limits,
        adversary: str = "2,4",
    ) -> None:
        from moveserver import Engine

        self.engine = Engine(
            "2048", plugins=plugins, heuristic=heuristic, algorithm=algorithm, tiles=adversary
        )
        self._environment = Engine("2048", plugins=plugins, hash_mb=1)
        self.limits = limits

    def find_best_move(self, file: BoardFile, seed: int) -> str:
        self.engine.new_game(seed=seed)
        self.engine.position = file.parse_position(self.engine.config)
        if (move := self.engine.search(self.limits).move) is None:
            raise file.create_error("the game is over, as no slide moves a tile")
        return move

    def __call__(self, seed: int, on_move: MoveCallback | None = None) -> GameRecord:
        """Play one game."""
        engine, environment = self.engine, self._environment
        engine.new_game(seed=seed)
        environment.new_game(seed=seed)
        engine.prepare()
        move_count, seconds = 0, 0.0
        while True:
            engine.position = position = replace(environment.position, game=engine.game)
            start_time = time.perf_counter()
            if (move := engine.search(self.limits).move) is None:
                largest_tile = int(engine.game.view(position.state).max())
                return GameRecord(position.point_difference, largest_tile, move_count, seconds)
            move_count, seconds = move_count + 1, seconds + time.perf_counter() - start_time
            environment.play(move)
            environment.play(environment.draw())
            if on_move:
                score = environment.position.point_difference
                on_move(environment.position, f"Move {move_count}: {move}, score {score}")


def _watch_games(player: Player, seeds: range) -> list[GameRecord]:
    """Redraw the board in place if stdout is a terminal; otherwise print every board."""
    from rich.console import Group
    from rich.live import Live

    def print_board(position: Position, caption: str) -> None:
        click.echo(f"{caption}\n{format_board(position)}\n")

    def redraw_board(position: Position, caption: str) -> None:
        live.update(Group(caption, render_board(position)), refresh=True)
        time.sleep(_FRAME_SECONDS)

    if not sys.stdout.isatty():
        return [player(seed, print_board) for seed in seeds]
    with Live(auto_refresh=False) as live:
        return [player(seed, redraw_board) for seed in seeds]


def _play_games(
    factory: Callable[[Plugins], Player], seeds: range, jobs: Jobs, ordered: bool
) -> list[GameRecord]:
    records, total_score = [], 0
    with (
        show_progress_bar("Playing", len(seeds)) as update_progress,
        closing(jobs.run(factory, seeds, ordered=ordered)) as results,
    ):
        for record in results:
            records.append(record)
            total_score += record.score
            update_progress(len(records), f"mean score {total_score / len(records):.0f}")
    return records


def format_summary(records: Sequence[GameRecord]) -> Iterator[str]:
    scores, tiles, move_counts, seconds = zip(*records, strict=True)
    count = len(records)
    yield "  Tile  Reached  Ended on"
    for rank in range(min(tiles).bit_length() - 1, max(tiles).bit_length()):
        tile = 1 << rank
        reached_count = sum(largest >= tile for largest in tiles)
        yield f"{tile:6} {reached_count / count:8.1%} {tiles.count(tile) / count:9.1%}"
    error = f" (standard error {statistics.stdev(scores) / count**0.5:.0f})" if count > 1 else ""
    yield f"Games: {count}, moves: {sum(move_counts)}"
    yield f"Mean score: {statistics.mean(scores):.0f}{error}"
    yield f"Time per move: {1000 * sum(seconds) / sum(move_counts):.3f} ms"


def format_csv(seeds: range, records: Sequence[GameRecord]) -> str:
    lines = ["seed,score,largest_tile,moves,seconds"]
    for seed, (score, tile, move_count, seconds) in zip(seeds, records, strict=True):
        lines.append(f"{seed},{score},{tile},{move_count},{seconds:.6f}")
    return "".join(f"{line}\n" for line in lines)


@click.command("2048")
@click.argument("board", required=False)
@click.option("--games", type=click.IntRange(1, 10**7), help="Number of games to play.")
@click.option("--seed", type=click.IntRange(0, MAX_SEED), help="Game i uses SEED + i (default 0).")
@limit_options
@click.option("--heuristic", help="A name from `moveserver plugins`, or a weights or .py file.")
@click.option("--algorithm", default="auto", help="auto, expectimax, alphabeta, minimax or mcts.")
@click.option(
    "--adversary",
    type=click.Choice(["2,4", "2"]),
    default="2,4",
    help="The new tiles that the search considers. The game itself always has both.",
)
@click.option(
    "--csv",
    "csv_path",
    type=OutputFile(allow_dash=True),
    is_flag=False,
    flag_value="-",
    metavar="[PATH]",
    help="Write a row for each game to PATH, or to stdout in place of the summary.",
)
@click.option("--watch", is_flag=True, help="Show every move.")
@job_options
def command(
    board: str | None,
    games: int | None,
    seed: int | None,
    depth: int | None,
    nodes: int | None,
    movetime: float | None,
    heuristic: str | None,
    algorithm: str,
    adversary: str,
    csv_path: Path | None,
    watch: bool,
    jobs: Jobs,
) -> None:
    """Play whole games of 2048, or print the best move on a BOARD (a file, or stdin).

    A board is four rows of four tiles, with 0 for an empty cell. Without a board it plays one game.
    Each slide and each new tile is one ply, and without a limit the depth is 5.

    \b
    Examples:
      moveserver 2048 --games 200 --algorithm alphabeta --depth 5 --heuristic classic
      printf '2 2 0 0\\n0 0 0 0\\n0 0 0 0\\n0 0 0 4\\n' | moveserver 2048
    """
    plays_games = games is not None or watch or csv_path is not None
    if board is not None and plays_games:
        raise MoveserverError("--games, --watch and --csv play whole games; omit BOARD")
    if watch and csv_path == _STDOUT:
        raise MoveserverError("--watch prints boards to stdout; give --csv a path")
    check_outputs(jobs.plugins.get_heuristic("2048", heuristic) if heuristic else None)
    if watch and not jobs.is_local:
        raise MoveserverError("--watch shows one game at a time; omit --jobs and --scheduler")
    if depth is None and nodes is None and movetime is None:
        depth = _DEFAULT_DEPTH
    limits = create_limits(depth, nodes, movetime)
    create_player = partial(
        Player, heuristic=heuristic, algorithm=algorithm, limits=limits, adversary=adversary
    )

    if board is not None or (not plays_games and is_stdin_piped()):
        file = BoardFile(board)
        click.echo(create_player(jobs.plugins).find_best_move(file, seed or 0))
        return
    seeds = range(seed or 0, (seed or 0) + (games or 1))
    if watch:
        records = _watch_games(create_player(jobs.plugins), seeds)
    else:
        records = _play_games(create_player, seeds, jobs, ordered=csv_path is not None)
    if csv_path == _STDOUT:
        click.echo(format_csv(seeds, records), nl=False)
        return
    print_progress("\n".join(format_summary(records)))
    if csv_path:
        replace_file(csv_path, format_csv(seeds, records).encode())
