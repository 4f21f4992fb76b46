"""Connect Four, on any board of up to 15 columns and 15 rows."""

from pathlib import Path

from moveserver import GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules = "moveserver_connect4.game:ConnectFour"
    summary, settings = "Drop a stone into a column; four in a row wins", {"size": "7x6"}
    return [
        GameSpec(
            "connect4",
            rules,
            summary,
            settings=settings,
            variants={"cfour": settings},
            display_name="Connect Four",
            side_display_names=("Red", "Yellow"),
        )
    ]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    weights = Path(__file__).with_name("learned.weights")
    summary = "open groups, and odd and even threats; the default on other sizes"
    return [
        Heuristic("learned", "connect4", weights, "a neural network, for 7x6"),
        Heuristic(
            "threats", "connect4", "moveserver_connect4.heuristics:evaluate_threats", summary
        ),
    ]
