"""What CuTe prints before a tensor's layout: a pointer or a swizzle, or the coordinate that the tensor starts from."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..aliases import Nested, Scalar
from ..composed import AnyLayout, ComposedLayout
from ..core import Layout
from ..errors import LayoutError
from ..nested import leaves
from ..swizzle import IDENTITY, Swizzle, bits_of, log2, period_of
from ..symbols import content
from .cpp import TYPE_BITS


@dataclass(frozen=True)
class Pointer:
    """A printed pointer.

    Attributes:
        bits: The size of an element, if the text gives it.
        address: Where it points, in bits. It is symbolic if the text gives only an alignment, and None if unreadable.
        swizzles: The swizzles that act on its byte addresses, outermost first.
    """

    bits: int | None
    address: Scalar | None = 0
    swizzles: tuple[Swizzle, ...] = ()

    @classmethod
    def of_engine(cls, words: str) -> Pointer:
        """The pointer in a C++ tensor's engine, given its tokens. Its address is not known, and is taken as aligned."""
        swizzles = tuple(
            Swizzle(*map(int, each)) for each in re.findall(r"Swizzle < (\d{1,4}) , (\d{1,4}) , (\d{1,4}) >", words)
        )
        return cls(next((TYPE_BITS[word] for word in reversed(words.split()) if word in TYPE_BITS), None), 0, swizzles)

    def over(self, layout: AnyLayout, element_bytes: float | None) -> AnyLayout:
        """From a coordinate to an element, for a tensor with this pointer and `layout`.

        A plain pointer only shifts the elements, so they are counted from it. A swizzle also looks at the low bits
        of the address. Those stay as its offset, and elements are counted from where those bits are 0.
        """
        if self.bits and element_bytes and self.bits != bits_of(element_bytes):
            raise LayoutError(f"the pointer's elements have {self.bits} bits, but element_bytes is {element_bytes}")
        bits = self.bits or (bits_of(element_bytes) if element_bytes else 0)
        if self.swizzles and not bits:
            raise LayoutError("a swizzle on a pointer acts on bytes, and this pointer gives no element size")
        swizzles = [swizzle for swizzle in self.swizzles if swizzle.bits]
        if not swizzles:
            return layout
        period = 8 * max(map(period_of, swizzles))
        if self.address is None:
            raise LayoutError("a swizzle depends on the address, and this pointer's is not in hexadecimal")
        phase = self.address % period
        if content(phase) % (1 << (width := log2(bits, "the bits in an element"))):
            raise LayoutError(f"the address is not that of a whole {bits}-bit element")
        offset = phase // bits
        for swizzle in reversed(swizzles):
            layout, offset = ComposedLayout(swizzle.rescaled(3 - width), offset, layout), 0
        return layout


@dataclass(frozen=True)
class Origin:
    """The start of a tensor that holds coordinates or counts, as in `ArithTuple(17,2)` or `counting_iter(42)`."""

    start: tuple[Nested, ...]

    def over(self, layout: AnyLayout, element_bytes: float | None) -> AnyLayout:
        """The values of a tensor with this origin and `layout`."""
        counts = not layout.paths and len(self.start) == 1 and not isinstance(self.start[0], tuple)
        shifted = ComposedLayout(IDENTITY, self.start[0] if counts else self.start, layout)
        return shifted if any(leaves(self.start)) or not isinstance(layout, Layout) else shifted.inner


@dataclass(frozen=True)
class DslSwizzle:
    """`S<3,4,3>`. The CuTe DSL prints a swizzle of bytes and one of elements alike."""

    swizzle: Swizzle

    def on_elements(self, element_bytes: float | None) -> Swizzle:
        """The swizzles of Hopper's and Blackwell's tiles act on bytes, and have a base of 4 or 5."""
        if not self.swizzle.bits or self.swizzle.base not in (4, 5):
            return self.swizzle
        if element_bytes is None:
            raise LayoutError(
                f"the CuTe DSL prints S{str(self.swizzle)[2:]} both for a swizzle of bytes, as in Hopper's tiles, and "
                f"for one of elements. Give element_bytes for the first, or write {self.swizzle} for the second"
            )
        return self.swizzle.on_elements(element_bytes)
