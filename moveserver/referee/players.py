"""Player configurations and their command-line syntax. Their field names are keys of the record."""

import math
import shlex
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from moveserver.errors import MoveserverError, create_unknown_name_error, quote, whole_number
from moveserver.game.scores import MAX_DEPTH
from moveserver.options import DEFAULT_HASH_MB, MAX_HASH_MB, MAX_THREADS
from moveserver.plugins.heuristic_file import is_file_reference, split_file_reference
from moveserver.search.limits import NO_NODE_LIMIT, Clock, Limits

MAX_TIME = 1e6
DEFAULT_HEURISTIC = "default"
_PROTOCOLS = ("uci", "ugi")
_OPTION_PREFIX = "option."
_LIMIT_KEYS = ("depth", "nodes", "movetime", "clock")
_SEARCH_KEYS = ("algorithm", "solver", "hash", "threads", *_LIMIT_KEYS)
_KEYS = ("name", "heuristic", *_SEARCH_KEYS, "cmd", "protocol", "script")
_SCRIPT_KEYS = {"name", "script", "movetime", "clock"}

_MIN_HASH_MB = 4
_NODES_PER_MB = 1 << 14
_NODES_PER_SECOND = 1e7
_EFFECTIVE_BRANCHING_FACTOR = 4


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A player's search limits and time control, in seconds. `clock` is for the whole game."""

    depth: int | None = None
    nodes: int | None = None
    movetime: float | None = None
    clock: float | None = None
    increment: float = 0.0

    def create_limits(self, clock: Clock | None = None) -> Limits:
        return Limits(depth=self.depth, nodes=self.nodes, movetime=self.movetime, clock=clock)

    def create_clock(self) -> Clock | None:
        return None if self.clock is None else Clock(self.clock, self.increment)

    def estimate_hash_mb(self) -> int:
        """Size the table for a few searches: clearing a larger one would dominate a fast game."""
        node_count = min(
            self.nodes or math.inf,
            _EFFECTIVE_BRANCHING_FACTOR**self.depth if self.depth else math.inf,
            _NODES_PER_SECOND * (self.movetime or math.inf),
            DEFAULT_HASH_MB * _NODES_PER_MB,
        )
        return max(_MIN_HASH_MB, math.ceil(node_count / _NODES_PER_MB))


@dataclass(frozen=True)
class Player:
    """This moveserver with a heuristic, unless it has a `command` or a `script`, or is `random`."""

    name: str
    budget: Budget = field(default_factory=Budget)
    heuristic: str | None = None
    algorithm: str | None = None
    hash_mb: int | None = None
    threads: int | None = None
    random: bool = False
    command: tuple[str, ...] = ()
    protocol: str = "uci"
    options: tuple[tuple[str, str], ...] = ()
    script: tuple[str, ...] = ()
    is_isolated: bool | None = None
    """A heuristic file runs in a process of its own. By default, that holds for a Python file."""
    solver: bool | None = None
    """`auto` may use the solver. By default, that holds unless the player is isolated."""

    @property
    def is_built_in(self) -> bool:
        """Whether this moveserver searches for the player."""
        return not (self.random or self.command or self.script)

    def get_hash_mb(self) -> int:
        return self.hash_mb or self.budget.estimate_hash_mb()


def parse_budget(values: dict[str, Any]) -> Budget:
    """Parse `depth`, `nodes`, `movetime` in milliseconds, and `clock` as SECONDS[+INCREMENT]."""
    movetime, clock = values.get("movetime"), values.get("clock")
    base, has_increment, increment = (clock or "").partition("+")
    clock_usage = "a clock is SECONDS or SECONDS+INCREMENT, such as 1+0.01"
    movetime_usage = "movetime is milliseconds"
    return Budget(
        depth=_parse_integer(values, "depth", MAX_DEPTH),
        nodes=_parse_integer(values, "nodes", NO_NODE_LIMIT),
        movetime=None if movetime is None else _parse_time(movetime, movetime_usage) / 1000,
        clock=None if clock is None else _parse_time(base, clock_usage),
        increment=_parse_time(increment, clock_usage) if has_increment else 0.0,
    )


def parse_player(text: str, default_budget: Budget) -> Player:
    """Parse a player such as `support depth=6`. Any limit replaces all of `default_budget`."""
    values: dict[str, str] = {}
    options = []
    is_path = Path(split_file_reference(text)[0]).exists()  # with spaces, quotes or =
    for token in [f"heuristic={text}"] if text and is_path else _split_tokens(text):
        key, value = token.split("=", 1) if "=" in token else ("heuristic", token)
        if key.lower().startswith(_OPTION_PREFIX):
            options.append((key[len(_OPTION_PREFIX) :], value))
        elif (key := key.lower()) not in _KEYS:
            raise create_unknown_name_error("player setting", key, [*_KEYS, "option.NAME"])
        elif key in values:
            raise MoveserverError(f"player {quote(text)} has two values of {key}")
        else:
            values[key] = value

    heuristic = values.get("heuristic")
    command, script = (_parse_command(values, key) for key in ("cmd", "script"))
    if script and (extra_keys := values.keys() - _SCRIPT_KEYS):
        raise MoveserverError(f"a script takes a name, movetime or clock, but no {min(extra_keys)}")
    if (solver := values.get("solver", "").lower()) not in ("", "yes", "no"):
        raise create_unknown_name_error("value of solver,", solver, ["yes", "no"])
    if not command and (options or "protocol" in values):
        raise MoveserverError(f"player {quote(text)} needs cmd= to have a protocol or an option")
    if (protocol := values.get("protocol", "uci").lower()) not in _PROTOCOLS:
        raise create_unknown_name_error("protocol", protocol, _PROTOCOLS)
    if heuristic == "random" and values.keys() - {"heuristic", "name"}:
        raise MoveserverError("the random player takes only a name")
    if not "".join([*values.values(), *map("".join, options)]).isprintable():
        raise MoveserverError(f"player {quote(text)} has a non-printable character")
    script_files = [each for each in script if Path(each).is_file()]
    sources = (*command[:1], *(script_files[-1:] or script[:1]), heuristic)
    name_parts = [_format_source_name(source) for source in sources if source]
    name_parts += [f"{key}={values[key]}" for key in _SEARCH_KEYS if key in values]
    name = values.get("name") or " ".join(name_parts) or "default"
    if heuristic == "random":
        return Player(name, random=True)
    return Player(
        name,
        parse_budget(values) if values.keys() & _LIMIT_KEYS else default_budget,
        heuristic=None if heuristic == DEFAULT_HEURISTIC and not command else heuristic,
        algorithm=values.get("algorithm"),
        hash_mb=_parse_integer(values, "hash", MAX_HASH_MB),
        threads=_parse_integer(values, "threads", MAX_THREADS),
        command=command,
        protocol=protocol,
        options=tuple(options),
        script=script,
        solver=solver == "yes" if solver else None,
    )


def _format_source_name(source: str) -> str:
    if not is_file_reference(source):
        return Path(source).name or source
    path, function_name = split_file_reference(source)
    return ":".join(filter(None, [Path(path).stem, function_name]))


def _parse_command(values: dict[str, str], key: str) -> tuple[str, ...]:
    """The program's path may have unquoted spaces. A Python file runs with this interpreter."""
    if key not in values:
        return ()
    words = values[key].strip().split(" ")
    prefixes = (" ".join(words[:count]) for count in range(1, len(words) + 1))
    program = next((each for each in prefixes if shutil.which(each) or Path(each).is_file()), "")
    arguments = _split_tokens(values[key].strip().removeprefix(program))
    if not (command := (program, *arguments) if program else arguments):
        raise MoveserverError(f"{key}= needs a command")
    is_python_file = key == "script" and is_file_reference(command[0])
    return (sys.executable, *command) if is_python_file else command


def _split_tokens(text: str) -> tuple[str, ...]:
    """Split with shell quoting, but keep backslashes literal for Windows paths."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return tuple(lexer)
    except ValueError:
        raise MoveserverError(f"{quote(text)} has an unterminated quote") from None


def _parse_integer(values: dict[str, Any], key: str, maximum: int) -> int | None:
    return None if values.get(key) is None else whole_number(key, values[key], 1, maximum)


def _parse_time(text: str | float, usage: str) -> float:
    with suppress(ValueError):
        if 0 <= (time := float(text)) <= MAX_TIME:
            return time
    raise MoveserverError(f"{usage}, from 0 to {MAX_TIME:.0f}; not {quote(text)}")
