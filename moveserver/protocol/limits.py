"""Parse the arguments of `go`."""

from moveserver.errors import MoveserverError, create_unknown_name_error, whole_number
from moveserver.game.base import SECOND
from moveserver.game.scores import MAX_DEPTH
from moveserver.options import MAX_MULTIPV
from moveserver.protocol.session import Session
from moveserver.search.limits import Clock, Limits

_MAX_VALUE = 10**18
_TIME_KEYS = ("movetime", "wtime", "btime", "winc", "binc", "p1time", "p2time", "p1inc", "p2inc")
_RANGES = {
    "depth": (1, MAX_DEPTH),
    "nodes": (0, _MAX_VALUE),
    **dict.fromkeys(_TIME_KEYS, (-_MAX_VALUE, _MAX_VALUE)),
    "movestogo": (0, _MAX_VALUE),
    "mate": (1, MAX_DEPTH // 2),
}
_FLAGS = ("infinite", "solve", "fastest", "searchmoves")


def parse_perft_depth(arguments: list[str]) -> int:
    if len(arguments) != 2 or arguments[0] != "perft":
        raise MoveserverError("perft requires a depth and no other limit: go perft 4")
    return whole_number("perft", arguments[1], *_RANGES["depth"])


def parse_limits(session: Session, arguments: list[str]) -> Limits:
    values, flags, moves = {}, set(), []
    keyword, tokens = "", iter(arguments)
    for token in tokens:
        if token in _RANGES:
            values[keyword := token] = whole_number(token, next(tokens, ""), *_RANGES[token])
        elif token in _FLAGS:
            flags.add(keyword := token)
        elif keyword == "searchmoves":
            moves.append(token)
        else:
            raise create_unknown_name_error("limit", token, [*_RANGES, *_FLAGS, "perft"])
    if "searchmoves" in flags and not 1 <= len(moves) <= MAX_MULTIPV:
        raise MoveserverError(f"searchmoves requires 1 to {MAX_MULTIPV} moves, not {len(moves)}")
    if "fastest" in flags and "solve" not in flags:
        raise MoveserverError("fastest requires solve: go solve fastest")
    return Limits(
        depth=values.get("depth"),
        mate=values.get("mate"),
        nodes=values.get("nodes"),
        movetime=values["movetime"] / 1000 if "movetime" in values else None,
        clock=_create_clock(session, values),
        infinite="infinite" in flags,
        solve="solve" in flags,
        fastest="fastest" in flags,
        lines=session.multipv,
        searchmoves=moves,
    )


def _create_clock(session: Session, values: dict[str, int]) -> Clock | None:
    for side in ("b", "p2") if session.engine.position.turn == SECOND else ("w", "p1"):
        if (time_ms := values.get(f"{side}time")) is not None:
            increment = values.get(f"{side}inc", 0) / 1000
            overhead = session.move_overhead_ms / 1000
            return Clock(time_ms / 1000, increment, values.get("movestogo"), overhead)
    return None
