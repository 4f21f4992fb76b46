"""The `go` command: run a search or a perft, and format its output."""

from functools import partial

from moveserver.game.base import Scoring
from moveserver.game.position import Position
from moveserver.game.scores import PROVEN
from moveserver.protocol.limits import parse_limits, parse_perft_depth
from moveserver.protocol.notation import format_move, format_pv
from moveserver.protocol.session import Session
from moveserver.search.limits import Limits
from moveserver.search.result import Result, get_outcome

BESTMOVE_NONE = "bestmove (none)"


def handle_go(session: Session, arguments: list[str]) -> None:
    session.validate_choices()
    if "perft" in arguments:
        lines = _run_perft(session, parse_perft_depth(arguments))
    else:
        lines = _run_search(session, parse_limits(session, arguments))
    session.queue.end_search()
    session.send(*lines)


def _run_search(session: Session, limits: Limits) -> list[str]:
    """Return the final output lines. An infinite search withholds `bestmove` until `stop`."""
    if limits.infinite:
        session.queue.begin_infinite_search()
    result = session.engine.search(limits, partial(_send_progress, session), session.stop)
    summary = _format_summary(session, limits, result)
    bestmove = f"bestmove {format_move(session, result.move)}" if result.move else BESTMOVE_NONE
    if not limits.infinite:
        return [*summary, bestmove]
    session.send(*summary)
    session.stop.wait()
    return [bestmove]


def _run_perft(session: Session, depth: int) -> list[str]:
    counts = session.engine.perft(depth, session.stop)
    lines = [f"{format_move(session, move)}: {count}" for move, count in counts.items()]
    if len(counts) < len(session.engine.position.legal_moves()):
        lines.append("info string stopped: the total covers only the moves that are listed")
    return [*lines, f"Nodes searched: {sum(counts.values())}"]


def _send_progress(session: Session, result: Result) -> None:
    if result.lines:
        session.send(*_format_info_lines(session, result))
    else:
        session.send(f"info {_format_statistics(result)}")
        session.send_info_string(result.progress)


def _format_info_lines(session: Session, result: Result) -> list[str]:
    return [
        f"info depth {result.depth}{f' multipv {rank}' if session.multipv > 1 else ''} "
        f"score {line.score_text} {_format_statistics(result)} pv {format_pv(session, line.moves)}"
        for rank, line in enumerate(result.lines, 1)
    ]


def _format_statistics(result: Result) -> str:
    nodes_per_second = int(result.nodes / result.seconds) if result.seconds else 0
    return f"nodes {result.nodes} nps {nodes_per_second} time {int(1000 * result.seconds)}"


def _format_summary(session: Session, limits: Limits, result: Result) -> list[str]:
    position = session.engine.position
    if result.lines:
        lines = _format_info_lines(session, result)
        score, plies = result.score if result.outcome else None, result.lines[0].plies
    else:
        score, plies = position.mover_margin, 0
        lines = [f"info depth 0 score {_format_terminal_score(position, score)}"]
    if limits.solve and position.game.has_chance:
        expected = result.expected if result.lines else score
        lines.append(f"solved {'unknown' if expected is None else f'expected {expected:z.6f}'}")
    elif limits.solve:
        lines.append(_format_outcome(position, score, plies if limits.fastest else None))
    return lines


def _format_terminal_score(position: Position, margin: int) -> str:
    if position.game.scoring is Scoring.SOLO:
        return "mate 0"
    if position.game.scoring is Scoring.MARGIN or margin == 0:
        return f"cp {margin}"
    return "mate 0" if margin < 0 else f"cp {PROVEN}"


def _format_outcome(position: Position, score: int | None, plies: int | None) -> str:
    if score is None:
        return "solved unknown"
    text = f"solved {get_outcome(score)}"
    if position.game.scoring is Scoring.MARGIN:
        return f"{text} margin {score}"
    return f"{text} plies {plies}" if score and plies is not None else text
