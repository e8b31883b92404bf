"""read: everything about layouts in a log or a compiler's message."""

from .reading import Log, read

__all__ = ["Log", "read"]
