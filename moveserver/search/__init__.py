"""The searches. `algorithm`, `limits` and `result` are plain data, and do not import Numba."""
