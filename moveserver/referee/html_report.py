"""One self-contained page with the standings, and a replay of every game."""

import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import chain
from string import Template
from typing import Any

from moveserver.console import pieces
from moveserver.console.squares import get_column_labels
from moveserver.game.diagram import has_axis_labels, list_square_names
from moveserver.game.grid import AnyGridGame, GridGame
from moveserver.game.notation import format_state
from moveserver.game.position import GameConfig, Position
from moveserver.referee import report
from moveserver.referee.ratings import Sprt
from moveserver.referee.replay import create_replay
from moveserver.referee.results import GameResult, Standings


def format_html_report(
    standings: Standings, config: GameConfig, title: str, sprt: Sprt | None
) -> bytes:
    data = {
        "names": standings.names,
        "ranking": standings.rank_players(),
        "sides": config.game.sides,
        "board": _describe_board(config.game) if isinstance(config.game, GridGame) else None,
        "games": [_describe_game(game, standings.names, config) for game in standings.list_games()],
    }
    summary = report.format_summary(standings, sprt).split("\n")
    page = files("moveserver.referee").joinpath("page")
    style, script, template = (
        page.joinpath(name).read_text(encoding="utf-8")
        for name in ("style.css", "replay.js", "page.html")
    )
    text = Template(template).substitute(
        title=escape(title),
        style=style,
        table="\n".join(_generate_table_rows(standings)),
        summary="\n".join(f"<li>{escape(line)}</li>" for line in summary),
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
        script=script,
    )
    return text.encode()


def _generate_table_rows(standings: Standings) -> Iterator[str]:
    """A score against one opponent links to their games."""
    titles, *rows = report.list_table_rows(standings)
    ranking = standings.rank_players()
    classes = [' class="text"' * (title in report.TEXT_COLUMNS) for title in titles]
    headings = (f"<th{style}>{title}</th>" for title, style in zip(titles, classes, strict=True))
    yield f"<tr>{''.join(headings)}</tr>"
    for index, row in zip(ranking, rows, strict=True):
        cells = []
        for title, style, text in zip(titles, classes, map(escape, row), strict=True):
            if title.isdecimal() and text:
                text = f'<a href="#players={index}-{ranking[int(title) - 1]}">{text}</a>'
            cells.append(f"<td{style}>{text}</td>")
        yield f"<tr>{''.join(cells)}</tr>"


def _describe_board(game: AnyGridGame) -> dict[str, Any]:
    is_labeled, to_hex = has_axis_labels(game), pieces.format_color
    squares = [(row, column) for row in range(game.rows) for column in range(game.columns)]
    return {
        "columns": game.columns,
        "rows": game.rows,
        "isHexagonal": game.is_hexagonal,
        "goalColors": [to_hex(pieces.get_side_color(game, side)) for side in (0, 1)]
        if game.has_goal_edges
        else None,
        "squareColors": [to_hex(pieces.get_square_color(game, *square)) for square in squares],
        "squareNames": [] if is_labeled else list(chain(*list_square_names(game))),
        "fileLabels": get_column_labels(game) if is_labeled else [],
        "rankLabels": [game.get_rank_label(row) for row in range(game.rows) if is_labeled],
        "pieces": [_describe_piece(pieces.get_piece(game, mark)) for mark in game.marks],
    }


def _describe_piece(piece: pieces.Piece | None) -> dict[str, str] | None:
    if piece is None:
        return None
    has_text = piece.shape in ("mark", "tile") or piece.emblem == "letter"
    text_color = piece.color if piece.shape == "mark" else pieces.get_text_color(piece.color)
    return {
        "shape": piece.shape,
        "color": pieces.format_color(piece.color),
        "text": "♛" if piece.emblem == "crown" else piece.mark * has_text,
        "textColor": pieces.format_color(text_color),
    }


def _describe_game(game: GameResult, names: list[str], config: GameConfig) -> dict[str, Any]:
    replay = create_replay(game, names)
    return {
        "round": game.pairing.round,
        "players": game.pairing[1:],
        "outcome": replay.outcome,
        "openingLength": len(game.opening),
        "moves": " ".join(replay.moves),
        "frames": list(_generate_frames(config, replay.list_positions(config))),
    }


def _generate_frames(config: GameConfig, positions: list[Position]) -> Iterator[str | list[int]]:
    """Yield each position's text, or its changed cells as `cell + cell_count × mark`."""
    if not isinstance(game := config.game, GridGame):
        yield from (format_state(game, position.state) for position in positions)
        return
    codes = {mark: code for code, mark in enumerate(game.marks)}
    previous = [game.marks[0]] * (cell_count := game.rows * game.columns)
    for position in positions:
        marks = list(chain(*game.board(position.state)))
        yield [c + cell_count * codes[mark] for c, mark in enumerate(marks) if mark != previous[c]]
        previous = marks
