"""The cache directory, atomic writes, digests, and the detection of stored formats."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from moveserver.errors import MoveserverError

_SIGNATURE = re.compile(rb'moveserver (weights|checkpoint) |{"format":"moveserver-(match|proof)"')
_SIGNATURE_LENGTH = 64


def get_cache_directory() -> Path:
    import platformdirs  # the handshake does not need it

    return Path(os.environ.get("MOVESERVER_CACHE") or platformdirs.user_cache_dir("moveserver"))


def replace_file(path: Path, content: bytes) -> None:
    """Write a file atomically: a reader sees the old content or the new, never a part."""
    if path.exists() and not path.is_file():  # a device or a pipe, such as /dev/stdout
        path.write_bytes(content)
        return
    target = path.resolve()
    temporary_path = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        temporary_path.write_bytes(content)
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary_path.unlink(missing_ok=True)


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 hash of a file, in hexadecimal."""
    import hashlib  # the handshake does not need it

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_format_name(path: Path) -> str | None:
    """Return "weights", "checkpoint", "match" or "proof" if `path` has one of those formats."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                match = _SIGNATURE.match(file.read(_SIGNATURE_LENGTH))
            return (match[1] or match[2]).decode() if match else None
    return None


def import_zstd() -> ModuleType:
    """Return `compression.zstd`, which is optional in a build of Python."""
    try:
        from compression import zstd
    except ImportError:
        raise MoveserverError(
            "this Python was built without compression.zstd, which weights and tables need; "
            "use another build, or rebuild it with libzstd installed"
        ) from None
    return zstd
