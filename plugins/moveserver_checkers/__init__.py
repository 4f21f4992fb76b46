"""Checkers, or English draughts."""

from pathlib import Path

from moveserver import GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules, summary = "moveserver_checkers.game:Checkers", "Jump and capture every enemy piece"
    return [GameSpec("checkers", rules, summary, side_display_names=("Black", "White"))]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    weights = Path(__file__).with_name("learned.weights")
    return [Heuristic("learned", "checkers", weights, "a neural network")]
