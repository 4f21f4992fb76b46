"""The conformance kit: test a game against the contract. It needs the extra `check`."""

from moveserver.testing.conformance import check_game
from moveserver.testing.results import ConformanceError

__all__ = ["ConformanceError", "check_game"]
