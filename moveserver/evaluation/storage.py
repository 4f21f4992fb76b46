"""The container format of weights and checkpoints: a header, and arrays.

After the signature line comes one Zstandard frame: a line of JSON, then each array, split into
byte planes, which compress better. The version identifies the model.
"""

import json
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, asdict, dataclass
from mmap import mmap
from pathlib import Path
from typing import Any, BinaryIO, Final

import numpy as np
from numpy.typing import NDArray

from moveserver.errors import MoveserverError, quote
from moveserver.evaluation.search_settings import SearchSettings
from moveserver.files import import_zstd, replace_file

NTUPLE_VERSION: Final = 1
NEURAL_VERSION: Final = 2
MODELS: Final = {NTUPLE_VERSION: "ntuple", NEURAL_VERSION: "neural"}
WEIGHTS_COMPRESSION_LEVEL: Final = 15
_CHUNK_ITEMS: Final = 1 << 18
_MAX_SIGNATURE_BYTES: Final = 64
_MAX_HEADER_BYTES: Final = 1 << 22
_HEADER_TYPES: Final = {"game": str, "columns": int, "rows": int, "training": dict}


@dataclass(frozen=True)
class Header:
    game: str
    columns: int
    rows: int
    training: dict[str, Any]
    """Provenance, which inference does not read."""
    _: KW_ONLY
    rules_digest: str = ""
    """Identifies the game under another name: see `compute_rules_digest`."""
    search: SearchSettings | None = None


def write_container(
    path: Path,
    signature: tuple[str, int],
    header: Header,
    model_fields: Mapping[str, object],
    arrays: Iterable[NDArray[Any]],
    level: int,
) -> None:
    """`signature` is the kind of file and its version. `level` is the compression level."""
    zstd = import_zstd()
    parameter = zstd.CompressionParameter
    options = {parameter.compression_level: level, parameter.checksum_flag: 1}
    encoder = zstd.ZstdCompressor(options=options)
    text = json.dumps({**asdict(header), **model_fields})
    chunks = ["moveserver {} {}\n".format(*signature).encode()]
    chunks.append(encoder.compress(f"{text}\n".encode()))
    for array in arrays:
        planes = array.view(np.uint8).reshape(len(array), -1).T if len(array) else ()
        chunks += [encoder.compress(plane.tobytes(), encoder.FLUSH_BLOCK) for plane in planes]
    replace_file(path, b"".join([*chunks, encoder.flush()]))


class Container:
    def __init__(self, stream: BinaryIO, version: int) -> None:
        self._stream, self.version = stream, version
        self.fields: dict[str, Any] = json.loads(stream.readline(_MAX_HEADER_BYTES))
        search = dict(self.fields).get("search")
        self.header = Header(
            *(self.get_field(key, expected) for key, expected in _HEADER_TYPES.items()),
            rules_digest=str(self.fields.get("rules_digest", "")),
            search=None if search is None else SearchSettings(**search),
        )

    def get_field(self, key: str, expected: type) -> Any:
        if type(value := self.fields[key]) is not expected:
            raise MoveserverError(f"expected {expected.__name__} {key!r}, found {quote(value)}")
        return value

    def read_array(self, size: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        array = np.empty(size, dtype)
        self._read_planes([array], size, dtype.itemsize)
        return array

    def read_chunks(self, size: int, dtype: np.dtype[Any]) -> deque[NDArray[Any]]:
        """Return an array in parts, each of which returns its memory to the system when freed."""
        counts = [min(_CHUNK_ITEMS, size - start) for start in range(0, size, _CHUNK_ITEMS)]
        chunks = deque(np.frombuffer(mmap(-1, count * dtype.itemsize), dtype) for count in counts)
        self._read_planes(chunks, size, dtype.itemsize)
        return chunks

    def require_end(self, weight_count: int) -> None:
        """Reading to the end also verifies the checksum."""
        if self._stream.read(1):
            raise MoveserverError(f"expected {weight_count:,} weights, found trailing data")

    def _read_planes(self, chunks: Iterable[NDArray[Any]], size: int, item_bytes: int) -> None:
        for plane in range(item_bytes):
            read_count = 0
            for chunk in chunks:
                data = self._stream.read(len(chunk))
                read_count += len(data)
                if len(data) < len(chunk):
                    raise MoveserverError(
                        f"expected a plane of {size:,} bytes, found {read_count:,}"
                    )
                np.frombuffer(chunk, np.uint8)[plane::item_bytes] = np.frombuffer(data, np.uint8)


@contextmanager
def open_container(path: Path, kind: str) -> Iterator[Container]:
    """Prefix `path` to any format error, including one that the `with` block raises."""
    zstd = import_zstd()
    versions = {f"moveserver {kind} {each}": each for each in MODELS}
    try:
        with path.open("rb") as file:
            signature = file.readline(_MAX_SIGNATURE_BYTES).decode(errors="replace").strip()
            if signature not in versions:
                expected = " or ".join(map(repr, versions))
                raise MoveserverError(f"expected the format {expected}, found {quote(signature)}")
            yield Container(zstd.ZstdFile(file), versions[signature])
            return
    except MoveserverError as error:
        message = str(error)
    except EOFError:
        message = f"expected a complete Zstandard frame, found EOF at byte {path.stat().st_size:,}"
    except zstd.ZstdError as error:
        message = f"expected a valid Zstandard frame, found corrupt data ({error})"
    except (zlib.error, ValueError, TypeError, KeyError, RecursionError) as error:
        message = f"expected a valid JSON header, found {type(error).__name__}: {quote(error)}"
    raise MoveserverError(f"{path}: {message}") from None


def encode_zigzag(values: NDArray[np.int16]) -> NDArray[np.uint16]:
    """Most high bytes become 0."""
    return (values << 1 ^ values >> 15).astype("<u2")


def decode_zigzag(encoded: NDArray[np.uint16]) -> NDArray[np.int16]:
    return (encoded >> 1 ^ -(encoded & 1)).astype(np.int16)
