"""The options that a UCI engine declares. An engine may ignore a bad value, so they are checked."""

import re
from collections.abc import Iterable

from moveserver.errors import MoveserverError, create_unknown_name_error, quote, whole_number

_OPTION_PATTERN = re.compile(r"option\s+name\s+(\S.{0,200}?)\s+type\s+(\w+)(.*)")
_BOUND_PATTERN = re.compile(r"\b(min|max)\s+(-?[0-9]{1,18})\b")
_MAX_INTEGER = 2**63 - 1


class DeclaredOptions:
    def __init__(self, handshake_lines: Iterable[str]) -> None:
        matches = filter(None, map(_OPTION_PATTERN.match, handshake_lines))
        self._declarations = {match[1].lower(): match for match in matches}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._declarations

    def list_choices(self, name: str) -> list[str]:
        """Return the values of a combo option."""
        return [
            each.strip() for each in re.split(r"\svar\s", self._declarations[name.lower()][3])[1:]
        ]

    def format_command(self, name: str, value: str) -> str:
        """Return `setoption` in the engine's own spelling. Raise if it would not take effect."""
        if name not in self:
            names = (repr(match[1]) for match in self._declarations.values())
            raise create_unknown_name_error("option", name, names)
        name, kind, details = self._declarations[name.lower()].groups()
        if kind == "spin":
            bounds = {key: int(bound) for key, bound in _BOUND_PATTERN.findall(details)}
            lowest, highest = bounds.get("min", -_MAX_INTEGER), bounds.get("max", _MAX_INTEGER)
            value = str(whole_number(f"option {name}", value, lowest, highest))
        elif kind == "button" and value:
            raise MoveserverError(f"option {name} is a button, so it takes no value {quote(value)}")
        elif choices := ["true", "false"] if kind == "check" else self.list_choices(name):
            spellings = {choice.lower(): choice for choice in choices}
            if value not in choices and value.lower() not in spellings:
                raise create_unknown_name_error(f"value of option {name},", value, choices)
            value = value if value in choices else spellings[value.lower()]
        return f"setoption name {name} value {value}" if value else f"setoption name {name}"
