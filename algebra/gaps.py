"""complement: the layout that fills what another leaves out."""

from __future__ import annotations

from collections.abc import Callable
from functools import cmp_to_key
from typing import TypeVar

from shapestride.layout.aliases import Mode, Nested, Scalar, ShapeLike
from shapestride.layout.basis import Basis, Path, as_coordinate
from shapestride.layout.composed import AnyLayout, along
from shapestride.layout.core import Layout, flat_of, trusted, with_paths
from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.flat import COORDINATE, Flat, unzip
from shapestride.layout.nested import as_shape, leaves, nest_like, product, text, top_modes
from shapestride.layout.symbols import Sym, check_not_empty, proved_nonnegative, unproved

from .trace import listeners, note

_Strided = TypeVar("_Strided", bound=tuple[Scalar, ...])


def complement(layout: AnyLayout, cotarget: ShapeLike = 1) -> Layout:
    """The increasing R whose offsets, added to those of `layout`, never collide.

    Where `layout` tiles, the two cover 0..cotarget-1, rounded up to whole copies; by default only the gaps are
    filled. Modes that interleave or overlap are refused.

    Args:
        layout: A plain layout. One that gives coordinates has a complement along each mode of those.
        cotarget: The size to cover, or a shape of that size. For coordinates, the shape to cover.

    >>> complement(Layout((2, 2), (1, 6)), 24)
    (3,2):(2,12)
    """
    try:
        if type(layout) is not Layout:
            layout = as_plain(layout)
        if (flat := flat_of(layout)).kind & COORDINATE:
            return coordinate_gaps(layout, as_shape(cotarget), False)
        size = cotarget if type(cotarget) is int and cotarget >= 0 else product(as_shape(cotarget))
        shape, stride = unzip(gaps(flat, size, False))
    except LayoutError as error:
        raise error.within("complement", layout, cotarget) from None
    return trusted(shape, stride)


def by_coordinate(layout: Layout, operation: Callable[[Layout, Path], Layout]) -> Layout:
    """A mode for each leaf of the coordinates that `layout` gives, made from the layout of that leaf alone."""
    if any(isinstance(stride, Basis) and len(stride.steps) > 1 for stride in leaves(layout._stride)):
        raise LayoutError("each basis stride must step along one mode only")
    parts = [operation(along(layout, path).core, path) for path in layout.paths]
    profile = as_coordinate(0, layout.paths)
    return trusted(
        nest_like(profile, (each._shape for each in parts)), nest_like(profile, (each._stride for each in parts))
    )


def coordinate_gaps(layout: Layout, shape: Nested, exact: bool) -> Layout:
    """The complement in `shape` of a layout that gives coordinates. Modes that it never steps along are all gap."""
    if isinstance(shape, tuple):
        layout = with_paths(layout, [(mode,) for mode in range(layout.paths[-1][0] + 1, len(shape))])

    def complement_along(part: Layout, path: Path) -> Layout:
        mode = shape
        for number in path if shape != 1 else ():
            if number >= len(top_modes(mode)):
                raise LayoutError(f"the layout steps along mode {number}, which the shape {text(shape)} lacks")
            mode = top_modes(mode)[number]
        return trusted(*unzip([(n, Basis(step, *path)) for n, step in gaps(flat_of(part), product(mode), exact)]))

    return with_paths(by_coordinate(layout, complement_along), layout.paths)


def as_plain(value: object, what: str = "the operand") -> Layout:
    """`value`, if it is a plain layout."""
    if not isinstance(value, Layout):
        raise wrong_type(what, "a plain Layout", value)
    return value


def gaps(flat: Flat, size: Scalar, exact: bool) -> list[Mode]:
    """The modes of the complement. If `exact`, it must leave no offset below `size` unreached."""
    stride = flat.last_stride
    modes = [(stride, flat.last_extent)] if stride and flat.last_extent != 1 else []
    for extent, stride in flat.head:
        if stride:
            modes.append((stride, extent))
    if flat.kind or not flat.size:
        modes = _ordered(modes, flat, exact)
    elif modes:
        modes.sort()
        least_stride, _ = modes[0]
        if least_stride < 0:
            modes = _ordered(modes, flat, exact)
    if listeners:
        note("the modes by increasing stride", *unzip([(extent, stride) for stride, extent in modes]))
    result = []
    period = 1
    for stride, extent in modes:
        if stride != period:
            if not stride >= period:
                raise LayoutError(
                    f"overlapping modes: the mode {extent}:{stride} starts inside the span {period} of the modes "
                    "with smaller strides, so copies of the layout would collide"
                )
            gap = stride // period
            if exact and gap * period != stride:
                _check_hole(gap * period, stride, period, size)
            if gap != 1:
                result.append((gap, period))
        period = stride * extent
    copies = -(-size // period)
    if copies != 1:
        result.append((copies, period))
    if listeners:
        note(f"complement in {size}: the gaps, then copies of period {period}", *unzip(result))
    return result


def _ordered(modes: list[Mode], flat: Flat, exact: bool) -> list[Mode]:
    """The (stride, extent) pairs sorted by the size of their strides, where those may be negative or symbolic."""
    if flat.kind & COORDINATE or not flat.size:
        raise LayoutError(f"a layout that {'gives coordinates' if flat.size else 'is empty'} has no complement")
    check_not_empty(flat.size)
    if exact and any(stride < 0 for stride, _ in modes):
        raise LayoutError("the tiler has a negative stride, so it would miss elements")
    modes = [(abs(stride), extent) for stride, extent in modes]
    sort_by_stride(modes)
    return modes


def _check_hole(hole: Scalar, stride: Scalar, period: Scalar, size: Scalar) -> None:
    """Refuse a tiler that skips the index `hole`, unless that lies past the `size` that it has to cover."""
    if isinstance(hole, Sym):
        raise unproved(f"the tiler's stride {stride} is a multiple of {period}")
    if not hole >= size:
        raise LayoutError(
            f"the tiler does not tile: its stride {stride} is no multiple of {period}, so index {hole} is never reached"
        )


def sort_by_stride(modes: list[_Strided]) -> None:
    """Sort tuples that start with a stride. Symbolic strides that are equal for some values still sort."""

    def compare(first: tuple[int, ...], second: tuple[int, ...]) -> int:
        (a, *_), (b, *_) = first, second
        if a == b:
            return 0
        if proved_nonnegative(b - a):
            return -1
        return 1 if a >= b else -1

    modes.sort(key=cmp_to_key(compare))
