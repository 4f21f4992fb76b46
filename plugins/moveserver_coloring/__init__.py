"""The coloring game: take turns to color squares, and end with the larger connected area."""

from pathlib import Path

from moveserver import Command, GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules = "moveserver_coloring.game:Coloring"
    summary = "Color an empty square; the larger connected area wins"
    return [
        GameSpec(
            "coloring", rules, summary, settings={"size": "4"}, side_display_names=("Red", "Gold")
        )
    ]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    reach = "the best area, plus a part of its reach in two moves; the default on other sizes"
    area = "the current largest area"
    learned = "a neural network, for 5x5, 6x6 and 7x7"
    return [
        Heuristic("learned", "coloring", Path(__file__).with_name("weights"), learned),
        Heuristic("reach", "coloring", "moveserver_coloring.heuristics:evaluate_reach", reach),
        Heuristic("area", "coloring", "moveserver_coloring.rules:get_result", area),
    ]


@hookimpl
def moveserver_cli() -> list[Command]:
    summary = "Solve coloring boards, and trace the pruning"
    return [Command("coloring", summary, "moveserver_coloring.command:coloring")]
