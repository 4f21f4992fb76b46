"""The engine's defaults and ranges, which a handshake lists before Numba is imported."""

from typing import Final

DEFAULT_GAME: Final = "clobber"
DEFAULT_ALGORITHM: Final = "auto"
NO_SOLVER_ALGORITHM: Final = "nosolver"
NO_HEURISTIC: Final = "none"

DEFAULT_HASH_MB: Final = 64
MAX_HASH_MB: Final = 65536
MAX_THREADS: Final = 256
MAX_MULTIPV: Final = 4096

INTERPRET_VARIABLE = "MOVESERVER_INTERPRET"
"""The environment variable that makes array rules run interpreted."""
