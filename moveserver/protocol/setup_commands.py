"""The commands and options that select the game, the position, the heuristic and the algorithm."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from moveserver.errors import create_unknown_name_error
from moveserver.files import read_format_name
from moveserver.game.base import Heuristic
from moveserver.game.grid import GridGame
from moveserver.game.notation import format_fen, has_drops, parse_settings
from moveserver.game.position import GameConfig, Position
from moveserver.options import DEFAULT_GAME
from moveserver.protocol.session import Session
from moveserver.search.algorithm import Algorithm

DEFAULT_HEURISTIC = "default"


def handle_newgame(session: Session, arguments: list[str]) -> None:
    name = arguments[0] if arguments and "=" not in arguments[0] else None
    _select_game(session, name, parse_settings(arguments[1:] if name else arguments))
    session.prepare_engine()


def handle_ucinewgame(session: Session, _arguments: list[str]) -> None:
    handle_newgame(session, [])


def handle_position(session: Session, arguments: list[str]) -> None:
    """cutegames sends an opening as a FEN, so this accepts `fen startpos moves ... moves ...`."""
    moves_index = arguments.index("moves") if "moves" in arguments else len(arguments)
    cache = _get_position_cache(session.engine.config, *arguments[:moves_index])
    moves = [token for token in arguments[moves_index:] if token != "moves"]
    session.engine.position = cache.play_moves(moves)
    session.accept_choice("position")


def handle_heuristic(session: Session, arguments: list[str]) -> None:
    if arguments:
        _select_heuristic(session, " ".join(arguments))
    else:
        heuristics = session.plugins.get_heuristics(session.engine.config.spec.name)
        current = session.engine.heuristic
        heuristics.setdefault(current.name, current)
        _send_listing(session, "heuristic", heuristics, current.name)


def handle_algorithm(session: Session, arguments: list[str]) -> None:
    if arguments:
        session.engine.set_algorithm(" ".join(arguments))
        session.algorithm_option = None
        session.accept_choice("algorithm")
    else:
        _send_listing(session, "algorithm", session.plugins.algorithms, session.engine.algorithm)


def set_game_option(session: Session, value: str) -> None:
    handle_newgame(session, value.split() or [DEFAULT_GAME])


def get_variants(session: Session) -> dict[str, tuple[str, Mapping[str, str]]]:
    """Map each value of `UCI_Variant` to a game's name and settings."""
    return {
        variant: (game.name, settings)
        for game in session.plugins.games.values()
        for variant, settings in game.variants.items()
    }


def set_variant_option(session: Session, name: str) -> None:
    variants = get_variants(session)
    if (variant := name if name in variants else name.lower()) not in variants:
        raise create_unknown_name_error("variant", name, variants)
    _select_game(session, *variants[variant])
    session.uses_variant_notation = True
    if isinstance(game := session.engine.game, GridGame):
        fen = format_fen(game, game.start())
        session.send(
            f"info string variant {variant} files {game.columns} ranks {game.rows} "
            f"pocket {int(has_drops(game))} template fairy startpos {fen}"
        )
    session.prepare_engine()


def set_heuristic_option(session: Session, name: str) -> None:
    """The client may select the game later, so a heuristic of any game is accepted."""
    is_known = session.plugins.has_heuristic(name)
    if name != DEFAULT_HEURISTIC and (is_known or read_format_name(Path(name)) == "weights"):
        session.heuristic_option, session.has_pending_options = name, True
        session.accept_choice("heuristic")
    else:
        _select_heuristic(session, name)


def set_algorithm_option(session: Session, name: str) -> None:
    handle_algorithm(session, [name])
    session.algorithm_option = name


def _select_game(session: Session, name: str | None, settings: Mapping[str, str]) -> None:
    engine = session.get_or_create_engine(name or DEFAULT_GAME)
    previous_spec = engine.config.spec
    engine.new_game(name, **settings)
    session.has_pending_options |= engine.config.spec is not previous_spec
    # A GUI restarts the game even after its variant was rejected.
    session.rejected_choices -= {"position", "game"} if name or settings else {"position"}


def _select_heuristic(session: Session, name: str) -> None:
    heuristics = session.plugins.get_heuristics(session.engine.config.spec.name)
    is_default = not name or (name == DEFAULT_HEURISTIC and name not in heuristics)
    session.engine.set_heuristic(None if is_default else name)
    session.heuristic_option = None
    session.accept_choice("heuristic")


def _send_listing(
    session: Session, kind: str, items: Mapping[str, Heuristic | Algorithm], current_name: str
) -> None:
    for name, item in items.items():
        marker = " (current)" * (name == current_name)
        session.send(f"{kind} {name}{marker}{item.summary and ': '}{item.summary}")


class _PositionCache:
    """A client resends the whole game before every move, so only the new suffix is played."""

    def __init__(self, start: Position) -> None:
        self._start = self._end = start
        self._moves: list[str] = []

    def play_moves(self, moves: list[str]) -> Position:
        cached_count = len(self._moves)
        if moves[:cached_count] == self._moves:
            self._end = self._end.after_move_list(moves[cached_count:])
        else:
            self._end = self._start.after_move_list(moves)
        self._moves = moves
        return self._end


@lru_cache(maxsize=1)
def _get_position_cache(config: GameConfig, *tokens: str) -> _PositionCache:
    return _PositionCache(config.parse_position(tokens))
