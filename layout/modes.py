"""Making layouts, measuring them and regrouping their modes."""

from __future__ import annotations

from typing import Any, SupportsIndex, cast

from .aliases import CoordLike, Items, Nested, Scalar, ShapeLike
from .basis import Basis, Path
from .composed import as_arranged
from .coordinates import shape_of
from .core import A, Arranged, Layout, as_stride, mode_number, size_of, trusted, with_paths
from .errors import LayoutError, LayoutIndexError, reports_call, wrong_type
from .nested import (
    as_integer,
    as_nested,
    as_shape,
    compact_strides,
    leaves,
    nest_like,
    nesting,
    outward,
    outward_size,
    product,
    text,
    top_modes,
    weights_of,
)
from .symbols import check_not_empty


@reports_call
def make_layout(*modes: Layout) -> Layout:
    """The layout whose modes are the given layouts.

    Args:
        *modes: Plain layouts, one for each top-level mode.

    >>> make_layout(Layout(4, 1), Layout((2, 3), (4, 8)))
    (4,(2,3)):(1,(4,8))
    """
    for mode in modes:
        if not isinstance(mode, Layout):
            raise wrong_type("each mode", "a plain Layout (Layout(shape, stride) makes one)", mode)
    layout = Layout(tuple(mode._shape for mode in modes), tuple(mode._stride for mode in modes))
    return with_paths(layout, [path for mode in modes for path in mode.paths])


@reports_call
def make_ordered_layout(shape: ShapeLike, order: ShapeLike) -> Layout:
    """The compact layout whose modes run from fastest to slowest as `order` ranks them.

    One rank may stand for a nested mode, which is then column-major inside. Equal ranks go left to right.

    Args:
        shape: The shape.
        order: A rank for each mode. The mode with the least gets stride 1.

    >>> make_ordered_layout((2, 3, 4), (2, 1, 0))
    (2,3,4):(12,4,1)
    """
    shape = as_shape(shape)
    ranks = _leaf_ranks(shape, as_nested(order, lambda rank: as_integer(rank, "an order")))
    extents = leaves(shape)
    positions = sorted(range(len(extents)), key=ranks.__getitem__)
    strides = dict(zip(positions, weights_of(extents[position] for position in positions)))
    return Layout(shape, nest_like(shape, (strides[position] for position in range(len(extents)))))


def _leaf_ranks(shape: Nested, order: Nested) -> list[int]:
    if not isinstance(order, tuple):
        return [order] * len(leaves(shape))
    if len(order) != len(top_modes(shape)):
        raise LayoutError(f"the order {text(order)} does not match the shape {text(shape)}")
    return [rank for mode, item in zip(top_modes(shape), order) for rank in _leaf_ranks(mode, item)]


def row_major(shape: ShapeLike) -> Layout:
    """The compact layout whose last top-level mode runs fastest, as in numpy.

    Args:
        shape: The shape. A nested mode is column-major inside.

    >>> row_major((2, 3))
    (2,3):(3,1)
    """
    modes = top_modes(as_shape(shape))
    return Layout(modes, top_modes(compact_strides(modes[::-1]))[::-1])


@reports_call
def make_identity_layout(shape: ShapeLike) -> Layout:
    """The layout that maps each coordinate to itself. Tile it as the data is tiled to learn where each element is.

    Args:
        shape: The shape of the coordinates.

    >>> make_identity_layout((4, 8)), make_identity_layout((4, 8))(13)
    ((4,8):(1@0,1@1), (1, 3))
    """

    def strides(mode: Nested, path: Path) -> Nested:
        if isinstance(mode, tuple):
            return tuple(strides(item, (*path, position)) for position, item in enumerate(mode))
        return Basis(1, *path) if path else 1

    shape = as_shape(shape)
    return Layout(shape, strides(shape, ()))


@reports_call
def size(value: Arranged | ShapeLike, *path: int) -> int:
    """The number of coordinates of a layout, tensor or shape.

    Args:
        value: A layout, a Tensor or a shape.
        *path: A mode, a sub-mode of that and so on, to ask about in place of the whole.
    """
    return outward_size(size_of(value) if isinstance(value, Arranged) and not path else product(_at(value, path)))


@reports_call
def rank(value: Arranged | ShapeLike, *path: int) -> int:
    """The number of top-level modes of a layout, tensor or shape.

    Args:
        value: A layout, a Tensor or a shape.
        *path: A mode, a sub-mode of that and so on, to ask about in place of the whole.
    """
    return len(top_modes(_at(value, path)))


@reports_call
def depth(value: Arranged | ShapeLike, *path: int) -> int:
    """The levels of nesting of a layout, tensor or shape: 0 for `8:1`, 1 for `(4,8):(1,4)`.

    Args:
        value: A layout, a Tensor or a shape.
        *path: A mode, a sub-mode of that and so on, to ask about in place of the whole.
    """
    return nesting(_at(value, path))


def _at(value: object, path: tuple[int, ...]) -> Nested:
    shape = shape_of(value)
    for mode in path:
        shape = top_modes(shape)[mode_number(mode, len(top_modes(shape)))]
    return shape


def mode_sizes(value: Arranged) -> tuple[Scalar, ...]:
    """The size of each top-level mode."""
    return tuple(map(product, top_modes(value.core._shape)))


@reports_call
def flatten(value: Arranged | CoordLike) -> Any:
    """The same leaves with no nesting, of a layout, tensor or tuple.

    Args:
        value: A layout, a Tensor, or a nested tuple such as a shape or a coordinate.

    >>> flatten(Layout(((2, 2), 3)))
    (2,2,3):(1,2,4)
    """

    def flat(nested: Nested) -> Nested:
        return tuple(leaves(nested)) if isinstance(nested, tuple) else nested

    if isinstance(value, Arranged):
        return value.rearranged(lambda core: trusted(flat(core._shape), flat(core._stride)))
    nested = as_nested(value, lambda leaf: leaf if leaf is None else as_stride(leaf))
    return outward(flat(cast(Nested, nested)))


@reports_call
def select(layout: A, *modes: SupportsIndex | Items[SupportsIndex]) -> A:
    """The layout of the given top-level modes, in that order. They may come as one list.

    Args:
        layout: A layout or a Tensor.
        *modes: Mode numbers. A negative one counts from the end.

    >>> select(Layout((2, 3, 4)), (2, 0))
    (4,2):(6,1)
    """
    wanted = leaves(as_nested(modes, lambda mode: mode))

    def pick(core: Layout) -> Layout:
        shape, stride = top_modes(core._shape), top_modes(core._stride)
        numbers = [mode_number(mode, len(shape)) for mode in wanted]
        if product(tuple(shape[number] for number in numbers)):
            dropped = product(tuple(mode for number, mode in enumerate(shape) if number not in numbers))
            check_not_empty(dropped)
            if not dropped:
                raise LayoutError("dropping an empty mode would make elements out of none")
        return trusted(tuple(shape[number] for number in numbers), tuple(stride[number] for number in numbers))

    return as_arranged(layout).rearranged(pick)


@reports_call
def group_modes(layout: A, begin: int, end: int = -1) -> A:
    """The layout with modes `begin` up to `end` wrapped into one. As in CuTe, an end of -1 is past the last mode.

    Args:
        layout: A layout or a Tensor.
        begin: The first mode of the group.
        end: The mode after its last.

    >>> group_modes(Layout((2, 3, 4)), 1, 3)
    (2,(3,4)):(1,(2,6))
    """
    count = rank(as_arranged(layout))
    first, last = as_integer(begin, "begin"), as_integer(end, "end")
    last = count if last == -1 else last
    if not 0 <= first <= last <= count:
        raise LayoutIndexError(f"modes {first} to {last} are out of range for rank {count}")

    def grouped(nested: Nested) -> Nested:
        modes = top_modes(nested)
        return (*modes[:first], modes[first:last], *modes[last:]) if first < last else nested

    return layout.rearranged(lambda core: Layout(grouped(core._shape), grouped(core._stride)))
