"""Format scores, search depths and game outcomes for display."""

from collections.abc import Sequence

from moveserver.game.base import Scoring
from moveserver.game.position import Position
from moveserver.game.scores import INFINITE, PROVEN, SOLO_TERMINAL_SCORE, WIN
from moveserver.search.result import Result

_MAX_PRINTED_INTEGER = 10**11


def format_evaluation(position: Position, result: Result, sides: Sequence[str] = ()) -> str:
    """Format the best line's score, such as `X +12` or `O wins in 3`. `sides` renames them."""
    line, game = result.lines[0], position.game
    if game.scoring is Scoring.SOLO:
        return "a dead end" if line.score == SOLO_TERMINAL_SCORE else _format_number(line.value)
    if line.value == 0:
        return "a draw" if result.outcome else "even"
    leader = (sides or game.sides)[position.turn if line.value > 0 else 1 - position.turn]
    if not line.is_proven:
        return f"{leader} +{_format_number(abs(line.value))}"
    return f"{leader} wins" + (f" in {abs(line.mate)}" if line.mate else "")


def format_depth(result: Result) -> str:
    return "solved" if result.outcome else f"depth {result.depth}"


def format_outcome(position: Position, sides: Sequence[str] = ()) -> str:
    game, winner = position.game, position.winner
    if game.scoring is Scoring.SOLO:
        return f"Game over with {position.point_difference:,} points"
    margin = f" by {abs(position.margin)}" if game.scoring is Scoring.MARGIN else ""
    outcome = "Draw" if winner is None else f"{(sides or game.sides)[winner]} wins{margin}"
    return f"{outcome} ({position.adjudication})" if position.adjudication else outcome


def is_mate_score(value: float) -> bool:
    """In a trace event, a float of any magnitude is a heuristic value."""
    return isinstance(value, int) and abs(value) >= PROVEN


def get_sort_key(value: float) -> tuple[float, float]:
    """A mate score outranks any float."""
    return value if is_mate_score(value) else 0, value


def format_value(value: float) -> str:
    """Format a node's value: a number, `∞`, or `win@3` for a win 3 plies from the root."""
    if not is_mate_score(value):
        return _format_number(value).replace(",", "")
    if abs(value) >= INFINITE:
        return "∞" if value > 0 else "-∞"
    return f"{'win' if value > 0 else 'loss'}@{WIN - abs(value)}"


def _format_number(value: float) -> str:
    is_integer = abs(value) < _MAX_PRINTED_INTEGER and value == int(value)
    return f"{int(value):,}" if is_integer else f"{value:,.7g}"
