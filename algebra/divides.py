"""The divides: A composed with (tiler, its complement), in four arrangements."""

from __future__ import annotations

from itertools import accumulate
from operator import mul

from shapestride.layout.aliases import Mode, Nested, Parts, Scalar
from shapestride.layout.core import A, Layout, flat_of, leaf_modes, trusted
from shapestride.layout.errors import LayoutError, UnprovedError
from shapestride.layout.flat import COORDINATE, Flat, unzip
from shapestride.layout.modes import make_layout
from shapestride.layout.nested import leaves, product, top_modes

from .compose import compose, compose_coordinates, runs_evenly
from .gaps import coordinate_gaps, gaps
from .tiler import LOGICAL, ZIPPED_DIVIDE, Tile, Tiler, apply_tiler, unpacked
from .trace import listeners, note

_NEARBY = 64


def logical_divide(layout: A, tiler: Tiler, *, keep_modes: bool = False) -> A:
    """(tile, rest) in place of each tiled mode. With T = (tiler, its complement), R(i) = A(T(i)).

    The number of tiles rounds up, and points with T(i) past the size of A are padding. A tiler that would miss an
    element, or tiles that are no layout, are refused.

    Args:
        layout: The layout or Tensor to divide.
        tiler: A layout or an integer, which applies to the whole; or a tuple of tilers, one for each mode, where None
            leaves a mode alone.
        keep_modes: Whether to leave the modes of the rest unmerged.

    >>> logical_divide(Layout((8, 6)), (4, 2))
    ((4,2),(2,3)):((1,4),(8,16))
    """
    try:
        return apply_tiler(_divide_unmerged if keep_modes else _divide_mode, layout, tiler, LOGICAL, True)
    except LayoutError as error:
        raise error.within("logical_divide", layout, tiler) from None


def zipped_divide(layout: A, tiler: Tiler, *, keep_modes: bool = False) -> A:
    """`logical_divide` as ((tile modes), (rest modes)). None leaves its mode whole in the rest, beside a unit tile.

    Args:
        layout: The layout or Tensor to divide.
        tiler: The tile, as for `logical_divide`.
        keep_modes: Whether to leave the modes of the rest unmerged.

    >>> zipped_divide(Layout((16, 4, 16)), (16, 1, 16))
    ((16,1,16),(1,4,1)):((1,0,64),(0,16,0))
    """
    try:
        return apply_tiler(_divide_unmerged if keep_modes else _divide_mode, layout, tiler, ZIPPED_DIVIDE, True)
    except LayoutError as error:
        raise error.within("zipped_divide", layout, tiler) from None


def tiled_divide(layout: A, tiler: Tiler, *, keep_modes: bool = False) -> A:
    """`logical_divide` as ((tile modes), rest modes...).

    Args:
        layout: The layout or Tensor to divide.
        tiler: The tile, as for `logical_divide`.
        keep_modes: Whether to leave the modes of the rest unmerged.

    >>> tiled_divide(Layout((8, 6)), (4, 2))
    ((4,2),2,3):((1,8),4,16)
    """
    try:
        return unpacked(zipped_divide(layout, tiler, keep_modes=keep_modes), False)
    except LayoutError as error:
        raise error.within("tiled_divide", layout, tiler) from None


def flat_divide(layout: A, tiler: Tiler, *, keep_modes: bool = False) -> A:
    """`logical_divide` as (tile modes..., rest modes...).

    Args:
        layout: The layout or Tensor to divide.
        tiler: The tile, as for `logical_divide`.
        keep_modes: Whether to leave the modes of the rest unmerged.

    >>> flat_divide(Layout((8, 6)), (4, 2))
    (4,2,2,3):(1,8,4,16)
    """
    try:
        return unpacked(zipped_divide(layout, tiler, keep_modes=keep_modes), True)
    except LayoutError as error:
        raise error.within("flat_divide", layout, tiler) from None


def _divide_mode(flat: Flat, tiler: Tile, shape: Nested, stride: Nested, unmerged: bool = False) -> Parts:
    size = flat.size
    if isinstance(tiler, Layout):
        if flat_of(tiler).kind & COORDINATE:
            return compose_coordinates(
                shape, stride, make_layout(tiler, coordinate_gaps(tiler, top_modes(shape), True))
            )
        tile_shape = tiler._shape
        tile_stride = tiler._stride
        rest_shape, rest_stride = unzip(gaps(flat_of(tiler), size, True))
    elif tiler >= 1:
        tile_shape = tiler
        tile_stride = 0 if tiler == 1 else 1
        rest_shape = -(-size // tiler)
        rest_stride = 0 if rest_shape == 1 else tiler
    else:
        raise LayoutError(f"a tile must have at least 1 element, not {tiler}")
    if unmerged:
        rest_shape, rest_stride = unzip(_cut_at_leaves(rest_shape, rest_stride, shape))
    if listeners:
        note("T = (tiler, its complement)", (tile_shape, rest_shape), (tile_stride, rest_stride))
    try:
        result = compose(flat, (tile_shape, rest_shape), (tile_stride, rest_stride), True)
    except UnprovedError:
        raise
    except LayoutError as error:
        raise LayoutError(f"{error.reason}. {_advice(flat, product(tile_shape))}") from None
    if listeners:
        for label, part in zip(("tile", "rest"), trusted(*result)):
            note(label, part._shape, part._stride)
    return result


def _divide_unmerged(flat: Flat, tiler: Tile, shape: Nested, stride: Nested) -> Parts:
    tile, rest = trusted(*_divide_mode(flat, tiler, shape, stride, True))
    rest_shape, rest_stride = unzip(leaf_modes(rest))
    return (tile._shape, rest_shape), (tile._stride, rest_stride)


def _cut_at_leaves(rest_shape: Nested, rest_stride: Nested, shape: Nested) -> list[Mode]:
    """The modes of the rest, cut at the borders between the leaves of `shape`.

    In the shape (4,2,16), the rest 32:4 crosses the border at index 8, and becomes 2:4 and 16:8.
    """
    modes = []
    boundaries = list(accumulate(leaves(shape), mul))
    for count, step in zip(leaves(rest_shape), leaves(rest_stride)):
        for boundary in boundaries:
            if (
                step
                and boundary
                and boundary not in (step, count * step)
                and not (boundary % step or count * step % boundary)
            ):
                modes.append((boundary // step, step))
                count, step = count * step // boundary, boundary
        modes.append((count, step))
    return modes


def _advice(flat: Flat, tile: Scalar) -> str:
    """The nearest plain tile sizes, below and above, that divide this layout."""
    size = flat.size
    if flat.kind and (type(size) is not int or type(tile) is not int):
        return "Try a tuple tiler, which goes mode by mode"
    periods = list(accumulate((extent for extent, _ in flat.head), mul, initial=1))
    candidates = {*range(max(tile - _NEARBY, 1), tile + _NEARBY), *periods, size}
    candidates |= {period * (tile // period + more) for period in periods for more in (0, 1)} - {0}

    def works(count: int) -> bool:
        return runs_evenly(flat, (count, -(-size // count)), (1, count))

    below = next(filter(works, sorted((count for count in candidates if count <= tile), reverse=True)), None)
    above = next(filter(works, sorted(count for count in candidates if count > tile)), None)
    return "Nearby tile sizes that work: " + ", ".join(str(count) for count in (below, above) if count)
