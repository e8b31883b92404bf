"""composition: R(i) = A(B(i))."""

from __future__ import annotations

from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any, overload

from shapestride.layout.aliases import Nested, Parts, Scalar
from shapestride.layout.basis import Basis
from shapestride.layout.composed import AnyLayout, ComposedLayout, along, as_arranged, as_layout, selected_by
from shapestride.layout.core import A, Arranged, Layout, flat_of, size_of, trusted, with_paths
from shapestride.layout.errors import LayoutError, UnprovedError
from shapestride.layout.flat import COORDINATE, Flat, modes_of, scan, unzip
from shapestride.layout.nested import as_extent, leaves, nest_like, top_modes
from shapestride.layout.swizzle import Swizzle, period_of
from shapestride.layout.symbols import unproved

from .carries import settle, unit_stride
from .tiler import SELECTED, Tile, Tiler, apply_tiler
from .trace import listeners, note


@overload
def composition(outer: Swizzle, inner: AnyLayout) -> ComposedLayout: ...
@overload
def composition(outer: AnyLayout, inner: ComposedLayout | Swizzle) -> ComposedLayout: ...
@overload
def composition(outer: A, inner: Tiler) -> A: ...
def composition(outer: Swizzle | Arranged, inner: Tiler | ComposedLayout | Swizzle) -> Arranged:
    """R(i) = outer(inner(i)), with the nesting and size of `inner`. Past its size, `outer` extends its last mode.

    `inner` may be any tiler. It is refused only when no layout with its nesting obeys the law or, above 4,096
    points, when that cannot be shown.

    Args:
        outer: A layout, a Tensor or a Swizzle.
        inner: A swizzle, a composed layout, or a tiler: a layout, an integer n for `n:1`, or a tuple with a tiler for
            each mode.

    >>> composition(Layout((4, 3), (1, 10)), Layout((2, 6), (1, 2)))
    (2,(2,3)):(1,(2,10))
    """
    try:
        if type(outer) is Layout is type(inner):  # Not going through apply_tiler takes 6% off.
            flat = flat_of(outer)
            shape, stride = _compose_mode(flat, inner, outer._shape, outer._stride)
            result = trusted(shape, stride)
            return with_paths(result, outer.paths) if flat.kind else result
        if isinstance(outer, Swizzle):
            return ComposedLayout(outer, 0, as_layout(inner))
        if isinstance(inner, Swizzle):
            return _after_swizzle(as_arranged(outer), inner)
        if isinstance(inner, ComposedLayout):
            return selected_by(as_arranged(outer), inner)
        return apply_tiler(_compose_mode, outer, inner, SELECTED, True)
    except LayoutError as error:
        raise error.within("composition", outer, inner) from None


def _after_swizzle(outer: Arranged, swizzle: Swizzle) -> Arranged:
    """Where `outer` only moves the swizzle's two fields to other bits, the swizzle can go outside it, as in CuTe."""
    size, reach = size_of(outer), period_of(swizzle)
    if size % reach:
        raise LayoutError(f"the size {size} is no multiple of the {reach} indices that {swizzle} permutes together")
    if isinstance(outer, Layout) and size and not flat_of(outer).kind and not size & (size - 1):
        columns = [outer.at(1 << bit) for bit in range(size.bit_length() - 1)]
        source, target = (outer.at(mask & -mask) for mask in (swizzle.source, swizzle.target))
        if min(columns, default=0) >= 0 and sum(columns) == reduce(or_, columns, 0) and min(source, target) > 0:
            with suppress(LayoutError):
                moved = Swizzle(
                    swizzle.bits, min(source, target).bit_length() - 1, source.bit_length() - target.bit_length()
                )
                if all(moved.at(c) == outer.at(swizzle.at(1 << n)) for n, c in enumerate(columns)):
                    return ComposedLayout(moved, 0, outer)
    return selected_by(outer, ComposedLayout(swizzle, 0, Layout(outer.core._shape)))


def _compose_mode(flat: Flat, inner: Tile, shape: Nested, stride: Nested) -> Parts:
    if type(inner) is not Layout:
        return compose(flat, inner if type(inner) is int and inner >= 0 else as_extent(inner), 1)
    if (flat_of(inner)).kind & COORDINATE:
        return compose_coordinates(shape, stride, inner)
    return compose(flat, inner._shape, inner._stride)


def compose(flat: Flat, shape: Nested, stride: Nested, padded: bool = False) -> Parts:
    """The composition of a flat form with `shape:stride`. If `padded`, points past its size may have any offset."""
    if listeners:
        note("A, coalesced", *unzip(modes_of(flat)))
    head = flat.head
    result: Parts | None
    if not head:
        result = shape, _scaled(stride, flat.last_stride) if type(stride) is tuple else stride * flat.last_stride
    elif not flat.size:
        result = None
    elif isinstance(shape, tuple):
        result = _walk(flat, shape, stride, [0] * len(head))
    elif result := _walk(flat, (shape,), (stride,), [0] * len(head)):
        [only_shape], [only_stride] = result
        result = only_shape, only_stride
    if result is None:
        result = settle(flat, shape, stride, padded)
    if listeners:
        _note_leaves(shape, stride, *result)
    return result


def runs_evenly(flat: Flat, shape: tuple[Nested, ...], stride: tuple[Nested, ...]) -> bool:
    """Whether each leaf of `shape:stride` divides through the modes of `flat`, so that composing needs no search."""
    return _walk(flat, shape, stride, [0] * len(flat.head)) is not None


def _scaled(stride: tuple[Any, ...], factor: Scalar) -> Nested:
    """`stride` times `factor`. Doing this by hand, and not by map_leaves, takes 18% off zipped_divide."""
    if factor == 1:
        return stride
    steps = []
    for step in stride:
        steps.append(_scaled(step, factor) if type(step) is tuple else step * factor)
    return tuple(steps)


def _walk(
    flat: Flat, shape: tuple[Any, ...], stride: Any, used: list[Scalar]
) -> tuple[tuple[Nested, ...], tuple[Nested, ...]] | None:
    """Compose each leaf of B with A, by dividing its stride and extent through A's modes. None if one does not divide.

    With A = (4,3):(1,10), the leaf 6:2 takes two steps of 2 in A's first mode and then three in its second, so it
    becomes (2,3):(2,10).

    `used` adds up how far all the leaves move within each mode of A. While that stays below the mode's extent, no sum
    of their steps can carry into the next mode, so the leaves can be composed one by one.
    """
    extents, steps = [], []
    position = 0  # Counting in place of zip takes 9% off composition, and `type() is` in place of isinstance 7%.
    for count in shape:
        step = stride[position]
        position += 1
        if isinstance(count, tuple):
            nested = _walk(flat, count, step, used)
            if nested is None:
                return None
            count, step = nested
        elif not step:
            pass
        elif count == 1:
            step = unit_stride(flat, step)
        elif step < 0 or not count:
            return None
        else:
            counts: tuple[Scalar, ...] = ()
            strides: tuple[Scalar, ...] = ()
            place = 0
            for extent, mode_stride in flat.head:
                if step % extent:
                    span = count * step
                    if span == extent or span % extent or extent % step:  # The leaf must end in this mode.
                        used[place] = reach = used[place] + span - step
                        try:
                            if not reach < extent:
                                return None
                        except UnprovedError:
                            part = step if extent % step else span
                            raise unproved(f"{extent} is a multiple of {part}, or {part} of {extent}") from None
                        step = step * mode_stride
                        break
                    used[place] = reach = used[place] + extent - step
                    if not reach < extent:
                        return None
                    counts += (extent // step,)
                    strides += (step * mode_stride,)
                    count = span // extent
                    step = 1
                else:
                    step = step // extent
                place += 1
            else:
                step = step * flat.last_stride
            if counts:
                count = counts + (count,)
                step = strides + (step,)
        extents.append(count)
        steps.append(step)
    return tuple(extents), tuple(steps)


def compose_coordinates(shape: Nested, stride: Nested, inner: Layout) -> Parts:
    """Where `inner` gives coordinates, each of its leaves goes through the mode that it steps along."""
    steps = leaves(inner._stride)
    if any(isinstance(step, Basis) and len(step.steps) > 1 for step in steps):
        raise LayoutError("each basis stride of the inner layout must step along one mode only")
    extents: list[Nested] = [*leaves(inner._shape)]
    strides: list[Nested] = [0] * len(steps)
    for path in inner.paths:
        mode_shape, mode_stride = shape, stride
        for number in path:
            if number >= len(top_modes(mode_shape)):
                raise LayoutError(f"the inner layout steps along mode {number}, which the outer layout lacks")
            mode_shape, mode_stride = top_modes(mode_shape)[number], top_modes(mode_stride)[number]
        part = along(inner, path).core
        along_path = tuple(leaves(part._stride))
        composed = compose(scan(mode_shape, mode_stride), tuple(leaves(part._shape)), along_path)
        for position, (step, extent, result) in enumerate(zip(along_path, *map(top_modes, composed))):
            if step:
                extents[position], strides[position] = extent, result
    return nest_like(inner._shape, extents), nest_like(inner._shape, strides)


def _note_leaves(shape: Nested, stride: Nested, result_shape: Nested, result_stride: Nested) -> None:
    if isinstance(shape, tuple):
        for mode in zip(shape, top_modes(stride), top_modes(result_shape), top_modes(result_stride)):
            _note_leaves(*mode)
    else:
        note(f"the leaf {shape}:{stride} through A", result_shape, result_stride)
