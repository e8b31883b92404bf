"""The stated limits. Input past one is refused before any work is done."""

from .errors import LayoutError, brief

MAX_DEPTH = 64
MAX_TEXT = 2**20
MAX_OUTPUTS = 2**16
MAX_PIECES = 2**12
MAX_LISTED = 16_000  # These fit a uniform of 64 KiB, beside the sizes.
MAX_CELLS = 2**20
MAX_POINTS = 2**22  # The values of all the threads in one access or conversion.
MAX_OFFSETS = 2**31
MAX_TERMS = 2**8
MAX_BITS = 2**12


def check_limit(amount: int, limit: int, what: str) -> None:
    """Refuse an `amount` of `what` above `limit`."""
    if amount > limit:
        raise LayoutError(f"{brief(amount)} is past the limit of {limit:,} {what}")


def too_deep() -> LayoutError:
    """The refusal of nesting past the limit."""
    return LayoutError(f"the nesting is past the limit of {MAX_DEPTH} levels")


def too_long_to_print() -> LayoutError:
    """The refusal of an integer with more digits than Python converts to text, which is 4,300 by default."""
    return LayoutError("a number has too many digits to print")
