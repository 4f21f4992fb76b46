"""The `uci` and `ugi` handshakes, and `setoption`."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from moveserver import options
from moveserver.errors import MoveserverError, create_unknown_name_error, whole_number
from moveserver.protocol import setup_commands
from moveserver.protocol.session import DEFAULT_OVERHEAD_MS, Session

_MAX_OVERHEAD_MS = 10_000


class _Option(NamedTuple):
    name: str
    declaration: str
    setter: Callable[[Session, str], object]


def handle_uci(session: Session, _arguments: list[str], reply: str = "uciok") -> None:
    session.send(
        f"id name moveserver {version('moveserver')}",
        "id author the moveserver project",
        *[f"option name {each.name} type {each.declaration}" for each in _list_options(session)],
        reply,
    )


def handle_ugi(session: Session, arguments: list[str]) -> None:
    handle_uci(session, arguments, reply="ugiok")


def handle_setoption(session: Session, arguments: list[str]) -> None:
    tokens = [token.lower() for token in arguments]
    value_index = tokens.index("value") if "value" in tokens else len(tokens)
    if tokens[:1] != ["name"]:
        raise MoveserverError("expected setoption name NAME [value VALUE]")
    name, value = " ".join(arguments[1:value_index]), " ".join(arguments[value_index + 1 :])
    declared = {option.name.lower(): option for option in _list_options(session)}
    if (option := declared.get(name.lower())) is None:
        valid_names = ", ".join(each.name for each in declared.values())
        raise create_unknown_name_error("option", name, [valid_names])
    option.setter(session, "" if value == "<empty>" else value)


def _list_options(session: Session) -> list[_Option]:
    variants = _format_combo(options.DEFAULT_GAME, setup_commands.get_variants(session))
    algorithms = _format_combo(options.DEFAULT_ALGORITHM, session.plugins.algorithms)
    heuristics = f"string default {setup_commands.DEFAULT_HEURISTIC}"
    return [
        _Option("Game", f"string default {options.DEFAULT_GAME}", setup_commands.set_game_option),
        _Option("UCI_Variant", variants, setup_commands.set_variant_option),
        _Option("Heuristic", heuristics, setup_commands.set_heuristic_option),
        _Option("Algorithm", algorithms, setup_commands.set_algorithm_option),
        _create_spin(
            "Hash",
            options.DEFAULT_HASH_MB,
            (1, options.MAX_HASH_MB),
            lambda megabytes: session.engine.set_hash(megabytes),
        ),
        _Option("Clear Hash", "button", lambda *_: session.engine.clear_hash()),
        _create_spin(
            "Threads", 1, (1, options.MAX_THREADS), lambda n: session.engine.set_threads(n)
        ),
        _create_spin("MultiPV", 1, (1, options.MAX_MULTIPV), partial(setattr, session, "multipv")),
        _create_spin(
            "Move Overhead",
            DEFAULT_OVERHEAD_MS,
            (0, _MAX_OVERHEAD_MS),
            partial(setattr, session, "move_overhead_ms"),
        ),
    ]


def _format_combo(default: str, values: Iterable[str]) -> str:
    return " ".join([f"combo default {default}", *[f"var {value}" for value in values]])


def _create_spin(
    name: str, default: int, bounds: tuple[int, int], setter: Callable[[int], object]
) -> _Option:
    declaration = f"spin default {default} min {bounds[0]} max {bounds[1]}"
    return _Option(name, declaration, lambda _, value: setter(whole_number(name, value, *bounds)))
