"""Load plugins, call their hooks, and attribute their errors."""

from moveserver.plugins.registry import Plugins

__all__ = ["Plugins"]
