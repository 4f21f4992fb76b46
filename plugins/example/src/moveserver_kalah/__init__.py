"""Kalah: an example plugin. This module is imported at startup, so it loads the rules lazily."""

from moveserver import GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    summary = "Sow seeds round the board; store more than the opponent"
    settings = {"pits": "6", "seeds": "4"}
    return [GameSpec("kalah", "moveserver_kalah.game:Kalah", summary, settings=settings)]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    summary = "a third of the difference in seeds still on the board"
    return [Heuristic("seeds", "kalah", "moveserver_kalah.game:evaluate_seeds", summary)]
