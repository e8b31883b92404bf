"""Layout: a function from coordinates to offsets, written Shape:Stride."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from .aliases import CoordLike, Mode, Nested, Parts, Scalar, ScalarLike, ShapeLike
from .basis import Basis, Path, as_coordinate, completed, paths_of
from .display import Displayed
from .errors import LayoutError, LayoutIndexError, LayoutTypeError, wrong_type
from .flat import COORDINATE, SYMBOLIC, Flat, collect, merge, offset_at, scan
from .locate import OpenCoordinateError, locate, locate_plain, slice_modes
from .nested import (
    as_integer,
    as_nested,
    as_scalar,
    as_shape,
    compact_strides,
    is_sympy,
    leaves,
    map_leaves,
    map_scalars,
    outward,
    symbols_in,
    text,
    top_modes,
)
from .symbols import Factor, Sym, evaluate, has_symbols, proved_nonnegative, symbol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


A = TypeVar("A", bound="Arranged")
Rearrangement: TypeAlias = Callable[["Layout"], "BaseLayout"]
Slicing: TypeAlias = Callable[["Layout"], tuple["BaseLayout", Scalar]]


class Arranged(Displayed):
    """A layout, a ComposedLayout or a Tensor: anything whose coordinates go into a plain layout first.

    That plain layout is its `core`. The algebra works on the core, and `rearranged` puts the result back in its place.
    So dividing `Sw<3,3,3> o 0 o (8,64):(64,1)` divides `(8,64):(64,1)` and keeps the swizzle.
    """

    __slots__ = ()

    @property
    def core(self) -> Layout:
        """The plain layout that takes the coordinate."""
        raise NotImplementedError

    def rearranged(self: A, operation: Rearrangement, tiler: object = None) -> A:
        """The same thing with `operation` applied to its core. A `tiler` is passed where it may reach past the end."""
        raise NotImplementedError

    def started_at(self: A, coord: object) -> A:
        """A Tensor with the same layout, from the element at `coord` on."""
        raise NotImplementedError

    @property
    def shape(self) -> Any:
        """The extent of each mode, nested as the modes are."""
        core = self.core
        return outward(core._shape) if flat_of(core).kind & SYMBOLIC else core._shape


class BaseLayout(Arranged):
    """What plain and composed layouts share."""

    __slots__ = ()

    def sliced(self, operation: Slicing) -> tuple[Any, Scalar]:
        """`rearranged` for an operation that gives (layout, offset).

        A plain layout hands the offset back. A composed one adds it before its outer function, and hands back 0.
        """
        raise NotImplementedError

    def map_scalars(self: A, function: Callable[[Scalar], Scalar]) -> A:
        """The layout with `function` applied to every extent, stride and offset, unchecked."""
        raise NotImplementedError

    def at(self, index: Any) -> Any:
        """Evaluation at a flat index, with no check or conversion. Past the size, the last mode extends."""
        raise NotImplementedError

    @property
    def paths(self) -> list[Path]:
        """The leaves of the coordinates that the layout gives; empty when it gives offsets."""
        raise NotImplementedError

    def result(self, value: Scalar) -> Any:
        """A computed offset as users see it: a tuple for a coordinate, and sympy for symbols."""
        paths = self.paths
        return outward(as_coordinate(value, paths) if paths else value)

    def offsets(self) -> NDArray[np.int64]:
        """Every offset, in index order. A layout that gives coordinates has a row for each."""
        raise NotImplementedError

    def subs(self: A, values: Mapping[Any, ScalarLike]) -> A:
        """The layout with symbols replaced. Keys are sympy symbols or their names.

        Args:
            values: For each symbol to replace, a positive integer or another sympy expression.
        """
        if not isinstance(values, Mapping):
            raise wrong_type("the argument of subs", "a dict from symbols to values", values)
        named = {}
        for key, value in values.items():
            name = str(as_scalar(key, "a symbol")) if is_sympy(key) else key
            if not isinstance(name, str) or not name.isidentifier():
                raise wrong_type("a key of subs", "a symbol or its name", key)
            named[name] = as_scalar(value, f"the value of {name}")
            if not proved_nonnegative(named[name] - 1):
                raise LayoutError(f"symbols stand for positive integers, so {name} cannot be {value}")

        def lookup(factor: Factor) -> Scalar:
            return named.get(factor, symbol(str(factor), factor.origin))

        assert isinstance(self, BaseLayout)
        return self.map_scalars(lambda scalar: evaluate(scalar, lookup))

    def __getitem__(self: A, mode: int | slice | tuple[int, ...]) -> A:
        """Mode `mode` as a layout of its own. A slice gives a layout of those modes, and a tuple is a path."""
        if isinstance(mode, tuple):
            return reduce(getitem, [as_integer(step, "each mode of a path") for step in mode], self)  # type: ignore[arg-type]

        def pick(core: Layout) -> Layout:
            shape, stride = top_modes(core._shape), top_modes(core._stride)
            where = as_slice(mode) if isinstance(mode, slice) else mode_number(mode, len(shape))
            return trusted(shape[where], stride[where])

        return self.rearranged(pick)

    def __len__(self) -> int:
        return len(top_modes(self.core._shape))

    def __bool__(self) -> bool:
        return True

    def __iter__(self: A) -> Iterator[A]:
        assert isinstance(self, BaseLayout)
        return (self[mode] for mode in range(len(self)))

    def __repr__(self) -> str:
        return str(self)


class Layout(BaseLayout):
    """A shape and a stride of the same nesting. The offset of a coordinate is its dot product with the stride.

    Without a stride it is column-major. An index stands for a coordinate, with the first leaf running fastest.

    Args:
        shape: An extent, or a nested tuple of them. An extent is an integer or a sympy expression.
        stride: A stride for each extent, nested alike. A Basis among them makes the layout give coordinates.

    >>> layout = Layout(((2, 2), 4), ((1, 8), 2))
    >>> layout, layout(3), layout((1, 1), 2), layout[0]
    (((2,2),4):((1,8),2), 9, 13, (2,2):(1,8))
    """

    # The algebra reads these directly, since `shape` and `stride` convert symbols to sympy's.
    # A result's flat form is None until someone needs it, and `_paths` is set only by `with_paths`.
    __slots__ = ("_flat", "_paths", "_shape", "_stride")

    _flat: Flat | None
    _paths: list[Path]
    _shape: Nested
    _stride: Nested

    def __init__(self, shape: ShapeLike, stride: ShapeLike | None = None) -> None:
        modes: list[Mode] = []
        extents: Any = shape  # `collect` checks these as it reads them.
        steps: Any = stride
        if type(extents) is tuple and type(steps) is tuple and collect(extents, steps, modes):
            self._flat = merge(modes)
        else:
            if type(extents) is not int or type(steps) is not int or extents < 0:
                extents, steps = _checked(shape, stride)
            self._flat = scan(extents, steps)
        self._shape = extents
        self._stride = steps

    def __call__(self, coord: CoordLike = (), *more: CoordLike) -> Any:
        """The offset at an index or coordinate. With None in the coordinate, the layout of the open modes.

        Args:
            coord: An index, or a tuple with a coordinate for each mode. An index may be a numpy array, a sympy
                expression or an index expression.
            *more: Further modes, so that `layout(1, 2)` is `layout((1, 2))`.
        """
        flat = self._flat or flat_of(self)  # Not calling flat_of takes 6% off evaluation.
        if more:
            coord = (coord, *more)
        if not flat.kind:
            if type(coord) is int:
                if coord >= 0 and coord < flat.size:
                    return offset_at(flat, coord)
            elif (found := locate_plain(coord, self._shape, self._stride)) is not None:
                return found
        try:
            return self.result(locate(coord, self._shape, self._stride))
        except (ValueError, OverflowError) as error:
            return failed_call(self, coord, error)

    @property
    def stride(self) -> Any:
        """The step of each mode, nested as the shape is."""
        return outward(self._stride) if flat_of(self).kind & SYMBOLIC else self._stride

    @property
    def core(self) -> Layout:
        return self

    @property
    def paths(self) -> list[Path]:
        if not flat_of(self).kind & COORDINATE:
            return []
        return getattr(self, "_paths", None) or paths_of(leaves(self._stride))

    def rearranged(self, operation: Rearrangement, tiler: object = None) -> Any:
        result = operation(self)
        return with_paths(result, self.paths) if isinstance(result, Layout) else result

    def sliced(self, operation: Slicing) -> tuple[Any, Scalar]:
        layout, offset = operation(self)
        return with_paths(layout, self.paths) if isinstance(layout, Layout) else layout, offset

    def map_scalars(self, function: Callable[[Scalar], Scalar]) -> Layout:
        mapped = trusted(map_scalars(function, self._shape), map_scalars(function, self._stride))
        return with_paths(mapped, self.paths)

    def at(self, index: Any) -> Any:
        return offset_at(flat_of(self), index)

    def offsets(self) -> NDArray[np.int64]:
        from .arrays import all_offsets

        if flat_of(self).kind & SYMBOLIC:
            raise has_symbols("the layout", self, symbols_in((self._shape, self._stride)))
        return all_offsets(flat_of(self), self.paths)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._shape == other._shape and self._stride == other._stride

    def __hash__(self) -> int:
        return hash((self._shape, self._stride))

    def __reduce__(self) -> tuple[object, ...]:
        if hasattr(self, "_paths"):
            return with_paths, (trusted(self._shape, self._stride), self._paths)
        return Layout, (self._shape, self._stride)

    def __repr__(self) -> str:
        return f"ArithTuple{text(self.result(0))} o {self}" if hasattr(self, "_paths") else str(self)

    def __str__(self) -> str:
        return f"{text(self._shape)}:{text(self._stride)}"


allocate = object.__new__  # A Layout with nothing in it yet.


def trusted(shape: Nested, stride: Nested) -> Layout:
    """A layout from parts that are known to be valid, with no check."""
    layout = allocate(Layout)
    layout._shape = shape
    layout._stride = stride
    layout._flat = None
    return layout


def flat_of(layout: Layout) -> Flat:
    """The flat form of `layout`."""
    flat = layout._flat
    if flat is None:
        flat = layout._flat = scan(layout._shape, layout._stride)
    return flat


def size_of(value: Arranged) -> Scalar:
    """`size` of a layout or a tensor, with no check of the argument and no conversion of symbols."""
    return flat_of(value.core).size


def leaf_modes(layout: Layout) -> list[Mode]:
    """The (extent, stride) of each leaf of `layout`, with none merged or left out."""
    return list(zip(leaves(layout._shape), leaves(layout._stride)))


def with_paths(layout: Layout, paths: list[Path]) -> Layout:
    """`layout`, giving coordinates that have at least the leaves `paths`, even where no stride steps along one.

    The algebra gives a mode of extent 1 the stride 0, as CuTe does. Without this, tiling the identity layout of
    (5,1) would lose the only `1@1`, and its coordinates would shrink from (4,0) to (4,).
    """
    if not paths or (paths := completed({*paths, *layout.paths})) == layout.paths:
        return layout
    _check_no_offsets(leaves(layout._stride))
    result = trusted(layout._shape, layout._stride)
    flat = flat_of(layout)
    result._flat, result._paths = (
        merge([*flat.head, (flat.last_extent, flat.last_stride)], flat.kind | COORDINATE),
        paths,
    )
    return result


def _check_no_offsets(strides: list[Scalar]) -> None:
    if any(isinstance(stride, (int, Sym)) and stride for stride in strides):
        raise LayoutError("basis strides give coordinates, so the only plain stride beside them is 0")


def mode_number(mode: object, rank: int, what: str = "mode") -> int:
    """`mode` as a position among `rank` modes; a negative one counts from the end."""
    number = as_integer(mode, f"the {what}")
    if not -rank <= number < rank:
        raise LayoutIndexError(f"{what} {number} is out of range for rank {rank}")
    return number % rank


def as_slice(value: slice) -> slice:
    """`value` with checked Python integers."""
    parts = value.start, value.stop, value.step
    start, stop, step = (None if part is None else as_integer(part, "a slice bound") for part in parts)
    if step == 0:
        raise LayoutError("the step of a slice cannot be 0")
    return slice(start, stop, step)


def slice_core(coord: object, layout: Layout, keepdims: bool = False) -> tuple[Layout, Scalar]:
    """`slice_and_offset` of a plain layout, with the offset as layouts hold it."""
    shape, stride, offset = slice_modes(coord, layout._shape, layout._stride, keepdims)
    if coord is None or keepdims:
        return trusted(shape[0], stride[0]), offset
    return trusted(shape, stride), offset


def failed_call(layout: BaseLayout, coord: object, error: Exception) -> object:
    """What `layout(coord)` does when `coord` is no point: it slices if modes were left open, and else refuses."""
    if isinstance(error, OpenCoordinateError):
        try:
            return layout.sliced(lambda core: slice_core(coord, core))[0]
        except LayoutError as refusal:
            error = refusal
    named = error if isinstance(error, LayoutError) else LayoutTypeError(f"the index arrays do not fit: {error}")
    raise named.within(f"({layout})", coord) from None


def as_stride(value: object) -> Scalar:
    """A checked leaf of a stride."""
    return value * 1 if isinstance(value, Basis) else as_scalar(value, "a stride")


def _checked(given_shape: object, given_stride: object) -> Parts:
    try:
        shape = as_shape(given_shape)
        if given_stride is None:
            return shape, compact_strides(shape)
        stride = as_nested(given_stride, as_stride)
        if map_leaves(lambda _: 0, shape) != map_leaves(lambda _: 0, stride):
            raise LayoutError(f"the shape {text(shape)} and the stride {text(stride)} are nested differently")
        steps = leaves(stride)
        if paths_of(steps):
            _check_no_offsets(steps)
    except LayoutError as error:
        raise error.within("Layout", given_shape, *[given_stride] * (given_stride is not None)) from None
    return shape, stride
