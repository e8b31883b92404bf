"""Layouts made from the order, the reach or the origin of another."""

from __future__ import annotations

from typing import Any

from shapestride.layout.aliases import CoordLike
from shapestride.layout.composed import own_layout
from shapestride.layout.core import Arranged, Layout, leaf_modes
from shapestride.layout.errors import reports_call
from shapestride.layout.extent import cosize
from shapestride.layout.locate import locate
from shapestride.layout.nested import nest_like, weights_of

from .pairs import mode_order


@reports_call
def make_layout_like(layout: Arranged) -> Layout:
    """The compact layout of the same shape, whose leaves run in the same order. A stride of 0 stays 0.

    Args:
        layout: A layout or a Tensor. A swizzle is left out.

    >>> make_layout_like(Layout((4, 2, 3), (100, 0, 8)))
    (4,2,3):(3,0,1)
    """
    core = own_layout(layout).core
    modes, order = leaf_modes(core), mode_order(core)
    strides = dict(zip(order, weights_of(modes[leaf][0] if modes[leaf][1] else 1 for leaf in order)))
    return Layout(core._shape, nest_like(core._shape, (strides[leaf] for leaf in range(len(modes)))))


@reports_call
def coshape(layout: Arranged) -> Any:
    """The least shape that holds every result: `cosize` for offsets, and a tuple for coordinates.

    Args:
        layout: A layout or a Tensor.

    >>> coshape(Layout((4, 8), (1, 5))), coshape(make_identity_layout((4, 8)))
    (39, (4, 8))
    """
    return cosize(layout)


@reports_call
def domain_offset(coord: CoordLike, value: Arranged) -> Any:
    """The same layout, started from the element at `coord`: R(c) = A(coord + c) wherever no leaf overflows.

    It gives a Tensor for a Tensor, and `(layout, offset)` for a layout. The shape stays, so slice a Tensor to what is
    left before reading it.

    Args:
        coord: A coordinate.
        value: A layout or a Tensor.

    >>> domain_offset((1, 2), Layout((4, 8)))
    ((4,8):(1,4), 9)
    """

    whole = own_layout(value)
    if value is not whole:
        return value.started_at(coord)
    layout, offset = whole.sliced(lambda core: (core, locate(coord, core._shape, core._stride)))
    return layout, whole.result(offset)
