"""The UCI and UGI client that drives an external engine."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from moveserver.errors import MoveserverError, escape_text, quote
from moveserver.game.base import GameSpec
from moveserver.game.grid import GridGame
from moveserver.game.notation import (
    format_fen,
    has_custom_formatter,
    has_custom_parser,
    has_drops,
    has_fen,
)
from moveserver.game.position import GameConfig, Position
from moveserver.plugins import Plugins
from moveserver.referee.bots import MIN_STARTUP_TIMEOUT, Clocks, ForfeitError, Reply
from moveserver.referee.engine_process import EngineProcess, ProcessBot
from moveserver.referee.players import DEFAULT_HEURISTIC, Player
from moveserver.referee.results import SearchStats
from moveserver.referee.terms import Terms
from moveserver.referee.uci_options import DeclaredOptions

_VARIANT_OPTION = "UCI_Variant"
_VARIANT_PATH_OPTION = "VariantPath"
_ERROR_PREFIX = "info string error: "
_PRINT_NOTICE = "; its prints are "
_NODES_PATTERN = re.compile(r"info\s(?!string)(?:.*\s)?nodes\s+([0-9]{1,18})\b")
_SIDE_PREFIXES = {"uci": ("w", "b"), "ugi": ("p1", "p2")}


class UciBot(ProcessBot):
    """A failure during the first startup is an error. Any later failure is a forfeit."""

    def __init__(self, player: Player, terms: Terms, config: GameConfig) -> None:
        super().__init__()
        self._player, self._terms, self._config = player, terms, config
        try:
            self._start_process()
        except (ForfeitError, MoveserverError) as error:
            self.close()
            is_crash = isinstance(error, ForfeitError)
            last_lines = self.pop_stderr().strip().splitlines()[-1:] if is_crash else []
            causes = [f"player {player.name}", str(error), *map(quote, last_lines)]
            raise MoveserverError(": ".join(causes)) from None

    def start_game(self, seed: str, fen: str | None) -> None:
        process, protocol = self._process or self._start_process(), self._player.protocol
        process.send_request([f"{protocol}newgame", "isready"], "readyok", self._terms.timeout)
        self._position = self._config.create_position(fen=fen)
        self._drop_history: list[str] = []
        self._start_argument = "startpos"
        game = self._position.game
        self._sends_drops = self._has_variant and has_drops(game)
        has_custom_fen = has_custom_parser(game) and has_custom_formatter(game)
        if fen or has_custom_fen or (self._has_variant and has_fen(game)):
            self._start_argument = f"fen {format_fen(game, self._position.state)}"

    def choose_move(self, position: Position, history: list[str], clocks: Clocks) -> Reply:
        assert self._process
        moves = f" moves {' '.join(self._convert_drops(history))}" if history else ""
        commands = [f"position {self._start_argument}{moves}", self._format_go(position, clocks)]
        timeout = self._terms.get_move_timeout(self._player, clocks[position.turn])
        lines, seconds = self._process.send_request(commands, "bestmove", timeout)
        move = "".join(lines[-1].split()[1:2])
        if move == "(none)" and (errors := _list_errors(lines)):
            raise ForfeitError("error", errors[0])
        node_counts = (int(match[1]) for match in map(_NODES_PATTERN.match, lines[::-1]) if match)
        return move, SearchStats(1, seconds, next(node_counts, 0))

    def _start_process(self) -> EngineProcess:
        player, config = self._player, self._config
        self._process = EngineProcess(player.command, self._group)
        handshake_lines = self._send_setup_commands([player.protocol], f"{player.protocol}ok")
        declared = DeclaredOptions(handshake_lines)
        heuristic = None if player.heuristic == DEFAULT_HEURISTIC else player.heuristic
        standard_options = {
            "Heuristic": heuristic,
            "Algorithm": player.algorithm,
            "Hash": player.hash_mb,
            "Threads": player.threads,
        }
        pairs = [*standard_options.items(), *player.options]
        options = {name.lower(): (name, str(value)) for name, value in pairs if value is not None}
        if variant_path := options.pop(_VARIANT_PATH_OPTION.lower(), None):
            declared = self._load_variants(declared, variant_path[1])

        commands = []
        names_heuristic = player.heuristic or "heuristic" in options
        is_moveserver = any(_is_moveserver_id(line) for line in handshake_lines)
        if is_moveserver:
            commands.append(f"newgame {format_game(config.spec.name, config.settings)}")
            if option := options.pop("heuristic", None):  # the option defers its error to `go`
                commands.append(f"heuristic {option[1]}")
        elif _VARIANT_OPTION in declared and _VARIANT_OPTION.lower() not in options:
            variant = self._find_variant(declared.list_choices(_VARIANT_OPTION))
            options[_VARIANT_OPTION.lower()] = _VARIANT_OPTION, variant
        elif "Game" in declared:
            options = {"game": ("Game", config.spec.name)} | options
        self._has_variant = _VARIANT_OPTION.lower() in options
        commands += [declared.format_command(*option) for option in options.values()]
        lines = self._send_setup_commands([*commands, "isready"], "readyok")
        has_plugin_file = is_moveserver and any(a.startswith("--plugin") for a in player.command)
        if errors := _list_errors(handshake_lines * has_plugin_file + lines):
            raise MoveserverError(escape_text(errors[0]))
        if has_plugin_file and not names_heuristic:
            self._require_unambiguous_heuristic()
        return self._process

    def _send_setup_commands(self, commands: list[str], terminator: str) -> list[str]:
        assert self._process
        timeout = max(self._terms.timeout, MIN_STARTUP_TIMEOUT)
        return self._process.send_request(commands, terminator, timeout)[0]

    def _load_variants(self, declared: DeclaredOptions, paths: str) -> DeclaredOptions:
        """The files add values to `UCI_Variant`, which a second handshake declares."""
        command, protocol = (
            declared.format_command(_VARIANT_PATH_OPTION, paths),
            self._player.protocol,
        )
        for path in paths.split(os.pathsep):
            if not Path(path).is_file():
                raise MoveserverError(f"option {_VARIANT_PATH_OPTION}: no such file {quote(path)}")
        return DeclaredOptions(self._send_setup_commands([command, protocol], f"{protocol}ok"))

    def _require_unambiguous_heuristic(self) -> None:
        """Raise if the engine's plugin files add a heuristic, but the default is another."""
        lines = self._send_setup_commands(["heuristic", "isready"], "readyok")
        matches = (re.match(r"heuristic (\S+?)( \(current\))?(: |$)", line) for line in lines)
        is_current = {match[1]: bool(match[2]) for match in matches if match}
        installed = Plugins().get_heuristics(self._config.spec.name)
        added = [name for name in is_current if name not in installed]
        if added and not any(is_current[name] for name in added):
            choices = " ".join([*added, DEFAULT_HEURISTIC])
            raise MoveserverError(f"name its heuristic after the command; choose from: {choices}")

    def _find_variant(self, declared_variants: list[str]) -> str:
        spec = self._config.spec
        expected = normalize_settings(spec, self._config.settings)
        for name, settings in spec.variants.items():
            if name in declared_variants and normalize_settings(spec, settings) == expected:
                return name
        game = format_game(spec.name, expected)
        raise MoveserverError(f"no known variant matches {game}; set option.{_VARIANT_OPTION}=NAME")

    def _convert_drops(self, history: list[str]) -> list[str]:
        """If the FEN has pieces in hand, write each placement as a drop: `P@a1`."""
        game = self._config.game
        if not (self._sends_drops and isinstance(game, GridGame)):
            return history
        for name in history[len(self._drop_history) :]:
            state = self._position.state
            self._drop_history.append(game.drop_name(state, game.parse_move(state, name)))
            self._position = self._position.after(name)
        return self._drop_history

    def _format_go(self, position: Position, clocks: Clocks) -> str:
        budget = self._player.budget
        limits = {"depth": budget.depth, "nodes": budget.nodes}
        if budget.movetime is not None:
            limits["movetime"] = _convert_to_milliseconds(budget.movetime)
        if own_clock := clocks[position.turn]:
            for prefix, clock in zip(_SIDE_PREFIXES[self._player.protocol], clocks, strict=True):
                limits[f"{prefix}time"] = _convert_to_milliseconds((clock or own_clock).remaining)
                limits[f"{prefix}inc"] = round(1000 * (clock or own_clock).increment)
        return " ".join(["go", *(f"{k} {v}" for k, v in limits.items() if v is not None)])


def _is_moveserver_id(line: str) -> bool:
    return line.lower().split()[:3] == ["id", "name", "moveserver"]


def _list_errors(lines: list[str]) -> list[str]:
    """Return the errors that a moveserver reports, except for a plugin's prints."""
    errors = [line for line in lines if line.startswith(_ERROR_PREFIX)]
    return [line.removeprefix(_ERROR_PREFIX) for line in errors if _PRINT_NOTICE not in line]


def normalize_settings(spec: GameSpec, settings: Mapping[str, str]) -> dict[str, str]:
    """Fill in the defaults and canonicalize `size`, so that settings can be compared."""
    normalized = {**spec.settings, **settings}
    if "size" in normalized and isinstance(game := spec.create(normalized), GridGame):
        normalized["size"] = f"{game.columns}x{game.rows}"
    return normalized


def format_game(name: str, settings: Mapping[str, str]) -> str:
    return " ".join([name, *map("=".join, settings.items())])


def _convert_to_milliseconds(seconds: float) -> int:
    return max(1, round(1000 * seconds))  # some engines treat 0 as unlimited
