"""ComposedLayout: a layout followed by an offset and then a swizzle or another layout."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from .aliases import CoordLike, Nested, Scalar, ShapeLike
from .basis import Basis, Path, as_coordinate, component, from_steps, is_zero, steps_of
from .core import (
    A,
    Arranged,
    BaseLayout,
    Layout,
    Rearrangement,
    Slicing,
    failed_call,
    flat_of,
    size_of,
    trusted,
    with_paths,
)
from .errors import LayoutError, wrong_type
from .flat import SYMBOLIC
from .limits import MAX_DEPTH, too_deep
from .locate import locate
from .nested import as_nested, as_scalar, is_array, map_leaves, map_scalars, symbols_in, text, top_modes
from .swizzle import IDENTITY, Swizzle
from .symbols import Sym, has_symbols, proved_nonnegative

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, repr=False, init=False)
class ComposedLayout(BaseLayout):
    """`outer o offset o inner`: the function c -> outer(offset + inner(c)), with the shape of `inner`.

    `outer` is a Swizzle, or a Layout that takes the sum as its index. `inner` may be composed in turn.

    `Swizzle(0, 0, 0)` changes nothing, so with it the layout only adds `offset`. Then `inner` may give coordinates,
    and `offset` is the coordinate that they start from. That prints as in CuTe: `ArithTuple(17,2) o (2,4):(1@1,8@0)`.

    Args:
        outer: The function that is applied last.
        offset: What is added to the result of `inner`.
        inner: The layout that takes the coordinate.

    >>> layout = ComposedLayout(Swizzle(3, 3, 3), 0, Layout((8, 64), (64, 1)))
    >>> layout, layout(1, 0)
    (Sw<3,3,3> o 0 o (8,64):(64,1), 72)
    """

    outer: Swizzle | Layout
    _offset: Scalar
    inner: Layout | ComposedLayout

    def __init__(self, outer: Swizzle | AnyLayout, offset: ShapeLike, inner: AnyLayout) -> None:
        if not isinstance(outer, (Swizzle, BaseLayout)):
            raise wrong_type("the outer function", "a Swizzle or a layout", outer)
        if not as_layout(inner).paths and not isinstance(offset, (tuple, list, Basis)):
            offset = as_scalar(offset, "the offset")
        elif outer == IDENTITY:
            offset, inner = _from_origin(offset, inner)
        else:
            raise LayoutError(f"{outer} needs an offset, not a coordinate")
        if isinstance(outer, ComposedLayout):
            inner = ComposedLayout(outer.inner, offset, inner)
            offset = outer._offset
            outer = outer.outer
        if len(stages_of(inner)) >= MAX_DEPTH:
            raise too_deep()
        if isinstance(outer, Layout) and not size_of(outer) and size_of(inner):
            raise LayoutError(f"{outer} is empty, so {inner} has nothing to select from")
        self.__dict__.update(outer=outer, _offset=offset, inner=inner)

    @property
    def offset(self) -> Any:
        """What is added between the inner layout and the outer function."""
        return self.inner.result(self._offset)

    @property
    def core(self) -> Layout:
        return self.inner.core

    @property
    def paths(self) -> list[Path]:
        return self.outer.paths if isinstance(self.outer, Layout) else self.inner.paths

    def rearranged(self, operation: Rearrangement, tiler: object = None) -> ComposedLayout:
        return ComposedLayout(self.outer, self._offset, self.inner.rearranged(operation))

    def sliced(self, operation: Slicing) -> tuple[ComposedLayout, int]:
        inner, offset = self.inner.sliced(operation)
        return ComposedLayout(self.outer, self._offset + offset, inner), 0

    def map_scalars(self, function: Callable[[Scalar], Scalar]) -> ComposedLayout:
        mapped = object.__new__(ComposedLayout)
        outer = self.outer if isinstance(self.outer, Swizzle) else self.outer.map_scalars(function)
        offset = map_scalars(function, self._offset)
        mapped.__dict__.update(outer=outer, _offset=offset, inner=self.inner.map_scalars(function))
        return mapped

    def at(self, index: Any) -> Any:
        return after_core(self, self.core.at(index))

    def offsets(self) -> NDArray[np.int64]:
        from .arrays import check_width, magnitude, no_memory_for, stacked

        if paths := as_concrete(self, coordinates=True).paths:
            return stacked([along(self, path).offsets() for path in paths])
        offsets = self.core.offsets()
        if offsets.size:
            bound = magnitude(flat_of(self.core), offsets.size)
            for function, offset in stages_of(self):
                check_width(bound := bound + abs(offset))
                bound = magnitude(flat_of(function), bound + 1) if isinstance(function, Layout) else bound
            check_width(bound)
            try:
                offsets = after_core(self, offsets)
            except MemoryError:
                raise no_memory_for(offsets.size) from None
        return offsets

    def __call__(self, coord: CoordLike = (), *more: CoordLike) -> Any:
        if more:
            coord = (coord, *more)
        try:
            core = self.core
            return self.result(after_core(self, locate(coord, core._shape, core._stride)))
        except (ValueError, OverflowError) as error:
            return failed_call(self, coord, error)

    def __str__(self) -> str:
        if paths := self.inner.paths:
            return f"ArithTuple{text(as_coordinate(self._offset, paths))} o {self.inner}"
        return f"{self.outer} o {text(self._offset)} o {self.inner}"


AnyLayout: TypeAlias = Layout | ComposedLayout
L = TypeVar("L", bound=AnyLayout)


def _from_origin(origin: object, inner: AnyLayout) -> tuple[Scalar, AnyLayout]:
    """A coordinate `origin` as a step, and `inner` giving coordinates that have every leaf of `origin`."""
    if isinstance(origin, Basis):
        steps = origin.steps
    else:
        steps = {} if is_zero(origin) else steps_of(as_nested(origin, lambda leaf: as_scalar(leaf, "the origin")))
    if () in steps or not (steps or inner.paths):
        raise wrong_type("the origin of a layout that gives coordinates", "a tuple", origin)
    if isinstance(inner, Layout):
        inner = with_paths(inner, list(steps))
    if not set(steps) <= set(inner.paths):
        raise LayoutError(f"the origin {origin} does not match the coordinates of {inner}")
    return from_steps(steps), inner


def selected_by(value: A, inner: AnyLayout) -> A:
    """The function c -> value(inner(c)), of a layout or a tensor, with no attempt to make it one plain layout."""
    return value.rearranged(lambda core: ComposedLayout(core, 0, inner), inner)


def shifted(layout: AnyLayout, offset: Any) -> AnyLayout:
    """One layout for a layout and its offset."""
    return ComposedLayout(IDENTITY, offset, layout) if offset != 0 else layout


def stages_of(layout: AnyLayout) -> list[tuple[Swizzle | Layout, Scalar]]:
    """The (function, offset) pairs that follow the core of `layout`, in the order that they apply."""
    return [*stages_of(layout.inner), (layout.outer, layout._offset)] if isinstance(layout, ComposedLayout) else []


def after_core(layout: AnyLayout, value: Any, forward: bool = False) -> Any:
    """What `layout` makes of a `value` of its core. `forward` vouches that no outer layout gets a negative index."""
    for function, offset in stages_of(layout):
        if not is_zero(offset):
            value = value + offset
        value = function.at(value) if forward or isinstance(function, Swizzle) else extended(function, value)
    return value


def extended(layout: Layout, index: Any) -> Any:
    """`layout` at any index. As in CuTe, its last mode extends past the size, and L(-i) is -L(i)."""
    if not flat_of(layout).head:  # One mode is a plain product, whatever the sign.
        return layout.at(index)
    if is_array(index):
        backward = index.size and index.min() < 0
    elif isinstance(index, Sym):
        return -layout.at(-index) if proved_nonnegative(-index) else layout.at(abs(index))
    else:
        backward = getattr(index, "least", index) < 0  # An index expression knows its least value.
    return layout.at(abs(index)) * (1 - 2 * (index < 0)) if backward else layout.at(index)


def as_layout(value: object, what: str = "the layout") -> AnyLayout:
    """`value`, if it is a plain or composed layout."""
    if not isinstance(value, (Layout, ComposedLayout)):
        raise wrong_type(what, "a Layout or a ComposedLayout", value)
    return value


def as_arranged(value: A) -> A:
    """`value`, if it is a layout or a tensor."""
    if not isinstance(value, Arranged):
        raise wrong_type("the operand", "a layout or a Tensor", value)
    return value


def own_layout(value: Arranged) -> AnyLayout:
    """A layout itself, or the layout of a tensor."""
    return as_layout(getattr(as_arranged(value), "layout", value))


def symbols_of(layout: AnyLayout) -> list[str]:
    """The names of the symbols in `layout`, in alphabetical order."""
    parts: list[Nested] = []
    for function, offset in [(layout.core, 0), *stages_of(layout)]:
        parts.append(offset)
        if isinstance(function, Layout) and flat_of(function).kind & SYMBOLIC:
            parts += [function._shape, function._stride]
    return symbols_in(tuple(parts))


def as_concrete(value: object, what: str = "the layout", coordinates: bool = False) -> AnyLayout:
    """`value`, if it is a layout with no symbols that gives offsets or, where allowed, `coordinates`."""
    layout = as_layout(value, what)
    if names := symbols_of(layout):
        raise has_symbols(what, layout, names)
    if layout.paths and not coordinates:
        raise LayoutError(f"{what} {layout} gives coordinates, and offsets are needed here")
    return layout


def along(layout: AnyLayout, path: tuple[int, ...]) -> AnyLayout:
    """The layout that gives one leaf of the coordinates of `layout`."""
    if isinstance(layout, Layout):
        return trusted(layout._shape, map_leaves(lambda stride: component(stride, path), layout._stride))
    if isinstance(layout.outer, Swizzle):
        return ComposedLayout(layout.outer, component(layout._offset, path), along(layout.inner, path))
    return ComposedLayout(along(layout.outer, path), layout._offset, layout.inner)


def offset_of(layout: AnyLayout, position: Sequence[object]) -> Any:
    """`layout` at an index for each top-level mode, unchecked: past an edge, each mode extends."""
    core = layout.core
    modes = zip(top_modes(core._shape), top_modes(core._stride), position)
    return after_core(layout, sum(trusted(shape, stride).at(index) for shape, stride, index in modes))
