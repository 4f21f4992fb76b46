"""Othello, or Reversi."""

from pathlib import Path

from moveserver import GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules, summary = (
        "moveserver_othello.game:Othello",
        "Enclose discs to flip them; the most discs win",
    )
    return [
        GameSpec(
            "othello",
            rules,
            summary,
            settings={"size": "8x8"},
            side_display_names=("Black", "White"),
        )
    ]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    weights = Path(__file__).with_name("learned.weights")
    return [Heuristic("learned", "othello", weights, "a neural network, for 8x8")]
