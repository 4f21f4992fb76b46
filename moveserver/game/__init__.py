"""The game contract. Importing this package does not import Numba."""
