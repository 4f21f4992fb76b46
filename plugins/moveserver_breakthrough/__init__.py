"""Breakthrough (Dan Troyka, 2000): a race of pawns to the far rank."""

from pathlib import Path

from moveserver import GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules, summary = "moveserver_breakthrough.game:Breakthrough", "Move a pawn to the far rank"
    return [
        GameSpec(
            "breakthrough",
            rules,
            summary,
            settings={"size": "8x8"},
            side_display_names=("Blue", "Orange"),
            variants={"breakthrough": {"size": "8x8"}},
        )
    ]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    weights = Path(__file__).with_name("learned.weights")
    return [Heuristic("learned", "breakthrough", weights, "a neural network, for 8x8")]
