"""The arithmetic of sizes, behind one interface, so that a rule is written once for integers and for dynamic sizes."""

from __future__ import annotations

from shapestride.layout.aliases import Scalar
from shapestride.layout.errors import LayoutError, brief


class Arithmetic:
    """What `+`, `-` and `*` cannot say, for integers. A kernel's `Sizes` does the same for sizes that come later.

    A `message` has `{}` for each of the `values` that it shows.
    """

    def minimum(self, a: Scalar, b: Scalar) -> Scalar:
        return min(a, b)

    def maximum(self, a: Scalar, b: Scalar) -> Scalar:
        return max(a, b)

    def less(self, a: Scalar, b: Scalar) -> Scalar:
        """1 if `a < b`, and else 0."""
        return int(a < b)

    def divide(self, a: Scalar, b: Scalar) -> Scalar:
        """`a // b`, for a `b` that is not negative. If `b` is 0 the result is some number, which must not matter."""
        return a // (b or 1)

    def require_at_most(self, a: Scalar, b: Scalar, message: str, *values: Scalar) -> None:
        if a > b:
            raise refusal(message, *values)

    def require_equal(self, a: Scalar, b: Scalar, message: str, *values: Scalar) -> None:
        if a != b:
            raise refusal(message, *values)

    def divide_up(self, a: Scalar, b: Scalar) -> Scalar:
        return self.divide(a + b - 1, b)

    def clamped(self, index: Scalar, length: Scalar, least: int = 0) -> Scalar:
        """A bound of a slice. A negative one counts from the end, and it is kept from `least` to `length + least`."""
        return self.minimum(self.maximum(index + self.less(index, 0) * length, least), length + least)


INTEGERS = Arithmetic()


def refusal(message: str, *values: Scalar) -> LayoutError:
    """The error for a requirement that is not met."""
    if all(abs(value) < 2**200 for value in values):
        return LayoutError(message.format(*values))
    return LayoutError(message.replace("{:,}", "{}").format(*map(brief, values)))
