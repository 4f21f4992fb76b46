"""The match record: JSON Lines, with the terms in a header, and then games and added players."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, convert

from moveserver.errors import MoveserverError, quote
from moveserver.json_lines import LineAppender, LineFormat, encode_line, open_appender, read_lines
from moveserver.referee.fingerprints import has_same_code, match_players
from moveserver.referee.results import GameResult, Pairing, Termination

_FORMAT = LineFormat("moveserver-match", (1, 2), "record", "match record", "match")
_MAX_COUNT = 2**63 - 1
_STORED_KEYS = {"termination": "ending", "search_stats": "efforts"}

type _Count = Annotated[int, Meta(ge=0, le=_MAX_COUNT)]


class _PlayerSchema(Struct):
    name: str
    budget: dict[str, float | None]


class _TermsSchema(Struct):
    game: str
    settings: dict[str, str]
    players: list[_PlayerSchema]


class _StatsSchema(Struct):
    moves: _Count
    seconds: Annotated[float, Meta(ge=0, le=_MAX_COUNT)]
    nodes: _Count


class _GameSchema(Struct, rename=_STORED_KEYS):
    round: _Count
    first: _Count
    second: _Count
    opening: list[str]
    moves: list[str]
    score: Annotated[float, Meta(ge=0, le=1, multiple_of=0.5)]
    margin: int | float | None  # release 0.1.0 wrote a float if the game's `result` was one
    termination: Termination
    detail: str
    search_stats: tuple[_StatsSchema, _StatsSchema]
    fen: str | None = None

    @property
    def pairing(self) -> Pairing:
        return Pairing(self.round, self.first, self.second)


class RecordContents:
    """The valid lines of a record. Pairings index `players`, which has every version of each."""

    def __init__(self) -> None:
        self.version = _FORMAT.versions[-1]
        self.terms: dict[str, Any] = {}
        self.players: list[dict[str, Any]] = []
        self.games: dict[Pairing, GameResult] = {}

    def load_header(self, header: Any) -> None:
        convert(terms := header["terms"], _TermsSchema)
        for player in terms.pop("players"):
            self._load_player(player)
        self.version, self.terms = header["version"], terms

    def _load_player(self, fields: Any) -> None:
        if not convert(fields, _PlayerSchema).name.isprintable():
            raise ValueError("name has a non-printable character")
        self.players.append(fields)

    def load_entry(self, fields: Any) -> None:
        if "player" in fields:
            self._load_player(fields["player"])
            return
        game = convert(convert(fields, _GameSchema), GameResult, from_attributes=True)
        _, first, second = game.pairing
        if first == second or max(first, second) >= len(self.players) or game.pairing in self.games:
            raise ValueError(f"{game.pairing} is a duplicate, or is not in the schedule")
        if not "".join([*game.opening, *game.moves, game.detail, game.fen or ""]).isprintable():
            raise ValueError("opening, moves, detail or fen has a non-printable character")
        self.games[game.pairing] = game


class Record:
    """A record as one match sees it: pairings index that match's players.

    The header and new players are written with the next game, so a failed startup changes nothing.
    """

    def __init__(self, appender: LineAppender, terms: dict[str, Any]) -> None:
        self._appender, contents = appender, RecordContents()
        header = _FORMAT.encode_header({"terms": terms})
        if not appender.read_lines((contents.load_header, contents.load_entry), header):
            appender.defer_line(header)
        self.version = contents.version
        self._stored_indexes = list(range(len(terms["players"])))
        self.changed_names: list[str] = []
        """The players whose name the record has with another content."""
        if contents.terms:
            self._resume(contents, json.loads(header)["terms"])
        indexes = {stored: index for index, stored in enumerate(self._stored_indexes)}
        games = (
            replace(game, pairing=Pairing(round_index, indexes[first], indexes[second]))
            for (round_index, first, second), game in contents.games.items()
            if first in indexes and second in indexes
        )
        self.games = {game.pairing: game for game in games}

    def append_game(self, game: GameResult) -> None:
        round_index, *indexes = game.pairing
        pairing = Pairing(round_index, *(self._stored_indexes[index] for index in indexes))
        fields = {_STORED_KEYS.get(name, name): value for name, value in asdict(game).items()}
        del fields["pairing"]
        if game.fen is None:
            del fields["fen"]
        self._appender.append_line(pairing._asdict() | fields)

    def _resume(self, contents: RecordContents, terms: dict[str, Any]) -> None:
        players, stored_players = terms.pop("players"), contents.players
        added_terms = {"memory_mb": terms["memory_mb"]} if contents.version == 1 else {}
        self._require_equal(added_terms | contents.terms, terms)
        latest = {player["name"]: player for player in stored_players}
        for index, stored_index in enumerate(match_players(players, stored_players)):
            if stored_index is None:
                player, stored_index = players[index], len(stored_players)
                if previous := latest.get(name := player["name"]):
                    if has_same_code(player, previous):
                        self._require_equal(previous["budget"], player["budget"], f"{name}.budget")
                    self.changed_names.append(name)
                stored_players.append(player)
                self._appender.defer_line(encode_line({"player": player}))
            self._stored_indexes[index] = stored_index

    def _require_equal(self, stored: Any, current: Any, key_path: str = "") -> None:
        if isinstance(stored, dict) and isinstance(current, dict):
            for key in current | stored:
                self._require_equal(stored.get(key), current.get(key), f"{key_path}.{key}")
        elif stored != current:
            raise MoveserverError(
                f"{self._appender.name} was recorded with other settings: "
                f"{quote(key_path.lstrip('.'))} was {quote(stored)}, and is now {quote(current)}; "
                "name another file"
            )


@contextmanager
def open_record(path: Path, terms: dict[str, Any]) -> Iterator[Record]:
    """Create or resume a record, and lock it."""
    with open_appender(path, _FORMAT) as appender:
        yield Record(appender, terms)


def read_record(path: Path) -> RecordContents:
    contents = RecordContents()
    with path.open("rb") as reader:
        read_lines(reader, str(path), _FORMAT, (contents.load_header, contents.load_entry))
    return contents
