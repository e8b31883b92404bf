"""CuTe's questions about nested tuples, and its ways to rebuild them. Most take layouts too."""

from __future__ import annotations

from typing import Any, cast

from .aliases import CoordLike, Nested, Scalar, ShapeLike
from .composed import ComposedLayout
from .coordinates import shape_of
from .core import Arranged, Layout, as_stride, mode_number, trusted
from .errors import LayoutError, reports_call, wrong_type
from .modes import make_layout
from .nested import Tree, as_integer, as_nested, as_shape, leaves, nest_like, outward, product, text, top_modes
from .symbols import Sym, ceil_div, unproved


def _profile(value: object) -> Tree[object]:
    return shape_of(value) if isinstance(value, Arranged) else as_nested(value, _leaf)


def _leaf(value: object) -> Any:
    return value if value is None else as_stride(value)


@reports_call
def congruent(a: Arranged | CoordLike, b: Arranged | CoordLike) -> bool:
    """Whether `a` and `b` are nested alike. A layout stands for its shape.

    Args:
        a: A layout, a Tensor or a nested tuple.
        b: Another.

    >>> congruent((2, (3, 4)), (1, (0, 8))), congruent((2, 12), (2, (3, 4)))
    (True, False)
    """
    return weakly_congruent(a, b) and weakly_congruent(b, a)


@reports_call
def weakly_congruent(a: Arranged | CoordLike, b: Arranged | CoordLike) -> bool:
    """Whether `b` is nested as `a` is, but perhaps more deeply at its leaves.

    Args:
        a: A layout, a Tensor or a nested tuple.
        b: Another.

    >>> weakly_congruent((2, 12), (2, (3, 4))), weakly_congruent((2, (3, 4)), (2, 12))
    (True, False)
    """
    return _under(_profile(a), _profile(b)) is not None


def _under(coarse: Tree[object], fine: Any) -> list[Any] | None:
    """The part of `fine` under each leaf of `coarse`, or None if it has no such parts."""
    if not isinstance(coarse, tuple):
        return [fine]
    if not isinstance(fine, tuple) or len(fine) != len(coarse):
        return None
    parts = list(map(_under, coarse, fine))
    return None if None in parts else [each for part in parts for each in part or ()]


@reports_call
def compatible(a: Arranged | ShapeLike, b: Arranged | ShapeLike) -> bool:
    """Whether the sizes are equal and every coordinate of `a` is one of `b`.

    Args:
        a: A layout, a Tensor or a shape.
        b: Another.

    >>> compatible((2, 12), (2, (3, 4))), compatible((2, 12), (4, 6))
    (True, False)
    """
    parts = _under(shape_of(a), shape_of(b))
    gaps = [extent - product(part) for extent, part in zip(leaves(shape_of(a)), parts or ())]
    return parts is not None and not any(isinstance(gap, int) and gap for gap in gaps) and all(map(_is_zero, gaps))


def _is_zero(gap: Scalar) -> bool:
    return not (gap > 0 or gap < 0)  # With symbols this is proved, or else refused.


@reports_call
def product_each(shape: Arranged | ShapeLike) -> tuple[int, ...]:
    """The size of each top-level mode.

    Args:
        shape: A layout, a Tensor or a shape.

    >>> product_each(((2, 3), 4))
    (6, 4)
    """
    return tuple(outward(product(mode)) for mode in top_modes(shape_of(shape)))


@reports_call
def shape_div(shape: ShapeLike, divisor: ShapeLike) -> Any:
    """The shape of every `divisor`-th index: R with `composition(A, R:divisor)` of that size. Tuples go mode by mode.

    Of each leaf and what is left of the divisor, one must divide the other. A leaf that is used up becomes 1.

    Args:
        shape: A shape.
        divisor: A positive integer, or a tuple that `shape` is nested at least as deeply as.

    >>> shape_div((4, 5, 6), 40), shape_div((8, 6), (2, 3))
    ((1, 1, 3), (4, 2))
    """
    shape, divisor = as_shape(shape), as_shape(divisor)
    divisor = divisor if isinstance(shape, tuple) else product(divisor)
    if (parts := _under(divisor, shape)) is None:
        raise LayoutError(f"the divisor {text(divisor)} does not match the shape {text(shape)}")
    extents = []
    for part, left in zip(parts, leaves(divisor)):
        for extent in leaves(part):
            if not left or not extent:
                raise LayoutError("neither an extent nor a divisor may be 0")
            if extent % left and left % extent:
                cause = f"{extent} is a multiple of {left}, or {left} of {extent}"
                raise unproved(cause) if isinstance(extent * left, Sym) else LayoutError(f"it needs that {cause}")
            extents.append(ceil_div(extent, left))
            left = ceil_div(left, extent)
    return outward(nest_like(shape, extents))


@reports_call
def inner_product(a: CoordLike, b: CoordLike) -> Any:
    """The sum of the products of the leaves, so that `A(c)` is `inner_product(c, A.stride)` at a natural coordinate.

    Args:
        a: A nested tuple of numbers.
        b: Another that is nested alike.

    >>> inner_product((1, (2, 3)), (4, (5, 6)))
    32
    """
    left, right = (as_nested(each, as_stride) for each in (a, b))
    if not congruent(left, right):
        raise LayoutError(f"{text(left)} and {text(right)} are nested differently")
    return outward(sum(x * y for x, y in zip(leaves(left), leaves(right))))


@reports_call
def unflatten(flat: Arranged | CoordLike, profile: Arranged | CoordLike) -> Any:
    """The top-level modes of `flat`, nested as `profile` is: `unflatten(flatten(x), x)` is `x`.

    Args:
        flat: A layout, a Tensor or a tuple, with a mode for each leaf of `profile`.
        profile: A layout or a nested tuple. Its numbers do not matter.

    >>> unflatten(Layout((2, 3, 4)), ((0, 0), 0))
    ((2,3),4):((1,2),6)
    """
    wanted = cast(Nested, _profile(profile))

    def nested(value: Nested) -> Nested:
        if len(top_modes(value)) != len(leaves(wanted)):
            raise LayoutError(f"the profile has {len(leaves(wanted))} leaves, for {len(top_modes(value))} modes")
        return nest_like(wanted, top_modes(value))

    if isinstance(flat, Arranged):
        return flat.rearranged(lambda core: trusted(nested(core._shape), nested(core._stride)))
    return outward(nested(as_nested(flat, _leaf)))


def _modes(value: object, item: object) -> tuple[list[Any], Any]:
    """The top-level modes of a layout's core or of a tuple, and `item` as a further one."""
    if not isinstance(value, Arranged):
        return list(top_modes(as_nested(value, _leaf))), as_nested(item, _leaf)
    if not isinstance(item, (Layout, type(None))) or not isinstance(value, Layout | ComposedLayout):
        raise wrong_type("what a layout is extended by", "a plain Layout, and a Tensor cannot be extended,", item)
    return list(value.core), item or Layout(1)


def _rebuilt(value: object, modes: list[Any]) -> Any:
    return value.rearranged(lambda _: make_layout(*modes)) if isinstance(value, Arranged) else outward(tuple(modes))


def _copies(modes: list[Any], rank: int | None) -> int:
    return 1 if rank is None else as_integer(rank, "the rank", len(modes)) - len(modes)


@reports_call
def append(value: Arranged | CoordLike, item: Layout | CoordLike = None, *, rank: int | None = None) -> Any:
    """`value` with `item` as a last mode. The other modes keep their places.

    Args:
        value: A layout or a tuple.
        item: A plain layout, by default `1:0`; or for a tuple, anything that it may hold.
        rank: If given, `item` is added as often as it takes to reach this rank.

    >>> append(Layout(4), Layout(2, 8)), append((4, 2), 1, rank=4)
    ((4,2):(1,8), (4, 2, 1, 1))
    """
    modes, item = _modes(value, item)
    return _rebuilt(value, modes + [item] * _copies(modes, rank))


@reports_call
def prepend(value: Arranged | CoordLike, item: Layout | CoordLike = None, *, rank: int | None = None) -> Any:
    """`value` with `item` as a first mode, before the others in their order.

    Args:
        value: A layout or a tuple.
        item: As for `append`.
        rank: If given, `item` is added as often as it takes to reach this rank.
    """
    modes, item = _modes(value, item)
    return _rebuilt(value, [item] * _copies(modes, rank) + modes)


@reports_call
def replace(value: Arranged | CoordLike, mode: int, item: Layout | CoordLike) -> Any:
    """`value` with `item` in place of one top-level mode.

    Args:
        value: A layout or a tuple.
        mode: The mode's number. A negative one counts from the end.
        item: As for `append`.

    >>> replace(Layout((4, 8)), 1, Layout(2, 16))
    (4,2):(1,16)
    """
    modes, item = _modes(value, item)
    modes[mode_number(mode, len(modes))] = item
    return _rebuilt(value, modes)


@reports_call
def dice(coord: CoordLike, value: Arranged | CoordLike) -> Any:
    """The modes where `coord` has a number: those that slicing by `coord` drops.

    Args:
        coord: A coordinate, with None for each mode to leave out. Its numbers do not matter.
        value: A layout, a Tensor or a tuple.

    >>> dice((1, None, 1), Layout((2, 3, 4))), dice((None, 1), (128, 64))
    ((2,4):(1,6), (64,))
    """
    key = _profile(coord)

    def diced(nested: Nested) -> Nested:
        if (parts := _under(key, nested)) is None:
            raise LayoutError(f"the coordinate {text(key)} does not match {text(nested)}")
        kept = tuple(part for part, leaf in zip(parts, leaves(key)) if leaf is not None)
        return kept if isinstance(key, tuple) or not kept else kept[0]

    if not isinstance(value, Arranged):
        return outward(diced(as_nested(value, _leaf)))
    if not product(shape_of(value)) and product(diced(shape_of(value))):
        raise LayoutError("dropping an empty mode would make elements out of none")
    return value.rearranged(lambda core: trusted(diced(core._shape), diced(core._stride)))
