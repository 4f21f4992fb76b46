"""Standings as a cross table and a summary, as CSV, and as a plot."""

import codecs
import csv
import io
import math
from collections.abc import Iterable

from moveserver.referee.ratings import Sprt
from moveserver.referee.results import Standings

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_UNLIMITED_WIDTH = 10_000
_CSV_HEADER = (
    "round,first,second,score,margin,ending,detail,first_moves,first_seconds,first_nodes,"
    "second_moves,second_seconds,second_nodes,opening,moves"
)
_STANDINGS_HEADER = (
    "rank,player,elo,elo_low,elo_high,score,games,wins,draws,losses,forfeits,"
    "ms_per_move,nodes_per_move,algorithm,solver,cause"
)
TEXT_COLUMNS = ("Player", "Algorithm", "Solver")


def list_table_rows(standings: Standings) -> list[list[str]]:
    """Return the titles, then a row for each player. Column N is the score against rank N."""
    ranking, ratings = standings.rank_players(), standings.compute_ratings()
    ranks = [str(rank) for rank in range(1, len(ranking) + 1)]
    titles = ["#", "Player", "Elo", "95% interval", "Score", "W-D-L", *ranks]
    rows = [[*titles, "ms/move", "nodes/move", "Algorithm", "Solver"]]
    for rank, index in zip(ranks, ranking, strict=True):
        total, search_stats = standings.totals[index], standings.search_stats[index]
        head_to_head = (standings.head_to_head.get((index, opponent)) for opponent in ranking)
        row = [
            rank,
            standings.names[index],
            *str(ratings[index]).split(maxsplit=1),
            f"{total.score:.1%}",
            f"{total.wins}-{total.draws}-{total.losses}",
            *(f"{stats.score:.0%}" if stats else "" for stats in head_to_head),
            f"{search_stats.milliseconds_per_move:.2f}",
            f"{search_stats.nodes_per_move:,.0f}",
            *standings.methods[index],
        ]
        rows.append(row)
    return rows


def format_cross_table(standings: Standings) -> str:
    """Return a Markdown table."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    titles, *rows = list_table_rows(standings)
    table = Table(box=box.MARKDOWN)
    for title in titles:
        table.add_column(title, justify="left" if title in TEXT_COLUMNS else "right")
    for row in rows:
        table.add_row(*(cell.replace("|", r"\|") for cell in row))
    console = Console(width=_UNLIMITED_WIDTH, markup=False, emoji=False, color_system=None)
    console.file = output = io.StringIO()
    console.print(table)
    return output.getvalue().strip()


def format_summary(standings: Standings, sprt: Sprt | None) -> str:
    lines = [f"{len(standings.games)} games"]
    if repeat_count := sum(total.repeat_count for total in standings.totals) // 2:
        lines.append(f"{repeat_count} pairs repeat an earlier game, and narrow no interval")
    for (index, termination), count in sorted(standings.forfeit_counts.items()):
        detail = standings.forfeit_details[index, termination]
        lines.append(f"{standings.names[index]} forfeited {count}: {termination}: {detail}")
    if sprt:
        accepted_elo = sprt.get_accepted_elo(standings.totals[0])
        decision = "undecided" if accepted_elo is None else f"accepted {accepted_elo:+g} Elo"
        lines.append(
            f"SPRT of {standings.names[0]} at {sprt.elo0:+g} or {sprt.elo1:+g} logistic Elo: "
            f"LLR {sprt.compute_llr(standings.totals[0]):.2f} of ±{sprt.bound:.2f}, {decision}"
        )
    return "\n".join(lines)


def escape_formula(cell: object) -> object:
    """Prevent CSV injection: prefix an apostrophe to text that a spreadsheet would evaluate."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_PREFIXES) else cell


def format_games_csv(standings: Standings) -> bytes:
    """The last column, `fen`, is present only if an opening has one."""
    rows, has_fen = [], any(game.fen for game in standings.games)
    for game in standings.list_games():
        round_index, first, second = game.pairing
        row: list[object] = [round_index, standings.names[first], standings.names[second]]
        row += game.score, game.margin, game.termination, game.detail
        for stats in game.search_stats:
            row += stats.moves, round(stats.seconds, 6), stats.nodes
        rows.append([*row, " ".join(game.opening), " ".join(game.moves), *[game.fen] * has_fen])
    return _format_csv(_CSV_HEADER + ",fen" * has_fen, rows)


def format_standings_csv(standings: Standings) -> bytes:
    """An infinite Elo is an empty cell."""
    rows, ratings = [], standings.compute_ratings()
    for rank, index in enumerate(standings.rank_players(), 1):
        total, search_stats = standings.totals[index], standings.search_stats[index]
        forfeits = [
            (key, n) for key, n in standings.forfeit_counts.most_common() if key[0] == index
        ]
        row: list[object] = [rank, standings.names[index]]
        row += [round(elo) if math.isfinite(elo) else None for elo in ratings[index]]
        row += round(total.score, 4), total.games, total.wins, total.draws, total.losses
        row += sum(count for _, count in forfeits), round(search_stats.milliseconds_per_move, 3)
        row += round(search_stats.nodes_per_move), *standings.methods[index]
        rows.append([*row, standings.forfeit_details[forfeits[0][0]] if forfeits else None])
    content = _format_csv(_STANDINGS_HEADER, rows)
    return content if content.isascii() else codecs.BOM_UTF8 + content  # Excel needs the mark


def _format_csv(header: str, rows: Iterable[Iterable[object]]) -> bytes:
    output = io.StringIO()
    csv.writer(output).writerows([header.split(","), *(map(escape_formula, row) for row in rows)])
    return output.getvalue().encode()


def plot_ratings(standings: Standings, title: str, file_format: str) -> bytes:
    """Plot each player's Elo and confidence interval, clamping infinite values to the axis."""
    from matplotlib.figure import Figure

    ranking = standings.rank_players()[::-1]
    ratings = standings.compute_ratings()
    elos = [ratings[index] for index in ranking]
    limit = 1.2 * max([100, *(abs(x) for elo in elos for x in elo if math.isfinite(x))])
    figure = Figure(figsize=(7, 1.4 + 0.4 * len(ranking)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="0.8", linewidth=1)
    for row, elo in enumerate(elos):
        value, low, high = (min(limit, max(-limit, x)) for x in elo)
        marker = {math.inf: ">", -math.inf: "<"}.get(elo.value, "o")
        axes.plot([low, high], [row, row], color="C0")
        axes.plot(value, row, marker, color="C0", clip_on=False)
    names = [standings.names[index] for index in ranking]
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlim=(-limit, limit), ylim=(-0.6, len(names) - 0.4))
    axes.set_xlabel("Elo, with its 95% interval")
    axes.set_title(f"{title}, {len(standings.games)} games", parse_math=False)
    image = io.BytesIO()
    figure.savefig(image, format=file_format, dpi=150)
    return image.getvalue()
