"""Clobber, on any board of up to 26 columns and 400 cells."""

from pathlib import Path

from moveserver import Command, GameSpec, Heuristic, hookimpl

_HEURISTICS = {
    "mobility": "stones that can move",
    "material": "stones in groups that hold both colors",
    "support": "stones that can move and are adjacent to a friendly stone",
    "adaptive": "tapered from mobility on a full board to support on an empty one",
}


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules, settings = "moveserver_clobber.game:Clobber", {"size": "5x6"}
    summary = "Take an adjacent enemy stone; whoever moves last wins"
    variants = {"clobber": settings, "clobber10": {"size": "10x10"}}
    return [
        GameSpec(
            "clobber",
            rules,
            summary,
            settings=settings,
            variants=variants,
            side_display_names=("Black", "White"),
        )
    ]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    weights = Path(__file__).with_name("weights")
    return [
        Heuristic("learned", "clobber", weights, "a neural network for 5x6, or else patterns")
    ] + [
        Heuristic(name, "clobber", f"moveserver_clobber.heuristics:evaluate_{name}", summary)
        for name, summary in _HEURISTICS.items()
    ]


@hookimpl
def moveserver_cli() -> list[Command]:
    summary = "Play a Clobber board to the end"
    return [Command("clobber", summary, "moveserver_clobber.command:clobber")]
