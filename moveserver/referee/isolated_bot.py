"""What submissions and scripts share: a failure forfeits games, and names its file and line."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path

from moveserver.errors import MoveserverError
from moveserver.files import compute_file_digest
from moveserver.referee.bots import ForfeitError
from moveserver.referee.engine_process import ProcessBot

_MAX_INITIAL_HANGS = 4
_FRAME_PATTERN = re.compile(r'File "(.+)", line ([0-9]+)')


class IsolatedBot(ProcessBot):
    def __init__(self, source_digests: Mapping[Path, str], memory_mb: int) -> None:
        """`source_digests` has the player's own files, as they were when the match began."""
        super().__init__(memory_mb)
        self._source_digests = source_digests
        self._has_finished_game = False
        self._hang_count = 0
        self._permanent_failure: ForfeitError | None = None

    def start_game(self, seed: str, fen: str | None) -> None:
        if failure := self._permanent_failure:
            raise ForfeitError(failure.termination, str(failure))
        self._start_game(seed, fen)

    @abstractmethod
    def _start_game(self, seed: str, fen: str | None) -> None: ...

    def finish_game(self) -> None:
        self._has_finished_game = True

    def handle_forfeit(self, forfeit: ForfeitError) -> ForfeitError:
        """Each hang costs a timeout, so a player that only ever hangs is not run again."""
        forfeit = self._diagnose_failure(forfeit)
        if not (self._permanent_failure or self._has_finished_game):
            self._hang_count += forfeit.termination in ("hang", "memory")
            if self._hang_count == _MAX_INITIAL_HANGS:
                detail = f"{forfeit}; not run again after {_MAX_INITIAL_HANGS} such games"
                self._permanent_failure = ForfeitError(forfeit.termination, detail)
        return forfeit

    @abstractmethod
    def _diagnose_failure(self, forfeit: ForfeitError) -> ForfeitError:
        """Stop any process that is in an unknown state, and add what its stderr shows."""

    def _require_unchanged_sources(self) -> None:
        for file, digest in self._source_digests.items():
            if file.suffix == ".py" and compute_file_digest(file) != digest:
                raise MoveserverError(f"{file} was edited during the match; run the command again")

    def _list_stderr_locations(self, stderr: str) -> list[str]:
        """Return `FILE:LINE` for each frame of a traceback that is in one of the player's files."""
        # `faulthandler` escapes all but ASCII.
        files = {
            ascii(str(file)).replace("\\\\", "\\")[1:-1]: file for file in self._source_digests
        }
        frames = _FRAME_PATTERN.findall(stderr)
        paths = [(files.get(name) or Path(name).resolve(), line) for name, line in frames]
        return [f"{path.name}:{line}" for path, line in paths if path in self._source_digests]
