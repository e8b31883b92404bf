"""Inverses, the nullspace, and the longest run that two layouts share."""

from __future__ import annotations

from math import gcd
from typing import Any

from shapestride.layout.aliases import Mode, Scalar
from shapestride.layout.composed import AnyLayout, ComposedLayout, as_concrete, as_layout, own_layout, stages_of
from shapestride.layout.core import Arranged, Layout, allocate, flat_of, size_of, trusted
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.extent import offset_range
from shapestride.layout.flat import COORDINATE, merge, modes_of, unzip
from shapestride.layout.nested import leaves, map_leaves, outward_size, weights_of
from shapestride.layout.swizzle import Swizzle
from shapestride.layout.symbols import Sym, ceil_div, check_not_empty, unproved

from .compose import composition
from .gaps import as_plain, by_coordinate, sort_by_stride


def right_inverse(layout: AnyLayout) -> Any:
    """The R with A(R(i)) = i for as long a run 0, 1, 2, ... as the modes of A make in turn.

    If A gives coordinates, R takes them.

    Args:
        layout: A plain layout, or a swizzle over one at offset 0.

    >>> right_inverse(Layout((4, 8), (8, 1))), right_inverse(Layout(4, 2))
    ((8,4):(4,1), 1:0)
    """
    if type(layout) is not Layout:
        return _composed_right_inverse(layout)
    flat = flat_of(layout)
    if flat.kind & COORDINATE:
        return by_coordinate(layout, lambda part, _: right_inverse(part))
    if not flat.size:
        return trusted(0, 1)
    by_stride = {}
    weight = 1
    for mode_extent, mode_stride in flat.head:
        if mode_stride not in by_stride:
            by_stride[mode_stride] = mode_extent, weight
        weight = weight * mode_extent
    if flat.last_extent != 1 and flat.last_stride not in by_stride:
        by_stride[flat.last_stride] = flat.last_extent, weight
    run, weight = by_stride.get(1, (1, 0))
    result = allocate(Layout)  # Filling it in here, and not by `trusted`, takes 5% off.
    if run != 1 and run in by_stride:
        shape: tuple[Scalar, ...] = (run,)
        stride: tuple[Scalar, ...] = (weight,)
        while run in by_stride:
            extent, weight = by_stride[run]
            shape += (extent,)
            stride += (weight,)
            run = run * extent
        result._shape, result._stride = shape, stride
    else:
        result._shape, result._stride = run, weight
    result._flat = None
    if flat.kind and run != flat.size:
        try:
            check_not_empty(flat.size)
        except LayoutError as error:
            raise error.within("right_inverse", layout) from None
    return result


def _swizzle_and_inner(layout: AnyLayout) -> tuple[Swizzle, Layout]:
    layout = as_layout(layout)
    if isinstance(layout, Layout):
        return Swizzle(0, 0, 0), trusted(layout._shape, layout._stride)
    if not isinstance(layout.outer, Swizzle) or layout._offset or not isinstance(layout.inner, Layout):
        raise LayoutError("of composed layouts, only a swizzle over a plain layout at offset 0 can be inverted")
    return layout.outer, layout.inner


def _composed_right_inverse(layout: AnyLayout) -> AnyLayout:
    try:
        swizzle, inner = _swizzle_and_inner(layout)
        inverse: Layout = right_inverse(inner)
        size = size_of(inverse)
        # The swizzle must keep 0..size-1 among themselves: whole windows do, as do offsets that it never moves.
        window, unmoved = 1 << swizzle.target.bit_length(), swizzle.source & -swizzle.source
        if not swizzle.bits or size <= unmoved:
            return inverse
        count = size if size % window == 0 else max(size // window * window, unmoved)
        return ComposedLayout(inverse, 0, ComposedLayout(swizzle, 0, Layout(count)))
    except LayoutError as error:
        raise error.within("right_inverse", layout) from None


@reports_call
def left_inverse(layout: AnyLayout) -> Any:
    """The R with R(A(i)) = i. Where A broadcasts, A(R(A(i))) = A(i).

    Taken by increasing stride, each mode must begin past all that those before it reach. Where a stride does not
    divide the next, R is a composed layout. If A gives coordinates, R takes them.

    Args:
        layout: A plain layout, or a swizzle over one at offset 0.

    >>> left_inverse(Layout((4, 8), (1, 5)))
    (5,8):(1,4)
    """
    if not isinstance(layout, Layout):
        swizzle, inner = _swizzle_and_inner(layout)
        count = offset_range(layout).greatest + 1 if size_of(inner) else 0
        return ComposedLayout(left_inverse(inner), 0, ComposedLayout(swizzle, 0, Layout(count)))
    flat = flat_of(layout)
    if flat.kind & COORDINATE:
        return by_coordinate(layout, lambda part, _: as_plain(left_inverse(part), "the inverse along each mode"))
    if not flat.size:
        return trusted(0, 1)
    modes = modes_of(flat)
    weights = weights_of(extent for extent, _ in modes)
    ordered = [(stride, extent, weight) for (extent, stride), weight in zip(modes, weights) if stride]
    sort_by_stride(ordered)
    result = []
    below, below_extent, below_weight = 1, 1, 0
    for stride, extent, weight in ordered:
        if stride < 0:
            raise LayoutError(f"the stride {stride} gives negative offsets, which are no indices")
        if isinstance(stride % below, Sym):
            raise unproved(f"the stride {stride} is a multiple of {below}")
        if stride % below:
            return _uneven_left_inverse(layout, [(extent, stride) for stride, extent, _ in ordered])
        if not stride >= below * below_extent:
            raise LayoutError(f"overlapping modes: {extent}:{stride} starts inside {below_extent}:{below}")
        result.append((stride // below, below_weight))
        below, below_extent, below_weight = stride, extent, weight
    inverse = merge([*result, (below_extent, below_weight)])
    if inverse.size != flat.size:
        check_not_empty(flat.size)
    return trusted(*unzip(modes_of(inverse)))


def _uneven_left_inverse(layout: Layout, modes: list[Mode]) -> ComposedLayout:
    """First move the offsets apart, so that the greatest uneven stride becomes a multiple of the one below it."""
    as_concrete(layout)
    number = max(n for n in range(1, len(modes)) if modes[n][1] % modes[n - 1][1])
    (_, below), (_, stride) = modes[number - 1 : number + 1]
    if stride <= (reach := sum((extent - 1) * step for extent, step in modes[:number])):
        raise LayoutError(
            f"uneven stride: {stride} is no multiple of {below}, and starts inside the reach {reach} below it"
        )
    wider = ceil_div(stride, below) * below
    strides = map_leaves(lambda step: step // stride * wider if step >= stride else step, layout._stride)
    apart = Layout((stride, offset_range(layout).greatest // stride + 1), (1, wider))
    return ComposedLayout(left_inverse(trusted(layout._shape, strides)), 0, apart)


@reports_call
def nullspace(layout: AnyLayout) -> Layout:
    """The layout of the indices that only step along stride-0 leaves, so that A(R(i)) = A(0).

    Args:
        layout: A plain or composed layout.

    >>> nullspace(Layout((2, 3, 4), (0, 1, 0)))
    (2,4):(1,6)
    """
    core = as_layout(layout).core
    if not size_of(core):
        return trusted(0, 1)
    check_not_empty(size_of(core))
    extents = tuple(leaves(core._shape))
    modes = zip(extents, weights_of(extents), leaves(core._stride))
    return trusted(*unzip([(extent, weight) for extent, weight, stride in modes if not stride]))


@reports_call
def max_common_layout(a: Arranged, b: Arranged) -> Any:
    """The longest R with a(R(i)) = i = b(R(i)): the indices at which both layouts run 0, 1, 2, ...

    Under one swizzle at offset 0 on both sides, R undoes it. Otherwise the run is cut to what the swizzles keep
    together, and counts from the first offset.

    Args:
        a: A layout or a Tensor.
        b: Another.

    >>> max_common_layout(Layout((4, 8), (1, 4)), Layout((4, 8), (1, 8)))
    4:1
    """
    layouts = [own_layout(a), own_layout(b)]
    if any(layout.paths for layout in layouts):
        raise LayoutError("a layout that gives coordinates has no run of offsets")
    inverses = [flat_of(right_inverse(layout.core)) for layout in layouts]
    if not all(inverse.size for inverse in inverses):
        return trusted(0, 1)
    for inverse in inverses:
        check_not_empty(inverse.size)
    modes = []
    for (extent, weight), (other_extent, other_weight) in zip(*map(modes_of, inverses)):
        if weight != other_weight:
            break
        modes.append((extent if extent <= other_extent else other_extent, weight))
        if extent != other_extent:
            break
    common = trusted(*unzip(modes))
    size = kept = size_of(common)
    for function, offset in (stage for layout in layouts for stage in stages_of(layout)):
        if isinstance(kept, Sym) or isinstance(offset, Sym):
            raise unproved("the run is a whole number of the units that the outer function keeps together")
        if isinstance(function, Layout):
            kept = 1
        elif function.bits:
            kept = gcd(kept, offset, 1 << function.base)
    if kept == size:
        return common
    if len(stages := stages_of(layouts[0])) == 1 and stages == stages_of(layouts[1]):
        [(swizzle, offset)] = stages
        if isinstance(swizzle, Swizzle) and not offset and size >= (window := 1 << swizzle.target.bit_length()):
            return ComposedLayout(common, 0, ComposedLayout(swizzle, 0, Layout(size // window * window)))
    [(first_extent, _), *_] = modes
    first = composition(common, gcd(kept, first_extent))
    return first if size_of(first) > 1 else trusted(1, 0)


@reports_call
def max_common_vector(a: Arranged, b: Arranged) -> int:
    """How many elements can move between the two layouts as one vector: the size of `max_common_layout`.

    Args:
        a: A layout or a Tensor.
        b: Another.

    >>> max_common_vector(Layout((4, 8), (1, 4)), Layout((4, 8), (1, 8)))
    4
    """
    return outward_size(size_of(max_common_layout(a, b)))
