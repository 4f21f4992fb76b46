"""2048: a single-player game with chance nodes."""

from pathlib import Path

from moveserver import Command, GameSpec, Heuristic, hookimpl

MAX_SEED = 2**64 - 1

_HEURISTICS = {
    "classic": "snake and corner, divided by the number of tiles",
    "empty": "empty cells",
    "corner": "the largest tile, if it is at the top left",
    "snake": "large tiles along a snake from the top left",
    "monotonicity": "monotonic rows and columns",
    "smoothness": "small differences between adjacent tiles",
}


@hookimpl
def moveserver_games() -> list[GameSpec]:
    summary = "Slide and merge tiles, against chance"
    settings = {"seed": "0", "tiles": "2,4"}
    return [GameSpec("2048", "moveserver_2048.game:Game2048", summary, settings=settings)]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    weights = Path(__file__).with_name("learned.weights")
    return [Heuristic("learned", "2048", weights, "patterns learned by self-play")] + [
        Heuristic(name, "2048", f"moveserver_2048.heuristics:evaluate_{name}", summary)
        for name, summary in _HEURISTICS.items()
    ]


@hookimpl
def moveserver_cli() -> list[Command]:
    summary = "Play whole games of 2048, or find the best move"
    return [Command("2048", summary, "moveserver_2048.command:command")]
