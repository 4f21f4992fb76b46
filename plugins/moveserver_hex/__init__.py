"""Hex (Piet Hein, 1942): a connection game on a rhombus of hexagons."""

from pathlib import Path

from moveserver import GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules, summary = "moveserver_hex.game:Hex", "Join your two edges with a chain of stones"
    return [
        GameSpec(
            "hex",
            rules,
            summary,
            settings={"size": "11", "swap": "no"},
            side_display_names=("Blue", "Orange"),
        )
    ]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    weights = Path(__file__).with_name("learned.weights")
    return [Heuristic("learned", "hex", weights, "a neural network, for 11x11")]
