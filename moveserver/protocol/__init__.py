"""The stdio server, which implements its own commands, UCI and UGI. See protocol.md."""

from moveserver.protocol.server import serve
from moveserver.protocol.session import Session

__all__ = ["Session", "serve"]
