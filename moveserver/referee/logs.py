"""Write each player's stderr to a file of its own."""

import re
from pathlib import Path

from moveserver.referee.game_runner import PlayedGame

_MAX_LOG_BYTES = 1 << 22
_MAX_STEM_LENGTH = 80


class PlayerLogs:
    """The directory and each file are created for their first text."""

    def __init__(self, directory: Path, names: list[str]) -> None:
        self.directory, self._names = directory, names
        stems = [re.sub(r"[^\w=-]+", "_", name)[:_MAX_STEM_LENGTH] for name in names]
        folded = [stem.casefold() for stem in stems]
        self._paths = [
            directory / f"{stem}{f'.{number}' * (folded.count(stem.casefold()) > 1)}.log"
            for number, stem in enumerate(stems, 1)
        ]
        self._byte_counts = [0] * len(names)

    @property
    def has_text(self) -> bool:
        return any(self._byte_counts)

    def append_game(self, game: PlayedGame) -> None:
        round_index, *indexes = game.result.pairing
        for index, text in zip(indexes, game.stderr, strict=True):
            if text and self._byte_counts[index] < _MAX_LOG_BYTES:
                first, second = (self._names[each] for each in indexes)
                heading = f"== round {round_index}: {first} against {second}\n"
                data = f"{heading}{text.rstrip()}\n".encode()
                self._byte_counts[index] += len(data)
                if self._byte_counts[index] >= _MAX_LOG_BYTES:
                    data += b"== the rest of this run is omitted\n"
                self.directory.mkdir(parents=True, exist_ok=True)
                with self._paths[index].open("ab") as file:
                    file.write(data)
