"""Swizzle: the XOR of one bit field of an offset into another."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any, SupportsIndex

from .aliases import Bounded
from .errors import LayoutError, wrong_type
from .limits import MAX_BITS, check_limit
from .nested import as_integer, is_array
from .symbols import Sym


@dataclass(frozen=True, repr=False)
class Swizzle:
    """CuTe's `Swizzle<bits, base, shift>`, acting on offsets in whatever unit the layout under it counts.

    The `bits` bits from `base + shift` up are XORed into those from `base` up. A negative shift XORs the low
    field into the high one. The fields may not overlap, so a swizzle is its own inverse.

    Args:
        bits: How many bits are XORed.
        base: How many low bits stay as they are, so that runs of 2**base offsets stay together.
        shift: How far above the flipped bits the bits that are read lie.

    >>> Swizzle(3, 3, 3), Swizzle(3, 3, 3)(64)
    (Sw<3,3,3>, 72)
    """

    bits: int
    base: int
    shift: int

    def __post_init__(self) -> None:
        if not type(self.bits) is type(self.base) is type(self.shift) is int or self.bits < 0 or self.base < 0:
            for name, least in (("bits", 0), ("base", 0), ("shift", None)):
                object.__setattr__(self, name, as_integer(getattr(self, name), f"a swizzle's {name}", least))
        check_limit(self.bits + self.base + abs(self.shift), MAX_BITS, "bits in a swizzle")
        if abs(self.shift) < self.bits:
            raise LayoutError(f"in {self} the two fields overlap: the shift must be at least {self.bits} in size")

    @property
    def source(self) -> int:
        """The mask of the bits that are read."""
        return ((1 << self.bits) - 1) << (self.base + max(self.shift, 0))

    @property
    def target(self) -> int:
        """The mask of the bits that are flipped."""
        return ((1 << self.bits) - 1) << (self.base - min(self.shift, 0))

    def at(self, offset: Any) -> Any:
        """The swizzle of an integer, an int64 array or an index expression, unchecked."""
        if not self.bits:
            return offset
        if isinstance(offset, Sym):
            raise LayoutError(f"{self} cannot act on the symbolic offset {offset}; substitute integers first")
        if is_array(offset):
            check_limit((self.source | self.target).bit_length(), 63, "bits in the swizzle of an array")
        if self.shift < 0:
            return offset ^ ((offset & self.source) << -self.shift)
        return offset ^ ((offset & self.source) >> self.shift)

    def __call__(self, offset: SupportsIndex | Bounded) -> Any:
        if is_array(offset):
            if offset.dtype.kind not in "iu":
                raise wrong_type("offsets", "integers", offset)
            return self.at(offset.astype("int64"))
        return self.at(offset if hasattr(offset, "greatest") else as_integer(offset, "an offset"))

    def on_elements(self, element_bytes: float) -> Swizzle:
        """This swizzle of byte addresses, as a swizzle of element offsets.

        Args:
            element_bytes: The size of an element, a power of two.

        >>> Swizzle(3, 4, 3).on_elements(2)
        Sw<3,3,3>
        """
        return self.rescaled(-_byte_shift(element_bytes))

    def on_bytes(self, element_bytes: float) -> Swizzle:
        """This swizzle of element offsets, as a swizzle of byte addresses.

        Args:
            element_bytes: The size of an element, a power of two.
        """
        return self.rescaled(_byte_shift(element_bytes))

    def rescaled(self, bits: int) -> Swizzle:
        """The same permutation, on units that are 2**bits times finer."""
        if self.bits and self.base + bits < 0:
            raise LayoutError(f"{self} moves runs of {1 << self.base}, so it would break up units of {1 << -bits}")
        return Swizzle(self.bits, max(self.base + bits, 0), self.shift)

    def __repr__(self) -> str:
        return f"Sw<{self.bits},{self.base},{self.shift}>"


def period_of(swizzle: Swizzle) -> int:
    """The offsets after which its pattern repeats."""
    return 1 << (swizzle.source | swizzle.target).bit_length()


def bits_of(element_bytes: object) -> int:
    """The bits in an element, whose size is whole bytes or else 0.5."""
    return (
        4
        if isinstance(element_bytes, Real) and element_bytes == 0.5
        else 8 * as_integer(element_bytes, "element_bytes", 1)
    )


def log2(value: object, what: str) -> int:
    """The exponent of a power of two."""
    number = as_integer(value, what, 1)
    if number & (number - 1):
        raise LayoutError(f"{what} must be a power of two, not {number}")
    return number.bit_length() - 1


def _byte_shift(element_bytes: object) -> int:
    return -1 if bits_of(element_bytes) == 4 else log2(element_bytes, "the element size")


IDENTITY = Swizzle(0, 0, 0)
