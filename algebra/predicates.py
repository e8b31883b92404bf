"""Exact answers about layouts as functions, found from their modes wherever that is possible."""

from __future__ import annotations

import random
from itertools import combinations
from math import gcd

from shapestride.layout.aliases import Mode, Scalar
from shapestride.layout.basis import component
from shapestride.layout.composed import AnyLayout, ComposedLayout, along, own_layout, symbols_of
from shapestride.layout.core import Arranged, Layout, flat_of, size_of, trusted
from shapestride.layout.errors import reports_call
from shapestride.layout.extent import loose_range, offset_range
from shapestride.layout.flat import modes_of, reach
from shapestride.layout.nested import map_leaves
from shapestride.layout.swizzle import Swizzle
from shapestride.layout.symbols import check_not_empty, proved_nonnegative, unproved

from .gaps import sort_by_stride
from .inverses import right_inverse
from .lattice import Term, UndecidedError, solutions
from .merging import coalesce

_ENUMERATED = 2**26


@reports_call
def is_injective(layout: Arranged) -> bool:
    """Whether no two coordinates share an offset. With symbols, the answer holds for all their values.

    Args:
        layout: A layout or a Tensor.

    >>> is_injective(Layout((2, 2), (2, 3))), is_injective(Layout((4, 3), (2, 3)))
    (True, False)
    """
    layout = _as_function(layout)
    size = size_of(layout)
    if size in (0, 1):
        return True
    if isinstance(layout, ComposedLayout):
        if not is_injective(layout.inner):
            return False
        if isinstance(layout.outer, Swizzle):
            return True
        if not symbols_of(layout):
            least, greatest = (bound + layout._offset for bound in loose_range(layout.inner))
            if least >= 0 and greatest < size_of(layout.outer) and is_injective(layout.outer):
                return True
        return _all_distinct(layout)
    modes = modes_of(flat_of(layout))
    if flat_of(layout).kind:
        return _symbolic_injective(modes, size)
    try:
        return _integer_injective([(extent, abs(stride)) for extent, stride in modes], size)
    except UndecidedError:
        if size > _ENUMERATED:
            raise
        return _all_distinct(layout)


def _as_function(value: Arranged) -> AnyLayout:
    """The layout of `value`; where it gives coordinates, their column-major index in the box that they span."""
    layout = own_layout(value)
    if not layout.paths or not size_of(layout):
        return layout
    weights, weight = {}, 1
    for path in layout.paths:
        least, greatest = offset_range(along(layout, path))
        weights[path], weight = weight, weight * (greatest - least + 1)

    def index(step: Scalar) -> Scalar:
        return sum(component(step, path) * weight for path, weight in weights.items())

    def linear(part: AnyLayout) -> AnyLayout:
        if isinstance(part, Layout):
            return trusted(part._shape, map_leaves(index, part._stride))
        if isinstance(part.outer, Swizzle):
            return ComposedLayout(part.outer, index(part._offset), linear(part.inner))
        return ComposedLayout(linear(part.outer), part._offset, part.inner)

    return linear(layout)


def _all_distinct(layout: AnyLayout) -> bool:
    offsets = layout.offsets()
    offsets.sort()
    return bool((offsets[1:] != offsets[:-1]).all())


def _integer_injective(modes: list[Mode], size: int) -> bool:
    """Whether the modes, whose strides are not negative, give `size` different offsets.

    Quick tests settle most layouts. What is left is searched for two coordinates whose difference has the offset 0.
    """
    if any(not stride for _, stride in modes):
        return False
    modes = sorted(modes, key=lambda mode: mode[::-1])
    span = sum((extent - 1) * stride for extent, stride in modes)
    for extent, stride in modes[::-1]:
        if extent * stride <= span:
            break
        modes.pop()  # This mode steps over all the others at once, so it cannot collide with them.
        span, size = span - (extent - 1) * stride, size // extent
    if size > span + 1:
        return False
    for (extent, stride), (other_extent, other_stride) in combinations(modes, 2):
        common = gcd(stride, other_stride)
        if other_stride // common < extent and stride // common < other_extent:
            return False
    return not any(map(any, solutions([Term(stride, 1 - extent, extent - 1) for extent, stride in modes], 0)))


def _symbolic_injective(modes: list[Mode], size: Scalar) -> bool:
    strides = [abs(stride) for extent, stride in modes if proved_nonnegative(extent - 2)]
    if 0 in strides or len(set(strides)) < len(strides):
        check_not_empty(size)
        return False
    ordered = [(abs(stride), extent) for extent, stride in modes]
    sort_by_stride(ordered)
    span = 0
    for stride, extent in ordered:
        if not proved_nonnegative(stride - span - 1):
            raise unproved(f"the stride {stride} is at least {span + 1}")
        span += (extent - 1) * stride
    return True


@reports_call
def is_bijective(layout: Arranged) -> bool:
    """Whether the offsets are 0..size-1, each once.

    Args:
        layout: A layout or a Tensor.

    >>> is_bijective(Layout((4, 8), (8, 1))), is_bijective(Layout(4, 2))
    (True, False)
    """
    layout = _as_function(layout)
    size = size_of(layout)
    if not size:
        return True
    if isinstance(layout, Layout):
        if size_of(right_inverse(layout)) == size:
            return True
        least, greatest = reach(flat_of(layout))
        if flat_of(layout).kind and not any(proved_nonnegative(gap - 1) for gap in (-least, greatest + 1 - size)):
            raise unproved("each stride is the product of the extents of the modes with smaller strides")
        check_not_empty(size)
        return False
    return offset_range(layout) == (0, size - 1) and is_injective(layout)


@reports_call
def equivalent(a: Arranged, b: Arranged) -> bool:
    """Whether the two layouts have the same size and the same offset at every index, however they are nested.

    With symbols, True means for all their values, and False that some values tell the two apart.

    Args:
        a: A layout or a Tensor.
        b: Another.

    >>> equivalent(Layout((2, 4), (1, 2)), Layout(8)), equivalent(Layout((2, 4), (4, 1)), Layout(8))
    (True, False)
    """
    a, b = (_simplest(own_layout(value)) for value in (a, b))
    size = size_of(a)
    if a == b or size == size_of(b) == 0:
        return True
    sample = random.Random(0)
    if names := {*symbols_of(a), *symbols_of(b)}:
        for _ in range(16):
            values = {name: sample.randrange(1, 12) for name in sorted(names)}
            if not equivalent(a.subs(values), b.subs(values)):
                return False
        raise unproved(f"{a} and {b} agree for all values")
    if size != size_of(b) or (isinstance(a, Layout) and isinstance(b, Layout)):
        return False
    if isinstance(a, ComposedLayout) and isinstance(b, ComposedLayout) and isinstance(a.outer, Swizzle):  # noqa: SIM102
        if (a.outer, a._offset) == (b.outer, b._offset):
            return equivalent(a.inner, b.inner)
    indices = [0, *(1 << bit for bit in range(size.bit_length())), *(sample.randrange(size) for _ in range(64))]
    if any(a.at(index) != b.at(index) for index in indices if index < size):
        return False
    return (is_bit_linear(a) and is_bit_linear(b)) or (a.paths == b.paths and bool((a.offsets() == b.offsets()).all()))


def is_bit_linear(layout: AnyLayout) -> bool:
    """Whether the offset of any index is known to be the XOR of the offsets of its bits."""
    if isinstance(layout, ComposedLayout):
        if layout._offset or not is_bit_linear(layout.inner):
            return False
        if isinstance(layout.outer, Swizzle):
            return True
        outer = flat_of(layout.outer)
        return is_bit_linear(layout.outer) and (
            not outer.last_stride or loose_range(layout.inner).greatest < outer.size
        )
    if flat_of(layout).kind:
        return False
    seen = 0
    for extent, stride in modes_of(flat_of(layout)):
        if not extent or extent & (extent - 1) or stride < 0:
            return False
        for bit in range(extent.bit_length() - 1):
            if seen & stride << bit:
                return False
            seen |= stride << bit
    return True


def _simplest(layout: AnyLayout) -> AnyLayout:
    """`layout` coalesced, without swizzles that move none of its offsets."""
    if isinstance(layout, Layout):
        return coalesce(layout)
    inner, outer = _simplest(layout.inner), layout.outer
    if isinstance(outer, Swizzle) and not layout._offset:
        if not outer.bits:
            return inner
        if isinstance(inner, ComposedLayout) and inner.outer == outer and not inner._offset:
            return inner.inner
        if size_of(inner) and not symbols_of(inner):
            least, greatest = loose_range(inner)
            if least >= 0 and greatest < outer.source & -outer.source:
                return inner
    return ComposedLayout(outer, layout._offset, inner)
