"""read: everything about layouts in a log, a compiler's message or Triton's GPU IR."""

from .reading import Log, read

__all__ = ["Log", "read"]
