"""Tic-tac-toe and the other m,n,k-games: k in a row on an m×n board."""

from pathlib import Path

from moveserver import Command, GameSpec, Heuristic, hookimpl


@hookimpl
def moveserver_games() -> list[GameSpec]:
    rules, summary = "moveserver_tictactoe.game:TicTacToe", "Mark an empty square; k in a row wins"
    settings, variants = {"size": "3x3", "k": "auto"}, {"tictactoe": {"size": "3x3"}}
    return [
        GameSpec(
            "tictactoe",
            rules,
            summary,
            settings=settings,
            variants=variants,
            display_name="Tic-tac-toe",
        )
    ]


@hookimpl
def moveserver_heuristics() -> list[Heuristic]:
    lines = "lines that are still open, weighted by their marks"
    learned = "learned by self-play, for 3x3, and the default for k=5 on 9x9 and 15x15"
    return [
        Heuristic("lines", "tictactoe", "moveserver_tictactoe.heuristics:evaluate_lines", lines),
        Heuristic("learned", "tictactoe", Path(__file__).with_name("weights"), learned),
    ]


@hookimpl
def moveserver_cli() -> list[Command]:
    summary = "Make a move in tic-tac-toe, or play a game"
    return [Command("tictactoe", summary, "moveserver_tictactoe.command:tictactoe")]
