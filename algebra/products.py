"""The products: copies of A, placed as a second layout says."""

from __future__ import annotations

from typing import cast

from shapestride.layout.aliases import Nested, Parts, ShapeLike
from shapestride.layout.composed import ComposedLayout, L, as_layout, stages_of
from shapestride.layout.core import Layout, flat_of, trusted
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.flat import COORDINATE, Flat, flat_form
from shapestride.layout.modes import make_layout, make_ordered_layout, mode_sizes
from shapestride.layout.nested import as_extent, as_shape, map_leaves, product, top_modes
from shapestride.layout.swizzle import Swizzle
from shapestride.layout.symbols import ceil_div

from .compose import compose
from .gaps import as_plain, gaps
from .tiler import LOGICAL, ZIPPED_PRODUCT, Tile, Tiler, apply_tiler, unpacked
from .trace import listeners, note


def logical_product(block: L, tiler: Tiler) -> L:
    """(A, copies): mode 0 is A, and mode 1 is the tiler composed through the complement of A.

    With a layout as tiler, injective operands give an injective result. Copies that do not fit the gaps of A
    evenly are refused.

    Args:
        block: The layout to repeat.
        tiler: Where the copies go. A layout or an integer, which applies to the whole; or a tuple of tilers, one for
            each mode, where None leaves a mode alone.

    >>> logical_product(Layout(2, 2), Layout(4, 1))
    (2,(2,2)):(2,(1,4))
    """
    try:
        checked = block if type(block) is Layout else _as_block(block)  # Skipping the check takes 15% off.
        return apply_tiler(_product_mode, checked, tiler, LOGICAL)
    except LayoutError as error:
        raise error.within("logical_product", block, tiler) from None


@reports_call
def zipped_product(block: L, tiler: Tiler) -> L:
    """`logical_product` as ((modes of A), (modes of the copies)).

    Args:
        block: The layout to repeat.
        tiler: Where the copies go, as for `logical_product`.

    >>> zipped_product(Layout((2, 2)), (3, 4))
    ((2,2),(3,(2,2))):((1,2),(2,(1,4)))
    """
    return apply_tiler(_product_mode, _as_block(block), tiler, ZIPPED_PRODUCT)


@reports_call
def tiled_product(block: L, tiler: Tiler) -> L:
    """`logical_product` as ((modes of A), modes of the copies...).

    Args:
        block: The layout to repeat.
        tiler: Where the copies go, as for `logical_product`.

    >>> tiled_product(Layout((2, 2)), Layout((3, 4)))
    ((2,2),3,4):((1,2),4,12)
    """
    return unpacked(zipped_product(block, tiler), False)


@reports_call
def flat_product(block: L, tiler: Tiler) -> L:
    """`logical_product` as (modes of A..., modes of the copies...).

    Args:
        block: The layout to repeat.
        tiler: Where the copies go, as for `logical_product`.

    >>> flat_product(Layout((2, 2)), Layout((3, 4)))
    (2,2,3,4):(1,2,4,12)
    """
    return unpacked(zipped_product(block, tiler), True)


@reports_call
def blocked_product(block: L, tiler: Layout | ShapeLike) -> L:
    """Whole blocks side by side: mode k is (mode k of A, mode k of the copies). A shape stands for its layout.

    Args:
        block: The layout to repeat.
        tiler: A layout or a shape, with a coordinate for each copy.

    >>> blocked_product(Layout((2, 5), (5, 1)), Layout((3, 4)))
    ((2,3),(5,4)):((5,10),(1,30))
    """
    return cast(L, _as_block(block).rearranged(lambda core: _interleaved(core, tiler, 1)))


@reports_call
def raked_product(block: L, tiler: Layout | ShapeLike) -> L:
    """Blocks dealt out cyclically: mode k is (mode k of the copies, mode k of A).

    Args:
        block: The layout to repeat.
        tiler: A layout or a shape, with a coordinate for each copy.

    >>> raked_product(Layout((2, 5), (5, 1)), Layout((3, 4)))
    ((3,2),(4,5)):((10,5),(30,1))
    """
    return cast(L, _as_block(block).rearranged(lambda core: _interleaved(core, tiler, -1)))


@reports_call
def tile_to_shape(block: L, shape: ShapeLike, order: ShapeLike | None = None) -> L:
    """The blocked product that fills `shape`, with the blocks ranked by `order`. As in a divide, counts round up.

    Args:
        block: The layout to repeat.
        shape: The shape to fill.
        order: A rank for each mode, as in `make_ordered_layout`. By default the blocks are column-major.

    >>> tile_to_shape(Layout((2, 2)), (4, 6))
    ((2,2),(2,3)):((1,4),(2,8))
    """
    targets = [product(mode) for mode in top_modes(as_shape(shape))]
    sizes = mode_sizes(_as_block(block))
    if len(sizes) > len(targets):
        raise LayoutError(f"the block has {len(sizes)} modes, but the shape has only {len(targets)}")
    counts = []
    for target, size in zip(targets, sizes + (1,) * len(targets)):
        if not size:
            raise LayoutError("an empty block fills nothing")
        counts.append(ceil_div(target, size))
    return blocked_product(block, Layout(counts) if order is None else make_ordered_layout(counts, order))


def _as_block(block: L) -> L:
    if not all(isinstance(function, Swizzle) for function, _ in stages_of(as_layout(block, "the block"))):
        raise LayoutError("copies of a range of another layout would run into the rest of it")
    return block


def _interleaved(block: Layout, tiler: Layout | ShapeLike, direction: int) -> Layout:
    """The logical product with mode k of the block beside mode k of the copies: block first, or last for -1."""
    tiler = as_plain(tiler if isinstance(tiler, (Layout, ComposedLayout)) else Layout(tiler), "the tiler")
    rank = max(len(block), len(tiler))

    def padded(layout: Layout) -> Layout:
        missing = rank - len(layout)
        return trusted(top_modes(layout._shape) + (1,) * missing, top_modes(layout._stride) + (0,) * missing)

    result = logical_product(padded(block), padded(tiler))
    parts = list(result)[::direction]
    return make_layout(*(make_layout(*pair) for pair in zip(*parts)))


def _product_mode(flat: Flat, tiler: Tile, shape: Nested, stride: Nested) -> Parts:
    if type(tiler) is Layout:
        counts = tiler._shape
        steps = tiler._stride
        copies = flat_of(tiler)
        head, extent, step, size = copies.head, copies.last_extent, copies.last_stride, copies.size
        if copies.kind & COORDINATE:
            raise LayoutError("the tiler gives coordinates, and offsets are needed here")
    else:
        head = []
        counts = extent = size = tiler if type(tiler) is int and tiler >= 0 else as_extent(tiler)
        steps = step = 0 if size == 1 else 1
    if not size or not flat.size:
        return (shape, counts), (stride, map_leaves(lambda _: 0, steps))
    span = 1
    backward = False
    for extent, step in head + [(extent, step)]:  # noqa: B020
        if step < 0:
            backward = True
            step = -step
        span = span + (extent - 1) * step
    target = flat.size * span
    while True:
        modes = gaps(flat, target, False)
        size = 1
        for extent, _ in modes:
            size = size * extent
        if size >= span:
            break
        target = target * 2  # A does not tile, so each of its periods holds fewer copies than its length suggests.
    extent, step = modes.pop() if modes else (1, 0)
    room = flat_form(modes, extent, step, size)
    if not backward:
        counts, steps = compose(room, counts, steps)
    else:
        # A negative index into the complement could land on a copy that is taken. So go forward, and mirror after.
        counts, steps = _mirrored(steps, *compose(room, counts, map_leaves(abs, steps)))
    if listeners:
        note("tile: A itself", shape, stride)
        note("rest: the tiler through the complement", counts, steps)
    return (shape, counts), (stride, steps)


def _mirrored(signs: Nested, shape: Nested, stride: Nested) -> Parts:
    """`shape:stride`, with the strides negated in each mode where `signs` is negative."""

    def flip(sign: Nested, steps: Nested) -> Nested:
        if isinstance(sign, tuple):
            return tuple(map(flip, sign, top_modes(steps)))
        return map_leaves(lambda step: -step, steps) if sign < 0 else steps

    return shape, flip(signs, stride)
