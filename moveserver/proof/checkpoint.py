"""The checkpoint of a proof: JSON Lines, with the problem in a header, and then entries."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from msgspec import convert

from moveserver.errors import MoveserverError
from moveserver.game.position import Position
from moveserver.game.scores import MAX_DEPTH
from moveserver.json_lines import LineAppender, LineFormat, encode_line, open_appender, read_lines
from moveserver.plugins import Plugins
from moveserver.proof.orientation import find_declared_symmetries, list_transforms
from moveserver.proof.problem import Problem
from moveserver.proof.tree import Entry, ProofTree

_FORMAT = LineFormat("moveserver-proof", (1,), "checkpoint", "checkpoint of solve", "solve")
_HEADER_PREFIX = _FORMAT.encode_header({}).removesuffix(b"}\n")


class Checkpoint:
    """A proof tree, and the file that each of its entries is appended to."""

    problem: Problem
    tree: ProofTree

    def __init__(self, plugins: Plugins, name: str, expected: Problem | None = None) -> None:
        self._plugins, self.name, self._expected = plugins, name, expected
        self._appender: LineAppender | None = None

    def add_entry(self, entry: Entry) -> None:
        self.tree.add_entry(entry)
        if self._appender:
            fields = {name: value for name, value in asdict(entry).items() if value is not None}
            self._appender.append_line(fields | {"crc": self._compute_checksum(fields)})

    def _start_tree(self, problem: Problem, root: Position, fields: dict[str, Any]) -> None:
        """`fields` is `problem` as the header has it, which seeds each checksum."""
        self.problem, self.tree = problem, ProofTree(problem, root)
        self._seed = zlib.crc32(encode_line(fields))

    def _compute_checksum(self, fields: dict[str, Any]) -> int:
        return zlib.crc32(encode_line(dict(sorted(fields.items()))), self._seed)

    def _load_header(self, header: Any) -> None:
        problem = convert(header["problem"], Problem)
        if self._expected:
            self._expected.check_same_root(problem, self._plugins, self.name)
        root = problem.create_root(self._plugins)
        problem.check_rules(root, self.name)
        if root.is_over or not set(problem.symmetries) <= set(list_transforms(root.game)):
            raise ValueError
        self._start_tree(problem, root, header["problem"])

    def _load_entry(self, fields: Any) -> None:
        entry = convert(fields, Entry)
        if fields.pop("crc", None) != self._compute_checksum(fields):
            raise ValueError("its checksum does not match, so it or the header was changed")
        if len(entry.moves) > MAX_DEPTH:
            raise ValueError(f"it has more than {MAX_DEPTH} moves")
        try:
            self.tree.add_entry(entry)
        except MoveserverError as error:
            raise ValueError(error) from None

    @classmethod
    def read(cls, path: Path, plugins: Plugins) -> Checkpoint:
        """Read a file, which a running solve may hold."""
        checkpoint = cls(plugins, str(path))
        loaders = checkpoint._load_header, checkpoint._load_entry
        with path.open("rb") as reader:
            extent = read_lines(reader, str(path), _FORMAT, loaders)
        if not extent.has_header:
            raise MoveserverError(f"{path}: not a {_FORMAT.description}")
        return checkpoint

    @classmethod
    @contextmanager
    def open(cls, path: Path | None, problem: Problem, plugins: Plugins) -> Iterator[Checkpoint]:
        """Create or resume the file of `problem`. Without a `path`, entries stay in memory."""
        checkpoint, root = cls(plugins, str(path), problem), problem.create_root(plugins)
        with open_appender(path, _FORMAT) if path else nullcontext() as appender:
            loaders = checkpoint._load_header, checkpoint._load_entry
            if not (appender and appender.read_lines(loaders, _HEADER_PREFIX)):
                symmetries = find_declared_symmetries(root)
                problem = replace(problem.add_digest(root), symmetries=symmetries)
                checkpoint._start_tree(problem, root, asdict(problem))
                if appender:
                    appender.defer_line(_FORMAT.encode_header({"problem": asdict(problem)}))
            checkpoint._appender = appender
            yield checkpoint
