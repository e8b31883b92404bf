"""How far a layout's offsets reach."""

from __future__ import annotations

from typing import Any

from .aliases import Scalar
from .basis import as_coordinate, from_steps
from .composed import AnyLayout, ComposedLayout, along, as_concrete, own_layout
from .core import Arranged, Layout, flat_of, size_of
from .errors import reports_call
from .flat import Bounds, merge, modes_of, reach
from .nested import leaves, outward
from .swizzle import Swizzle
from .symbols import ceil_div, may_be_zero

_WIDEST_WINDOW = 2**18


@reports_call
def cosize(layout: Arranged, *path: int) -> Any:
    """The length of the shortest buffer that holds every offset, and offset 0. It is exact for a swizzled layout.

    For a layout that gives coordinates it is a tuple, with that length along each mode.

    Args:
        layout: A layout or a Tensor.
        *path: A mode, a sub-mode of that and so on, to ask about in place of the whole.

    >>> cosize(Layout(4, -1)), cosize(ComposedLayout(Swizzle(2, 0, 2), 0, Layout((3, 3), (4, 1))))
    (4, 12)
    """
    layout = own_layout(layout)[path]
    if paths := layout.paths:
        return outward(as_coordinate(from_steps({path: span(along(layout, path)) for path in paths}), paths))
    return outward(span(layout))


def span(layout: AnyLayout) -> Scalar:
    """`cosize`, for a layout that gives offsets, without the conversion of symbols."""
    _, length = placement(layout)
    return length


def placement(layout: AnyLayout) -> tuple[Scalar, Scalar]:
    """Where offset 0 lies in the shortest buffer that holds it and every offset, and that buffer's length."""
    if not size_of(layout):
        return 0, 0
    least, greatest = offset_range(layout)
    if isinstance(layout, ComposedLayout):
        least, greatest = min(least, 0), max(greatest, 0)
    length = greatest - least + 1
    if length != size_of(layout):
        for extent in filter(may_be_zero, leaves(layout.core._shape)):
            length *= ceil_div(extent, extent + 1)  # 0 where the extent is, since an empty layout needs no buffer.
    return -least, length


def offset_range(layout: AnyLayout) -> Bounds:
    """The least and the greatest offset of a layout that is not empty, exactly."""
    if isinstance(layout, Layout):
        return reach(flat_of(layout))
    as_concrete(layout)
    swizzle, inner = layout.outer, layout.inner
    if isinstance(swizzle, Swizzle) and isinstance(inner, Layout):
        window = 1 << swizzle.target.bit_length()
        if min(window, size_of(inner)) <= _WIDEST_WINDOW:
            # A swizzle keeps each offset in its aligned window, so only the first and last windows matter.
            least, greatest = (bound + layout._offset for bound in reach(flat_of(inner)))
            distances = _distances_from_an_end(inner, window)
            lowest = [swizzle.at(least + distance) for distance in distances]
            highest = [swizzle.at(greatest - distance) for distance in distances]
            return Bounds(min(lowest), max(highest))
    offsets = layout.offsets()
    return Bounds(int(offsets.min()), int(offsets.max()))


def loose_range(layout: AnyLayout) -> Bounds:
    """Bounds on the offsets of a concrete layout that is not empty, found without enumeration."""
    if isinstance(layout, Layout):
        return reach(flat_of(layout))
    least, greatest = (bound + layout._offset for bound in loose_range(layout.inner))
    if isinstance(layout.outer, Swizzle):
        low_bits = (1 << layout.outer.target.bit_length()) - 1
        return Bounds(least & ~low_bits, greatest | low_bits)
    outer = flat_of(layout.outer)
    period = outer.size // outer.last_extent
    ends = [index // period * outer.last_stride for index in (max(least, 0), max(greatest, -least))]
    low, high = reach(merge(outer.head))
    low, high = low + min(ends), high + max(ends)
    return Bounds(low, high) if least >= 0 else Bounds(min(low, -high), max(high, -low))


def _distances_from_an_end(layout: Layout, window: int) -> set[int]:
    """How far above the least offset the others lie, for those less than `window` away.

    A plain layout is symmetric, so its offsets lie at the same distances below the greatest.
    """
    distances = {0}
    for extent, stride in modes_of(flat_of(layout)):
        covered = 1
        while stride and covered < extent and covered * abs(stride) < window:
            jump = min(covered, extent - covered) * abs(stride)
            distances |= {distance + jump for distance in distances if distance + jump < window}
            covered += jump // abs(stride)
    return distances
