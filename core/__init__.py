"""Linger's core. These three names are its whole interface; docs/scripting.md shows their use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.companion import Companion, Said
    from core.values import LingerError

__all__ = ["Companion", "LingerError", "Said"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that importing one light module doesn't bring in the graphs."""
    if name not in __all__:
        raise AttributeError(f"module 'core' has no attribute {name!r}")
    return getattr(
        import_module("core.values" if name == "LingerError" else "core.companion"), name
    )
